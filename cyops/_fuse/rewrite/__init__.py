"""Rewrites a function, so that each operator, index and call asks cyops first.

`x * y` becomes `~gate if (x, y) in question else ~gate * ~gate`, where `~gate` takes what the
question has handed over: its answer, or else each operand. So Python itself makes each step that
cyops does not take, with no frame or reference between.

Syntax that is not known here stays as it is, runs after all that is deferred has been computed, and
never finds such a result in a variable.
"""

import ast
from types import CodeType

from ..gate import Gate
from .source import Definition, compiled, definition_of
from .statements import Statements


def _class_around(definition: Definition) -> str:
    """The name that Python puts before the function's private names."""
    classes = [
        node
        for node in ast.walk(definition.statement)
        if isinstance(node, ast.ClassDef)
        if any(definition.function in ast.walk(statement) for statement in node.body)
    ]
    return classes[-1].name if classes else ""


def rewritten(gate: Gate, names: dict[str, object]) -> CodeType:
    """The gate's plain code, with the questions among its constants. `names` are its globals."""
    definition = definition_of(gate.plain, names)
    function, class_name = definition.function, _class_around(definition)
    if isinstance(function, ast.Lambda):
        visitor = Statements(gate, [ast.Expr(function.body)], class_name)
        visitor.deferrable.clear()  # nothing would give them up after an error
        function.body = visitor.hard(function.body)
    else:
        first = int(ast.get_docstring(function, clean=False) is not None)
        visitor = Statements(gate, function.body[first:], class_name)
        function.body[first:] = [visitor.whole(function.body[first:])]
    codes = compiled([definition.statement], gate.plain)
    code: CodeType = visitor.with_objects(next(filter(visitor.has_built, codes), gate.plain))
    return code
