"""What the syntax tells of a function's variables: which may be deferred, and their last reads."""

import ast
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

# They reach the variables without naming them.
_READ_ALL = frozenset({"locals", "vars", "eval", "exec", "dir"})
_WORD = re.compile(r"\w+")
_BINDERS = ast.alias | ast.ExceptHandler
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
_KNOWN_IN_PART = frozenset({ast.Call, ast.Expr, *_COMPREHENSIONS})


def is_unknown(node: ast.AST) -> bool:
    """Whether rewriting leaves it as it is, with all that is inside."""
    if type(node) not in KNOWN:
        return isinstance(node, ast.expr | ast.stmt | ast.pattern)
    if type(node) not in _KNOWN_IN_PART:
        return False
    match node:
        # From Python 3.14 on, a variable passed as written adds no reference, and these can tell.
        case ast.Call(ast.Attribute(attr="getrefcount")):
            return True
        case ast.Expr(ast.Call(ast.Attribute(attr="resize"))):
            return True
        # Merging a `**` can raise, which would strand the operands after it in the handover.
        case ast.Call(keywords=[*earlier, _]):
            return not all(each.arg for each in earlier)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() as comprehension:
            return any(each.is_async for each in comprehension.generators)
    return False


def parts_of(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes` but for contexts and operators, in a third of its time."""
    parts: list[Any] = []
    for name in _fields_with_nodes(node._fields):
        value = getattr(node, name, None)
        parts += value if type(value) is list else (value,)
    return [each for each in parts if isinstance(each, ast.AST)]


@cache
def _fields_with_nodes(fields: tuple[str, ...]) -> tuple[str, ...]:
    others = ("ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment")
    return tuple(name for name in fields if name not in others)


def nodes_in(*roots: ast.AST) -> list[ast.AST]:
    nodes = list(roots)
    for node in nodes:
        if type(node) is not ast.Name:
            nodes += parts_of(node)
    return nodes


def _names_in(node: ast.AST) -> set[str]:
    nodes = nodes_in(node)
    declared = (each.names for each in nodes if isinstance(each, ast.Global | ast.Nonlocal))
    return {each.id for each in nodes if type(each) is ast.Name}.union(*declared)


def _held_across_a_call(node: ast.AST) -> str | None:
    """The `x` of `x / x.max()`, which the operator needs after the call has read it."""
    match node:
        case ast.BinOp(ast.Name(name), _, right) | ast.Compare(ast.Name(name), _, [right]):
            calls = (each for each in nodes_in(right) if isinstance(each, ast.Call))
            return name if any(name in _names_in(call) for call in calls) else None
    return None


def _shared(nodes: Sequence[ast.AST]) -> set[str]:
    sharing = (x for x in nodes if is_unknown(x) or isinstance(x, ast.Global | ast.Nonlocal))
    return set().union(*map(_names_in, sharing))


def _named_in_strings(variables: set[str], nodes: Iterable[ast.AST]) -> set[str]:
    """Those that code which reads the frame may be asked for, as in `frame.query("a > @t")`."""
    texts = [x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]
    words = set(_WORD.findall(" ".join(texts)))
    return {name for name in variables if words.issuperset(_WORD.findall(name))}


def _deferrable(nodes: Sequence[ast.AST], given: set[str]) -> set[str]:
    names = [node for node in nodes if type(node) is ast.Name]
    # A comprehension's target is its own variable. Outside, the name may be a global's.
    inner = set(nodes_in(*[node.target for node in nodes if type(node) is ast.comprehension]))
    assigned = given.union(x.id for x in names if type(x.ctx) is ast.Store and x not in inner)
    read = {name.id for name in names if type(name.ctx) is ast.Load}
    if read & _READ_ALL:
        return set()
    # One that the body never reads is there for code that reads the frame.
    own = (assigned & read) - _named_in_strings(assigned, nodes)
    # In a class C, `__n` and `_C__n` are one variable.
    return {name for name in own if not (name.startswith("_") and "__" in name)}


def is_of_literals(node: ast.AST, counters: Container[str]) -> bool:
    """Such as `-1` or `2 ** n`, which can neither be an array nor run any of the user's code."""
    if type(node) is ast.BinOp:
        return is_of_literals(node.right, counters) and is_of_literals(node.left, counters)
    if type(node) is ast.Tuple:
        return all(is_of_literals(each, counters) for each in node.elts)
    if type(node) is ast.UnaryOp:
        return is_of_literals(node.operand, counters)
    return node.id in counters if type(node) is ast.Name else type(node) is ast.Constant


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


def _counters(nodes: Sequence[ast.AST], variables: set[str]) -> set[str]:
    statements = [node for node in nodes if isinstance(node, ast.stmt | ast.pattern | _BINDERS)]
    values = dict(pair for node in statements for pair in _assignments(node))
    stores = [x for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]
    # Definitions, imports, handlers and patterns bind names too.
    bound = [getattr(x, field, None) for x in statements for field in ("name", "asname", "rest")]
    found = variables - {name.partition(".")[0] for name in bound if isinstance(name, str)}
    found -= {store.id for store in stores if store not in values}
    while others := {
        x.id for x in stores if x.id in found and not is_of_literals(values[x], found)
    }:
        found -= others
    return found


class Variables(NamedTuple):
    # Those that other code may read: globals, cells, and those in unknown syntax.
    shared: set[str]
    # Those that only the body's own, known syntax reads, and so may hold a deferred result.
    deferrable: set[str]
    # Those that hold only literals, and what is made of those, as after `n = 0` and `n += 1`.
    counters: set[str]
    # Those that are written through a slice or a literal index, which needs a real array.
    filled: set[str]


def _filled(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if type(node) is ast.Subscript and type(node.ctx) is ast.Store:
            keys = getattr(node.slice, "elts", [node.slice])
            if type(node.value) is ast.Name and {ast.Slice, ast.Constant} & set(map(type, keys)):
                yield node.value.id


def variables_of(nodes: Sequence[ast.AST], parameters: set[str], is_followed: bool) -> Variables:
    """`nodes` are all of a function's body. Only a followed one is handed deferred results."""
    shared = _shared(nodes)
    deferrable = _deferrable(nodes, parameters if is_followed else set()) - shared
    counters = _counters(nodes, deferrable - parameters)
    return Variables(shared, deferrable - counters, counters, set(_filled(nodes)))


def globals_of(nodes: Sequence[ast.AST]) -> Variables:
    """At the top level, other code may read any variable."""
    names = {node.id for node in nodes if type(node) is ast.Name}
    names.update(node.name for node in nodes if type(node) is ast.ExceptHandler and node.name)
    return Variables(names, set(), set(), set())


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
        for child in reversed(parts_of(node)):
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
        rest = [child for child in parts_of(node) if child not in node.body]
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
        leaves_a_loop = any(isinstance(each, ast.Break | ast.Continue) for each in nodes_in(node))
        jumps = self._after_loop | self._next_round if leaves_a_loop else set()
        return needed | _names_in(node) | jumps
