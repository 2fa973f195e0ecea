"""Rewrites a function, a script or a cell, so that each operator, index and call asks cyops first.

`x * y` becomes `~gate if (x, y) in question else ~gate * ~gate`, where `~gate` takes what the
question has handed over: its answer, or else each operand. So Python itself makes each step that
cyops does not take, with no frame or reference between.

Syntax that is not known here stays as it is, runs after all that is deferred has been computed, and
never finds such a result in a variable. The user's tree is never changed, and so also serves as the
plain copy of cold code.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import TypeAlias

from ..gate import Gate
from .building import at, changed
from .names import globals_of, nodes_in, variables_of
from .scopes import body_of, compiled_like, without_defaults
from .source import NotRewritten, definition_of, shallow_nodes
from .statements import Statements

TopLevel: TypeAlias = ast.Module | ast.Interactive | ast.Expression


@contextmanager
def _within_limits() -> Iterator[None]:
    try:
        yield
    except (RecursionError, MemoryError, SyntaxError):
        raise NotRewritten("it is too long or too deep", is_limit=True) from None


def rewritten_function(gate: Gate, names: dict[str, object]) -> CodeType:
    """The gate's plain code, with the questions among its constants. `names` are its globals."""
    with _within_limits():
        function, class_name = definition_of(gate.plain, names, may_warn=not gate.is_followed)
        if isinstance(function, ast.Lambda):
            first, body, nodes = body_of([at(ast.Return(function.body), function.body)])
        else:
            first, body, nodes = body_of(function.body)
        given = without_defaults(function.args)
        parameters = {each.arg for each in nodes_in(given) if type(each) is ast.arg}
        visitor = Statements(gate, variables_of(nodes, parameters, gate.is_followed), class_name)
        visitor.note_last_reads(body)
        whole = visitor.twin(body, given) if gate.is_followed else visitor.decorated(body, given)
        code = compiled_like(gate.plain, given, [*first, whole], class_name)
    return visitor.with_objects(code)


def rewritten_top_level(
    gate: Gate, tree: TopLevel, compile_tree: Callable[[TopLevel], CodeType]
) -> CodeType:
    """Of a script or a cell. The gate's plain code is what `compile_tree` makes of the tree."""
    with _within_limits():
        visitor = Statements(gate, globals_of(shallow_nodes(tree)), is_top_level=True)
        if isinstance(tree, ast.Expression):
            code = compile_tree(ast.Expression(visitor.hard(tree.body)))
        else:
            first, body, _ = body_of(tree.body)
            code = compile_tree(changed(tree, body=[*first, visitor.whole(body)]))
    return visitor.with_objects(code)
