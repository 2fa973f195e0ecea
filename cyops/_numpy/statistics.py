"""NumPy's functions that are made of reductions: `ptp`, `average`, norms and covariances."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._expr.casts import in_dtype
from .._expr.nodes import as_node
from .._expr.views import with_trailing_axes
from .._kernels.graph.nodes import Node
from .._ops import reductions as ops
from .._ops.reduction_calls import side_by_side
from .._rules.arguments import axis_index
from .._rules.dtypes import FLOAT32, FLOAT64, native
from .._rules.reductions import Statistic
from .arguments import (
    Declined,
    Given,
    Option,
    Selection,
    as_array,
    as_selected,
    check_order,
    if_allowed,
    repeats_items,
    step,
)
from .reductions import Lanes, delivered, lanes_of
from .short_lanes import LONGEST

BOUNDS = side_by_side(
    "bounds", Statistic.COUNT, Statistic.MIN, Statistic.MAX, dtypes=ops.VAR.dtypes
)
_MOMENTS = side_by_side(
    "moments", Statistic.COUNT, Statistic.MEAN, Statistic.VARIANCE, dtypes=ops.VAR.dtypes
)


def check_real(x: Node) -> None:
    if x.dtype.kind not in "iu" and native(x.dtype) not in (FLOAT32, FLOAT64):
        raise Declined("only that of integers, float32 and float64 has a kernel")


def _real_lanes(a: Given, axis: Option, keepdims: Option) -> Lanes:
    lanes = lanes_of(a, axis, keepdims)
    x = as_node(as_array(lanes.x))
    check_real(x)
    return lanes._replace(x=x)


def _ptp(a: Given, axis: Option = None, out: Given = None, keepdims: Option = False) -> Any:
    counts, least, greatest = _real_lanes(a, axis, keepdims).reduce(BOUNDS)
    if not (counts.size and counts.flat[0]):
        raise Declined("the array is empty")
    with np.errstate(all="ignore"):
        return delivered(np.subtract(greatest, least), out)


def _weights_for(a: Given, lanes: Lanes, weights: Given) -> Node:
    if type(a) is Selection:
        return as_selected(a, weights)[0][1]
    node, ndim = as_node(as_array(weights)), lanes.x.ndim
    if node.shape == lanes.x.shape:
        return node
    axis = if_allowed(axis_index, lanes.axis, ndim)
    if node.shape != lanes.x.shape[axis : axis + 1]:
        raise Declined("its weights fit neither the array nor the axis")
    return with_trailing_axes(node, ndim - 1 - axis)


def _average(
    a: Given, axis: Option = None, weights: Given = None, returned: Option = False, *,
    keepdims: Option = False,
) -> Any:  # fmt: skip
    lanes = _real_lanes(a, axis, keepdims)
    if returned or 0 in lanes.x.shape or (type(a) is Selection and not lanes.selects_any()):
        raise Declined("no kernel takes returned=, or an empty array")
    if weights is None:
        return lanes.reduce(ops.MEAN)
    node, x = _weights_for(a, lanes, weights), as_node(lanes.x)
    if node.dtype.kind not in "biuf":
        raise Declined("its weights are not real")
    dtype = np.result_type(x.dtype, node.dtype, *[FLOAT64] * (x.dtype.kind != "f"))
    node = in_dtype(node, dtype)
    own = lanes if node.shape == x.shape else lanes._replace(axis=None, keepdims=False)
    total = own._replace(x=node).reduce(ops.SUM)
    if not total.all():
        raise Declined("its weights add up to zero")
    products = step(np.multiply, in_dtype(x, dtype), node)
    if lanes.is_fused:
        check_order(products, [x, node])
    with np.errstate(all="ignore"):
        return lanes._replace(x=products).reduce(ops.SUM) / total


def _norm(x: Given, ord: Option = None, axis: Option = None, keepdims: Option = False) -> Any:
    lanes = _real_lanes(x, axis, keepdims)
    is_of_vectors = type(axis) is int or (axis is None and (ord is None or lanes.x.ndim == 1))
    if not (is_of_vectors and ord in (None, 1, 2, np.inf)) or 0 in lanes.x.shape:
        raise Declined("only the orders 1, 2 and inf of vectors have a kernel")
    if lanes.is_fused and lanes.x.dtype.kind != "f" and repeats_items(as_node(lanes.x)):
        raise Declined("NumPy would turn the axes of this broadcast array")
    node = as_node(lanes.x if lanes.x.dtype.kind == "f" else lanes.cast(FLOAT64).x)
    if ord == 1:
        return lanes._replace(x=step(np.absolute, node)).reduce(ops.SUM)
    if ord == np.inf:
        if type(x) is Selection and not lanes.selects_any():
            raise Declined("the array is empty")
        return lanes._replace(x=step(np.absolute, node)).reduce(ops.MAX)
    if axis is None:
        lanes.check_long("no axis")
    squares = lanes._replace(x=step(np.square, node)).reduce(ops.SUM)
    return np.sqrt(squares, out=squares if squares.shape else None)


def _covariances(x: Given, y: Given, ddof: int) -> Any:
    nodes, cond = as_selected(x, y)
    if any(node.dtype.kind not in "biuf" or node.dtype.itemsize > 8 for node in nodes):
        raise Declined("only that of real numbers has a kernel")
    if cond is None and nodes[0].ndim != 1:
        raise Declined("only that of two vectors has a kernel")
    both = [Lanes(in_dtype(node, FLOAT64), cond, None, False, "propagate") for node in nodes]
    (count, *_), means, variances = zip(
        *(lanes.reduce(_MOMENTS, ddof) for lanes in both), strict=True
    )
    if count <= max(ddof, LONGEST if type(x) in (Node, Selection) else 1):
        raise Declined("it has too few items")
    gaps = [step(np.subtract, lanes.x, mean) for lanes, mean in zip(both, means, strict=True)]
    shared = both[0]._replace(x=step(np.multiply, *gaps)).reduce(ops.SUM) / (count - ddof)
    return np.array([[variances[0], shared], [shared, variances[1]]])


def _cov(m: Given, y: Given = None, *, ddof: Option = None) -> Any:
    if y is None or not (ddof is None or (type(ddof) is int and ddof >= 0)):
        raise Declined("only that of two vectors has a kernel")
    return _covariances(m, y, 1 if ddof is None else ddof)


def _corrcoef(x: Given, y: Given = None) -> Any:
    covariances = _cov(x, y)
    deviations = np.sqrt(np.diag(covariances))
    with np.errstate(all="ignore"):
        return np.clip(covariances / deviations[:, None] / deviations, -1, 1)


HANDLERS: dict[object, Callable[..., Any]] = {
    np.ptp: _ptp,
    np.average: _average,
    np.linalg.norm: _norm,
    np.cov: _cov,
    np.corrcoef: _corrcoef,
}
