"""The bin that each item falls into, found exactly."""

import math
from functools import partial

import numpy as np

from .._kernels.engine.time_units import MAX_TICKS, changes_unit, follows_calendar, ticks_in
from .._kernels.produce.edges import Edges
from .._kernels.produce.operations import Operation
from .._kernels.types import Array, DType
from .._rules.dtypes import (
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    canonical,
    integer_range,
    is_float,
    is_half,
    is_kernel_dtype,
)
from .assembler import Assembler, Value
from .building import node_of
from .casts import cast, emit_cast
from .nodes import Node, Step

# Steps with up to so many edges are found to be equal, so that two histograms share their bins.
_MOST_COMPARED = 4096


def checked_edges(edges: Array, dtype: DType) -> Array:
    """The edges of `.bin`, for values of this dtype."""
    are_times = dtype.kind in "mM" and edges.dtype.kind == dtype.kind
    are_real = all(each.kind in "biu" or is_float(each) for each in (dtype, edges.dtype))
    if not (are_times or are_real):
        raise TypeError(f"values of dtype {dtype} cannot be binned by edges of {edges.dtype}")
    if edges.ndim != 1 or len(edges) < 2:
        raise ValueError(f"edges must be a vector of at least two, but has shape {edges.shape}")
    if not (edges[1:] >= edges[:-1]).all():
        raise ValueError("edges must not decrease, nor hold NaN")
    return edges.astype(canonical(edges.dtype))


def _rounded(edges: Array, dtype: DType, towards: float, strictly: bool = False) -> Array:
    """The nearest floats of a dtype on one side of the edges."""
    near = edges.astype(dtype)
    is_short = near < edges if towards > 0 else near > edges
    return np.where(is_short | (strictly & (near == edges)), np.nextafter(near, towards), near)


def _among_floats(edges: Array, last: Array, dtype: DType, strictly: bool) -> Edges | None:
    starts = _rounded(edges[edges < np.inf] if strictly else edges, dtype, math.inf, strictly)
    return Edges(starts, _rounded(last, dtype, -math.inf)) if len(starts) else None


def _among_integers(edges: Array, last: Array, dtype: DType, strictly: bool) -> Edges | None:
    """The edges are numbers of any kind, fractions too."""
    least, greatest = (-MAX_TICKS, MAX_TICKS) if dtype.kind in "mM" else integer_range(dtype)
    dtype = INT64 if dtype.kind in "mM" else dtype
    edges = edges[edges < greatest] if strictly else edges[edges <= greatest]
    if not len(edges) or last < least:
        return None
    starts = np.full(len(edges), least, dtype)
    inside = edges[edges >= least]
    if inside.dtype.kind not in "iu":
        inside = inside // 1 if strictly else -(-inside // 1)
    starts[len(edges) - len(inside) :] = inside.astype(dtype) + strictly
    return Edges(starts, np.array(greatest if last > greatest else math.floor(last.item()), dtype))


def _emit(edges: Edges | None, dtype: DType, code: Assembler, value: Value) -> Value:
    if edges is None:
        return code.constant(-1, INT32)
    return code.add(Operation.BIN, INT32, emit_cast(code, value, dtype), detail=edges)


def _in_numpy(starts: Array, last: Array, strictly: bool, values: Array) -> Array:
    places = np.searchsorted(starts, values, "left" if strictly else "right") - 1
    return np.where(values <= last, places, -1)


def _compared_as(dtype: DType, edges: DType) -> DType:
    """The narrowest dtype in which items compare with the edges as they do in NumPy."""
    if dtype.kind in "iu" and dtype.itemsize == 8 and is_float(edges):
        return FLOAT64
    return np.dtype(np.uint8) if dtype.kind == "b" else FLOAT32 if is_half(dtype) else dtype


def place_among(starts: Array, last: Array, strictly: bool, x: Node) -> Node:
    """As int32, one less than the number of `starts` that an item reaches, or passes `strictly`.

    It is -1 for NaN and beyond `last`, which is a 0-d array. No caller may change the two.
    """
    build = partial(place_among, starts, last, strictly)
    if not (is_kernel_dtype(x.dtype) and is_kernel_dtype(starts.dtype)):
        compute = partial(_in_numpy, starts, last, strictly)
        return node_of(Step("bin", INT32, build, None, compute, holds_table=True), x)
    if follows_calendar(x.dtype) and not follows_calendar(starts.dtype):
        x = cast(x, np.dtype("M8[D]"))
    dtype = _compared_as(canonical(x.dtype), starts.dtype)
    if dtype.kind in "mM":
        ticks = np.append(starts, last).astype(INT64)
        if changes_unit(starts.dtype, dtype):
            ticks = np.array([ticks_in(each, starts.dtype, dtype) for each in ticks.tolist()])
        starts, last = ticks[:-1], ticks[-1, ...]
    elif is_float(dtype) or is_float(starts.dtype):
        starts, last = starts.astype(FLOAT64), last.astype(FLOAT64)
    elif starts.dtype.kind == "b":
        starts, last = starts.astype(np.uint8), last.astype(np.uint8)
    with np.errstate(all="ignore"):
        edges = (_among_floats if is_float(dtype) else _among_integers)(
            starts, last, dtype, strictly
        )
    emit = partial(_emit, edges, INT64 if dtype.kind in "mM" else dtype)
    is_small = len(starts) <= _MOST_COMPARED
    same = (starts.dtype, starts.tobytes(), last.tobytes(), strictly) if is_small else None
    return node_of(Step("bin", INT32, build, emit, parameters=same, cost=6, holds_table=True), x)


def bin_of(x: Node, edges: Array) -> Node:
    """As int32, with the last bin closed on the right."""
    return place_among(edges[:-1], edges[-1, ...], False, x)
