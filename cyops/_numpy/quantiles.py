"""NumPy's median, quantile and percentile, and their nan forms."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from .._arrays.facts import Use
from .._expr.lazy import lazy
from .._expr.operands import is_over_dask, take
from .._ops import quantiles as ops
from .._ops.reduce.intake import NanOption
from .._ops.reduce.moments import mean
from .._rules import quantiles as rules
from .._rules.dtypes import native
from .._rules.spec import WEAK_TYPES, DType
from .arguments import as_array, as_axis, as_flag, as_reduced
from .handlers import Declined, serves
from .reductions import NAN_FORMS, delivered


def _as_reals(a: Any) -> Any:
    x = as_reduced(a, Use.EXTREME)
    if x.dtype.kind in "cmM" or not x.shape:
        raise Declined
    return x


def _as_axes(axis: Any) -> Any:
    return as_axis(tuple(axis) if type(axis) is list else axis)


def _median(
    nan: NanOption,
    a: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: Any = False,
    keepdims: Any = False,
) -> Any:
    result = ops.median(_as_reals(a), _as_axes(axis), nan=nan, keepdims=as_flag(keepdims))
    return delivered(result, out)


@lru_cache(maxsize=256)
def _result_dtype(function: Any, dtype: DType, q_kind: Any, q_ndim: int) -> DType:
    """Ask NumPy, as its versions differ. `q_kind` is a dtype, or the type of a Python number."""
    q = q_kind(1) if isinstance(q_kind, type) else np.ones((1,) * q_ndim, q_kind)[()]
    result: DType = function(np.zeros(2, dtype), q).dtype
    if result.kind in "biu":  # an integer q picks an item, which a float might not hold
        raise Declined
    return native(result)


def _quantile(
    function: Any,
    whole: int,
    nan: NanOption,
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: Any = False,
    method: Any = "linear",
    keepdims: Any = False,
    *,
    weights: Any = None,
) -> Any:
    """`whole` is the q of the greatest item."""
    x, given = _as_reals(a), np.asarray(as_array(q))
    axis, keepdims = _as_axes(axis), as_flag(keepdims)
    if method != "linear" or weights is not None or given.dtype.kind not in "iuf":
        raise Declined
    q_kind: Any = type(q) if type(q) in WEAK_TYPES else given.dtype
    dtype = _result_dtype(function, x.dtype, q_kind, given.ndim)
    shares = np.divide(given, whole, dtype=np.float64) if given.ndim else float(given) / whole
    shape, _, axes, shares = rules.quantile(x, shares, axis, None, nan, keepdims)
    if 0 in x.shape:
        if nan != "omit":
            raise Declined
        result = mean(x, axis, keepdims=keepdims)  # NaN, which NumPy gives no axis for q
    elif is_over_dask(x):
        widened = x if x.dtype == dtype else lazy(x).astype(dtype)
        result = ops.quantile(widened, shares, axis, nan=nan, keepdims=keepdims)
    else:
        result = ops.compute(take(x)[0], None, nan, shape, dtype, axes, shares)
        result = result if shape else result[()]
    return delivered(result, out)


for _prefix, _nan in NAN_FORMS.items():
    serves(getattr(np, _prefix + "median"))(partial(_median, _nan))
    for _name, _whole in (("quantile", 1), ("percentile", 100)):
        _function = getattr(np, _prefix + _name)
        serves(_function)(partial(_quantile, _function, _whole, _nan))
