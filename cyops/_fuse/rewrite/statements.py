"""Rewrites statements."""

import ast
import operator
from collections.abc import Sequence

from ..gate import Assignment, Gate, InPlace, Loop, Update
from ..reports import Block
from .building import LOAD, NOWHERE, STORE, Asked, Place, at, changed, placed, start_of
from .expressions import Expressions, function_of
from .names import Variables, are_paired, is_unknown, nodes_in

_SHORT_TURN = 100  # nodes


def _first_place(body: Sequence[ast.stmt]) -> Place:
    return start_of(next((each for each in body if each is not NOWHERE), NOWHERE))


def _jumps(body: Sequence[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Break | ast.Continue) for node in nodes_in(*body))


class Statements(Expressions):
    def __init__(
        self, gate: Gate, variables: Variables, class_name: str = "", is_top_level: bool = False
    ) -> None:
        super().__init__(gate, variables, class_name)
        self._is_top_level = is_top_level
        self._hints: list[tuple[str, ast.Constant]] = []

    def decorated(self, body: list[ast.stmt], given: ast.arguments) -> ast.stmt:
        """`if c in gate[a][b]`, of its parameters, the plain body; and else the fused one."""
        names = [ast.Name(each.arg, LOAD) for each in nodes_in(given) if type(each) is ast.arg]
        gate: ast.expr = self.constant(self.gate, place := _first_place(body))
        for name in names[:-1]:
            gate = ast.Subscript(gate, name, LOAD)
        test = ast.Compare(names[-1] if names else ast.Constant(0), [ast.In()], [gate])
        return placed(ast.If(test, body or [NOWHERE], [self.whole(body)]), place)

    def twin(self, body: list[ast.stmt], given: ast.arguments) -> ast.stmt:
        """Its parameters take their arguments as any variable takes a value."""
        prologue, place = list[ast.stmt](), _first_place(body)
        for each in [x for x in nodes_in(given) if type(x) is ast.arg]:
            value: ast.expr = at(ast.Name(each.arg, LOAD), place)
            if each is given.vararg or each is given.kwarg:
                value = self.call("display", place, value)
            if each is given.kwarg:
                value = self.finished(value, "materialised")
            taking = ast.Assign([ast.Name(each.arg, STORE)], self._named(each.arg, value))
            prologue.append(placed(taking, place))
        return self.whole(body, prologue)

    def whole(self, body: Sequence[ast.stmt], prologue: Sequence[ast.stmt] = ()) -> ast.stmt:
        """Unlike `try`, a `with` leaves the frame on the line of an error."""
        new = [*prologue, *self._block(body)] or [NOWHERE]
        for name, hint in self._hints:
            hint.value = name in self.escaping
        # To cause no event, entering has the first line and leaving has none. Since Python 3.13,
        # leaving has that of the manager's outermost node.
        gate = self.constant(self.gate, place := _first_place(body))
        manager = at(self.call("first", place, gate, gate), NOWHERE)
        return at(ast.With([ast.withitem(manager)], new), NOWHERE)

    def _block(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        new: list[ast.stmt] = []
        for node in body:
            # Only outside a function is an annotation evaluated, and its target then noted.
            is_annotated = self._is_top_level and type(node) is ast.AnnAssign
            is_left = is_unknown(node) or (is_annotated and not node.simple)  # type: ignore[attr-defined]
            deleted = node.targets if isinstance(node, ast.Delete) else []
            if is_left or not all(map(self.is_private, deleted)):
                new.append(at(ast.Expr(self.call("settled", node)), node))
            new.append(node if is_left else self._statement(node))
        return new

    def _named(self, name: str, value: ast.expr) -> ast.expr:
        """The visited right side of `name = value`, of a private variable."""
        if name not in self.deferrable:
            return self.finished(value, "materialised")
        return self.finished(value, "bind", self._escapes(name, value))

    def _escapes(self, name: str, place: Place) -> ast.Constant:
        """Whether the variable is anywhere needed as an array, which is known only at the end.

        It is None for one that may hold nothing deferred.
        """
        hint = at(ast.Constant(None), place)
        self._hints += [(name, hint)] * (name in self.deferrable)
        return hint

    def _bound(self, name: str, value: ast.expr) -> ast.expr:
        if name in self.deferrable and name not in self.filled:
            self.named.add(value)
        return self._named(name, self.soft(value)) if self.may_defer(value) else self.soft(value)

    def _branches(self, asked: Asked, target: ast.Name, *fallback: ast.stmt) -> ast.stmt:
        """Python extends a string in place only if the very next instruction stores it."""
        return ast.If(asked.test, [ast.Assign([target], asked.body)], list(fallback))

    def _store(self, question: Assignment, operands: list[ast.expr], place: Place) -> ast.stmt:
        target = ast.Subscript(self.operand(place), self.operand(place), STORE)
        fallback = ast.Assign([target], self.operand(place))
        test = self.is_in(question, operands, place)
        return placed(ast.If(test, [ast.Expr(self.operand(place))], [fallback]), place)

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign, targets: list[ast.expr], value: ast.expr
    ) -> ast.stmt:
        match targets, value:
            case [ast.Name(name) as target], _ if self.is_private(target):
                value = self._bound(name, value)
                if type(value) is Asked and type(value.orelse) is ast.BinOp:
                    fallback = changed(node, value=value.orelse)
                    return placed(self._branches(value, target, fallback), node)
            case [ast.Subscript(array, key) as target], _:
                operands = [self.soft(value), self.soft(array), self.soft(key)]
                return self._store(Assignment(self.gate, operator.setitem), operands, target)
            case [ast.Tuple(names) | ast.List(names)], _ if all(map(self.is_private, names)):
                ids = [each.id for each in names]  # type: ignore[attr-defined]
                if isinstance(value, ast.Tuple) and names and are_paired(names, value.elts):
                    value = changed(value, elts=list(map(self._bound, ids, value.elts)))
                elif self.may_defer(value) and any(map(self.may_defer, names)):
                    hints = [self._escapes(name, value) for name in ids]
                    value = self.call("bind_each", value, self.soft(value), *hints)
                else:
                    value = self.through("unpacked", value)
            case _:
                value, targets = self.settled(value), list(map(self.target, targets))
        if isinstance(node, ast.Assign):
            return changed(node, targets=targets, value=value)
        return changed(node, target=targets[0], value=value)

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
            operands = [at(ast.Starred(both, LOAD), target), self._in_place(node, item)]
            return self._store(Update(self.gate, operator.setitem), operands, target)
        if isinstance(target, ast.Attribute):
            return changed(node, target=self.target(target), value=self.hard(node.value))
        asked = self._in_place(node, changed(target, ctx=LOAD))
        if not self.is_private(target):
            return at(ast.Assign([target], self.call("settled", node, asked)), node)
        self._named(target.id, asked)  # which wraps its answer in place
        fallback = ast.Assign([target], self.operand(node)), changed(node, value=self.operand(node))
        return placed(self._branches(asked, target, *fallback), node)

    def _with_items(self, item: ast.withitem) -> list[ast.withitem]:
        block, manager, target = Block(self.gate), item.context_expr, item.optional_vars
        visited = self.hard(manager) if self.is_private(target) else self.settled(manager)
        entered = self.call("over", manager, visited, owner=block)
        return [
            ast.withitem(entered, target and self.target(target)),
            ast.withitem(self.constant(block, manager)),
        ]

    def _in_stretches(
        self, stretches: ast.expr, plain: ast.For, fused: ast.For, again: ast.stmt
    ) -> ast.For:
        """The two loops take turns. Each stretch hands over whether it is fused, and its turns.

        for gate[0] in stretches:
            if ~gate:
                for target in ~gate: fused body
                else: continue
            else:
                for target in ~gate: plain body
                else: continue
            break
        """
        place = start_of(plain)
        cold, warm = (changed(x, iter=self.operand(place), orelse=[again]) for x in (plain, fused))
        target = ast.Subscript(self.constant(self.gate, place), ast.Constant(0), STORE)
        body = [ast.If(self.operand(place), [warm], [cold]), at(ast.Break(), NOWHERE)]
        return placed(ast.For(target, stretches, body, []), place)

    def _for(self, node: ast.For) -> ast.stmt:
        """Only an `else` needs to ask for a stretch after the last, which a tracer would see."""
        again = ast.If(self.operand(NOWHERE), [ast.Continue()], [])
        again.orelse = again.body if node.orelse else []
        stretches = self.stretches(node)
        fused = changed(node, target=self.target(node.target), body=self._block(node.body))
        loop = self._in_stretches(stretches, node, fused, placed(again, NOWHERE))
        return changed(loop, orelse=self._block(node.orelse))

    def _while(self, node: ast.While) -> ast.stmt:
        """It becomes `for () in turns: if test: body; else: orelse, and break`."""
        fused = changed(node, test=self.truth(node.test), body=self._block(node.body))
        fused.orelse = self._block(node.orelse)
        if _jumps(node.orelse):  # out of an outer loop
            return fused

        def as_for(loop: ast.While, n_rounds: int = 1) -> ast.For:
            one = ast.If(loop.test, loop.body, [*loop.orelse, at(ast.Break(), NOWHERE)])
            turns = ast.For(ast.Tuple([], STORE), loop.test, [one for _ in range(n_rounds)], [])
            return placed(turns, start_of(node))

        loop = Loop(self.gate, False, bool(self.deferrable), False)
        stretches, again = self.call("forever", node.test, owner=loop), at(ast.Continue(), NOWHERE)
        # A turn of a `for` costs as much as a short body, so that makes several rounds in one.
        plain = as_for(node, max(1, min(8, _SHORT_TURN // len(nodes_in(node)))))
        return self._in_stretches(stretches, plain, as_for(fused), again)

    def _handler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        visit = self.settled if node.name in self.shared else self.hard
        return changed(node, type=node.type and visit(node.type), body=self._block(node.body))

    def _case(self, node: ast.match_case) -> ast.match_case:
        guard = node.guard and self.truth(node.guard)
        return changed(node, guard=guard, body=self._block(node.body))

    def _statement(self, node: ast.stmt) -> ast.stmt:
        match node:
            case ast.Assign(targets, value):
                return self._assignment(node, targets, value)
            case ast.AnnAssign(target, _, value):
                return self._assignment(node, [target], value) if value else node
            case ast.AugAssign():
                return self._update(node)
            case ast.Return(ast.expr() as value) if self.gate.is_followed and self.may_defer(value):
                return changed(node, value=self.finished(self.soft(value), "returned"))
            case ast.Expr(value):  # which a notebook may display
                return changed(node, value=(self.hard if self._is_top_level else self.soft)(value))
            case ast.For():
                return self._for(node)
            case ast.While():
                return self._while(node)
            case ast.Delete(targets):
                return changed(node, targets=list(map(self.target, targets)))
            case ast.Raise(error, cause):  # which calls a class
                error, cause = (each and self.settled(each) for each in (error, cause))
                return changed(node, exc=error, cause=cause)
            case ast.Match(subject, cases):
                subject = self.settled(subject)
                return changed(node, subject=subject, cases=list(map(self._case, cases)))
            case ast.With(items):
                node = changed(node, items=[x for item in items for x in self._with_items(item)])
            case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
                node = changed(node, handlers=list(map(self._handler, handlers)))
            case _:
                node = self.hardened(node)
        names = [name for name in ("body", "orelse", "finalbody") if hasattr(node, name)]
        return changed(node, **{name: self._block(getattr(node, name)) for name in names})
