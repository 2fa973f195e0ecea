"""Groups what is wanted, and what soon will be, into passes. It runs nothing.

A fold must be finished before what is built on it can start, so planning goes a stage at a time.
"""

from collections.abc import Iterable, Sequence

from .._graph.nodes import Node, Primitive, parts_of, walk
from .._graph.placeholders import Deferred
from . import costs
from .passes import Pass, operands_of


def _due_folds(roots: Iterable[Node]) -> list[Node]:
    """Those that wait for no other."""
    nodes = walk(*[root for root in roots if root.depth])
    return [node for node in nodes if node.depth == 1 and node.primitive == Primitive.FOLD]


def _escaping(others: Sequence[Deferred]) -> list[Node]:
    """The arrays that will have to be stored in any case, and could be now."""
    nodes = [each.node for each in others if each.escapes and each.n_names]
    return [node for node in nodes if node.primitive == Primitive.MAP and not node.depth]


def _join(passes: list[Pass], new: Pass) -> bool:
    """Sharing a pass pays if it spares reading some array twice."""
    for each in passes:
        if not each.inputs.isdisjoint(new.inputs) and each.may_take(new):
            each.take(new)
            return True
    return False


def _one_each(results: Iterable[Node]) -> list[Pass]:
    """First those that fix the tiles, and those that the most others could join."""
    return sorted(map(Pass, results), key=lambda each: (not each.width, -len(each.inputs)))


def _parts_to_store(
    computed: Sequence[Node], readers: Sequence[Node], done: Sequence[Node], n_reads: int = 0
) -> list[Node]:
    """The parts of some graphs that `readers` need again, and that are cheaper stored.

    What is `done` will be an array by then. The graphs themselves are read `n_reads` times more.
    """
    inside = dict.fromkeys(parts_of(*computed))
    outside = walk(*readers, known=[*inside, *done])
    for node in outside:
        if node.primitive == Primitive.SELECT and node.arguments[1] in inside:
            costs.note_pass_over(node)
    shared = {*readers, *(each for node in outside for each in node.arguments)}
    stored = list(done)
    for node in inside:
        n_more = (node in shared) + n_reads * (node in computed)
        is_open = n_more and node.primitive == Primitive.MAP and node not in stored
        if is_open and costs.pays_to_store(node, n_more, stored):
            stored.append(node)
    return stored[len(done) :]


def next_passes(
    wanted: Sequence[Node], others: Sequence[Deferred] = (), read: Sequence[Node] = ()
) -> list[Pass]:
    """The passes that can run now, towards the `wanted` arrays and the folds in what is `read`.

    The `others` are needed later. They join a pass that reads their arrays, but never begin one.
    """
    needed = [*(node for node in wanted if not node.depth), *_due_folds([*wanted, *read])]
    passes: list[Pass] = []
    for new in _one_each(dict.fromkeys(needed)):
        if not _join(passes, new):
            passes.append(new)
    later = [each.node for each in others]
    for new in _one_each(
        x for x in dict.fromkeys(_due_folds(later) + _escaping(others)) if x not in needed
    ):
        _join(passes, new)
    readers = [*later, *read, *(node for node in wanted if node.depth or len(passes) > 1)]
    done: list[Node] = []
    for each in passes if readers else ():
        computed = [node for result in each.results for node in operands_of(result)]
        for part in _parts_to_store(computed, readers, done + each.results):
            if not any(part in other.results for other in passes):
                _join([each], Pass(part))
        done += each.results
    return passes


def parts_before(read: Sequence[Node], others: Sequence[Deferred], n_reads: int) -> list[Node]:
    """What to store before a kernel of its own reads these graphs so many times."""
    inside = set(parts_of(*read))
    escaping = [node for node in _escaping(others) if node in inside]
    readers = [each.node for each in others]
    return escaping + _parts_to_store(read, readers, escaping, n_reads - 1)
