"""Groups what is wanted, and what soon will be, into passes.

It runs nothing, but notes with the cost model what its plan will compute again.
A fold must be finished before what is built on it can start, so planning goes a stage at a time.
"""

from collections.abc import Iterable, Sequence

from .._graph.deferred import Deferred
from .._graph.nodes import Node, Primitive, parts_of, walk
from .._graph.selections import selection_of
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
    return sorted(
        map(Pass, results), key=lambda each: (not each.tile_item_bytes, -len(each.inputs))
    )


def _shared_parts(parts: dict[Node, None], readers: list[Node], done: Sequence[Node]) -> set[Node]:
    """What other graphs need, down to where they meet these parts."""
    outside = walk(*readers, known=[*parts, *done])
    for node in outside:
        if node.primitive == _SELECT and selection_of(node).cond in parts:
            costs.note_pass_over(node)
    return {*readers, *(each for node in outside for each in node.arguments)}


def parts_to_store(
    computed: Sequence[Node], others: Sequence[Deferred], readers: Sequence[Node] = (),
    done: Sequence[Node] = (), n_rereads: int = 0,
) -> list[Node]:  # fmt: skip
    """The parts of some graphs that are needed again, and are cheaper stored or must be anyway.

    They may be needed by the `others`, by further `readers`, or because the graphs themselves are
    read `n_rereads` times more. What is `done` will be an array by then.
    """
    if not (readers or others or n_rereads):
        return []
    parts = dict.fromkeys(parts_of(*computed))
    readers = [*readers, *(each.node for each in others)]
    shared = _shared_parts(parts, readers, done)
    escaping = {each.node for each in others if each.escapes and each.n_names}
    stored = list(done)
    for node in parts:
        n_more = (node in shared) + (n_rereads if node in computed else 0)
        if n_more and node.primitive == _MAP and node not in stored:
            costs.note_recomputing(node, n_more, stored)
            hidden = () if node in readers else (x for x in stored if x not in readers)
            if node in escaping or (costs.pays_to_store(node) and costs.has_room_for(node, hidden)):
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
