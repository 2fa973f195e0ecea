"""The cost model: whether storing a part, or copying a selection, pays. No answer depends on it.

Costs are in bytes read from memory, for each item. Each decision rents before it buys: what
computing a thing again has cost is added to its node's `spent`, until that would have paid for it.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._graph.nodes import Node, Primitive, merged, parts_of, pinned_leaves
from .._graph.selections import selection_of

# For each byte: a step as cheap as an addition, and filling a new array.
_STEP = 0.3
_STORE = 4
# A hit that lies apart from the others: what is fetched around it, and finding it.
_FETCH = 128
_HIT = 32
_SPARSE = 0.05
# The kernels pass over the unselected rows if those have this many items, at a small cost.
_LONG_ROW = 256
_SKIP = 0.02
# A copy must be clearly cheaper, since it shares no pass, and cannot be assigned back in one.
_MARGIN = 1.4
# Starting the two passes of a copy, in bytes read.
_START = 2**18
_STENCIL = 4  # slices
# Beyond so many nodes, a graph is stored. That keeps planning in proportion to the program.
MOST_NODES = 64
MOST_NODES_IN_ALL = 512
MOST_RESULTS = 64
# With more results, their tiles would not fit the cache together.
MOST_IN_A_PASS = 24


class Threshold(NamedTuple):
    """From what size a step pays for its planning, by default. NumPy makes a smaller one."""

    n_bytes: int  # of an array
    least_width: int = 1  # an item counts as so many bytes, if it has fewer
    is_reduction: bool = False  # which NumPy is slow at along short rows, so those count as costly
    needs_name: bool = False  # it gains only if a variable holds its result


COSTLY = Threshold(1 << 19)
MEDIUM = Threshold(1 << 20)
LIGHT = Threshold(1 << 21)  # about as much work as an addition
LIGHT_IN_PLACE = Threshold(1 << 23)  # where only the threads gain
REDUCING = LIGHT._replace(is_reduction=True)
SUMMING = REDUCING._replace(least_width=8)
FRESH = LIGHT._replace(needs_name=True)


def _cost(roots: Sequence[Node], size: int, stored: Sequence[Node] = ()) -> float:
    """Of reading and computing some graphs, for each of so many items."""
    parts, total = parts_of(*roots, known=stored), 0.0
    for node in parts:
        if node.step is None or node.primitive != Primitive.MAP:
            total += node.dtype.itemsize * math.prod(node.shape)
        else:
            width = max([each.dtype.itemsize for each in node.arguments])
            total += _STEP * node.step.cost * width * math.prod(node.shape)
    read = (
        {each for node in parts for each in node.arguments}.intersection(stored) if stored else ()
    )
    return (total + sum(x.dtype.itemsize * math.prod(x.shape) for x in read)) / max(size, 1)


def pays_to_store(node: Node, n_reads: int, stored: Sequence[Node]) -> bool:
    """Of a part that is about to be computed, and will be needed so many times more."""
    width = max(node.dtype.itemsize, 2)
    node.spent += n_reads * (_cost([node], math.prod(node.shape), stored) - width)
    return node.spent >= _STORE * width


def pays_to_slice(node: Node, share: float) -> bool:
    """Whether to compute this share of a result by itself, rather than store all and slice that.

    Small slices are likely to lie apart, but large ones to be a stencil's, which has several.
    """
    width = max(node.dtype.itemsize, 2)
    excess = _cost([node], math.prod(node.shape)) - width
    node.spent += share * excess
    expected = max(node.spent, _STENCIL * excess * (share > 0.5))
    return expected - excess < _STORE * width


def _masked_cost(node: Node) -> float:
    """What a pass over a selection costs more than one over its copy."""
    values, cond, (_, density) = selection_of(node)
    cost = _cost(merged([values, cond], {}), math.prod(values.shape))
    if math.prod(node.shape[1:]) >= _LONG_ROW:
        cost *= density + _SKIP
    return cost - density * values.dtype.itemsize


def note_pass_over(node: Node) -> None:
    """A pass has read a selection that is needed again."""
    node.spent += _masked_cost(node)


def wasted_on(node: Node, step_cost: int) -> float:
    """What a step on a selection costs at the items that it leaves out."""
    return (1 - selection_of(node).sample.density) * _STEP * step_cost * node.dtype.itemsize


def pays_to_copy(node: Node, is_named: bool, step_cost: int = 0) -> bool:
    """Of a selection that a step of this cost is about to read.

    A sparse one with a name counts as read twice. The readers of a dense one may share a pass.
    """
    values, cond, (_, density) = selection_of(node)
    size, width, row = math.prod(values.shape), values.dtype.itemsize, math.prod(node.shape[1:])
    spent = node.spent + wasted_on(node, step_cost)
    if density > _SPARSE and spent < density * _STORE * width:
        return False
    n_reads = 2 if is_named and density <= _SPARSE else 1
    fetched = min(density * max(_FETCH / max(row * width, 1), 1), 1) if values.step is None else 1
    gathering = fetched * _cost([values], size) + density * _HIT / max(row, 1)
    copying = _cost([cond], size) + gathering + density * _STORE * width + _START / max(size, 1)
    return spent + n_reads * _masked_cost(node) > _MARGIN * copying


def _n_bytes(node: Node) -> int:
    values = node.arguments[0] if node.primitive == Primitive.SELECT else node
    n_bytes: int = math.prod(values.shape) * values.dtype.itemsize
    return n_bytes


def overheld(nodes: list[Node], results: Iterable[Node]) -> set[Node]:
    """The leaves that alone keep arrays alive, if those are too many for these deferred results.

    NumPy would have freed them, and used their memory again while it is in the cache, but would
    hold the results. A quarter of an array is always allowed, as for a mask.
    """
    if not (pinned := pinned_leaves(nodes)):
        return set()
    n_pinned = sum([leaves[0].array.base.nbytes for leaves in pinned])
    allowed = 2 * sum(map(_n_bytes, results))
    if n_pinned > allowed:
        allowed += max([_n_bytes(node) for node in nodes if node.step is None]) // 4
    return {leaf for leaves in pinned for leaf in leaves} if n_pinned > allowed else set()
