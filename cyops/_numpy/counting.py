"""NumPy's functions that count by label: `bincount`, the histograms and `unique`."""

import math
from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from typing import Any

import numpy as np

from .._expr.bins import bin_of, place_among
from .._expr.casts import in_dtype
from .._expr.choices import entry_of
from .._expr.nodes import as_node
from .._expr.sources import source_of, values_of
from .._expr.views import index
from .._kernels.consume.groups import count_distinct
from .._kernels.engine.time_units import NAT
from .._kernels.graph.nodes import Node
from .._kernels.types import Array
from .._ops import reductions as ops
from .._rules.dtypes import FLOAT32, FLOAT64, INT64, canonical, integer_range
from .._run.reduce.groups import likely_count
from .arguments import (
    Declined,
    Given,
    Option,
    Selection,
    as_array,
    as_selected,
    if_allowed,
    in_c_order,
    run_op,
    step,
)
from .reductions import Lanes
from .statistics import BOUNDS, check_real

# `unique` counts in a table of the whole range up to here, and then in a hash table up to there.
_MOST_IN_RANGE = 2**20
_MOST_DISTINCT = 2**17
_LEAST_HASHED = 2**17  # fewer items are sorted sooner
_SLAB_ITEMS = 2**21  # which the kernel deals out to tables that each get a block of NumPy's
_TRUE = np.array(True)


def _bounds(x: Node, cond: Node | None) -> tuple[Any, Any]:
    count, least, greatest = Lanes(x, cond, None, False, "propagate").reduce(BOUNDS)
    if not count:
        raise Declined("the array is empty")
    return least, greatest


def _tally(
    keys: Sequence[Node], groups: Sequence[int], cond: Node | None, weights: Node | None
) -> Array:
    if math.prod(groups) >= 2**31:
        raise Declined("it has more bins than a kernel can number")
    options = (None, "propagate", False, 0, None, tuple(groups))
    if weights is None:
        arrays = (_TRUE if cond is None else cond, None, None, tuple(keys))
        return run_op(ops.COUNT_NONZERO, arrays, options)  # type: ignore[no-any-return]
    return run_op(ops.SUM, (weights, cond, None, tuple(keys)), options)  # type: ignore[no-any-return]


def _tally_in_slabs(
    keys: Sequence[Node], groups: Sequence[int], cond: Node | None, weights: Node | None
) -> Array:
    """NumPy's histogram adds its weights a block at a time, and ours must be as accurate."""
    shape = keys[0].shape
    n_rows, total = max(_SLAB_ITEMS // max(math.prod(shape[1:]), 1), 1), np.zeros(groups)
    for start in range(0, shape[0], n_rows):
        rows = (slice(start, start + n_rows),)
        masks, values = (each and index(each, rows) for each in (cond, weights))
        with np.errstate(all="ignore"):
            total += _tally([index(key, rows) for key in keys], groups, masks, values)
    return total


def _with_weights(
    arrays: Sequence[Given], weights: Given
) -> tuple[list[Node], Node | None, Node | None]:
    if weights is None:
        return *as_selected(*arrays), None
    (*nodes, node), cond = as_selected(*arrays, weights)
    if node.dtype.kind not in "biuf" or node.dtype.itemsize > 8:
        raise Declined(f"no kernel takes weights of dtype {node.dtype}")
    return nodes, cond, node


def _bincount(x: Given, /, weights: Given = None, minlength: Option = 0) -> Array:
    (labels,), cond, node = _with_weights([x], weights)
    if not np.can_cast(labels.dtype, np.intp) or (cond is None and labels.ndim != 1):
        raise Declined("its labels are no vector of integers")
    if not isinstance(minlength, int | np.integer) or minlength < 0:
        raise Declined("its minlength is no length")
    if cond is None and node is None and (length := likely_count(labels)):
        with suppress(ValueError):  # for a label beyond the guess
            counts = _tally([labels], [max(length, int(minlength))], None, None)
            if counts.sum() == labels.shape[0]:
                return counts
    least, greatest = _bounds(labels, cond)
    if least < 0:
        raise Declined("a label is negative")
    length = max(int(greatest) + 1, int(minlength))
    return _tally([labels], [length], cond, node and in_dtype(node, FLOAT64))


def _bins(x: Node, edges: Array) -> Node:
    """As NumPy's search among the edges finds them."""
    if (
        len(edges) < 2
        or edges.dtype.kind not in "iuf"
        or edges.itemsize > 8
        or np.isnan(edges).any()
    ):
        raise Declined("its edges are not two or more real numbers")
    if np.result_type(x.dtype, edges.dtype).kind == "f" and edges.dtype.kind != "f":
        edges = edges.astype(FLOAT64)
    return bin_of(x, edges.astype(canonical(edges.dtype)))


def _plain(option: Option) -> Option:
    """Bins or a range, of which NumPy makes the edges."""
    if type(option) in (list, tuple):
        return type(option)(map(_plain, option))
    is_scalar = option is None or isinstance(option, str | int | float | np.generic)
    return option if is_scalar else values_of(as_array(option))


def _histogram(
    a: Given, bins: Option = 10, range: Option = None, density: Option = None, weights: Given = None
) -> tuple[Array, Array]:
    (x,), cond, node = _with_weights([a], weights)
    check_real(x)
    bins, range = _plain(bins), _plain(range)
    if node is not None and (isinstance(bins, str) or node.dtype not in (FLOAT32, FLOAT64, INT64)):
        raise Declined(f"NumPy adds weights of {node.dtype} in a way of its own")
    # NumPy makes the same edges of the least and the greatest item as of all.
    if isinstance(bins, str):
        sample = values_of(as_array(a))
    else:
        sample = np.array(_bounds(x, cond) if range is None and not np.ndim(bins) else [], x.dtype)
    edges = if_allowed(np.histogram_bin_edges, sample, bins, range)
    is_rounded = x.dtype.kind != "f" and edges.dtype.kind == "f" and np.ndim(bins) == 0
    if is_rounded and (edges.itemsize < 4 or abs(edges).max() >= 2**53):
        raise Declined("NumPy compares with the range in a way of its own")
    in_slabs = node is not None and node.dtype == FLOAT64 and x.ndim
    counts = (_tally_in_slabs if in_slabs else _tally)(
        [_bins(x, edges)], [len(edges) - 1], cond, node
    )
    return counts / np.diff(edges).astype(float) / counts.sum() if density else counts, edges


def _histogramdd(
    sample: Given, bins: Option = 10, range: Option = None, density: Option = None,
    weights: Given = None,
) -> tuple[Array, Sequence[Array]]:  # fmt: skip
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
    columns, cond, node = _with_weights(sample, weights)
    if cond is None and columns[0].ndim != 1:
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
    corners = [() if has_range or has_edges else _bounds(column, cond) for column in columns]
    edges = if_allowed(np.histogramdd, np.array(corners, dtype).T, bins, range)[1]
    keys = list(map(_bins, columns, edges))
    counts = _tally(keys, [len(each) - 1 for each in edges], cond, node and in_dtype(node, FLOAT64))
    result = counts.astype(FLOAT64, copy=False)
    if density:
        total = result.sum()
        for widths in np.ix_(*map(np.diff, edges)):
            result = result / widths
        result /= total
    return result, edges


def _histogram2d(
    x: Given, y: Given, bins: Option = 10, range: Option = None, density: Option = None,
    weights: Given = None,
) -> tuple[Array, ...]:  # fmt: skip
    bins = _plain(bins)
    is_shared = isinstance(bins, Sized) and np.iterable(bins) and len(bins) not in (1, 2)
    counts, edges = _histogramdd(
        [x, y], [np.asarray(bins)] * 2 if is_shared else bins, range, density, weights
    )
    return counts, *edges


def _distinct(x: Node, cond: Node | None) -> tuple[Array, Array, Callable[[], Node]]:
    """Of integers: the distinct ones, their counts, and what gives each item's place among them."""
    least, greatest = (
        integer_range(x.dtype) if x.dtype.itemsize == 1 else map(int, _bounds(x, cond))
    )
    if greatest - least < min(_MOST_IN_RANGE, 4 * math.prod(x.shape) + 256):
        unsigned = np.dtype(f"u{x.dtype.itemsize}")
        labels = in_dtype(step(np.subtract, x, least), unsigned) if least else x
        counts = _tally([labels], [greatest - least + 1], cond, None)
        present = np.flatnonzero(counts)
        values = present.astype(x.dtype) + x.dtype.type(least)
        return values, counts[present], lambda: entry_of(np.cumsum(counts > 0) - 1, labels)
    if math.prod(x.shape) < _LEAST_HASHED:
        raise Declined("it has so few items that sorting is faster")
    found = count_distinct(source_of(x.shape, cond, x), _MOST_DISTINCT)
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
    values, counts, find_places = _distinct(in_dtype(x, dtype), cond)
    places = None
    if return_inverse:
        in_c_order(x)
        places = in_dtype(find_places(), INT64)
    if x.dtype.kind in "mM" and values[0] == NAT:  # which sorts last
        if not equal_nan:
            raise Declined("each NaT is to count by itself")
        places = places and entry_of(np.roll(np.arange(len(values)), 1), places)
        values, counts = np.roll(values, -1), np.roll(counts, -1)
    results = [values.astype(x.dtype), *([] if places is None else [values_of(places)])]
    results += [counts] * bool(return_counts)
    return results[0] if len(results) == 1 else tuple(results)


def _unique_counts(x: Given, /) -> Any:
    return type(np.unique_counts([]))(*_unique(x, return_counts=True, equal_nan=False))


def _unique_inverse(x: Given, /) -> Any:
    return type(np.unique_inverse([]))(*_unique(x, return_inverse=True, equal_nan=False))


HANDLERS: dict[object, Callable[..., Any]] = {
    np.bincount: _bincount,
    np.histogram: _histogram,
    np.histogram2d: _histogram2d,
    np.histogramdd: _histogramdd,
    np.unique: _unique,
    np.unique_counts: _unique_counts,
    np.unique_inverse: _unique_inverse,
}
