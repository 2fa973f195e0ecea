"""Rewrites expressions.

One is visited either `soft`, where it may give a deferred result, or `hard`, where that
must be computed.
"""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from ..gate import Call, Gate, Item, Loop, Operator
from .building import LOAD, STORE, Asked, Builder, Place, at, changed, placed
from .names import LastReads, Variables, is_of_literals, is_unknown

_Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Node = TypeVar("_Node", bound=ast.AST)
_Visit: TypeAlias = Callable[[ast.expr], ast.expr]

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
    callee = call.func
    unpacks = ast.Starred in map(type, call.args) or not all(x.arg for x in call.keywords)
    if not isinstance(callee, ast.Attribute) or callee.end_lineno == call.lineno or unpacks:
        return call
    column = max((callee.end_col_offset or 0) - len(callee.attr), 0)
    return changed(call, lineno=callee.end_lineno, col_offset=column)


def function_of(op: ast.AST, prefix: str = "") -> Callable[..., object]:
    function: Callable[..., object] = getattr(operator, f"__{prefix}{_OPERATORS[type(op)]}__")
    return function


def _either(is_fused: ast.expr, plain: ast.expr, fused: ast.expr) -> ast.expr:
    test = at(changed(is_fused), plain)
    return plain if fused is plain else at(ast.IfExp(test, fused, plain), plain)


class Expressions(Builder):
    def __init__(self, gate: Gate, variables: Variables, class_name: str) -> None:
        super().__init__(gate)
        self._class_name = class_name.lstrip("_")
        self.shared, self.deferrable, self.counters, self.filled = variables
        self.escaping: set[str] = set()
        self.named: set[ast.expr] = set()  # the values whose variables may keep them deferred
        self._last_reads = LastReads(())

    def note_last_reads(self, body: Sequence[ast.stmt]) -> None:
        self._last_reads = LastReads(body if self.deferrable else ())

    def may_defer(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self.deferrable
        if isinstance(node, _MAY_DEFER):
            return not is_of_literals(node, self.counters)
        if isinstance(node, ast.List | ast.Tuple):
            return any(map(self.may_defer, node.elts))
        if isinstance(node, ast.Starred):
            return self.may_defer(node.value)
        return isinstance(node, ast.ListComp) and self.may_defer(node.elt)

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
        if is_of_literals(node, self.counters):
            return node
        return self.call(method, node, self.soft(node))

    def settled(self, node: ast.expr) -> ast.expr:
        return self.call("settled", node, self.soft(node))

    def truth(self, node: ast.expr) -> ast.expr:
        """A condition. No comparison of large arrays has a truth, so Python makes them all."""
        match node:
            case ast.Compare(_, ops) if all(type(op) in _OPERATORS for op in ops):
                return self._compared_by_python(node)
            case ast.BoolOp(_, values):
                return changed(node, values=list(map(self.truth, values)))
            case ast.Compare():
                return self.hard(node)
            case ast.UnaryOp(ast.Not()):
                return self.soft(node)
        return self.through("tested", node)

    def soft(self, node: ast.expr) -> ast.expr:
        if type(node) is ast.Name and not is_unknown(node):
            return self._read(node)
        if is_of_literals(node, self.counters):
            return node
        if is_unknown(node):
            # It runs when nothing is deferred, and none of the variables that it reads ever does.
            if isinstance(node, ast.GeneratorExp) and not any(x.is_async for x in node.generators):
                node = self._comprehension(node, elt=self.hard)
            return at(ast.BoolOp(ast.Or(), [self.call("settled", node), node]), node)
        match node:
            case ast.BinOp(left, op, right):
                fallback = changed(node, left=self.operand(node), right=self.operand(node))
                return self._operator(node, op, [left, right], fallback)
            case ast.Call():
                return self._call(node)
            case ast.Attribute():
                return self._attribute(node, is_called=False)
            case ast.Subscript(value, key):
                return self.item([self.soft(value), self.soft(key)], node)
            case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                compared = changed(node, left=self.operand(node), comparators=[self.operand(node)])
                return self._operator(node, op, [left, right], compared)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._operator(
                    node, op, [operand], changed(node, operand=self.operand(node))
                )
            case ast.UnaryOp(ast.Not(), operand):
                return changed(node, operand=self.truth(operand))
            case ast.BoolOp(_, [*conditions, last]):
                return changed(node, values=[*map(self.truth, conditions), self.hard(last)])
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [right]):
                same = self.call("same", node, self.soft(left), self.soft(right))
                return same if type(op) is ast.Is else at(ast.UnaryOp(ast.Not(), same), node)
            case ast.Compare():
                return self._compared_by_python(node)
            case ast.IfExp(test, body, orelse):
                test, body, orelse = self.truth(test), self.soft(body), self.soft(orelse)
                return changed(node, test=test, body=body, orelse=orelse)
            case ast.Starred(value):
                return changed(node, value=self.through("spread", value))
            case ast.NamedExpr(_, value):  # what it replaces may own an earlier operand's memory
                return changed(node, value=self.settled(value))
            case ast.FormattedValue(value, _, spec):
                value = self.through("known", value)
                return changed(node, value=value, format_spec=spec and self.hard(spec))
        return self._container(node)

    def _container(self, node: ast.expr) -> ast.expr:
        """The items of a new list, tuple or dict can share a pass with those that come after."""
        match node:
            case ast.Set(items):
                return changed(node, elts=list(map(self._hashed, items)))
            case ast.SetComp():
                return self._comprehension(node, elt=self.hard)
            case ast.Dict(keys, values):
                values = [
                    self._kept(value) if key else self.through("unpacked", value)
                    for key, value in zip(keys, values, strict=True)
                ]
                new = changed(node, keys=[x and self._hashed(x) for x in keys], values=values)
                return self.finished(self.call("display", node, new), "materialised")
            case ast.DictComp():
                pairs = self._comprehension(node, key=self.hard, value=self._kept)
                return self.finished(self.call("display", node, pairs), "materialised")
            case ast.List(items) | ast.Tuple(items) if self.may_defer(node):
                return self.call("display", node, changed(node, elts=list(map(self.soft, items))))
            case ast.ListComp():
                listed = self._comprehension(node, elt=self._kept)
                return self.call("display", node, listed) if self.may_defer(node) else listed
        return self.hardened(node)

    def _kept(self, node: ast.expr) -> ast.expr:
        self._note_escape(node)
        return self.finished(self.soft(node), "kept") if self.may_defer(node) else self.soft(node)

    def _hashed(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Starred):
            return changed(node, value=self.through("unpacked", node.value))
        return self.through("known", node)

    def _operator(
        self, node: ast.expr, op: ast.AST, operands: list[ast.expr], fallback: ast.expr
    ) -> Asked:
        question = Operator(self.gate, function_of(op))
        visited = list(map(self.soft, operands))
        first = operands[0]
        if node in self._last_reads.after_operands and self.may_defer(first):
            assert isinstance(first, ast.Name)
            visited[1] = self.call("first", operands[1], visited[1], self._released(first))
        return self.asked(question, visited, fallback, node)

    def _compared_by_python(self, node: ast.Compare) -> ast.Compare:
        left, *others = (self.through("known", each) for each in (node.left, *node.comparators))
        return changed(node, left=left, comparators=others)

    def item(self, operands: list[ast.expr], place: Place) -> Asked:
        fallback = at(ast.Subscript(self.operand(place), self.operand(place), LOAD), place)
        return self.asked(Item(self.gate, operator.getitem), operands, fallback, place)

    def stretches(self, node: ast.For | ast.comprehension) -> ast.expr:
        """For each stretch of a loop, whether it is fused, and its turns."""
        always_acts, is_statement = not self.is_private(node.target), isinstance(node, ast.For)
        loop = Loop(self.gate, always_acts, bool(self.deferrable), is_statement)
        return self.call("over", node.iter, self.soft(node.iter), owner=loop)

    def _comprehension(self, node: _Comprehension, **visits: _Visit) -> ast.expr:
        """`for x in xs` becomes `for is_fused, turns in stretches for x in turns`.

        Each part after it is then `fused if is_fused else plain`. No source can spell these names.
        """
        loops: list[ast.comprehension] = []
        is_fused: ast.expr | None = None
        turns: ast.expr
        for number, loop in enumerate(node.generators):
            stretches, names = self.stretches(loop), (f".is_fused{number}", f".turns{number}")
            both = placed(ast.Tuple([ast.Name(name, STORE) for name in names], STORE), loop.iter)
            outer, (is_fused, turns) = is_fused, [at(ast.Name(x, LOAD), loop.iter) for x in names]
            if outer:  # inside a plain turn there is one plain stretch
                one = at(ast.Constant(((False, None),)), loop.iter)  # type: ignore[arg-type]
                stretches, turns = _either(outer, one, stretches), _either(outer, loop.iter, turns)
            tests = [_either(is_fused, test, self.truth(test)) for test in loop.ifs]
            loops.append(ast.comprehension(both, stretches, [], 0))
            loops.append(ast.comprehension(self.target(loop.target), turns, tests, 0))
        assert is_fused
        plain = {name: getattr(node, name) for name in visits}
        parts = {name: _either(is_fused, x, visits[name](x)) for name, x in plain.items()}
        return changed(node, generators=loops, **parts)

    def is_private(self, target: ast.expr | None) -> bool:
        """Whether it is a variable that no other code reads, so that no thread can see it bound."""
        return target is None or (isinstance(target, ast.Name) and target.id not in self.shared)

    def target(self, node: ast.expr) -> ast.expr:
        """Python itself makes this write, once nothing is deferred."""
        match node:
            case ast.Attribute(value):
                return changed(node, value=self.settled(value))
            case ast.Subscript(value, key):
                return changed(node, value=self.settled(value), slice=self.hard(key))
            case ast.Tuple(items) | ast.List(items):
                return changed(node, elts=list(map(self.target, items)))
            case ast.Starred(value):
                return changed(node, value=self.target(value))
        return node

    def hardened(self, node: _Node) -> _Node:
        """With each expression among its parts visited."""
        parts: dict[str, object] = {}
        for name, part in ast.iter_fields(node):
            visit = self.truth if name == "test" else self.hard
            if isinstance(part, ast.expr):
                parts[name] = visit(part)
            elif isinstance(part, list) and part and isinstance(part[0], ast.expr):
                parts[name] = list(map(visit, part))
        return changed(node, **parts)

    def _read(self, node: ast.Name) -> ast.expr:
        """At its last read a variable lets go of its result, which then need never be stored."""
        is_last = node.id in self.deferrable and node in self._last_reads.found
        return self._released(node) if is_last else node

    def _released(self, node: ast.Name) -> ast.expr:
        emptied = ast.NamedExpr(changed(node, ctx=STORE), self.call("release", node, node))
        released = self.call("first", node, node, at(emptied, node))
        return at(ast.IfExp(self.call("holds", node, node), released, node), node)

    def _attribute(self, node: ast.Attribute, is_called: bool) -> ast.expr:
        name = node.attr
        if self._class_name and name.startswith("__") and not name.endswith("__"):
            name = f"_{self._class_name}{name}"
        details = at(ast.Constant(name), node), at(ast.Constant(is_called), node)
        return changed(node, value=self.call("owner", node.value, self.soft(node.value), *details))

    def _call(self, node: ast.Call) -> ast.expr:
        """What is unpacked is copied first, where Python would have done so by the next operand.

        A call that is followed can give a deferred result too, so it is no `Asked`.
        """
        callee, place = node.func, _place_of_call(node)
        is_method = isinstance(callee, ast.Attribute)
        operands = [self._attribute(callee, True) if is_method else self.hard(callee)]  # type: ignore[arg-type]
        roles, args, keywords = [], list[ast.expr](), []
        for each in node.args:
            if isinstance(each, ast.Starred):
                items = at(ast.Tuple([each], LOAD), node) if node.args[1:] else each.value
                operands.append(self.soft(items))
                args.append(changed(each, value=self.operand(place)))
            else:
                operands.append(self.soft(each))
                args.append(self.operand(place))
            roles.append("*" * isinstance(each, ast.Starred))
        for keyword in node.keywords:
            operands.append((self.soft if keyword.arg else self.hard)(keyword.value))
            keywords.append(changed(keyword, value=self.operand(place)))
            roles.append(keyword.arg or "**")
        test = self.is_in(Call(self.gate, tuple(roles), node in self.named), operands, place)
        fallback = at(ast.Call(self.operand(place), args, keywords), place)
        return at(ast.IfExp(test, self.operand(place), fallback), place)
