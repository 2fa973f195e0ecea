"""Takes a body out of its surroundings, and compiles a new one as if it stood there."""

import ast
import copy
from types import CodeType
from typing import Any, NamedTuple

from .building import NOWHERE, at, changed
from .names import nodes_in
from .source import NotRewritten, codes_in, compiled

_SCOPES: Any = ast.parse("def outer():\n class Owner:\n  global f\n  def f(): pass").body[0]


class Body(NamedTuple):
    first: list[ast.stmt]  # a docstring, imports from `__future__`, and declarations
    rest: list[ast.stmt]  # which may stand twice, as a fused and a plain copy
    nodes: list[ast.AST]  # of those and of the declarations


class _Declarations(ast.NodeTransformer):
    """Takes out `global` and `nonlocal`, which may not stand again in a second copy."""

    def __init__(self) -> None:
        self.found: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Global | ast.Nonlocal):
            self.found.append(node)
            return NOWHERE
        is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        return node if is_scope or isinstance(node, ast.expr) else self.generic_visit(node)


def _is_preamble(node: ast.stmt, number: int) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())):
            return number == 0
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def body_of(statements: list[ast.stmt]) -> Body:
    n_first = next((n for n, x in enumerate(statements) if not _is_preamble(x, n)), len(statements))
    first, rest = statements[:n_first], statements[n_first:]
    nodes = nodes_in(*rest)
    if not any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
        return Body(first, rest, nodes)
    declarations = _Declarations()
    rest = declarations.visit(ast.Module(copy.deepcopy(rest), [])).body
    return Body(first + declarations.found, rest, nodes_in(*declarations.found, *rest))


def without_defaults(given: ast.arguments) -> ast.arguments:
    """Nor annotations. Both belong to the function and not to its code."""

    def bare(each: ast.arg | None) -> ast.arg | None:
        return each and changed(each, annotation=None)

    lists = {x: list(map(bare, getattr(given, x))) for x in ("posonlyargs", "args", "kwonlyargs")}
    return changed(
        given, **lists, vararg=bare(given.vararg), kwarg=bare(given.kwarg), defaults=[],
        kw_defaults=[None] * len(given.kwonlyargs),
    )  # fmt: skip


def compiled_like(
    plain: CodeType, given: ast.arguments, body: list[ast.stmt], class_name: str
) -> CodeType:
    """In just such scopes as give it the same free variables, private names and inner names.

    So it is declared global, under its whole qualified name. A lambda becomes a `def` too.
    """
    owner, name, line = _SCOPES.body[0], plain.co_qualname, plain.co_firstlineno
    declaration, function = owner.body
    function = changed(function, name=name, args=given, body=body, lineno=line, end_lineno=line)
    inside = [changed(declaration, names=[name]), function]
    if class_name:  # whose underscores change no private name, but keep it from hiding a global
        inside = [changed(owner, name=f"__{class_name}", body=inside)]
    free = changed(_SCOPES.args, args=[at(ast.arg(each), NOWHERE) for each in plain.co_freevars])
    codes = list(codes_in(compiled([changed(_SCOPES, args=free, body=inside)], plain)))
    code = codes[1 + bool(class_name)]
    if code.co_freevars != plain.co_freevars:
        raise NotRewritten("its free variables cannot be told")
    return code.replace(co_name=plain.co_name, co_qualname=name, co_flags=plain.co_flags)
