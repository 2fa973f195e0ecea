"""Rewrites statements."""

import ast
import operator
from collections.abc import Sequence

from ..gate import Assignment, Gate, InPlace, Loop, Update
from ..reports import Block
from .building import NOWHERE, Asked, Place, placed, start_of
from .expressions import Expressions, function_of
from .names import are_paired, is_unknown


class Statements(Expressions):
    def __init__(self, gate: Gate, body: Sequence[ast.stmt], class_name: str) -> None:
        super().__init__(gate, body, class_name)
        self._hints: list[tuple[str, ast.Constant]] = []
        self._loop: Loop | None = None  # the innermost, if it is a `for`

    def whole(self, body: Sequence[ast.stmt]) -> ast.stmt:
        """Unlike `try`, a `with` leaves the frame on the line of an error."""
        new = self._block(body) or [NOWHERE]
        for name, hint in self._hints:
            hint.value = name in self.escaping
        # What is deferred at the start belongs to a caller that Python has interrupted.
        first = next((x for x in new if not isinstance(x, ast.Global | ast.Nonlocal)), NOWHERE)
        manager = self.call("settled", start_of(first), self.constant(self.gate))
        # To cause no event, entering has the first line and leaving has none. Since Python 3.13,
        # leaving has that of the manager's outermost node.
        ast.copy_location(manager, NOWHERE)
        return placed(ast.With([ast.withitem(manager)], new), NOWHERE)

    def _turn(self, place: Place) -> list[ast.stmt]:
        turns = [self.attribute(self._loop, "turns", place)] if self._loop else []
        return [placed(ast.Expr(each), place) for each in turns]

    def _block(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        new: list[ast.stmt] = []
        for node in body:
            deleted = node.targets if isinstance(node, ast.Delete) else []
            if is_unknown(node) or not all(map(self.is_private, deleted)):
                new.append(placed(ast.Expr(self.call("settled", node)), node))
            elif isinstance(node, ast.Break | ast.Continue):
                new += self._turn(node)
            new.append(node if is_unknown(node) else self._statement(node))
        return new

    def _named(self, name: str, value: ast.expr) -> ast.expr:
        """The visited right side of `name = value`, of a private variable."""
        if name not in self.deferrable:
            return self.finished(value, "materialised")
        return self.finished(value, "bind", self._escapes(name))

    def _escapes(self, name: str) -> ast.Constant:
        """Whether the variable is anywhere needed as an array, which is known only at the end.

        It is None for one that may hold nothing deferred.
        """
        hint = ast.Constant(None)
        self._hints += [(name, hint)] * (name in self.deferrable)
        return hint

    def _bound(self, name: str, value: ast.expr) -> ast.expr:
        if name in self.deferrable:
            self.named.add(value)
        return self._named(name, self.soft(value)) if self.may_defer(value) else self.soft(value)

    def _branches(self, asked: Asked, target: ast.Name, *fallback: ast.stmt) -> ast.stmt:
        """Python extends a string in place only if the very next instruction stores it."""
        return ast.If(asked.test, [ast.Assign([target], asked.body)], list(fallback))

    def _store(self, question: Assignment, operands: list[ast.expr], place: Place) -> ast.stmt:
        target = ast.Subscript(self.operand(place), self.operand(place), ast.Store())
        asked = self.asked(question, operands, ast.Constant(None), place)
        fallback = ast.Assign([target], self.operand(place))
        return placed(ast.If(asked.test, [ast.Expr(asked.body)], [fallback]), place)

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign, targets: list[ast.expr], value: ast.expr
    ) -> ast.stmt:
        match targets, value:
            case [ast.Name(name) as target], _ if self.is_private(target):
                node.value = value = self._bound(name, value)
                if type(value) is Asked and type(value.orelse) is ast.BinOp:
                    node.value = value.orelse
                    return placed(self._branches(value, target, node), node)
            case [ast.Subscript(array, key) as target], _:
                operands = [self.soft(value), self.soft(array), self.soft(key)]
                return self._store(Assignment(self.gate, operator.setitem), operands, target)
            case [ast.Tuple(names) | ast.List(names)], _ if all(map(self.is_private, names)):
                items = value.elts if isinstance(value, ast.Tuple) else []
                if names and are_paired(names, items):
                    items[:] = map(self._bound, [each.id for each in names], items)  # type: ignore[attr-defined]
                elif isinstance(value, ast.Call) and any(map(self.may_defer, names)):
                    hints = [self._escapes(each.id) for each in names]  # type: ignore[attr-defined]
                    node.value = self.call("bind_each", value, self.soft(value), *hints)
                else:
                    node.value = self.through("unpacked", value)
            case _:
                node.value = self.settled(value)
                for each in targets:
                    self.target(each)
        return node

    def _in_place(self, node: ast.AugAssign, target: ast.expr) -> Asked:
        question = InPlace(self.gate, function_of(node.op, "i"))
        fallback = self.call("detail", node, self.operand(node), self.operand(node), owner=question)
        return self.asked(question, [target, self.soft(node.value)], fallback, node)

    def _update(self, node: ast.AugAssign) -> ast.stmt:
        target = node.target
        if isinstance(target, ast.Name) and target.id in self.counters:
            return node
        if isinstance(target, ast.Subscript):
            both = self.call("twice", target, self.soft(target.value), self.soft(target.slice))
            item = self.item([self.operand(target), self.operand(target)], target)
            operands: list[ast.expr] = [ast.Starred(both, ast.Load()), self._in_place(node, item)]
            return self._store(Update(self.gate, operator.setitem), operands, target)
        if isinstance(target, ast.Attribute):
            node.target, node.value = self.target(target), self.hard(node.value)
            return node
        asked = self._in_place(node, placed(ast.Name(target.id, ast.Load()), target))
        if not self.is_private(target):
            return placed(ast.Assign([target], self.call("settled", node, asked)), node)
        self._named(target.id, asked)  # which wraps its answer in place
        node.value = self.operand(node)
        fallback = ast.Assign([target], self.operand(node)), node
        return placed(self._branches(asked, target, *fallback), node)

    def _with_items(self, item: ast.withitem) -> list[ast.withitem]:
        block, manager = Block(self.gate), item.context_expr
        visited = (
            self.hard(manager) if self.is_private(item.optional_vars) else self.settled(manager)
        )
        item.context_expr = self.call("over", manager, visited, owner=block)
        item.optional_vars = self.target(item.optional_vars)
        return [item, ast.withitem(placed(self.constant(block), manager))]

    def _statement(self, node: ast.stmt) -> ast.stmt:
        outer = self._loop
        match node:
            case ast.Assign(targets, value):
                return self._assignment(node, targets, value)
            case ast.AnnAssign(target, _, value):  # a function evaluates no annotation
                return self._assignment(node, [target], value) if value else node
            case ast.AugAssign():
                return self._update(node)
            case ast.Delete(targets):
                node.targets = list(map(self.target, targets))
            case ast.Raise(error, cause):  # which calls a class
                node.exc, node.cause = (each and self.settled(each) for each in (error, cause))
            case ast.Expr(value):
                node.value = self.soft(value)
            case ast.For():
                self._loop = self.iterate(node)
            case ast.While():
                node.test, self._loop = self.truth(node.test), None
            case ast.With(items):
                node.items = [each for item in items for each in self._with_items(item)]
            case ast.Match(subject, cases):
                node.subject = self.settled(subject)
                for case in cases:
                    case.guard = case.guard and self.truth(case.guard)
                    case.body = self._block(case.body)
            case ast.Try() | ast.TryStar():
                for handler in node.handlers:
                    visit = self.settled if handler.name in self.shared else self.hard
                    handler.type = handler.type and visit(handler.type)
                    handler.body = self._block(handler.body)
            case _:
                self.harden_parts(node)
        if hasattr(node, "body"):
            node.body = self._block(node.body) + (self._turn(NOWHERE) * (type(node) is ast.For))
        self._loop = outer
        if hasattr(node, "orelse"):
            node.orelse = self._block(node.orelse)
        if getattr(node, "finalbody", None):  # which a `continue` runs after its own turn
            node.finalbody = self._block(node.finalbody) + self._turn(NOWHERE)  # type: ignore[attr-defined]
        return node
