"""Rewrites a function's body, so that each operator, index and call asks the gate first.

An expression is visited either `soft`, where it may give a result that still waits, or `hard`,
where that must be computed. Syntax that is not named here stays as it is, runs after all that
waits has been computed, and never finds such a result in a variable.
"""

import ast
import operator
import secrets
from collections.abc import Sequence
from typing import Any, TypeVar

from .names import KNOWN, LastReads, may_wait

_Node = TypeVar("_Node", bound=ast.AST)

_OPERATORS: dict[object, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitXor: "xor"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}
_MAY_WAIT = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript, ast.IfExp)
# Code without a line causes no events in a debugger or in `coverage`.
_NOWHERE: dict[str, Any] = dict.fromkeys(
    ("lineno", "end_lineno", "col_offset", "end_col_offset"), -1
)


class _Released:
    def __repr__(self) -> str:
        return "<not used again, so cyops.fuse has let it go>"


def _placed(node: _Node, place: Any) -> _Node:
    """Give a new node the place of an old one, and its new parts that place's first line."""
    ast.copy_location(node, place)
    for part in ast.walk(node):
        if "lineno" in part._attributes and not hasattr(part, "lineno"):
            line, column = place.lineno, place.col_offset
            vars(part).update(
                lineno=line, end_lineno=line, col_offset=column, end_col_offset=column
            )
    return node


def _is_constant(node: ast.AST) -> bool:
    """Such as `-1` or `2 ** 10`, which Python works out in advance."""
    parts = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop)
    return all(isinstance(part, parts) for part in ast.walk(node))


def _holds_only_names(target: ast.expr) -> bool:
    items = target.elts if isinstance(target, ast.Tuple | ast.List) else []
    return bool(items) and all(isinstance(item, ast.Name) for item in items)


class Transformer:
    def __init__(self, gate: object) -> None:
        # Strings stand for objects until the code is compiled. So the function gains no variable.
        self.constants: dict[str, object] = {}
        self._prefix = secrets.token_hex(8)
        self._gate, self._released = gate, _Released()
        self.mark = self._constant(self).value
        self._waiting: set[str] = set()
        self._last_reads: set[ast.Name] = set()
        self._escaping: set[str] = set()
        self._hints: list[tuple[str, ast.Constant]] = []

    def rewrite(self, function: ast.FunctionDef | ast.Lambda) -> None:
        self.constants[str(self.mark)] = None
        nowhere = ast.Pass(**_NOWHERE)
        # What waits at this point belongs to a caller that Python interrupted.
        entry = self._ask("settled", nowhere, ast.Constant(self.mark))
        if isinstance(function, ast.Lambda):
            either = ast.BoolOp(ast.Or(), [entry, self.hard(function.body)])
            function.body = _placed(either, function.body)
            return
        docstring = function.body[: ast.get_docstring(function) is not None]
        body = function.body[len(docstring) :]
        self._waiting, self._last_reads = may_wait(body), LastReads(body).found
        new = self._block(body) or [nowhere]
        for name, hint in self._hints:
            hint.value = name in self._escaping
        tidy = ast.ExceptHandler(
            None, None, [self._do("tidy", nowhere), ast.Raise(**_NOWHERE)], **_NOWHERE
        )
        guarded = ast.Try(new, [tidy], [], [self._do("leave", nowhere)], **_NOWHERE)
        function.body = [*docstring, ast.Expr(entry, **_NOWHERE), guarded]

    def _constant(self, value: object) -> ast.Constant:
        name = f"{self._prefix}{id(value)}"
        self.constants[name] = value
        return ast.Constant(name)

    def _ask(self, method: str, place: Any, *arguments: ast.expr, keywords: Any = ()) -> ast.Call:
        function = ast.Attribute(self._constant(self._gate), method, ast.Load())
        return _placed(ast.Call(function, list(arguments), list(keywords)), place)

    def _do(self, method: str, place: Any, *arguments: ast.expr) -> ast.Expr:
        return _placed(ast.Expr(self._ask(method, place, *arguments)), place)

    def _operator(self, op: ast.AST, prefix: str = "") -> ast.Constant:
        return self._constant(getattr(operator, f"__{prefix}{_OPERATORS[type(op)]}__"))

    # ---- Expressions

    def _may_wait(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self._waiting
        return isinstance(node, _MAY_WAIT) and not _is_constant(node)

    def hard(self, node: Any) -> Any:
        if node is None:
            return None
        if isinstance(node, ast.Name):
            self._escaping.add(node.id)
        may_wait = self._may_wait(node)
        return self._ask("real", node, self.soft(node)) if may_wait else self.soft(node)

    def soft(self, node: ast.expr) -> ast.expr:
        if type(node) not in KNOWN:
            # It runs when nothing waits, and none of the variables that it reads ever does.
            if isinstance(node, ast.GeneratorExp) and not any(x.is_async for x in node.generators):
                self._comprehension(node)
            return _placed(ast.BoolOp(ast.Or(), [self._ask("settled", node), node]), node)
        if _is_constant(node):
            return node
        match node:
            case ast.Name():
                return self._read(node)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
                type(op) in _OPERATORS
            ):
                return self._ask(
                    "binary", node, self._operator(op), self.soft(left), self.soft(right)
                )
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._ask("unary", node, self._operator(op), self.soft(operand))
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [right]):
                same = self._ask("same", node, self.soft(left), self.soft(right))
                return (
                    same if isinstance(op, ast.Is) else _placed(ast.UnaryOp(ast.Not(), same), node)
                )
            case ast.Compare():
                node.left = self._ask("known", node.left, self.soft(node.left))
                node.comparators = [self._ask("known", x, self.soft(x)) for x in node.comparators]
            case ast.Subscript(value, key):
                return self._ask("item", node, self.soft(value), self.soft(key))
            case ast.Attribute():
                return self._attribute(node, is_called=False)
            case ast.Call():
                return self._call(node)
            case ast.IfExp():
                node.test = self.hard(node.test)
                node.body, node.orelse = self.soft(node.body), self.soft(node.orelse)
            case ast.Starred(value):
                node.value = self._ask("unpacked", node, self.soft(value))
            case ast.NamedExpr(_, value):
                node.value = self.hard(value)
            case ast.Dict(keys, values):
                node.keys = list(map(self.hard, keys))
                node.values = [
                    self.hard(value) if key else self._ask("unpacked", value, self.soft(value))
                    for key, value in zip(keys, values, strict=True)
                ]
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                self._comprehension(node)
            case _:
                self._harden_parts(node)
        return node

    def _comprehension(self, node: Any) -> None:
        for loop in node.generators:
            loop.iter, loop.target = self._iterated(loop), self._target(loop.target)
            loop.ifs = list(map(self.hard, loop.ifs))
        self._harden_parts(node)

    def _harden_parts(self, node: ast.AST) -> None:
        for name, part in ast.iter_fields(node):
            if isinstance(part, ast.expr):
                setattr(node, name, self.hard(part))
            elif isinstance(part, list) and part and isinstance(part[0], ast.expr):
                setattr(node, name, list(map(self.hard, part)))

    def _read(self, node: ast.Name) -> ast.expr:
        """At its last read a variable lets go of what waits, which then need never be computed."""
        if node.id not in self._waiting or node not in self._last_reads:
            return node
        emptied = ast.NamedExpr(ast.Name(node.id, ast.Store()), self._constant(self._released))
        released = self._ask("release", node, node, emptied)
        return _placed(ast.IfExp(self._ask("holds", node, node), released, node), node)

    def _attribute(self, node: ast.Attribute, is_called: bool) -> ast.expr:
        name, value = ast.Constant(node.attr), self.soft(node.value)
        node.value = self._ask("owner", node.value, value, name, ast.Constant(is_called))
        return node

    def _argument(self, node: ast.expr) -> ast.expr:
        is_display = isinstance(node, ast.List | ast.Tuple) and any(map(self._may_wait, node.elts))
        if not is_display:
            return self.soft(node)
        node.elts = list(map(self.soft, node.elts))  # type: ignore[attr-defined]
        return self._ask("display", node, node)

    def _call(self, node: ast.Call) -> ast.expr:
        callee, place = node.func, ast.copy_location(ast.Pass(), node)
        if isinstance(callee, ast.Attribute):
            if callee.end_lineno != callee.lineno:  # Python names the line of the method
                place.lineno, place.col_offset = callee.end_lineno or 0, 0
            function = self._attribute(callee, is_called=True)
        else:
            function = self.hard(callee)
        arguments = list(map(self._argument, node.args))
        for keyword in node.keywords:
            value = keyword.value
            keyword.value = (
                self._argument(value)
                if keyword.arg
                else self._ask("unpacked", value, self.soft(value))
            )
        return self._ask("call", place, function, *arguments, keywords=node.keywords)

    def _iterated(self, loop: ast.For | ast.comprehension) -> ast.expr:
        unpacks = ast.Constant(not isinstance(loop.target, ast.Name))
        return self._ask("iterated", loop.iter, self.soft(loop.iter), unpacks)

    def _target(self, node: Any) -> Any:
        """Python itself makes this write, once nothing waits."""
        if isinstance(node, ast.Attribute | ast.Subscript):
            node.value = self._ask("settled", node.value, self.soft(node.value))
        if isinstance(node, ast.Subscript):
            node.slice = self.hard(node.slice)
        elif isinstance(node, ast.Tuple | ast.List):
            node.elts = list(map(self._target, node.elts))
        elif isinstance(node, ast.Starred):
            node.value = self._target(node.value)
        return node

    def _bound(self, name: str, value: ast.expr, is_soft: bool = False) -> ast.expr:
        """The right side of `name = value`. It `is_soft` if it has been visited."""
        if not (is_soft or self._may_wait(value)):
            return self.soft(value)
        visited = value if is_soft else self.soft(value)
        if name not in self._waiting:
            return self._ask("real", value, visited)
        self._hints.append((name, escapes := ast.Constant(False)))
        return self._ask("bind", value, visited, escapes)

    # ---- Statements

    def _block(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        new: list[ast.stmt] = []
        for node in body:
            new += (
                [self._statement(node)]
                if type(node) in KNOWN
                else [self._do("settled", node), node]
            )
        return new

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign, targets: list[Any], value: ast.expr
    ) -> ast.stmt:
        match targets, value:
            case [ast.Name(name)], _:
                node.value = self._bound(name, value)
            case [ast.Subscript(array, key)], _:
                return self._do(
                    "assign", targets[0], self.soft(value), self.soft(array), self.soft(key)
                )
            case [target], ast.Tuple(items) if _holds_only_names(target):
                is_paired = len(items) == len(target.elts) and ast.Starred not in map(type, items)
                names = [each.id if is_paired else "" for each in target.elts] + [""] * len(items)
                value.elts = list(map(self._bound, names, items))
            case [target], _ if _holds_only_names(target):
                node.value = self._ask("unpacked", value, self.soft(value))
            case _:
                node.value = self._ask("settled", value, self.soft(value))
                for target in targets:
                    self._target(target)
        return node

    def _update(self, node: ast.AugAssign) -> ast.stmt:
        function, target = self._operator(node.op, "i"), node.target
        if isinstance(target, ast.Name):
            read = ast.copy_location(ast.Name(target.id, ast.Load()), target)
            result = self._ask("in_place", node, function, read, self.soft(node.value))
            return _placed(ast.Assign([target], self._bound(target.id, result, is_soft=True)), node)
        if isinstance(target, ast.Subscript):
            begun = self._ask(
                "begin_update", target, self.soft(target.value), self.soft(target.slice)
            )
            return self._do("update", node, begun, function, self.soft(node.value))
        node.target, node.value = self._target(target), self.hard(node.value)
        return node

    def _statement(self, node: ast.stmt) -> ast.stmt:
        match node:
            case ast.Assign(targets, value):
                return self._assignment(node, targets, value)
            case ast.AnnAssign(target, _, value):  # a function evaluates no annotation
                return self._assignment(node, [target], value) if value else node
            case ast.AugAssign():
                return self._update(node)
            case ast.Delete(targets):
                node.targets = list(map(self._target, targets))
            case ast.Raise(error, cause):  # which calls a class
                node.exc, node.cause = (
                    x and self._ask("settled", x, self.soft(x)) for x in (error, cause)
                )
            case ast.Expr(value):
                node.value = self.soft(value)
            case ast.For():
                node.iter, node.target = self._iterated(node), self._target(node.target)
            case ast.With(items):
                for item in items:
                    manager = item.context_expr
                    item.context_expr = self._ask("managed", manager, self.soft(manager))
                    item.optional_vars = self._target(item.optional_vars)
            case ast.Match(subject, cases):
                node.subject = self._ask("settled", subject, self.soft(subject))
                for case in cases:
                    case.guard, case.body = self.hard(case.guard), self._block(case.body)
            case ast.Try() | ast.TryStar():
                for handler in node.handlers:
                    handler.type, handler.body = self.hard(handler.type), self._block(handler.body)
            case _:
                self._harden_parts(node)
        for name in ("body", "orelse", "finalbody"):
            if hasattr(node, name):
                setattr(node, name, self._block(getattr(node, name)))
        return node
