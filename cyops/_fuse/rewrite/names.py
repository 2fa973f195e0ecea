"""What the syntax tells of a function's variables: which may be deferred, and their last reads."""

import ast
import re
from collections.abc import Container, Iterable, Iterator, Sequence

# They reach the variables without naming them.
_READ_ALL = frozenset({"locals", "vars", "eval", "exec", "dir"})
_WORD = re.compile(r"\w+")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)

# The syntax that is rewritten.
KNOWN = frozenset(
    getattr(ast, name)
    for name in """
    Expr Assign AugAssign AnnAssign Return Delete Raise Assert Pass Break Continue Global Nonlocal
    If For While With Try TryStar Match Name Constant BinOp UnaryOp Compare BoolOp IfExp NamedExpr
    Call Attribute Subscript Slice Starred Tuple List Set Dict JoinedStr FormattedValue ListComp
    SetComp DictComp
    """.split()  # noqa: SIM905
)


def is_unknown(node: ast.AST) -> bool:
    """Whether rewriting leaves it as it is, with all that is inside."""
    match node:
        # From Python 3.14 on, a variable passed as written adds no reference, and these can tell.
        case ast.Call(ast.Attribute(attr="getrefcount")):
            return True
        case ast.Expr(ast.Call(ast.Attribute(attr="resize"))):
            return True
        # Merging a `**` can raise, which would strand the operands after it in the handover.
        case ast.Call(keywords=[*earlier, _]) if not all(each.arg for each in earlier):
            return True
    return isinstance(node, ast.expr | ast.stmt | ast.pattern) and type(node) not in KNOWN


def _names_in(node: ast.AST) -> set[str]:
    names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    declared = (
        each.names for each in ast.walk(node) if isinstance(each, ast.Global | ast.Nonlocal)
    )
    return names.union(*declared)


def _known_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in () if is_unknown(node) else ast.iter_child_nodes(node):
        yield from _known_nodes(child)


def _held_across_a_call(node: ast.AST) -> str | None:
    """The `x` of `x / x.max()`, which the operator needs after the call has read it."""
    match node:
        case ast.BinOp(ast.Name(name), _, right) | ast.Compare(ast.Name(name), _, [right]):
            calls = (each for each in ast.walk(right) if isinstance(each, ast.Call))
            return name if any(name in _names_in(call) for call in calls) else None
    return None


def shared(body: Sequence[ast.AST]) -> set[str]:
    """The variables that other code may read: globals, cells, and those in unknown syntax."""
    nodes = (node for part in body for node in _known_nodes(part))
    sharing = (x for x in nodes if is_unknown(x) or isinstance(x, ast.Global | ast.Nonlocal))
    return set().union(*map(_names_in, sharing))


def _named_in_strings(variables: set[str], nodes: Iterable[ast.AST]) -> set[str]:
    """Those that code which reads the frame may be asked for, as in `frame.query("a > @t")`."""
    texts = [x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]
    words = set(_WORD.findall(" ".join(texts)))
    return {name for name in variables if words.issuperset(_WORD.findall(name))}


def deferrable(body: Sequence[ast.stmt]) -> set[str]:
    """The variables that only the body's own, known syntax reads."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    if read & _READ_ALL:
        return set()
    # One that the body never reads is there for code that reads the frame.
    own = (assigned & read) - shared(body) - _named_in_strings(assigned, nodes)
    # In a class C, `__n` and `_C__n` are one variable.
    return {name for name in own if not (name.startswith("_") and "__" in name)}


def is_of_literals(node: ast.AST, counters: Container[str]) -> bool:
    """Such as `-1` or `2 ** n`, which can neither be an array nor run any of the user's code."""
    parts = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Load)
    return all(
        part.id in counters if isinstance(part, ast.Name) else isinstance(part, parts)
        for part in ast.walk(node)
    )


def are_paired(targets: Sequence[ast.expr], values: Sequence[ast.expr]) -> bool:
    """Whether each target takes the value in its place, as in `a, b = b, a`."""
    return len(targets) == len(values) and ast.Starred not in map(type, values)


def _assignments(node: ast.AST) -> Iterable[tuple[ast.expr, ast.expr]]:
    """Its targets, each with the expression that it takes."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if are_paired(targets, values):
            return zip(targets, values, strict=True)
        case ast.Assign([target], value) | ast.AugAssign(target, _, value):
            return [(target, value)]
    return ()


def counters(body: Sequence[ast.stmt], variables: set[str]) -> set[str]:
    """Those that hold only literals, and what is made of those, as after `n = 0` and `n += 1`."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    values = dict(pair for node in nodes for pair in _assignments(node))
    stores = [x for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]
    # Definitions, imports, handlers and patterns bind names too.
    bound = [getattr(node, field, None) for node in nodes for field in ("name", "asname", "rest")]
    found = variables - {name.partition(".")[0] for name in bound if isinstance(name, str)}
    found -= {store.id for store in stores if store not in values}
    while others := {
        x.id for x in stores if x.id in found and not is_of_literals(values[x], found)
    }:
        found -= others
    return found


class LastReads:
    """Finds the reads after which a variable's value is not needed, by going backwards."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.found: set[ast.Name] = set()
        # The operators whose left operand is such a variable, once their right one is made.
        self.after_operands: set[ast.AST] = set()
        self._always: set[str] = set()  # needed if an exception is caught
        self._after_loop: set[str] = set()
        self._next_round: set[str] = set()
        self._block(body, set())

    def _expression(self, node: ast.AST | None, needed: set[str]) -> set[str]:
        """What is needed before a node, whose parts run in their order or not at all."""
        if node is None:
            return needed
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            is_last = node.id not in needed | self._always
            (self.found.add if is_last else self.found.discard)(node)
            return needed | {node.id}
        if is_unknown(node) or isinstance(node, (*_COMPREHENSIONS, ast.Dict)):
            return needed | _names_in(node)
        if name := _held_across_a_call(node):
            is_last = name not in needed | self._always
            (self.after_operands.add if is_last else self.after_operands.discard)(node)
            needed = needed | {name}
        for child in reversed(list(ast.iter_child_nodes(node))):
            needed = self._expression(child, needed)
        return needed

    def _block(self, body: Sequence[ast.stmt], needed: set[str]) -> set[str]:
        for statement in reversed(body):
            needed = self._statement(statement, needed)
        return needed

    def _loop(self, node: ast.For | ast.While, after: set[str]) -> set[str]:
        outer, test = (self._after_loop, self._next_round), getattr(node, "test", None)
        at_end = self._block(node.orelse, after) | _names_in(getattr(node, "target", ast.Pass()))
        head: set[str] = set()
        while True:  # until going round once more needs nothing new
            self._after_loop, self._next_round = after, head
            again = head | self._expression(test, at_end | self._block(node.body, head))
            if again == head:
                break
            head = again
        self._after_loop, self._next_round = outer
        return self._expression(getattr(node, "iter", None), head)

    def _guarded(self, node: ast.With | ast.Try | ast.TryStar, after: set[str]) -> set[str]:
        """An exception can leave the body at any point, and the function still go on."""
        rest = [child for child in ast.iter_child_nodes(node) if child not in node.body]
        outer = self._always
        caught = after.union(self._after_loop, self._next_round, *map(_names_in, rest))
        self._always = outer | caught
        needed = self._block(node.body, caught) | caught
        self._always = outer
        return needed

    def _statement(self, node: ast.stmt, needed: set[str]) -> set[str]:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                return self._expression(value, needed - {name})
            case ast.Assign(targets=[ast.Subscript() as target], value=value):
                return self._expression(value, self._expression(target, needed))
            case ast.AugAssign(target=ast.Name(id=name), value=value):
                return self._expression(value, needed | {name})
            case ast.AugAssign(target=ast.Subscript()) | ast.Expr():
                return self._expression(node, needed)
            case ast.Assign(targets=targets, value=value):
                return self._expression(value, needed.union(*map(_names_in, targets)))
            case ast.Return(value=value):
                return self._expression(value, set())
            case ast.Break():
                return set(self._after_loop)
            case ast.Continue():
                return set(self._next_round)
            case ast.If(test=test, body=body, orelse=orelse):
                return self._expression(
                    test, self._block(body, needed) | self._block(orelse, needed)
                )
            case ast.For() | ast.While():
                return self._loop(node, needed)
            case ast.With() | ast.Try() | ast.TryStar():
                return self._guarded(node, needed)
        leaves_a_loop = any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(node))
        jumps = self._after_loop | self._next_round if leaves_a_loop else set()
        return needed | _names_in(node) | jumps
