"""NumPy's functions that list, count or pick hits, and those on diagonals and triangles."""

from functools import partial
from typing import Any

import numpy as np

from .._errors import Declined
from .._graph.building import Operand, as_node
from .._graph.nodes import Node, leaf_in_order
from .._kernels.types import Array
from .._ops import bands, diagonals, find
from .._ops.calls import Definition
from .._ops.reductions import COUNT_NONZERO, SUM
from .._ops.select import BOOLEAN_MASK
from .._plan.costs import COSTLY, LIGHT, REDUCING, Measure
from .._plan.executor import run_now
from .._plan.run.select import rows_of
from .._plan.sources import values_of
from .._rules.arguments import axis_index
from .._rules.dtypes import FLOAT64, INT64, native
from .given import (
    Given,
    Option,
    Reply,
    as_array,
    as_axis,
    check_c_order,
    evaluated,
    if_allowed,
    is_fused,
    run_op,
)
from .lanes import lanes_of, within_mask
from .records import ADDS, MOVES, TESTS, Record
from .short_lanes import LONGEST

# It is int up to NumPy 2.2, and np.intp from then on.
_COUNT_TYPE: type = type(np.count_nonzero(()))


def list_hits(op: Definition, /, a: Given) -> Any:
    dtype, limit = np.int64, None
    return run_op(op, (as_array(a),), (dtype, limit))


def _argwhere(a: Given) -> Reply:
    """NumPy's is the transpose of the vectors of `nonzero`, which fused code must follow."""
    return list_hits(find.NONZERO, a)[0].base.T if is_fused(a) else list_hits(find.ARGWHERE, a)


def _count_nonzero(a: Given, axis: Option = None, *, keepdims: Option = False) -> Reply:
    lanes = lanes_of(a, axis, keepdims)
    if (_COUNT_TYPE is not int or axis is not None) and (node := lanes.deferred(COUNT_NONZERO)):
        return node
    counts = within_mask(lanes).reduce(COUNT_NONZERO)
    counts = int(counts) if hasattr(counts, "dask") and axis is None and not counts.ndim else counts
    if type(counts) is not int:
        return counts
    return np.intp(counts) if keepdims else _COUNT_TYPE(counts)


def _picked_from(a: Given, axis: Option, out: Given) -> tuple[Operand, int]:
    x = as_array(a)
    if out is not None or not x.dtype.isnative or (axis is None and x.ndim != 1):
        raise Declined("no kernel takes its out=, byte order or flat positions")
    return x, if_allowed(axis_index, 0 if axis is None else as_axis(axis), x.ndim)


def _compress(condition: Given, a: Given, axis: Option = None, out: Given = None) -> Reply:
    (x, axis), cond = _picked_from(a, axis, out), as_array(condition)
    if cond.shape != (x.shape[axis],):
        raise Declined("its condition is not as long as the axis")
    return run_op(BOOLEAN_MASK, (x, cond), (axis,))


def _rows(x: Operand, rows: Operand) -> Array:
    return np.ascontiguousarray(rows_of(values_of(x), values_of(rows)))


def _take(a: Given, indices: Given, axis: Option = None, out: Given = None) -> Reply:
    (x, axis), rows = _picked_from(a, axis, out), as_array(indices)
    if axis or rows.ndim != 1 or rows.dtype != INT64:
        raise Declined("only a vector of int64 indices into the first axis has a kernel")
    return run_now("take", _rows, x, rows)


def _triangle_of_formula(op: Definition, k: int, x: Node) -> Reply:
    """It is made in the formula's new array, which spares a second. A stored one is not ours."""
    values = values_of(x)
    return op.plan((values, None), (k,)).run(values, None, values if x.step else None)


def _keep_triangle(op: Definition, /, m: Given, k: Option = 0) -> Reply:
    x = as_node(as_array(m))
    if x.step is None or x.keeps_order or x.ndim < 2 or type(k) is not int:
        return run_op(op, (x, None), (k,))
    return run_now(op.name, _triangle_of_formula, op, k, x)


def _trace(
    a: Given,
    offset: Option = 0,
    axis1: Option = 0,
    axis2: Option = 1,
    dtype: Option = None,
    out: Given = None,
) -> Reply:
    if dtype is not None or out is not None or type(offset) is not int or abs(offset) >= 2**31:
        raise Declined("no kernel takes its dtype=, out= or offset")
    x = as_array(a)
    if x.ndim > 3:
        check_c_order(as_node(x))
    if x.dtype.kind not in "fcV" or x.ndim < 2:
        return run_op(diagonals.TRACE, (x,), (offset, axis1, axis2))
    # The op adds from first to last in a double. That suits neither a long sum of doubles, nor a
    # short one that must have NumPy's bits.
    x = evaluated(x)
    diagonal = if_allowed(x.diagonal, offset, axis1, axis2)
    length, is_double = diagonal.shape[-1], native(x.real.dtype) == FLOAT64
    is_short = is_fused(a) and length <= LONGEST
    if (length < 8 and x.dtype == FLOAT64) or not (is_double or is_short):
        return run_op(diagonals.TRACE, (x,), (offset, axis1, axis2))
    return lanes_of(leaf_in_order(diagonal) if is_fused(a) else diagonal, -1).reduce(SUM)


def _trace_of_last_axes(x: Given, /, *, offset: Option = 0) -> Reply:
    return _trace(x, offset, -2, -1)


def _diag(v: Given, k: Option = 0) -> Reply:
    x = as_array(v)
    if x.ndim != 1 or not x.dtype.isnative:
        raise Declined("only that of a vector in native byte order has a kernel")
    return run_op(diagonals.MATRIX_DIAG, (x,), (k,))


_PICKING = LIGHT._replace(measures=Measure.INDICES)
_TRACING = COSTLY._replace(measures=Measure.DIAGONAL)

RECORDS: dict[object, Record] = {
    **dict.fromkeys((np.nonzero, "nonzero"), Record(partial(list_hits, find.NONZERO), TESTS)),
    np.flatnonzero: Record(partial(list_hits, find.FLATNONZERO), TESTS),
    np.argwhere: Record(_argwhere, TESTS),
    np.count_nonzero: Record(_count_nonzero, TESTS, REDUCING, n_deferrable=1),
    np.compress: Record(_compress, keeps_subclass=True),
    **dict.fromkeys((np.take, "take"), Record(_take, MOVES, _PICKING, keeps_subclass=True)),
    np.triu: Record(partial(_keep_triangle, bands.TRIU), MOVES),
    np.tril: Record(partial(_keep_triangle, bands.TRIL), MOVES),
    **dict.fromkeys((np.trace, "trace"), Record(_trace, ADDS, _TRACING)),
    np.linalg.trace: Record(_trace_of_last_axes, ADDS, _TRACING),
    np.diag: Record(_diag, MOVES, COSTLY._replace(measures=Measure.SQUARE)),
}
