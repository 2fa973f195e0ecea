"""NumPy's functions that are made of reductions: `ptp`, `average`, norms and covariances."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._errors import Declined
from .._graph.building import as_node
from .._graph.casts import in_dtype
from .._graph.folds import ABSENT, fold
from .._graph.nodes import Node, leaf
from .._graph.selections import Selection
from .._graph.views import with_trailing_axes
from .._kernels.engine.statistic_table import Answer
from .._kernels.types import Array
from .._ops import reductions as ops
from .._ops.reduction_calls import ReductionDefinition, side_by_side
from .._plan.executor import compute, prepare
from .._plan.sources import is_large, write
from .._rules.arguments import axis_index
from .._rules.dtypes import FLOAT32, FLOAT64, native
from .._rules.reductions import Statistic
from .given import (
    Given,
    Option,
    Reply,
    as_array,
    as_selected,
    check_order,
    if_allowed,
    is_fused,
    repeats_items,
    step,
)
from .lanes import Lanes, lanes_of, of_results, together
from .records import ADDS, RANKS, Record
from .reductions import delivered
from .short_lanes import LONGEST

_BOUNDS = side_by_side(
    "bounds", Statistic.COUNT, Statistic.MIN, Statistic.MAX, dtypes=ops.VAR.dtypes
)
_MOMENTS = side_by_side(
    "moments", Statistic.COUNT, Statistic.MEAN, Statistic.VARIANCE, dtypes=ops.VAR.dtypes
)


def check_real(x: Node) -> None:
    if x.dtype.kind not in "iu" and native(x.dtype) not in (FLOAT32, FLOAT64):
        raise Declined("only that of integers, float32 and float64 has a kernel")


def _statistics_of(
    op: ReductionDefinition, arrays: Sequence[Node], cond: Node | None, is_fused: bool,
    ddof: int = 0,
) -> list[Sequence[Any]]:  # fmt: skip
    """Of all the selected items of each array. Moments are in float64."""
    is_wide = op is _MOMENTS
    if is_fused:
        folded = partial(fold, mask=cond or ABSENT, ddof=ddof, is_wide=is_wide)
        folds = [folded(Answer[each.name], x) for x in arrays for each in op.statistics]
        if all(folds):
            results, n = compute(*filter(None, folds)), len(op.statistics)
            return [results[at : at + n] for at in range(0, len(results), n)]
    arrays = [in_dtype(x, FLOAT64) for x in arrays] if is_wide else arrays
    return [Lanes(x, cond, None, False, "propagate", is_fused).reduce(op, ddof) for x in arrays]


def bounds_of(x: Node, cond: Node | None, is_fused: bool) -> tuple[Any, Any]:
    """The least and the greatest of the selected items."""
    ((count, least, greatest),) = _statistics_of(_BOUNDS, [x], cond, is_fused)
    if not count:
        raise Declined("the array is empty")
    return least, greatest


def _real_lanes(a: Given, axis: Option, keepdims: Option) -> Lanes:
    lanes = lanes_of(a, axis, keepdims)
    x = as_node(as_array(lanes.x))
    check_real(x)
    return lanes._replace(x=x)


def _ptp(a: Given, axis: Option = None, out: Given = None, keepdims: Option = False) -> Reply:
    lanes = _real_lanes(a, axis, keepdims)
    if out is None and (top := lanes.deferred(ops.MAX)):
        return of_results(np.subtract, top, lanes.deferred(ops.MIN))
    counts, least, greatest = lanes.reduce(_BOUNDS)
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
) -> Reply:  # fmt: skip
    lanes = _real_lanes(a, axis, keepdims)
    if returned or 0 in lanes.x.shape:
        raise Declined("no kernel takes returned=, or an empty array")
    if weights is None:
        return lanes.result(ops.MEAN)
    node, x = _weights_for(a, lanes, weights), as_node(lanes.x)
    if node.dtype.kind not in "biuf":
        raise Declined("its weights are not real")
    dtype = np.result_type(x.dtype, node.dtype, *[FLOAT64] * (x.dtype.kind != "f"))
    node = in_dtype(node, dtype)
    own = lanes if node.shape == x.shape else lanes._replace(axis=None, keepdims=False)
    products = step(np.multiply, in_dtype(x, dtype), node)
    if lanes.is_fused:
        check_order(products, [x, node])
    total, weighted = together(
        (own._replace(x=node), ops.SUM), (lanes._replace(x=products), ops.SUM)
    )
    if not total.all():
        raise Declined("its weights add up to zero")
    with np.errstate(all="ignore"):
        return weighted / total


def _norm(x: Given, ord: Option = None, axis: Option = None, keepdims: Option = False) -> Reply:
    lanes = _real_lanes(x, axis, keepdims)
    is_of_vectors = type(axis) is int or (axis is None and (ord is None or lanes.x.ndim == 1))
    if not (is_of_vectors and ord in (None, 1, 2, np.inf)) or 0 in lanes.x.shape:
        raise Declined("only the orders 1, 2 and inf of vectors have a kernel")
    if lanes.is_fused and lanes.x.dtype.kind != "f" and repeats_items(as_node(lanes.x)):
        raise Declined("NumPy would turn the axes of this broadcast array")
    node = as_node(lanes.x if lanes.x.dtype.kind == "f" else lanes.cast(FLOAT64).x)
    if ord in (1, np.inf):
        return lanes._replace(x=step(np.absolute, node)).result(ops.SUM if ord == 1 else ops.MAX)
    if axis is None:
        lanes.check_long("no axis")
    lanes = lanes._replace(x=step(np.square, node))
    if total := lanes.deferred(ops.SUM):
        return of_results(np.sqrt, total)
    squares = lanes.reduce(ops.SUM)
    if not (type(squares) is np.ndarray and is_large(squares.size)):
        return np.sqrt(squares)
    write(step(np.sqrt, leaf(squares)), squares)
    return squares


def _covariances(x: Given, y: Given, ddof: int) -> Array:
    nodes, cond = as_selected(x, y)
    if any(node.dtype.kind not in "biuf" or node.dtype.itemsize > 8 for node in nodes):
        raise Declined("only that of real numbers has a kernel")
    if cond is None and nodes[0].ndim != 1:
        raise Declined("only that of two vectors has a kernel")
    nodes, cond = prepare((nodes, cond), n_reads=2)
    moments = _statistics_of(_MOMENTS, nodes, cond, is_fused(x), ddof)
    (count, _), means, variances = zip(*moments, strict=True)
    if count <= max(ddof, LONGEST if is_fused(x) else 1):
        raise Declined("it has too few items")
    pairs = zip(nodes, means, strict=True)
    products = step(np.multiply, *[step(np.subtract, in_dtype(a, FLOAT64), m) for a, m in pairs])
    (total,) = together((Lanes(products, cond, None, False, "propagate", is_fused(x)), ops.SUM))
    shared = total / (count - ddof)
    return np.array([[variances[0], shared], [shared, variances[1]]])


def _cov(m: Given, y: Given = None, *, ddof: Option = None) -> Array:
    if y is None or not (ddof is None or (type(ddof) is int and ddof >= 0)):
        raise Declined("only that of two vectors has a kernel")
    return _covariances(m, y, 1 if ddof is None else ddof)


def _corrcoef(x: Given, y: Given = None) -> Array:
    covariances = _cov(x, y)
    deviations = np.sqrt(np.diag(covariances))
    with np.errstate(all="ignore"):
        correlations: Array = covariances / deviations[:, None] / deviations
    return correlations.clip(-1, 1)


_statistic = partial(Record, n_deferrable=1, warns_of_empty_lanes=True)

RECORDS: dict[object, Record] = {
    np.ptp: _statistic(_ptp, RANKS),
    np.average: _statistic(_average, ADDS._replace(pairs_items=True), n_deferrable=0),
    np.linalg.norm: _statistic(_norm, ADDS),
    np.cov: _statistic(_cov, n_deferrable=0),
    np.corrcoef: _statistic(_corrcoef, n_deferrable=0),
}
