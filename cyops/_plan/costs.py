"""The cost model: whether storing a part, or copying a selection, pays.

Only the last bits of a long float sum can depend on it, since a new array has tiles of its own.
Costs are in bytes read from memory, for each item. Each decision rents before it buys: what
computing a thing again has cost is added to its node's `spent`, until that would have paid for it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from .._graph.building import is_zeros
from .._graph.deferred import Deferred
from .._graph.nodes import Node, Primitive, merged, parts_of, pinned_leaves, walk
from .._graph.placeholders import all_deferred
from .._graph.selections import selection_of
from .._kernels.engine.tiling import get_tile_bytes

# For each byte: a step as cheap as an addition, and filling a new array.
_STEP = 0.3
_STORE = 4
# A hit that lies apart from the others: what is fetched around it, and finding it.
_FETCH = 128
_HIT = 32
_SPARSE = 0.05
# At so few hits of a mask, NumPy is done before a pass could be planned.
FEW_HITS = 0.01
# So many questions that defer nothing cost about as much as storing what is deferred.
PATIENCE = 64
# Code goes cold after so many questions in a loop, or calls of a function, with no step taken.
COLD_QUESTIONS = 128
COLD_CALLS = 16
WAITING_QUESTIONS = 512  # in a loop, if what is deferred must be stored first
# It then runs plain for at most so long and so many turns, and reads the clock about so often.
REST_SECONDS = 1e-3
REST_TURNS = 4096
CHECK_SECONDS = 1.5e-6
SHORT_ROW = 32  # items, along which NumPy is slow to reduce
# The kernels pass over the unselected rows if those have this many items, at a small cost.
LONG_ROW = 256
_SKIP = 0.02
# A copy must be clearly cheaper, since it shares no pass, and cannot be assigned back in one.
_MARGIN = 1.4
# Starting the two passes of a copy, in bytes read.
_START = 2**18
_LIGHT_STEP = 1
# Bytes of a temporary that is best read on this core; and of one whose memory NumPy is to reuse.
CACHED = 1 << 23
CACHED_FOR_REUSE = 1 << 25
_STENCIL = 4  # slices
_LEAST_SAVING = 15  # additions for each item, which pay for a pass of its own
_TABULATED_TILES = 32  # of bytes, which win back making a table and its program
_SMALL_TABLE = 2**12
_MOST_ENTRIES = 2**20
_INDICES_PER_ENTRY = 4
_FEW_BINS = 2**12
_MOST_HIDDEN = 2  # arrays
_MOST_ALIKE = 4  # unnamed results that select by one condition
# Beyond so many nodes, a graph is stored. That keeps planning in proportion to the program.
MOST_NODES = 64
MOST_NODES_IN_ALL = 512
MOST_RESULTS = 64
# With more results, their tiles would not fit the cache together.
MOST_IN_A_PASS = 24


class Measure(Enum):
    """What tells the size of a call."""

    OPERANDS = auto()
    SHAPE = auto()  # its first argument is its result's
    INDICES = auto()  # its second argument picks rows of its first
    DIAGONAL = auto()  # it reads only those
    SQUARE = auto()  # its result has as many rows and columns as a vector has items


class Threshold(NamedTuple):
    """From what size a step pays for its planning, by default. NumPy makes a smaller one."""

    n_bytes: int  # of an array
    least_width: int = 1  # an item counts as so many bytes, if it has fewer
    is_reduction: bool = False  # which counts as costly along short rows
    needs_name: bool = False  # it gains only if a variable holds its result
    measures: Measure = Measure.OPERANDS


COSTLY = Threshold(1 << 19)
MEDIUM = Threshold(1 << 20)
LIGHT = Threshold(1 << 21)  # about as much work as an addition
LIGHT_IN_PLACE = Threshold(1 << 23)  # where only the threads gain
REDUCING = LIGHT._replace(is_reduction=True)
SUMMING = REDUCING._replace(least_width=8)
FRESH = LIGHT._replace(needs_name=True)
# Of a call into an installed package; and into one that checks its arguments between all steps,
# so that few share a pass, and the checks take half a millisecond longer fused.
FOLLOWING = Threshold(8_000_000, least_width=8)
FOLLOWING_CHECKS = Threshold(16_000_000, least_width=8)


def _n_bytes(node: Node) -> int:
    n_bytes: int = math.prod(node.shape) * node.dtype.itemsize
    return n_bytes


def _width(node: Node) -> int:
    """An item of one byte takes about as long as one of two."""
    return max(node.dtype.itemsize, 2)


def _cost(roots: Sequence[Node], size: int, stored: Sequence[Node] = ()) -> float:
    """Of reading and computing some graphs, for each of so many items."""
    parts, total = parts_of(*roots, known=stored), 0.0
    for node in parts:
        if node.step is None or node.primitive != Primitive.MAP:
            total += _n_bytes(node)
        else:
            width = max([each.dtype.itemsize for each in node.arguments])
            total += _STEP * node.step.cost * width * math.prod(node.shape)
    read = (
        {each for node in parts for each in node.arguments}.intersection(stored) if stored else ()
    )
    return (total + sum(map(_n_bytes, read))) / max(size, 1)


def _excess(node: Node, stored: Sequence[Node] = ()) -> float:
    """What computing a part costs more than reading it would."""
    return _cost([node], math.prod(node.shape), stored) - _width(node)


def note_recomputing(node: Node, n_times: float, stored: Sequence[Node] = ()) -> None:
    """Unless it is stored, a part will be computed so many times more."""
    node.spent += n_times * _excess(node, stored)


def pays_to_store(node: Node) -> bool:
    """Of a part that is about to be computed."""
    return node.spent >= _STORE * _width(node)


def pays_to_slice(node: Node, share: float) -> bool:
    """Whether to compute this share of a result by itself, rather than store all and slice that.

    Small slices are likely to lie apart, but large ones to be a stencil's, which has several.
    """
    excess = _excess(node)
    expected = max(node.spent + share * excess, _STENCIL * excess * (share > 0.5))
    return expected - excess < _STORE * _width(node)


def pays_to_store_first(node: Node, n_repeats: int) -> bool:
    """Of a part that broadcasting would compute so many times over."""
    return (n_repeats - 1) * node.cost >= _LEAST_SAVING


def pays_to_tabulate(node: Node) -> bool:
    """Of a costly formula of bytes."""
    return math.prod(node.shape) >= _TABULATED_TILES * get_tile_bytes()


def pays_to_copy_table(n_entries: int, n_indices: int) -> bool:
    """So that a lookup can be deferred. It must be small, or have several indices for an entry."""
    return n_entries <= min(max(n_indices // _INDICES_PER_ENTRY, _SMALL_TABLE), _MOST_ENTRIES)


def pays_to_bin(n_bins: int, x: Node) -> bool:
    """A kernel goes through all its bins a few times, and NumPy only through those that it uses."""
    return n_bins <= max(math.prod(x.shape), _FEW_BINS)


def pays_to_defer_write(target: Node, cond: Node, density: Callable[[], float]) -> bool:
    """Whether a write through a mask should become a choice at every item of a deferred result.

    Not for a few long rows. Nor for few hits in new zeros, whose pages cost nothing until they are
    hit, unless finding the hits costs as much as those pages anyway.
    """
    if math.prod(target.shape[cond.ndim :]) >= LONG_ROW:
        return density() > (0.5 if is_zeros(target) else _SPARSE)
    if not is_zeros(target) or _cost([cond], math.prod(target.shape)) >= target.dtype.itemsize:
        return True
    return density() > _SPARSE


def pays_to_use_threads(results: Sequence[Node], cached_bytes: int) -> bool:
    """Not always on temporaries, if those lie in the cache of this core.

    Another core would have to fetch them, and this one to fetch their memory back for NumPy's next
    step. Between cores that share no cache, that takes longer than light steps do.
    """
    nodes = walk(*results)
    return not pinned_leaves(nodes) or any(
        node.step.cost > _LIGHT_STEP if node.step else _n_bytes(node) >= cached_bytes
        for node in nodes
    )


def _masked_cost(node: Node) -> float:
    """What a pass over a selection costs more than one over its copy."""
    values, cond, (_, density) = selection_of(node)
    cost = _cost(merged([values, cond], {}), math.prod(values.shape))
    if math.prod(node.shape[1:]) >= LONG_ROW:
        cost *= density + _SKIP
    return cost - density * values.dtype.itemsize


def note_pass_over(node: Node) -> None:
    """A pass has read a selection that is needed again."""
    node.spent += _masked_cost(node)


def _wasted_on(node: Node, step_cost: int) -> float:
    """What a step on a selection costs at the items that it leaves out."""
    return (1 - selection_of(node).sample.density) * _STEP * step_cost * node.dtype.itemsize


def note_step_on(node: Node, step_cost: int, result: Node) -> None:
    """What a selection has cost so far, its result has too, since one copy would serve both."""
    result.spent = node.spent = node.spent + _wasted_on(node, step_cost)


def _fans_out(cond: Node) -> bool:
    """As in `[s * k for k in ks]`, whose items would each be copied from all that `s` is from."""
    unnamed = [x.node for x in all_deferred(but_consumed=True) if not x.was_named]
    conds = [selection_of(x).cond for x in unnamed if x.primitive == Primitive.SELECT]
    return conds.count(cond) > _MOST_ALIKE


def pays_to_copy(selection: Deferred, step_cost: int = 0) -> bool:
    """Of a selection that a step of this cost is about to read.

    A sparse one with a name counts as read twice. The readers of a dense one may share a pass.
    """
    node, is_named = selection.node, selection.n_names > 0
    values, cond, (_, density) = selection_of(node)
    if _fans_out(cond):
        return True
    size, width, row = math.prod(values.shape), values.dtype.itemsize, math.prod(node.shape[1:])
    spent = node.spent + _wasted_on(node, step_cost)
    if density > _SPARSE and spent < density * _STORE * width:
        return False
    n_reads = 2 if is_named and density <= _SPARSE else 1
    fetched = min(density * max(_FETCH / max(row * width, 1), 1), 1) if values.step is None else 1
    gathering = fetched * _cost([values], size) + density * _HIT / max(row, 1)
    copying = _cost([cond], size) + gathering + density * _STORE * width + _START / max(size, 1)
    return spent + n_reads * _masked_cost(node) > _MARGIN * copying


def has_room_for(node: Node, hidden: Iterable[Node]) -> bool:
    """Whether to store one more part that no variable holds, which NumPy would soon have freed."""
    sizes = list(map(_n_bytes, hidden))
    array_bytes: int = max([math.prod(node.shape) * max(node.dtype.itemsize, 4), *sizes])
    return sum(sizes) < _MOST_HIDDEN * array_bytes


def overheld(nodes: list[Node], results: Sequence[Node]) -> set[Node]:
    """The leaves that alone keep arrays alive, if those are too many for these deferred results.

    NumPy would have freed them, and used their memory again while it is in the cache, but would
    hold the results. Twice their bytes are allowed; all the values of one selection, which may need
    no copy; and a quarter of an array, as for a mask.
    """
    pinned = pinned_leaves(nodes)
    excess, most_selected = sum([leaves[0].array.base.nbytes for leaves in pinned]), 0
    for result in results:
        if excess <= 0:
            return set()
        if result.primitive == Primitive.SELECT:
            values, _, (_, density) = selection_of(result)
            excess -= 2 * _n_bytes(values) * density
            most_selected = max(most_selected, _n_bytes(values))
        else:
            excess -= 2 * _n_bytes(result)
    if excess > most_selected:
        excess -= max([_n_bytes(node) for node in nodes if node.step is None]) // 4
    return {leaf for leaves in pinned for leaf in leaves} if excess > most_selected else set()
