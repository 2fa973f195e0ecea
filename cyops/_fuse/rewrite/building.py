"""Makes the nodes through which rewritten code reaches the gate and its questions."""

import ast
import os
from types import CodeType
from typing import Any, TypeAlias, TypeVar

from ..gate import Gate
from .names import parts_of

_Node = TypeVar("_Node", bound=ast.AST)
# A node whose line and column a new one takes.
Place: TypeAlias = ast.expr | ast.stmt

# Code without a line causes no events in a debugger or in `coverage`.
NOWHERE = ast.Pass(lineno=-1, end_lineno=-1, col_offset=-1, end_col_offset=-1)
LOAD, STORE = ast.Load(), ast.Store()
_INVERT, _IN = ast.Invert(), ast.In()


class Asked(ast.IfExp):
    """A step that cyops may take. Only its answer can be a deferred result."""


def at(node: _Node, place: Place) -> _Node:
    """Give a new node the place of an old one."""
    new: Any = node
    new.lineno, new.end_lineno = place.lineno, place.end_lineno
    new.col_offset, new.end_col_offset = place.col_offset, place.end_col_offset
    return node


def placed(node: _Node, place: Place) -> _Node:
    """As `at`, and also for its new parts."""
    for part in parts_of(node):
        if not hasattr(part, "lineno"):
            placed(part, place)
    return at(node, place)


def changed(node: _Node, **fields: object) -> _Node:
    """A copy with other parts."""
    new = ast.AST.__new__(type(node))
    new.__dict__ = vars(node) | fields
    return new


def start_of(place: Place) -> Place:
    """Python would put a call of a method that spans several lines on the last of them."""
    line, column = place.lineno, place.col_offset
    if line == place.end_lineno:
        return place
    return ast.Pass(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)


class Builder:
    """Strings stand for objects until the code is compiled. So the function gains no variable."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._objects: dict[object, object] = {}
        self._names: dict[int, str] = {}
        self._prefix = os.urandom(8).hex()

    def constant(self, value: object, place: Place) -> ast.Constant:
        if (name := self._names.get(id(value))) is None:
            # The space keeps Python from interning it.
            name = self._names[id(value)] = f"{self._prefix} {len(self._names)}"
            self._objects[name] = value
        return at(ast.Constant(name), place)

    def with_objects(self, code: CodeType) -> CodeType:
        return code.replace(co_consts=self._meant(code.co_consts))

    def _meant(self, value: object) -> Any:
        if type(value) is CodeType:
            return self.with_objects(value)
        if type(value) is tuple:
            return tuple(map(self._meant, value))
        return self._objects.get(value, value) if type(value) is str else value

    def attribute(self, owner: object, name: str, place: Place) -> ast.Attribute:
        place = start_of(place)
        return at(ast.Attribute(self.constant(owner, place), name, LOAD), place)

    def call(self, method: str, place: Place, *args: ast.expr, owner: object = None) -> ast.Call:
        function = self.attribute(self.gate if owner is None else owner, method, place)
        return at(ast.Call(function, list(args), []), place)

    def operand(self, place: Place) -> ast.expr:
        """The next value that a question has handed over."""
        return at(ast.UnaryOp(_INVERT, self.constant(self.gate, place)), place)

    def is_in(self, question: object, operands: list[ast.expr], place: Place) -> ast.expr:
        given = at(ast.Tuple(operands, LOAD), place)
        return at(ast.Compare(given, [_IN], [self.constant(question, place)]), place)

    def asked(
        self, question: object, operands: list[ast.expr], fallback: ast.expr, place: Place
    ) -> Asked:
        return at(
            Asked(self.is_in(question, operands, place), self.operand(place), fallback), place
        )

    def finished(self, value: ast.expr, method: str, *arguments: ast.expr) -> ast.expr:
        """A visited expression, with any deferred result passed through a method of the gate."""
        if type(value) is not Asked:
            return self.call(method, value, value, *arguments)
        value.body = self.call(method, value, value.body, *arguments)
        return value
