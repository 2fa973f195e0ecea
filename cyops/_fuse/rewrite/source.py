"""Finds the syntax tree of a running function: the one that compiles to its very code."""

import __future__

import ast
import copy
import keyword
import linecache
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

from .names import nodes_in, parts_of

_Function: TypeAlias = ast.FunctionDef | ast.Lambda
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LITERALS = (ast.Constant, ast.JoinedStr, ast.Tuple, ast.List, ast.Set, ast.Dict)
_FUTURE_FLAGS = reduce(
    or_, (getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL"))
)
# Parsing would warn again of each invalid escape, and only a change to the process's filters could
# silence that. So its backslash is hidden meanwhile, behind a character of the same width.
_ESCAPE = re.compile(r"""(\\[\n\\'"abfnrtv0-7xNuU])|\\""")
_HIDDEN_BACKSLASH = "\x16"
# With the limit of recursion raised, a deeper tree could overflow the stack of C.
_MAX_DEPTH = 400
_IMPORT = re.compile(r"^[ \t]*(?:from \S+ )?import (\([^)]*\)|[^#\n]*)", re.MULTILINE)
# A line that goes on with the top-level statement above it, by its looks.
_GOES_ON = re.compile(r"[\s#)\]}]|(?:else|elif|except|finally)\b")


class NotRewritten(Exception):
    """The message says why the code runs as it is."""

    def __init__(self, reason: str, is_limit: bool = False) -> None:
        super().__init__(reason)
        self.is_limit = is_limit  # of cyops, and so nothing that the user could mend


class Definition(NamedTuple):
    function: _Function
    class_name: str  # which Python puts before its private names


class _File(NamedTuple):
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
    for node in ast.walk(_parsed("".join(linecache.getlines(file))).tree):
        if isinstance(node, ast.FunctionDef) and node.name == name:
            yield (alone := ast.unparse(node))
            yield "class __autoreload_class__:\n" + textwrap.indent(alone, "    ")


@lru_cache(maxsize=8)
def _imported(text: str) -> frozenset[str]:
    words = re.findall(r"[^\W\d]\w*", " ".join(_IMPORT.findall(text)))
    return frozenset(word for word in words if not keyword.iskeyword(word))


def _excerpt(lines: list[str], code: CodeType) -> str:
    """The top-level statement around the code, and the imports that bear on it, by their looks.

    To parse all of a library's file can take a tenth of a second.
    """
    ends = code.co_firstlineno, max(line or 0 for *_, line in code.co_lines())
    first, last = (min(line, len(lines)) - 1 for line in ends)
    while first > 0 and _GOES_ON.match(lines[first]):
        first -= 1
    while last + 1 < len(lines) and _GOES_ON.match(lines[last + 1]):
        last += 1
    text = "".join(lines[first : last + 1])
    names = sorted(name for name in _imported("".join(lines)) if f"{name}." in text)
    return "\n" * first + text + "".join(f"\nimport {name}" for name in names)


def _texts(code: CodeType, names: dict[str, object]) -> Iterator[str]:
    """Files, cells or parts of those that the code may have come from."""
    linecache.checkcache(code.co_filename)
    if lines := linecache.getlines(code.co_filename, names):
        yield _excerpt(lines, code)
        yield "".join(lines)
        yield from _reloaded(names.get("__file__"), code.co_name)
    else:
        yield from _bodies_of_magics()
        # Since Python 3.13, those of the interactive prompt are kept here.
        if not (lines := getattr(linecache, "_getlines_from_code", lambda _: [])(code)):
            raise OSError
        yield "".join(lines)


def _imports(node: ast.AST) -> Iterator[ast.stmt]:
    """Python compiles a method call otherwise if the module imports the name before the dot."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield from [child] * (getattr(child, "module", None) != "__future__")
        elif not isinstance(child, (*_SCOPES, ast.expr)):
            yield from _imports(child)


@lru_cache(maxsize=8)
def _parsed(text: str) -> _File:
    text = _ESCAPE.sub(lambda found: found[1] or _HIDDEN_BACKSLASH, text)
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        tree = ast.Module([], [])
    for node in nodes_in(tree) if _HIDDEN_BACKSLASH in text else ():
        if type(node) is ast.Constant and type(node.value) is str:
            node.value = node.value.replace(_HIDDEN_BACKSLASH, "\\")
        elif type(node) is ast.Constant and type(node.value) is bytes:
            node.value = node.value.replace(_HIDDEN_BACKSLASH.encode(), b"\\")
    return _File(tree, list(_imports(tree)))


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


def shallow_nodes(root: ast.AST) -> list[ast.AST]:
    """All its nodes. If they lie too deep to rewrite, that is a `RecursionError`."""
    level, nodes = [root], []
    for _ in range(_MAX_DEPTH):
        nodes += level
        if not (level := [part for node in level for part in parts_of(node)]):
            return nodes
    raise RecursionError


def warns_when_compiled(node: ast.AST) -> bool:
    match node:
        case ast.Assert(ast.Tuple([_, *_])):
            return True
        case ast.Call(callee) if isinstance(callee, _LITERALS):  # as if a comma were missing
            return True
        case ast.Subscript(value, key) if isinstance(value, _LITERALS):
            return not isinstance(value, ast.Dict) and isinstance(key, ast.Tuple | ast.List)
        case ast.Compare(left, ops, others) if {ast.Is, ast.IsNot} & set(map(type, ops)):
            values = [getattr(x, "operand", x) for x in (left, *others)]
            literals = [x.value if type(x) is ast.Constant else x for x in values]
            return any(type(x) in (int, float, complex, str, bytes, ast.Tuple) for x in literals)
    return False


def _definition_among(nodes: list[ast.AST], code: CodeType) -> Definition | None:
    def fit(node: _Function) -> tuple[int, int]:
        """Of the lambdas on one line, the innermost that holds the most instructions."""
        body: Any = node.body if isinstance(node, ast.Lambda) else node
        first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        spans = [span for span in code.co_positions() if None not in span]
        return sum(first <= (a, c) and (b, d) <= last for a, b, c, d in spans), body.col_offset

    candidates = [
        node
        for node in nodes
        if isinstance(node, _Function) and _first_line(node) == code.co_firstlineno
        if getattr(node, "name", "<lambda>") == code.co_name
    ]
    best = max(candidates, key=fit) if candidates[1:] else next(iter(candidates), None)
    if best is None or (candidates[1:] and not fit(best)[0]):
        return None
    classes = [x for x in nodes if type(x) is ast.ClassDef and best in nodes_in(*x.body)]
    return Definition(best, classes[-1].name if classes else "")


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from codes_in(constant)


def compiled(body: list[ast.stmt], like: CodeType) -> CodeType:
    flags = like.co_flags & _FUTURE_FLAGS | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code: CodeType = compile(ast.Module(body, []), like.co_filename, "exec", flags, True)
    return code


def _definition_in(
    text: str, code: CodeType, names: dict[str, Any], may_warn: bool
) -> Definition | None:
    """The one that compiles to this very code, where it stands."""
    file = _parsed(text)
    for statement in _around(file.tree.body, code.co_firstlineno):
        nodes, body = shallow_nodes(statement), [*file.imports, statement]
        if not may_warn and any(map(warns_when_compiled, nodes)):
            raise NotRewritten("to compile it again would repeat a SyntaxWarning")
        if (pytest := names.get("@pytest_ar")) is not None and ast.Assert in map(type, nodes):
            pytest.rewrite_asserts(module := ast.Module(copy.deepcopy(body), []), text.encode())
            nodes, body = nodes_in(module.body[-1]), module.body
        found = _definition_among(nodes, code)
        # A notebook compiles each statement without the imports above it.
        if found and any(code in codes_in(compiled(x, code)) for x in (body, body[-1:])):
            return found
    return None


def definition_of(code: CodeType, names: dict[str, object], may_warn: bool) -> Definition:
    """`names` are the function's globals."""
    texts = _texts(code, names)
    while True:
        try:
            text = next(texts)
        except StopIteration:
            raise NotRewritten("its source has changed, or its code has been rewritten") from None
        except Exception:  # a module's loader may raise anything
            raise NotRewritten("its source cannot be found in a file or a cell") from None
        if definition := _definition_in(text, code, names, may_warn):
            return definition
