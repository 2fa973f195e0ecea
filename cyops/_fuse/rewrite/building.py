"""Makes the nodes through which rewritten code reaches the gate and its questions."""

import ast
import os
from types import CodeType
from typing import Any, TypeAlias, TypeVar

from ..gate import Gate

_Node = TypeVar("_Node", bound=ast.AST)
# A node whose line and column a new one takes.
Place: TypeAlias = ast.expr | ast.stmt

# Code without a line causes no events in a debugger or in `coverage`.
NOWHERE = ast.Pass(lineno=-1, end_lineno=-1, col_offset=-1, end_col_offset=-1)


class Asked(ast.IfExp):
    """A step that cyops may take. Only its answer can be a deferred result."""


def placed(node: _Node, place: Place) -> _Node:
    """Give a new node, and its new parts, the place of an old one."""
    ast.copy_location(node, place)
    for part in ast.iter_child_nodes(node):
        if not hasattr(part, "lineno"):
            placed(part, place)
    return node


def start_of(place: Place) -> Place:
    """Python would put a call of a method that spans several lines on the last of them."""
    line, column = place.lineno, place.col_offset
    return ast.Pass(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)


class Builder:
    """Strings stand for objects until the code is compiled. So the function gains no variable."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._objects: dict[object, object] = {}
        self._prefix = os.urandom(8).hex()

    def constant(self, value: object) -> ast.Constant:
        name = f"{self._prefix}{id(value)}"
        self._objects[name] = value
        return ast.Constant(name)

    def has_built(self, code: CodeType) -> bool:
        return any(type(each) is str and each in self._objects for each in code.co_consts)

    def with_objects(self, value: object) -> Any:
        if isinstance(value, CodeType):
            return value.replace(co_consts=self.with_objects(value.co_consts))
        if type(value) is tuple:
            return tuple(map(self.with_objects, value))
        return self._objects.get(value, value) if type(value) is str else value

    def attribute(self, owner: object, name: str, place: Place) -> ast.Attribute:
        read = ast.Attribute(self.constant(owner), name, ast.Load())
        return placed(read, start_of(place))

    def call(self, method: str, place: Place, *args: ast.expr, owner: object = None) -> ast.Call:
        function = self.attribute(owner or self.gate, method, place)
        return placed(ast.Call(function, list(args), []), place)

    def operand(self, place: Place) -> ast.expr:
        """The next value that a question has handed over."""
        return placed(ast.UnaryOp(ast.Invert(), self.constant(self.gate)), place)

    def asked(
        self, question: object, operands: list[ast.expr], fallback: ast.expr, place: Place
    ) -> Asked:
        test = ast.Compare(ast.Tuple(operands, ast.Load()), [ast.In()], [self.constant(question)])
        return placed(Asked(test, self.operand(place), fallback), place)

    def finished(
        self, value: ast.expr, method: str, *arguments: ast.expr, owner: object = None
    ) -> ast.expr:
        """A visited expression, with any deferred result passed through a method of the gate."""
        if type(value) is not Asked:
            return self.call(method, value, value, *arguments, owner=owner)
        value.body = self.call(method, value, value.body, *arguments, owner=owner)
        return value
