"""Groups what is wanted, and what soon will be, into passes. It runs nothing.

A fold must be finished before what is built on it can start, so planning goes a stage at a time.
"""

from collections.abc import Iterable, Sequence

from .._graph.nodes import Node, Primitive, parts_of, walk
from .._graph.placeholders import Deferred
from . import costs
from .passes import Pass

# An enumeration's members are slow to look up.
_MAP, _SELECT, _FOLD = Primitive.MAP, Primitive.SELECT, Primitive.FOLD


def _due_folds(roots: Iterable[Node]) -> list[Node]:
    """Those that need no other first."""
    nodes = walk(*[root for root in roots if root.depth])
    return [node for node in nodes if node.depth == 1 and node.primitive == _FOLD]


def _join(passes: list[Pass], new: Pass) -> bool:
    """Sharing a pass pays if it spares reading some array twice."""
    for each in passes:
        is_crowded = len(each.results) + len(new.results) > costs.MOST_IN_A_PASS
        if not (is_crowded or each.inputs.isdisjoint(new.inputs)) and each.may_take(new):
            each.take(new)
            return True
    return False


def _one_each(results: Iterable[Node]) -> list[Pass]:
    """First those that fix the tiles, and those that the most others could join."""
    return sorted(map(Pass, results), key=lambda each: (not each.width, -len(each.inputs)))


def parts_to_store(
    computed: Sequence[Node], others: Sequence[Deferred], readers: Sequence[Node] = (),
    done: Sequence[Node] = (), n_reads: int = 0,
) -> list[Node]:  # fmt: skip
    """The parts of some graphs that are needed again, and are cheaper stored or must be anyway.

    What is `done` will be an array by then. The graphs themselves are read `n_reads` times more.
    """
    readers = [*readers, *(each.node for each in others)]
    if not (readers or n_reads):
        return []
    inside = dict.fromkeys(parts_of(*computed))
    outside = walk(*readers, known=[*inside, *done])
    for node in outside:
        if node.primitive == _SELECT and node.arguments[1] in inside:
            costs.note_pass_over(node)
    shared = {*readers, *(each for node in outside for each in node.arguments)}
    escaping = {each.node for each in others if each.escapes and each.n_names}
    stored = list(done)
    for node in inside:
        n_more = (node in shared) + (n_reads and n_reads * (node in computed))
        is_open = n_more and node.primitive == _MAP and node not in stored
        if is_open and (node in escaping or costs.pays_to_store(node, n_more, stored)):
            stored.append(node)
    return stored[len(done) :]


def _grouped(needed: Iterable[Node], optional: Iterable[Node]) -> list[Pass]:
    passes: list[Pass] = []
    for new in _one_each(needed):
        if not _join(passes, new):
            passes.append(new)
    for new in _one_each(optional):
        _join(passes, new)
    # A result that has joined one pass may read the arrays of another.
    joined: list[Pass] = []
    for each in passes:
        if not _join(joined, each):
            joined.append(each)
    return joined


def next_passes(
    wanted: Sequence[Node], others: Sequence[Deferred] = (), read: Sequence[Node] = ()
) -> list[Pass]:
    """The passes that can run now, towards the `wanted` arrays and the folds in what is `read`.

    The `others` are needed later. They join a pass that reads their arrays, but never begin one.
    """
    needed = dict.fromkeys([*(x for x in wanted if not x.depth), *_due_folds([*wanted, *read])])
    passes = _grouped(needed, [x for x in _due_folds([x.node for x in others]) if x not in needed])
    planned = {result for each in passes for result in each.results}
    readers = [*read, *(node for node in wanted if len(passes) > 1 or node not in planned)]
    done: list[Node] = []
    for each in passes:
        for part in parts_to_store(each.operands, others, readers, done + each.results):
            if part not in planned and each.may_take(store := Pass(part)):
                each.take(store)
        done += each.results
    return passes
