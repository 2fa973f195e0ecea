"""NumPy's reductions: as functions, as methods of an array, and as `reduce` of a ufunc.

On Dask a handler gives a Dask array, which a method hands on and a function computes.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from .._errors import Declined
from .._graph.building import as_node
from .._graph.casts import in_dtype
from .._graph.nodes import Handle
from .._graph.selections import Selection
from .._kernels.types import Array, DType
from .._ops import reductions as ops
from .._ops.calls import Definition
from .._plan.costs import COSTLY, MEDIUM, REDUCING, SUMMING
from .._plan.sources import values_of
from .._rules.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT64,
    cached_by_dtypes,
    has_nan,
    is_kernel_dtype,
    native,
)
from .._rules.reductions import Statistic, dtype_of
from .._rules.spec import WEAK_TYPES
from .given import (
    NO_VALUE,
    Given,
    Option,
    Reply,
    as_array,
    as_target,
    check_c_order,
    evaluated,
    if_allowed,
    step,
)
from .lanes import Lanes, lanes_of, rounded, within_mask
from .records import ADDS, RANKS, TESTS, Record

_T = TypeVar("_T")


def computed(result: _T) -> _T | Array:
    """An op's result in memory, even if it is a Dask array."""
    return np.asarray(result)[()] if hasattr(result, "dask") else result


def delivered(result: object, out: Given) -> Reply:
    if out is None:
        return result
    (out, view), result = as_target(out), np.asarray(result)
    if view.shape != result.shape or view.dtype != result.dtype:
        raise Declined("an out= of another dtype would change the one that NumPy computes in")
    view[...] = result
    return out


def _requested(dtype: Option, source: DType, kinds: str) -> DType:
    """A `dtype=` of one of these kinds, if it drops no part of the values."""
    asked: DType = if_allowed(np.dtype, dtype)
    suitable = (
        "iufc" if source.kind in "biu" else {"c": "c", "m": "", "M": ""}.get(source.kind, "fc")
    )
    if not (
        asked.kind in suitable and asked.kind in kinds and asked.isnative and is_kernel_dtype(asked)
    ):
        raise Declined(f"NumPy rounds to dtype={asked} at each step")
    return asked


def _as_initial(initial: Option, dtype: DType) -> Array:
    """The scalar that NumPy starts from."""
    if not isinstance(initial, int | float | complex | np.generic):
        raise Declined("initial is no scalar")
    if isinstance(initial, np.generic) and initial.dtype.kind == dtype.kind in "mM":
        values_of(in_dtype(as_node(np.asarray(initial)), dtype))  # raises where NumPy would wrap
    with np.errstate(all="ignore"):
        return np.asarray(
            if_allowed(partial(np.maximum.reduce, initial=initial), np.empty(0, dtype))
        )


def _sum(
    nan: str, /, a: Given, axis: Option = None, dtype: Option = None, out: Given = None,
    keepdims: Option = False, initial: Option = NO_VALUE, where: Given = True,
) -> Reply:  # fmt: skip
    lanes = lanes_of(a, axis, keepdims, where, nan)
    if out is not None or initial is not NO_VALUE:
        lanes.check_long("out= or initial=")
    if dtype is None and initial is NO_VALUE:
        return lanes.result(ops.SUM) if out is None else delivered(lanes.reduce(ops.SUM), out)
    source = lanes.x.dtype
    dtype = (
        if_allowed(dtype_of, Statistic.SUM, source)
        if dtype is None
        else _requested(dtype, source, "iufc")
    )
    # Integers wrap alike before and after they are added, and a count is exact.
    if source.kind != "b" and dtype.kind not in "iu":
        lanes = lanes.cast(dtype)
    if initial is NO_VALUE and out is None:
        return lanes.result(ops.SUM, dtype=dtype)
    if initial is NO_VALUE:
        return delivered(rounded(lanes.reduce(ops.SUM), dtype), out)
    if dtype.kind in "fcV":  # so that the result is rounded once
        lanes = lanes.cast(np.promote_types(dtype, FLOAT64))
    start = _as_initial(initial, dtype)
    result = lanes.reduce(ops.SUM)
    with np.errstate(all="ignore"):
        return delivered(rounded(result + start[()].astype(result.dtype), dtype), out)


def _at_least(lanes: Lanes, dtype: DType) -> Lanes:
    """Such that a mean is as precise as this dtype. That of integers is float64 anyway."""
    source = lanes.x.dtype
    precise = FLOAT64 if source.kind in "biu" else if_allowed(np.promote_types, source, dtype)
    if precise != dtype:
        lanes.check_long("a narrower dtype=")
    return lanes if source.kind in "biu" else lanes.cast(precise)


def _divides_as_numpy(lanes: Lanes, means: Array) -> bool:
    """Short lanes always do. Of an array, asking that is quicker than reading its many means."""
    return lanes.is_short() or bool(np.isfinite(means).all())


def _mean(
    nan: str, /, a: Given, axis: Option = None, dtype: Option = None, out: Given = None,
    keepdims: Option = False, *, where: Given = True,
) -> Reply:  # fmt: skip
    lanes = lanes_of(a, axis, keepdims, where, nan)
    if dtype is not None:
        dtype = _requested(dtype, lanes.x.dtype, "fc")
        if dtype == FLOAT16:  # without it, NumPy adds halves in float32
            lanes.check_long("dtype=float16")
        lanes = _at_least(lanes, dtype)
    kind = lanes.x.dtype.kind if dtype is None else dtype.kind
    if out is None and kind not in "cm":
        return lanes.result(ops.MEAN, 0, dtype)
    if out is not None:
        lanes.check_long("out=")
    if lanes.is_fused and kind == "m":
        raise Declined("no kernel takes the mean of times")
    result = lanes.reduce(ops.MEAN)
    if lanes.is_fused and result.dtype.kind == "c" and not _divides_as_numpy(lanes, result):
        raise Declined("NumPy's division spreads what is not finite to both parts")
    return delivered(rounded(result, dtype), out)


def _spread(
    op: Definition, nan: str, /, a: Given, axis: Option = None, dtype: Option = None,
    out: Given = None, ddof: Option = 0, keepdims: Option = False, *, where: Given = True,
) -> Reply:  # fmt: skip
    lanes = lanes_of(a, axis, keepdims, where, nan)
    if out is not None or (dtype is not None and nan == "omit"):
        lanes.check_long("out= or dtype=")
    if dtype is not None:
        dtype = _requested(dtype, lanes.x.dtype, "f")
        lanes = _at_least(lanes, dtype)
    if not (isinstance(ddof, int | float | np.integer | np.floating) and ddof >= 0):
        raise Declined("ddof is negative or no number")
    if out is None and ddof <= 1:
        return lanes.result(op, ddof, dtype)
    result = lanes.reduce(op, ddof)
    # With no more than `ddof` items we give NaN, and NumPy infinity unless they are equal.
    is_chunked = hasattr(result, "dask")
    may_differ = ddof > 1 and not (nan == "omit" and has_nan(lanes.x.dtype))
    if may_differ and (is_chunked or np.isnan(result).any()):
        infinity = result.dtype.type(np.inf)
        result = np.where(np.isnan(result) & (lanes.reduce(op) > 0), infinity, result)
        result = result if is_chunked else result[()]
    return delivered(rounded(result, dtype), out)


def _spread_function(
    op: Definition, nan: str, /, a: Given, axis: Option = None, dtype: Option = None,
    out: Given = None, ddof: Option = 0, keepdims: Option = False, *, where: Given = True,
    correction: Option = NO_VALUE,
) -> Reply:  # fmt: skip
    """The functions have a second name for `ddof`, which the methods lack."""
    if correction is not NO_VALUE and ddof != 0:
        raise Declined("ddof and correction are both given")
    ddof = ddof if correction is NO_VALUE else correction
    return _spread(op, nan, a, axis, dtype, out, ddof, keepdims, where=where)


def _extreme(
    op: Definition, nan: str, /, a: Given, axis: Option = None, out: Given = None,
    keepdims: Option = False, initial: Option = NO_VALUE, where: Given = True,
) -> Reply:  # fmt: skip
    lanes = lanes_of(a, axis, keepdims, where, nan)
    if initial is not NO_VALUE and initial is not None:
        start = _as_initial(initial, native(lanes.x.dtype))
        is_ignored = nan == "omit" and start != start
        return delivered(lanes.reduce(op, initial=None if is_ignored else start), out)
    if (lanes.where is not None and not lanes.least_length) or 0 in lanes.x.shape:
        raise Declined("NumPy has no answer for a lane that may be empty; pass initial=")
    if out is None and None not in lanes.x.shape:
        return lanes.result(op)
    result = lanes.reduce(op)
    if None in lanes.x.shape and has_nan(lanes.x.dtype):  # the op gives NaN for an empty lane
        is_nan = step(np.isnan, as_node(lanes.x))
        has_items = lanes._replace(x=step(np.equal, is_nan, is_nan)).reduce(ops.ANY)
        result = result.map_blocks(_unless_empty, has_items, meta=result._meta)
    return delivered(result, out)


def _unless_empty(extremes: Array, has_items: Array) -> Array:
    if not np.all(has_items):
        raise ValueError("an empty array has no minimum or maximum; pass initial=")
    return extremes


def _position(
    op: Definition, nan: str, /, a: Given, axis: Option = None, out: Given = None, *,
    keepdims: Option = False,
) -> Reply:  # fmt: skip
    if type(a) is Selection:
        raise Declined("it needs the selected items side by side")
    lanes = lanes_of(a, axis, keepdims, True, nan)
    if 0 in lanes.x.shape:
        raise Declined("the array is empty")
    if out is None and nan != "omit" and type(axis) is not tuple:
        return lanes.result(op)
    result = lanes.reduce(op)
    if nan == "omit":
        result = computed(result)
        if (result.min() if result.shape else result) < 0:
            raise Declined("NumPy has no answer for a lane of NaN")
    return delivered(result, out)


def _truth(
    op: Definition, /, a: Given, axis: Option = None, *, dtype: Option = None, out: Given = None,
    keepdims: Option = False, where: Given = True,
) -> Reply:  # fmt: skip
    """The order of the later parameters of `ndarray.any` depends on NumPy's version."""
    if dtype is not None and if_allowed(np.dtype, dtype) != BOOL:
        raise Declined("dtype is not bool")
    lanes = lanes_of(a, axis, keepdims, where)
    return delivered(within_mask(lanes, op is ops.ALL).reduce(op), out)


def _truth_function(
    op: Definition, /, a: Given, axis: Option = None, out: Given = None, keepdims: Option = False,
    *, where: Given = True,
) -> Reply:  # fmt: skip
    return _truth(op, a, axis, out=out, keepdims=keepdims, where=where)


def _ranked_lanes(a: Given, axis: Option, keepdims: Option, nan: str) -> Lanes:
    lanes = lanes_of(a, tuple(axis) if type(axis) is list else axis, keepdims, True, nan)
    if lanes.x.dtype.kind in "cmM" or not lanes.x.shape:
        raise Declined("quantiles of a scalar, of times or of complex numbers have no kernel")
    if axis is not None and lanes.x.ndim > 2:
        check_c_order(as_node(lanes.x))
    return lanes


def _median(
    nan: str, /, a: Given, axis: Option = None, out: Given = None, overwrite_input: Option = False,
    keepdims: Option = False,
) -> Reply:  # fmt: skip
    return delivered(_ranked_lanes(a, axis, keepdims, nan).reduce(ops.MEDIAN), out)


@cached_by_dtypes
def _quantile_dtype(
    function: Callable[..., Array], dtype: DType, q_kind: type | DType, q_ndim: int
) -> DType:
    """Ask NumPy, as its versions differ. `q_ndim` is -1 for a scalar that is no array."""
    q = q_kind(1) if isinstance(q_kind, type) else np.ones((1,) * max(q_ndim, 0), q_kind)
    result: DType = if_allowed(
        function, np.zeros(2, dtype), q[()] if q_ndim < 0 and q_kind not in WEAK_TYPES else q
    ).dtype
    if result.kind in "biu":
        raise Declined(
            "an integer q picks an item, which a float might not hold; write q as a float"
        )
    return native(result)


def _with_q_innermost(result: Array, q_ndim: int) -> Array:
    """As NumPy's nan forms lay it out."""
    if q_ndim > 1:
        raise Declined("its q has several axes")
    return np.moveaxis(np.moveaxis(result, 0, -1).copy(), -1, 0)


def _quantile(
    function: Callable[..., Array], whole: int, nan: str, /, a: Given, q: Given,
    axis: Option = None, out: Given = None, overwrite_input: Option = False,
    method: Option = "linear", keepdims: Option = False,
) -> Reply:  # fmt: skip
    """`whole` is the q of the greatest item."""
    lanes, given = _ranked_lanes(a, axis, keepdims, nan), evaluated(as_array(q))
    if method != "linear" or given.dtype.kind not in "iuf":
        raise Declined('only method="linear" of a real q has a kernel')
    q_kind: type | DType = type(q) if type(q) in WEAK_TYPES else given.dtype
    q_ndim = -1 if isinstance(q, int | float | np.generic) else given.ndim
    dtype = _quantile_dtype(function, lanes.x.dtype, q_kind, q_ndim)
    # NumPy's nan forms drop the axis of q if there are no items, which `lazy` does not imitate.
    if 0 in lanes.x.shape and not (nan == "omit" and isinstance(a, Handle)):
        raise Declined("the array is empty")
    shares = np.divide(given, whole, dtype=np.float64) if given.ndim else float(given) / whole
    is_exact = dtype == FLOAT64 and lanes.x.dtype.kind in "biu"
    result = (lanes if is_exact else lanes.cast(dtype)).reduce(ops.QUANTILE, q=shares)
    if nan == "omit" and axis is not None and given.ndim and not isinstance(a, Handle):
        result = _with_q_innermost(result, given.ndim)
    return delivered(result, out)


def _reduce(
    ufunc: np.ufunc, /, array: Given, axis: Option = 0, dtype: Option = None,
    out: Given = None, keepdims: Option = False, initial: Option = NO_VALUE, where: Given = True,
) -> Reply:  # fmt: skip
    out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if ufunc is np.add:
        return _sum("propagate", array, axis, dtype, out, keepdims, initial, where)
    if ufunc in _EXTREMES and dtype is None:
        return _extreme(*_EXTREMES[ufunc], array, axis, out, keepdims, initial, where)
    if ufunc in _TRUTHS and initial is NO_VALUE:
        return _truth(
            _TRUTHS[ufunc], array, axis, dtype=dtype, out=out, keepdims=keepdims, where=where
        )
    raise Declined(f"{ufunc.__name__}.reduce has no kernel")


_EXTREMES: dict[np.ufunc, tuple[Definition, str]] = {
    np.minimum: (ops.MIN, "propagate"),
    np.maximum: (ops.MAX, "propagate"),
    np.fmin: (ops.MIN, "omit"),
    np.fmax: (ops.MAX, "omit"),
}
_TRUTHS: dict[np.ufunc, Definition] = {np.logical_or: ops.ANY, np.logical_and: ops.ALL}
_reduction = partial(Record, pays_from=REDUCING, n_deferrable=1, warns_of_empty_lanes=True)
_spreading = partial(_reduction, pays_from=MEDIUM)
_along_axis = partial(_reduction, keeps_subclass_along_axis=True)
_ranking = partial(
    _reduction, meaning=RANKS, pays_from=COSTLY, overwrites_with=(3, "overwrite_input")
)
_testing = partial(_reduction, meaning=TESTS._replace(is_delegated=True))


def _with_nan(nan: str, *, is_method: bool = False) -> dict[str, Record]:
    """By name, the reductions that have a plain form and one that leaves out NaN."""
    spread = _spread if is_method else _spread_function
    adds, ranks = (each._replace(is_delegated=nan != "omit") for each in (ADDS, RANKS))
    # NumPy's nan forms copy their array.
    summing = partial(_reduction, pays_from=COSTLY if nan == "omit" else SUMMING)
    positions = ops.ARGMIN, ops.ARGMAX
    return {
        "sum": summing(partial(_sum, nan), adds),
        "mean": summing(partial(_mean, nan), adds),
        **{op.name: _spreading(partial(spread, op, nan), adds) for op in (ops.VAR, ops.STD)},
        **{op.name: _reduction(partial(_extreme, op, nan), ranks) for op in (ops.MIN, ops.MAX)},
        **{op.name: _along_axis(partial(_position, op, nan), ranks) for op in positions},
    }


def _functions(prefix: str, nan: str) -> dict[object, Record]:
    records = _with_nan(nan) | {"median": _ranking(partial(_median, nan))}
    for name, whole in (("quantile", 1), ("percentile", 100)):
        records[name] = _ranking(partial(_quantile, getattr(np, prefix + name), whole, nan))
    return {getattr(np, prefix + name): record for name, record in records.items()}


RECORDS: dict[object, Record] = {
    **dict(_with_nan("propagate", is_method=True).items()),
    **_functions("", "propagate"),
    **_functions("nan", "omit"),
    # These methods may take `dtype` before `out`.
    **{op.name: _testing(partial(_truth, op), writes=(3,)) for op in (ops.ANY, ops.ALL)},
    np.any: _testing(partial(_truth_function, ops.ANY)),
    np.all: _testing(partial(_truth_function, ops.ALL)),
    "reduce": _reduction(_reduce, n_deferrable=2, writes=(4,)),
}
RECORDS |= {np.amin: RECORDS[np.min], np.amax: RECORDS[np.max]}
