"""Finds the syntax tree of a running function, and compiles it again in its own surroundings."""

import __future__

import ast
import copy
import inspect
import linecache
import pickle
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

_Function: TypeAlias = ast.FunctionDef | ast.Lambda
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FUTURE_FLAGS = reduce(
    or_, (getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL"))
)
# Parsing would warn again of each invalid escape, and only a change to the process's filters could
# silence that. So its backslash is hidden meanwhile, behind a character of the same width.
_ESCAPE = re.compile(r"""(\\[\n\\'"abfnrtv0-7xNuU])|\\""")
_HIDDEN_BACKSLASH = "\x16"
# With the limit of recursion raised, a deeper tree could overflow the stack of C.
_MAX_DEPTH = 400


class NoSource(Exception):
    """The message says why the function cannot be rewritten."""


class Definition(NamedTuple):
    """A private copy of a function's tree, inside as much of its file as bears on its code."""

    function: _Function
    statement: ast.stmt


class _File(NamedTuple):
    lines: list[str]
    tree: ast.Module
    imports: list[ast.stmt]


def _bodies_of_magics() -> Iterator[str]:
    """IPython compiles the body of a magic such as `%%time` under a name that has no source."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    for entry in reversed(linecache.cache.copy().values()) if shell else ():
        for line in entry[2] if len(entry) == 4 else ():
            call = re.search(r"get_ipython\(\)\.run_(?:cell|line)_magic(\(['\"].*\))$", line)
            if call:
                yield shell.transform_cell(ast.literal_eval(call[1])[-1])


def _reloaded(file: object, name: str) -> Iterator[str]:
    """IPython's `%autoreload` compiles an edited function alone, under the name of some file."""
    if "IPython.extensions.autoreload" not in sys.modules or type(file) is not str:
        return
    linecache.checkcache(file)
    parsed = _parsed("".join(linecache.getlines(file)))
    for node in ast.walk(parsed.tree):
        if isinstance(node, ast.FunctionDef) and node.name == name:
            _restore_backslashes(node := copy.deepcopy(node), parsed.lines)
            yield (alone := ast.unparse(node))
            yield "class __autoreload_class__:\n" + textwrap.indent(alone, "    ")


def _texts(code: CodeType, names: dict[str, object]) -> Iterator[str]:
    """Whole files or cells that the code may have come from."""
    linecache.checkcache(code.co_filename)
    if lines := linecache.getlines(code.co_filename, names):
        yield "".join(lines)
        yield from _reloaded(names.get("__file__"), code.co_name)
    else:
        yield from _bodies_of_magics()
        yield "".join(inspect.findsource(code)[0])  # which knows of the interactive prompt


def _imports(node: ast.AST) -> Iterator[ast.stmt]:
    """Python compiles a method call otherwise if the module imports the name before the dot."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield from [child] * (getattr(child, "module", None) != "__future__")
        elif not isinstance(child, (*_SCOPES, ast.expr)):
            yield from _imports(child)


@lru_cache(maxsize=4)
def _parsed(text: str) -> _File:
    text = _ESCAPE.sub(lambda found: found[1] or _HIDDEN_BACKSLASH, text)
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        tree = ast.Module([], [])
    return _File(text.split("\n"), tree, list(_imports(tree)))


def _restore_backslashes(statement: ast.stmt, lines: list[str]) -> None:
    for node in ast.walk(statement):
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)):
            continue
        if any(_HIDDEN_BACKSLASH in line for line in lines[node.lineno - 1 : node.end_lineno]):
            if isinstance(node.value, str):
                node.value = node.value.replace(_HIDDEN_BACKSLASH, "\\")
            else:
                node.value = node.value.replace(_HIDDEN_BACKSLASH.encode(), b"\\")


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _around(body: list[ast.stmt], line: int) -> list[ast.stmt]:
    """The statements on a line. A class keeps only those, since no method depends on another."""
    found = [x for x in body if line <= (x.end_lineno or 0) and _first_line(x) <= line]
    for at, statement in enumerate(found):
        if isinstance(statement, ast.ClassDef):
            found[at] = pruned = copy.copy(statement)
            pruned.body = _around(statement.body, line) or statement.body
    return found


def _check_depth(statement: ast.stmt) -> None:
    level: list[ast.AST] = [statement]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise RecursionError


def _function_in(statement: ast.stmt, code: CodeType) -> _Function | None:
    def fit(node: _Function) -> tuple[int, int]:
        """Of the lambdas on one line, the innermost that holds the most instructions."""
        body: Any = node.body if isinstance(node, ast.Lambda) else node
        first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        spans = [span for span in code.co_positions() if None not in span]
        return sum(first <= (a, c) and (b, d) <= last for a, b, c, d in spans), body.col_offset

    candidates = [
        node
        for node in ast.walk(statement)
        if isinstance(node, _Function) and _first_line(node) == code.co_firstlineno
        if getattr(node, "name", "<lambda>") == code.co_name
    ]
    best = max(candidates, key=fit, default=None)
    return None if best and len(candidates) > 1 and not fit(best)[0] else best


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from codes_in(constant)


def compiled(body: list[ast.stmt], like: CodeType) -> list[CodeType]:
    """Compiling a function where it stands keeps its free variables, private names and lines."""
    flags = like.co_flags & _FUTURE_FLAGS | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    module = compile(ast.Module(body, []), like.co_filename, "exec", flags, dont_inherit=True)
    return list(codes_in(module))


def _definition_in(text: str, code: CodeType, names: dict[str, Any]) -> Definition | None:
    """The one that compiles to this very code."""
    file = _parsed(text)
    for statement in _around(file.tree.body, code.co_firstlineno):
        _check_depth(statement)
        module = pickle.loads(pickle.dumps(ast.Module([*file.imports, statement], [])))
        _restore_backslashes(module.body[-1], file.lines)
        if (pytest := names.get("@pytest_ar")) is not None:
            pytest.rewrite_asserts(module, text.encode())
        function = _function_in(module.body[-1], code)
        # A notebook compiles each statement without the imports above it.
        if function and any(code in compiled(x, code) for x in (module.body, module.body[-1:])):
            return Definition(function, module.body[-1])
    return None


def definition_of(code: CodeType, names: dict[str, object]) -> Definition:
    """`names` are the function's globals."""
    texts = _texts(code, names)
    while True:
        try:
            text = next(texts)
        except StopIteration:
            raise NoSource("its source has changed, or its code has been rewritten") from None
        except Exception:  # a module's loader may raise anything
            raise NoSource("its source cannot be found; define it in a file or a cell") from None
        if definition := _definition_in(text, code, names):
            return definition
