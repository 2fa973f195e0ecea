"""Finds the syntax tree of a running function, and compiles it again in its own surroundings."""

import __future__

import ast
import copy
import inspect
import warnings
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from types import CodeType, FunctionType
from typing import Any, TypeAlias

from .transformer import Transformer

_Definition: TypeAlias = ast.FunctionDef | ast.Lambda
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FUTURE_FLAGS = reduce(
    or_, (getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL"))
)


class NoSource(Exception):
    """The message says why the function cannot be rewritten."""


def source_of(function: FunctionType) -> str:
    """The whole file or cell. That of the code object, since the function may wrap another."""
    try:
        return "".join(inspect.findsource(function.__code__)[0])
    except OSError:
        raise NoSource("its source cannot be found; define it in a file or a notebook") from None


@lru_cache(maxsize=4)
def _parsed(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        raise NoSource("its source has changed since it was loaded") from None


def _imports(node: ast.AST) -> Iterator[ast.stmt]:
    """Python compiles a method call otherwise if the module imports the name before the dot."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield from [child] * (getattr(child, "module", None) != "__future__")
        elif not isinstance(child, (*_SCOPES, ast.expr)):
            yield from _imports(child)


def _first_line(node: Any) -> int:
    line: int = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return line


def _definition_in(statement: ast.stmt, code: CodeType) -> _Definition | None:
    def fit(node: _Definition) -> tuple[int, int]:
        """Of the lambdas on one line, the innermost that holds the most instructions."""
        body: Any = node.body if isinstance(node, ast.Lambda) else node
        first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        spans = [span for span in code.co_positions() if None not in span]
        return sum(first <= (a, c) and (b, d) <= last for a, b, c, d in spans), body.col_offset

    candidates = [
        node
        for node in ast.walk(statement)
        if isinstance(node, _Definition) and _first_line(node) == code.co_firstlineno
        if getattr(node, "name", "<lambda>") == code.co_name
    ]
    best = max(candidates, key=fit, default=None)
    return None if best and len(candidates) > 1 and not fit(best)[0] else best


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes_in(constant)


def _compiled(body: list[ast.stmt], like: CodeType) -> list[CodeType]:
    flags = like.co_flags & _FUTURE_FLAGS | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    module = compile(ast.Module(body, []), like.co_filename, "exec", flags, dont_inherit=True)
    return list(_codes_in(module))


def _running_statement(function: FunctionType, source: str) -> ast.stmt:
    """A copy of the top-level statement that compiles to the function's code."""
    code, parsed = function.__code__, _parsed(source)
    for statement in parsed.body:
        if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0):
            module = copy.deepcopy(ast.Module([*_imports(parsed), statement], []))
            if (pytest := function.__globals__.get("@pytest_ar")) is not None:
                pytest.rewrite_asserts(module, source.encode())
            # A notebook compiles each statement without the imports above it.
            is_running = any(
                code in _compiled(body, code) for body in (module.body, module.body[-1:])
            )
            if is_running and _definition_in(module.body[-1], code):
                return module.body[-1]
    raise NoSource("its source has changed since it was loaded, or its code has been rewritten")


def _with_constants(value: Any, constants: dict[str, object]) -> Any:
    if isinstance(value, CodeType):
        return value.replace(co_consts=_with_constants(value.co_consts, constants))
    if type(value) is tuple:
        return tuple(_with_constants(each, constants) for each in value)
    return constants.get(value, value) if type(value) is str else value


def rewritten(function: FunctionType, source: str, gate: object) -> CodeType:
    """Compiling it where it stands keeps its free variables, private names and line numbers."""
    code, transformer = function.__code__, Transformer(gate)
    with warnings.catch_warnings(action="ignore"):  # the first compilation has given them
        statement = _running_statement(function, source)
        transformer.rewrite(_definition_in(statement, code))  # type: ignore[arg-type]
        compiled = _compiled([statement], code)
    new = next(each for each in compiled if transformer.mark in each.co_consts)
    result: CodeType = _with_constants(new, transformer.constants)
    return result
