"""NumPy's functions that count by label: `bincount`, the histograms and `unique`."""

import math
from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._errors import Declined
from .._graph.bins import bin_of, place_among
from .._graph.building import as_node
from .._graph.casts import in_dtype
from .._graph.choices import entry_of
from .._graph.folds import ABSENT, MOST_GROUPS, fold
from .._graph.nodes import Node, call_reduction, leaf_in_order
from .._graph.selections import Selection
from .._graph.views import index
from .._kernels.consume.groups import count_distinct
from .._kernels.engine.statistic_table import Answer
from .._kernels.engine.time_units import NAT
from .._kernels.types import Array, DType
from .._ops import reductions as ops
from .._plan.costs import MEDIUM, pays_to_bin
from .._plan.executor import compute, prepare, run_now
from .._plan.run.reduce.groups import label_of, likely_count
from .._plan.sources import source_of, values_of
from .._rules.dtypes import FLOAT32, FLOAT64, INT64, canonical, integer_range
from .given import (
    Given,
    Option,
    Reply,
    as_array,
    as_selected,
    check_c_order,
    evaluated,
    if_allowed,
    is_fused,
    run_op,
    step,
)
from .records import RANKS, Record
from .statistics import bounds_of, check_real

# `unique` counts in a table of the whole range up to here, and then in a hash table up to there.
_MOST_IN_RANGE = 2**20
_MOST_DISTINCT = 2**17
_LEAST_HASHED = 2**17  # fewer items are sorted sooner
_SLAB_ITEMS = 2**21  # which the kernel deals out to tables that each get a block of NumPy's
_SAMPLE_ITEMS = 2**10
_LEAST_GUESS = 64
_TRUE = leaf_in_order(np.array(True))


class _Items(NamedTuple):
    """What is counted: some arrays of one shape, at the hits of a condition."""

    arrays: list[Node]
    cond: Node | None
    weights: Node | None
    is_fused: bool

    def prepared(self, n_reads: int) -> "_Items":
        """For so many passes over them."""
        if not self.is_fused:
            return self
        return _Items(*prepare((self.arrays, self.cond, self.weights), n_reads), True)

    def bounds(self, at: int = 0) -> tuple[Any, Any]:
        return bounds_of(self.arrays[at], self.cond, self.is_fused)

    def deferred_tally(self, keys: Sequence[Node], groups: Sequence[int]) -> Node | None:
        """If it can share a pass. A key that lies outside its groups leaves its item out."""
        if not self.is_fused or not 0 < math.prod(groups) <= MOST_GROUPS:
            return None
        answer, labels = Answer.SUM if self.weights else Answer.COUNT, label_of(groups, keys, None)
        return fold(
            answer, self.weights or ABSENT, self.cond or ABSENT, labels, shape=tuple(groups)
        )

    def tally(self, keys: Sequence[Node], groups: Sequence[int]) -> Array:
        if node := self.deferred_tally(keys, groups):
            return compute(node)[0]
        if math.prod(groups) >= 2**31:
            raise Declined("it has more bins than a kernel can number")
        op, x, where = ops.SUM, self.weights, self.cond
        if x is None:
            op, x, where = ops.COUNT_NONZERO, where or _TRUE, None
        by = keys[0] if len(keys) == 1 else tuple(keys)  # the plan of one key is kept
        counts: Array = call_reduction(op, x, where, by=by, groups=tuple(groups), run=run_op)
        return counts


def _add_in_slabs(n_groups: int, key: Node, weights: Node, cond: Node | None) -> Array:
    """NumPy's histogram adds its weights a block at a time, and ours must be as accurate."""
    n_rows, total = max(_SLAB_ITEMS // max(math.prod(key.shape[1:]), 1), 1), np.zeros(n_groups)
    for start in range(0, key.shape[0], n_rows):
        rows = (slice(start, start + n_rows),)
        labels, x, where = (each and index(each, rows) for each in (key, weights, cond))
        with np.errstate(all="ignore"):
            total += call_reduction(ops.SUM, x, where, by=labels, groups=n_groups)
    return total


def _items(arrays: Sequence[Given], weights: Given, dtype: DType | None = None) -> _Items:
    """`dtype` is the one that the weights are added in, if not their own."""
    if weights is None:
        return _Items(*as_selected(*arrays), None, is_fused(arrays[0]))
    (*nodes, node), cond = as_selected(*arrays, weights)
    if node.dtype.kind not in "biuf" or node.dtype.itemsize > 8:
        raise Declined(f"no kernel takes weights of dtype {node.dtype}")
    return _Items(nodes, cond, in_dtype(node, dtype) if dtype else node, is_fused(arrays[0]))


def _likely_length(items: _Items) -> int:
    """Well beyond the greatest label of a sample."""
    labels = items.arrays[0]
    gap = max(round((math.prod(labels.shape) / _SAMPLE_ITEMS) ** (1 / labels.ndim)), 1) | 1
    sample = (slice(None, None, gap),) * labels.ndim
    some = values_of(index(labels, sample))
    where = True if items.cond is None else values_of(index(items.cond, sample))
    return int(some.max(initial=0, where=where)) * 5 // 4 + 16


def _counts_in_one_pass(items: _Items, minlength: int) -> Array | None:
    """With a guess at the length. The counts tell whether its table has held all labels."""
    labels = items.arrays[0]
    if not (items.is_fused and (n_items := fold(Answer.COUNT, labels, items.cond or ABSENT))):
        return None
    groups = [max(minlength, _LEAST_GUESS) if minlength else _likely_length(items)]
    counting = items._replace(weights=None).deferred_tally([labels], groups)
    adding = items.weights and items.deferred_tally([labels], groups)
    if not counting or (items.weights and not adding):
        return None
    n_hits, counts, *sums = compute(*filter(None, (n_items, counting, adding)))
    if not 0 < n_hits == counts.sum():
        return None
    length = max(int(np.flatnonzero(counts)[-1]) + 1, minlength)
    return (sums[0] if sums else counts)[:length].copy()


def _bincount(x: Given, /, weights: Given = None, minlength: Option = 0) -> Array:
    items = _items([x], weights, FLOAT64)
    (labels,), cond = items.arrays, items.cond
    if not np.can_cast(labels.dtype, np.intp) or (cond is None and labels.ndim != 1):
        raise Declined("its labels are no vector of integers")
    if not isinstance(minlength, int | np.integer) or minlength < 0:
        raise Declined("its minlength is no length")
    minlength = int(minlength)
    if (counts := _counts_in_one_pass(items, minlength)) is not None:
        return counts
    items = items.prepared(2)
    if not (cond or items.weights) and (length := likely_count(labels)):
        with suppress(ValueError):  # for a label beyond the guess
            counts = items.tally(items.arrays, [max(length, minlength)])
            if counts.sum() == labels.shape[0]:
                return counts
    least, greatest = items.bounds()
    if least < 0:
        raise Declined("a label is negative")
    length = max(int(greatest) + 1, minlength)
    if items.is_fused:
        _check_few(length, labels)
    return items.tally(items.arrays, [length])


def _check_few(n_bins: int, x: Node) -> None:
    if not pays_to_bin(n_bins, x):
        raise Declined("it has more bins than items")


def _bins(x: Node, edges: Array) -> Node:
    """As NumPy's search among the edges finds them."""
    if (
        len(edges) < 2
        or edges.dtype.kind not in "iuf"
        or edges.itemsize > 8
        or np.isnan(edges).any()
    ):
        raise Declined("its edges are not two or more real numbers")
    _check_few(len(edges), x)
    if np.result_type(x.dtype, edges.dtype).kind == "f" and edges.dtype.kind != "f":
        edges = edges.astype(FLOAT64)
    return bin_of(x, edges.astype(canonical(edges.dtype)))


def _plain(option: Option) -> Option:
    """Bins or a range, of which NumPy makes the edges."""
    if type(option) in (list, tuple):
        return type(option)(map(_plain, option))
    is_scalar = option is None or isinstance(option, str | int | float | np.generic)
    return option if is_scalar else evaluated(as_array(option))


def _histogram(
    a: Given, bins: Option = 10, range: Option = None, density: Option = None, weights: Given = None
) -> tuple[Array | Node, Array]:
    items = _items([a], weights)
    (x,), node = items.arrays, items.weights
    check_real(x)
    bins, range = _plain(bins), _plain(range)
    if node is not None and (isinstance(bins, str) or node.dtype not in (FLOAT32, FLOAT64, INT64)):
        raise Declined(f"NumPy adds weights of {node.dtype} in a way of its own")
    # NumPy makes the same edges of the least and the greatest item as of all.
    sample = np.empty(0, x.dtype)
    if isinstance(bins, str):
        x = items.arrays[0] = leaf_in_order(sample := evaluated(as_array(a)))
    elif np.ndim(bins):
        _check_few(len(bins), x)
    elif range is None:
        items = items.prepared(2)
        x, sample = items.arrays[0], np.array(items.bounds(), x.dtype)
    edges = if_allowed(np.histogram_bin_edges, sample, bins, range)
    is_rounded = x.dtype.kind != "f" and edges.dtype.kind == "f" and np.ndim(bins) == 0
    if is_rounded and (edges.itemsize < 4 or abs(edges).max() >= 2**53):
        raise Declined("NumPy compares with the range in a way of its own")
    key, n_groups = _bins(x, edges), len(edges) - 1
    if not (node or density) and (deferred := items.deferred_tally([key], [n_groups])):
        return deferred, edges
    if node and node.dtype == FLOAT64 and x.ndim:
        counts = run_now("sum by label", _add_in_slabs, n_groups, key, node, items.cond)
    else:
        counts = items.tally([key], [n_groups])
    return counts / np.diff(edges).astype(float) / counts.sum() if density else counts, edges


def _histogramdd(
    sample: Given, bins: Option = 10, range: Option = None, density: Option = None,
    weights: Given = None,
) -> tuple[Array | Node, Sequence[Array]]:  # fmt: skip
    comes_fused = is_fused(sample[0] if isinstance(sample, list | tuple) and sample else sample)
    if type(sample) not in (list, tuple):
        table = as_node(as_array(sample))
        if table.ndim not in (1, 2) or not 0 < table.shape[-1] <= (
            32 if table.ndim > 1 else math.inf
        ):
            raise Declined("its sample is no table of a few columns")
        sample = (
            [table]
            if table.ndim == 1
            else [index(table, (..., at)) for at in np.arange(table.shape[1])]
        )
    assert isinstance(sample, list | tuple)
    if not 0 < len(sample) <= 32:
        raise Declined("its sample is no list of a few columns")
    items = _items(sample, weights, FLOAT64)._replace(is_fused=comes_fused)
    columns = items.arrays
    if items.cond is None and columns[0].ndim != 1:
        raise Declined("its columns are no vectors")
    dtype = np.result_type(*(column.dtype for column in columns))
    columns, bins, range = (
        [in_dtype(column, dtype) for column in columns],
        _plain(bins),
        _plain(range),
    )
    check_real(columns[0])
    has_range = range is not None and all(each is not None for each in range)
    has_edges = isinstance(bins, list | tuple | np.ndarray) and all(map(np.ndim, bins))
    items = items._replace(arrays=columns)
    items = items if has_range or has_edges else items.prepared(2)
    corners = [() if has_range or has_edges else items.bounds(at) for at, _ in enumerate(columns)]
    edges = if_allowed(np.histogramdd, np.array(corners, dtype).T, bins, range)[1]
    keys, groups = list(map(_bins, items.arrays, edges)), [len(each) - 1 for each in edges]
    if not density and (deferred := items.deferred_tally(keys, groups)):
        return in_dtype(deferred, FLOAT64), edges
    result = items.tally(keys, groups).astype(FLOAT64, copy=False)
    if density:
        total = result.sum()
        for widths in np.ix_(*map(np.diff, edges)):
            result = result / widths
        result /= total
    return result, edges


def _histogram2d(
    x: Given, y: Given, bins: Option = 10, range: Option = None, density: Option = None,
    weights: Given = None,
) -> tuple[Array | Node, ...]:  # fmt: skip
    bins = _plain(bins)
    is_shared = isinstance(bins, Sized) and np.iterable(bins) and len(bins) not in (1, 2)
    counts, edges = _histogramdd(
        [x, y], [np.asarray(bins)] * 2 if is_shared else bins, range, density, weights
    )
    return counts, *edges


def _hashed(x: Node, cond: Node | None) -> tuple[Array, Array] | None:
    return count_distinct(source_of(x.shape, cond, x), _MOST_DISTINCT)


def _distinct(x: Node, cond: Node | None) -> tuple[Array, Array, Callable[[], Node]]:
    """Of integers: the distinct ones, their counts, and what gives each item's place among them."""
    least, greatest = (
        integer_range(x.dtype) if x.dtype.itemsize == 1 else map(int, bounds_of(x, cond, False))
    )
    if greatest - least < min(_MOST_IN_RANGE, 4 * math.prod(x.shape) + 256):
        unsigned = np.dtype(f"u{x.dtype.itemsize}")
        labels = in_dtype(step(np.subtract, x, least), unsigned) if least else x
        counts = _Items([], cond, None, False).tally([labels], [greatest - least + 1])
        present = np.flatnonzero(counts)
        values = present.astype(x.dtype) + x.dtype.type(least)
        return values, counts[present], lambda: entry_of(np.cumsum(counts > 0) - 1, labels)
    if math.prod(x.shape) < _LEAST_HASHED:
        raise Declined("it has so few items that sorting is faster")
    found = run_now("unique", _hashed, x, cond)
    if found is None:
        raise Declined("it has so many distinct values that sorting is faster")
    values = found[0].view(x.dtype)
    return values, found[1], lambda: place_among(values.copy(), values[-1:].reshape(()), False, x)


def _unique(
    ar: Given, return_index: Option = False, return_inverse: Option = False,
    return_counts: Option = False, axis: Option = None, *, equal_nan: Option = True,
) -> Any:  # fmt: skip
    (x,), cond = as_selected(ar)
    if x.dtype.kind not in "biumM" or not x.dtype.isnative or not x.shape or 0 in x.shape:
        raise Declined("only that of native bools, integers and times has a kernel")
    if return_index or axis is not None or (return_inverse and type(ar) is Selection):
        raise Declined("no kernel takes return_index= or axis=")
    dtype = (
        np.dtype(np.uint8) if x.dtype.kind == "b" else INT64 if x.dtype.kind in "mM" else x.dtype
    )
    x, cond = prepare((x, cond), n_reads=2)
    values, counts, find_places = _distinct(in_dtype(x, dtype), cond)
    places = None
    if return_inverse:
        check_c_order(x)
        places = in_dtype(find_places(), INT64)
    if x.dtype.kind in "mM" and values[0] == NAT:  # which sorts last
        if not equal_nan:
            raise Declined("each NaT is to count by itself")
        places = places and entry_of(np.roll(np.arange(len(values)), 1), places)
        values, counts = np.roll(values, -1), np.roll(counts, -1)
    results = [values.astype(x.dtype), *([evaluated(places)] if places else ())]
    results += [counts] * bool(return_counts)
    return results[0] if len(results) == 1 else tuple(results)


def _unique_counts(x: Given, /) -> Reply:
    return type(np.unique_counts([]))(*_unique(x, return_counts=True, equal_nan=False))


def _unique_inverse(x: Given, /) -> Reply:
    return type(np.unique_inverse([]))(*_unique(x, return_inverse=True, equal_nan=False))


_counting = partial(Record, warns_of_empty_lanes=True)

RECORDS: dict[object, Record] = {
    np.bincount: _counting(_bincount, pays_from=MEDIUM),
    np.histogram: _counting(_histogram, returns=(1, "bins")),
    np.histogram2d: _counting(_histogram2d, returns=(2, "bins")),
    np.histogramdd: _counting(_histogramdd, returns=(1, "bins")),
    np.unique: _counting(_unique, RANKS, keeps_subclass=True),
    np.unique_counts: _counting(_unique_counts),
    np.unique_inverse: _counting(_unique_inverse),
}
