"""In fused code, a float sum of up to 32 items has NumPy's bits, and so has what is made of one.

The last bit of a pixel's mean can become a whole level. NumPy's order of addition follows the
memory of what it adds: that of an array, or of the temporary that a formula would have been.
"""

import math
from itertools import pairwise

import numpy as np

from .._arrays.output import allocate_in_order
from .._errors import Declined
from .._graph.building import Operand, as_node
from .._graph.casts import constant_in, in_dtype
from .._graph.choices import choose
from .._graph.layouts import memory_order, order_beside
from .._graph.nodes import Node
from .._graph.views import resolved, transposed
from .._kernels.consume.short_lanes import reduce_short_lanes
from .._kernels.engine.statistic_table import Answer
from .._kernels.types import Array, Axes
from .._plan.sources import source_of
from .._rules.dtypes import FLOAT16, FLOAT32, FLOAT64, native
from .given import step

LONGEST = 32


def _run_of(x: Node, axes: Axes, order: Axes) -> int:
    """How many items of a lane NumPy's inner loop gets at once."""
    long = [axis for axis in order if x.shape[axis] > 1]
    inner: list[int] = []
    while long and long[-1] in axes:
        inner.append(long.pop())
    if x.step is None:
        strides = x.array.strides
        has_gaps = any(strides[b] != strides[a] * x.shape[a] for a, b in pairwise(inner))
        if has_gaps or not all(strides[axis] for axis in (*long, *inner)):
            raise Declined("NumPy's order of addition would depend on its buffers")
    return math.prod(x.shape[axis] for axis in inner)


def _check_mask(mask: Node, x: Node, axes: Axes, order: Axes, run: int) -> None:
    """A mask has a say in NumPy's order too, unless it lies as the values do."""
    is_tidy = not (x.keeps_order or mask.keeps_order)
    if is_tidy and run in (1, *(x.shape[axis] for axis in axes[-1:])):
        return
    if mask.shape != x.shape or order_beside([mask]) != memory_order(x):
        raise Declined("only NumPy has its own bits for so few items under this where=")
    _run_of(mask, axes, order)


def reduce_as_numpy(
    answer: Answer, axes: Axes, keepdims: bool, omits_nan: bool, ddof: float, x: Node,
    where: Operand | None,
) -> Array | np.generic:  # fmt: skip
    dtype = FLOAT64 if x.dtype.kind in "biu" else native(x.dtype)
    is_spread = answer in (Answer.VARIANCE, Answer.DEVIATION)
    if dtype.char not in ("efd" if is_spread else "efdFD"):
        raise Declined(f"no kernel adds a few items of {dtype} as NumPy does")
    if ddof >= math.prod(x.shape[axis] for axis in axes) or (dtype == FLOAT16 and ddof % 1):
        raise Declined("ddof leaves no items, or a part of one")
    order = memory_order(x) or tuple(range(x.ndim))
    run = _run_of(x, axes, order)
    if where is not None:
        _check_mask(as_node(where), x, axes, order, run)
    kept = [axis for axis in range(x.ndim) if keepdims or axis not in axes]
    shape = tuple(1 if axis in axes else x.shape[axis] for axis in kept)
    own_order = tuple(kept.index(axis) for axis in order if axis in kept)
    out = allocate_in_order(
        shape, dtype, own_order if own_order != tuple(sorted(own_order)) else None
    )
    values = in_dtype(x, np.promote_types(dtype, FLOAT32))
    if omits_nan and dtype.kind == "c":  # the kernel asks each part whether it is NaN
        nan = constant_in(complex(np.nan, np.nan), dtype)
        values = choose(dtype, step(np.isnan, values), nan, values)
    if x.keeps_order:
        values = resolved(transposed(values, order))
        where = where if where is None else resolved(transposed(as_node(where), order))
    source, places = source_of(values.shape, where, values), tuple(map(order.index, axes))
    reduce_short_lanes(source, places, run, answer, omits_nan, ddof, out.transpose(own_order))
    return out if shape else out[()]
