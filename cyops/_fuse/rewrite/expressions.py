"""Rewrites expressions.

One is visited either `soft`, where it may give a deferred result, or `hard`, where that
must be computed.
"""

import ast
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from ..gate import Call, Gate, Item, Loop, Operator
from .building import Asked, Builder, Place, placed
from .names import LastReads, counters, deferrable, is_of_literals, is_unknown, shared

_Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Target = TypeVar("_Target", bound=ast.expr | None)

_OPERATORS: dict[object, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitXor: "xor"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}
_MAY_DEFER = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript, ast.IfExp)


def _place_of_call(call: ast.Call) -> Place:
    """Python's own, which for a method begins on the line of its name."""
    place, callee = ast.copy_location(ast.Pass(), call), call.func
    unpacks = ast.Starred in map(type, call.args) or not all(x.arg for x in call.keywords)
    if isinstance(callee, ast.Attribute) and callee.end_lineno != call.lineno and not unpacks:
        place.lineno = callee.end_lineno or 0
        place.col_offset = max((callee.end_col_offset or 0) - len(callee.attr), 0)
    return place


def function_of(op: ast.AST, prefix: str = "") -> Callable[..., object]:
    function: Callable[..., object] = getattr(operator, f"__{prefix}{_OPERATORS[type(op)]}__")
    return function


class Expressions(Builder):
    def __init__(self, gate: Gate, body: Sequence[ast.stmt], class_name: str) -> None:
        super().__init__(gate)
        self._class_name = class_name.lstrip("_")
        self.shared, self.deferrable = shared(body), deferrable(body)
        arguments = inspect.getargs(gate.plain)
        parameters = {*arguments.args, arguments.varargs, arguments.varkw}
        self.counters = counters(body, self.deferrable - parameters)
        self.deferrable -= self.counters
        self.escaping: set[str] = set()
        self.named: set[ast.expr] = set()  # the values that go to deferrable variables
        self._last_reads = LastReads(body)

    def may_defer(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self.deferrable
        if isinstance(node, ast.List | ast.Tuple):
            return any(map(self.may_defer, node.elts))
        if isinstance(node, ast.ListComp):
            return self.may_defer(node.elt)
        return isinstance(node, _MAY_DEFER) and not is_of_literals(node, self.counters)

    def hard(self, node: ast.expr) -> ast.expr:
        self._note_escape(node)
        if not self.may_defer(node):
            return self.soft(node)
        return self.finished(self.soft(node), "materialised")

    def _note_escape(self, node: ast.expr) -> None:
        if isinstance(node, ast.Name):
            self.escaping.add(node.id)
        for item in node.elts if isinstance(node, ast.List | ast.Tuple) else ():
            self._note_escape(item)

    def through(self, method: str, node: ast.expr) -> ast.expr:
        """The value goes through a method of the gate, which may compute all that is deferred."""
        return (
            node
            if is_of_literals(node, self.counters)
            else self.call(method, node, self.soft(node))
        )

    def settled(self, node: ast.expr) -> ast.expr:
        return self.call("settled", node, self.soft(node))

    def truth(self, node: ast.expr) -> ast.expr:
        """A condition. No comparison of large arrays has a truth, so Python makes them all."""
        match node:
            case ast.Compare(_, ops) if all(type(op) in _OPERATORS for op in ops):
                return self._compared_by_python(node)
            case ast.BoolOp(_, values):
                node.values = list(map(self.truth, values))
                return node
            case ast.Compare():
                return self.hard(node)
            case ast.UnaryOp(ast.Not()):
                return self.soft(node)
        return self.through("tested", node)

    def soft(self, node: ast.expr) -> ast.expr:
        if is_unknown(node):
            # It runs when nothing is deferred, and none of the variables that it reads ever does.
            if isinstance(node, ast.GeneratorExp) and not any(x.is_async for x in node.generators):
                self._comprehension(node)
            return placed(ast.BoolOp(ast.Or(), [self.call("settled", node), node]), node)
        if is_of_literals(node, self.counters):
            return node
        match node:
            case ast.Name():
                return self._read(node)
            case ast.BinOp(left, op, right):
                node.left, node.right = self.operand(node), self.operand(node)
                return self._operator(op, [left, right], node)
            case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                node.left, node.comparators = self.operand(node), [self.operand(node)]
                return self._operator(op, [left, right], node)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                node.operand = self.operand(node)
                return self._operator(op, [operand], node)
            case ast.UnaryOp(ast.Not(), operand):
                node.operand = self.truth(operand)
            case ast.BoolOp(_, [*conditions, last]):
                node.values = [*map(self.truth, conditions), self.hard(last)]
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [right]):
                same = self.call("same", node, self.soft(left), self.soft(right))
                return same if type(op) is ast.Is else placed(ast.UnaryOp(ast.Not(), same), node)
            case ast.Compare():
                return self._compared_by_python(node)
            case ast.Subscript(value, key):
                return self.item([self.soft(value), self.soft(key)], node)
            case ast.Attribute():
                return self._attribute(node, is_called=False)
            case ast.Call():
                return self._call(node)
            case ast.IfExp():
                node.test = self.truth(node.test)
                node.body, node.orelse = self.soft(node.body), self.soft(node.orelse)
            case ast.Starred(value):
                node.value = self.through("unpacked", value)
            case ast.NamedExpr(target, value):
                node.value = (self.settled if target.id in self.shared else self.hard)(value)
            case ast.FormattedValue(value):
                node.value = self.through("known", value)
                node.format_spec = node.format_spec and self.hard(node.format_spec)
            case ast.Set(items):
                node.elts = [self._hashed(item) for item in items]
            case ast.Dict(keys, values):
                node.keys = [key and self._hashed(key) for key in keys]
                node.values = [
                    self._kept(value) if key else self.through("unpacked", value)
                    for key, value in zip(keys, values, strict=True)
                ]
                return self.finished(self.call("display", node, node), "materialised")
            case ast.List(items) | ast.Tuple(items) if self.may_defer(node):
                node.elts = list(map(self.soft, items))
                return self.call("display", node, node)
            case ast.ListComp(item) if self.may_defer(node):
                node.elt = self._kept(item, self._loops(node))
                return self.call("display", node, node)
            case ast.DictComp(key, value):
                node.key, node.value = self.hard(key), self._kept(value, self._loops(node))
                return self.finished(self.call("display", node, node), "materialised")
            case ast.ListComp() | ast.SetComp():
                self._comprehension(node)
            case _:
                self.harden_parts(node)
        return node

    def _hashed(self, node: ast.expr) -> ast.expr:
        return self.soft(node) if isinstance(node, ast.Starred) else self.through("known", node)

    def _operator(self, op: ast.AST, operands: list[ast.expr], fallback: ast.expr) -> Asked:
        question = Operator(self.gate, function_of(op))
        visited = list(map(self.soft, operands))
        first = operands[0]
        if fallback in self._last_reads.after_operands and self.may_defer(first):
            assert isinstance(first, ast.Name)
            visited[1] = self.call("first", operands[1], visited[1], self._released(first))
        return self.asked(question, visited, fallback, fallback)

    def _compared_by_python(self, node: ast.Compare) -> ast.Compare:
        node.left = self.through("known", node.left)
        node.comparators = [self.through("known", each) for each in node.comparators]
        return node

    def item(self, operands: list[ast.expr], place: Place) -> Asked:
        fallback = ast.Subscript(self.operand(place), self.operand(place), ast.Load())
        return self.asked(Item(self.gate, operator.getitem), operands, fallback, place)

    def _loops(self, node: _Comprehension) -> list[Loop]:
        """Visit the loops of a comprehension."""
        for loop in node.generators:
            loop.ifs = list(map(self.truth, loop.ifs))
        return list(map(self.iterate, node.generators))

    def _comprehension(self, node: _Comprehension) -> None:
        """One that leaves nothing deferred from one turn to the next."""
        self._loops(node)
        self.harden_parts(node)

    def _kept(self, node: ast.expr, loops: Sequence[Loop] = ()) -> ast.expr:
        """An item of a new container, which can share a pass with those that come after it."""
        self._note_escape(node)
        may_defer, item = self.may_defer(node), self.soft(node)
        for loop in loops if may_defer else ():
            item = self.finished(item, "kept", owner=loop)
        return item

    def iterate(self, node: ast.For | ast.comprehension) -> Loop:
        loop = Loop(self.gate, not self.is_private(node.target))
        node.iter = self.call("over", node.iter, self.soft(node.iter), owner=loop)
        node.target = self.target(node.target)
        return loop

    def is_private(self, target: ast.expr | None) -> bool:
        """Whether it is a variable that no other code reads, so that no thread can see it bound."""
        return target is None or (isinstance(target, ast.Name) and target.id not in self.shared)

    def target(self, node: _Target) -> _Target:
        """Python itself makes this write, once nothing is deferred."""
        if isinstance(node, ast.Attribute | ast.Subscript):
            node.value = self.settled(node.value)
        if isinstance(node, ast.Subscript):
            node.slice = self.hard(node.slice)
        elif isinstance(node, ast.Tuple | ast.List):
            node.elts = list(map(self.target, node.elts))
        elif isinstance(node, ast.Starred):
            node.value = self.target(node.value)
        return node

    def harden_parts(self, node: ast.AST) -> None:
        for name, part in ast.iter_fields(node):
            visit = self.truth if name == "test" else self.hard
            if isinstance(part, ast.expr):
                setattr(node, name, visit(part))
            elif isinstance(part, list) and part and isinstance(part[0], ast.expr):
                setattr(node, name, list(map(visit, part)))

    def _read(self, node: ast.Name) -> ast.expr:
        """At its last read a variable lets go of its result, which then need never be stored."""
        is_last = node.id in self.deferrable and node in self._last_reads.found
        return self._released(node) if is_last else node

    def _released(self, node: ast.Name) -> ast.expr:
        placeholder = self.attribute(self.gate, "released", node)
        emptied = ast.NamedExpr(ast.Name(node.id, ast.Store()), placeholder)
        released = self.call("release", node, node, emptied)
        return placed(ast.IfExp(self.call("holds", node, node), released, node), node)

    def _attribute(self, node: ast.Attribute, is_called: bool) -> ast.expr:
        name = node.attr
        if self._class_name and name.startswith("__") and not name.endswith("__"):
            name = f"_{self._class_name}{name}"
        arguments = self.soft(node.value), ast.Constant(name), ast.Constant(is_called)
        node.value = self.call("owner", node.value, *arguments)
        return node

    def _call(self, node: ast.Call) -> Asked:
        """What is unpacked is copied first, where Python would have done so by the next operand."""
        callee, place, roles = node.func, _place_of_call(node), []
        is_method = isinstance(callee, ast.Attribute)
        operands = [self._attribute(callee, True) if is_method else self.hard(callee)]  # type: ignore[arg-type]
        for at, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                items = ast.Tuple([ast.Starred(argument.value, ast.Load())], ast.Load())
                operands.append(self.hard(placed(items, node) if node.args[1:] else argument.value))
                argument.value = self.operand(place)
            else:
                operands.append(self.soft(argument))
                node.args[at] = self.operand(place)
            roles.append("*" * isinstance(argument, ast.Starred))
        for keyword in node.keywords:
            value, keyword.value = keyword.value, self.operand(place)
            operands.append(self.soft(value) if keyword.arg else self.hard(value))
            roles.append(keyword.arg or "**")
        node.func = self.operand(place)
        question = Call(self.gate, tuple(roles), node in self.named)
        return self.asked(question, operands, ast.copy_location(node, place), place)
