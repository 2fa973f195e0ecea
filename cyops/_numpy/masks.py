"""NumPy's functions that list or count hits, and those on diagonals and triangles."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._expr.nodes import as_node
from .._expr.sources import values_of
from .._ops import bands, diagonals, find
from .._ops.calls import Definition
from .._ops.reductions import COUNT_NONZERO
from .arguments import Declined, Given, Option, as_array, in_c_order, run_op
from .reductions import lanes_of, within_mask

# It is int up to NumPy 2.2, and np.intp from then on.
_COUNT_TYPE = type(np.count_nonzero(()))


def list_hits(op: Definition, /, a: Given) -> Any:
    return run_op(op, (as_array(a),), (np.int64, None))


def _count_nonzero(a: Given, axis: Option = None, *, keepdims: Option = False) -> Any:
    counts = within_mask(lanes_of(a, axis, keepdims)).reduce(COUNT_NONZERO)
    counts = int(counts) if hasattr(counts, "dask") and axis is None and not counts.ndim else counts
    if type(counts) is not int:
        return counts
    return np.intp(counts) if keepdims else _COUNT_TYPE(counts)


def _keep_triangle(op: Definition, /, m: Given, k: Option = 0) -> Any:
    x = as_node(as_array(m))
    if x.step is None or x.ndim < 2 or type(k) is not int:
        return run_op(op, (x, None), (k,))
    values = values_of(x)
    return op.plan((values, None), (k,)).run(values, None, values)  # which spares a second array


def _trace(
    a: Given,
    offset: Option = 0,
    axis1: Option = 0,
    axis2: Option = 1,
    dtype: Option = None,
    out: Given = None,
) -> Any:
    if dtype is not None or out is not None or type(offset) is not int or abs(offset) >= 2**31:
        raise Declined("no kernel takes its dtype=, out= or offset")
    x = as_array(a)
    if x.ndim > 3:
        in_c_order(as_node(x))
    return run_op(diagonals.TRACE, (x,), (offset, axis1, axis2))


def _trace_of_last_axes(x: Given, /, *, offset: Option = 0) -> Any:
    return _trace(x, offset, -2, -1)


def _diag(v: Given, k: Option = 0) -> Any:
    x = as_array(v)
    if x.ndim != 1 or not x.dtype.isnative:
        raise Declined("only that of a vector in native byte order has a kernel")
    return run_op(diagonals.MATRIX_DIAG, (x,), (k,))


HANDLERS: dict[object, Callable[..., Any]] = {
    np.nonzero: partial(list_hits, find.NONZERO),
    "nonzero": partial(list_hits, find.NONZERO),
    np.flatnonzero: partial(list_hits, find.FLATNONZERO),
    np.argwhere: partial(list_hits, find.ARGWHERE),
    np.count_nonzero: _count_nonzero,
    np.triu: partial(_keep_triangle, bands.TRIU),
    np.tril: partial(_keep_triangle, bands.TRIL),
    np.trace: _trace,
    "trace": _trace,
    np.linalg.trace: _trace_of_last_axes,
    np.diag: _diag,
}
