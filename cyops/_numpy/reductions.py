"""NumPy's reductions, as functions and as methods of expressions.

Each handler first takes the name of our op or its `nan=`, and then NumPy's parameters. On a Dask
expression it gives a Dask array, which a method hands on and a function computes.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy import generic

from .._arrays.facts import Use
from .._arrays.foreign import is_dask_array
from .._expr import table
from .._expr.lazy import lazy
from .._expr.table import OPS, Handler
from .._ops.reduce.intake import NanOption
from .._rules.dtypes import BOOL, FLOAT64, is_kernel_dtype
from .._rules.reduce import has_nan, result_dtype
from .._rules.spec import DType
from .arguments import NO_VALUE, as_axis, as_flag, as_mask, as_out, as_reduced
from .handlers import Declined, computed, declining, serves

# By the prefix of NumPy's name, our `nan=`.
NAN_FORMS: dict[str, NanOption] = {"": "propagate", "nan": "omit"}


def _as_values(a: Any, nan: str, use: Use, where: Any = True) -> Any:
    x = as_reduced(a, use, where)
    if nan == "omit" and x.dtype.kind in "mM":  # of NumPy's nan forms, only some skip NaT
        raise Declined
    return x


def delivered(result: Any, out: Any) -> Any:
    """An `out` of another dtype declines, as it would change the dtype that NumPy computes in."""
    if out is None:
        return result
    view, result = as_out(out), np.asarray(result)
    if view.shape != result.shape or view.dtype != result.dtype:
        raise Declined
    view[...] = result
    return out


def _reduced(
    op: str, nan: str, x: Any, axis: Any, keepdims: Any, where: Any, **options: Any
) -> Any:
    if axis is None and where is True and keepdims is False and not options:
        return OPS[op](x, nan=nan)  # the commonest call, without the cost of unpacking
    if where is not True:
        options["where"] = as_mask(where, x.shape, True)
    if keepdims is not False:
        options["keepdims"] = as_flag(keepdims)
    if axis is not None and not x.shape:  # which some of NumPy's reductions allow, and some not
        raise Declined
    return OPS[op](x, axis if axis is None else as_axis(axis), nan=nan, **options)


def _requested(dtype: Any, x: Any) -> DType:
    """A `dtype=` for x, if it is a number's and drops no part of the values."""
    asked: DType = np.dtype(dtype)
    kinds = "iufc" if x.dtype.kind in "biu" else "c" if x.dtype.kind == "c" else "fc"
    is_number = x.dtype.kind not in "mM" and asked.kind in kinds
    if not (is_number and is_kernel_dtype(asked) and asked.isnative):
        raise Declined
    return asked


def _in_dtype(x: Any, dtype: DType) -> Any:
    return x if x.dtype == dtype else lazy(x).astype(dtype)


def _rounded(result: Any, dtype: DType) -> Any:
    if result.dtype == dtype:
        return result
    with np.errstate(all="ignore"):
        return result.astype(dtype)


def _as_initial(initial: Any, dtype: DType) -> Any:
    """The scalar that NumPy starts from. None asks it to start from the first item instead."""
    if initial is None or not isinstance(initial, int | float | complex | generic):
        raise Declined
    if isinstance(initial, generic) and initial.dtype.kind == dtype.kind in "mM":
        OPS["evaluate"](lazy(initial).astype(dtype))  # raises where NumPy would wrap
    with np.errstate(all="ignore"):
        return np.maximum.reduce(np.empty(0, dtype), initial=initial)


def total(
    nan: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = NO_VALUE,
    where: Any = True,
) -> Any:
    x = _as_values(a, nan, Use.REDUCE, where)
    if dtype is None and initial is NO_VALUE:
        return delivered(_reduced("sum", nan, x, axis, keepdims, where), out)
    dtype = result_dtype("sum", x.dtype) if dtype is None else _requested(dtype, x)
    # Integers wrap alike before and after they are added, and a count is exact.
    if x.dtype.kind != "b" and dtype.kind not in "iu":
        x = _in_dtype(x, dtype)
    if initial is NO_VALUE:
        return delivered(_rounded(_reduced("sum", nan, x, axis, keepdims, where), dtype), out)
    if dtype.kind in "fcV":  # so that the result is rounded once
        x = _in_dtype(x, np.promote_types(dtype, FLOAT64))
    start = _as_initial(initial, dtype)
    result = _reduced("sum", nan, x, axis, keepdims, where)
    with np.errstate(all="ignore"):
        return delivered(_rounded(result + start.astype(result.dtype), dtype), out)


def _inexact(dtype: Any, x: Any) -> DType:
    asked = _requested(dtype, x)
    if asked.kind in "iu":  # NumPy truncates at each step
        raise Declined
    return asked


def _mean(
    nan: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Any:
    x = _as_values(a, nan, Use.REDUCE, where)
    if dtype is None:
        return delivered(_reduced("mean", nan, x, axis, keepdims, where), out)
    dtype = _inexact(dtype, x)
    result = _reduced("mean", nan, _at_least(x, dtype), axis, keepdims, where)
    return delivered(_rounded(result, dtype), out)


def _at_least(x: Any, dtype: DType) -> Any:
    """x, such that its mean is as precise as this dtype. That of integers is float64 anyway."""
    return x if x.dtype.kind in "biu" else _in_dtype(x, np.promote_types(x.dtype, dtype))


def _spread(
    op: str,
    nan: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: Any = 0,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Any:
    x = _as_values(a, nan, Use.REDUCE, where)
    if dtype is not None:
        dtype = _inexact(dtype, x)
        if dtype.kind == "c":
            raise Declined
        x = _at_least(x, dtype)
    if not ddof >= 0:
        raise Declined
    result = _reduced(op, nan, x, axis, keepdims, where, ddof=ddof)
    if ddof > 1 and not (nan == "omit" and has_nan(x.dtype)):
        result = _dividing_by_zero(result, partial(_reduced, op, nan, x, axis, keepdims, where))
    return delivered(result if dtype is None else _rounded(result, dtype), out)


def _dividing_by_zero(spread: Any, without_ddof: Handler) -> Any:
    """With no more than `ddof` items we give NaN, and NumPy infinity unless they are equal."""
    is_chunked = is_dask_array(spread)
    if not (is_chunked or np.isnan(spread).any()):
        return spread
    infinity = spread.dtype.type(np.inf)
    result = np.where(np.isnan(spread) & (without_ddof() > 0), infinity, spread)
    return result if is_chunked else result[()]


def _spread_function(op: str, nan: str, *args: Any, correction: Any = NO_VALUE, **rest: Any) -> Any:
    """The functions have a second name for `ddof`, which the methods lack."""
    if correction is not NO_VALUE:
        if rest.get("ddof", 0) != 0:
            raise Declined
        rest["ddof"] = correction
    return _spread(op, nan, *args, **rest)


def extreme(
    op: str,
    nan: str,
    a: Any,
    axis: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = NO_VALUE,
    where: Any = True,
) -> Any:
    x = _as_values(a, nan, Use.EXTREME, where)
    if initial is NO_VALUE or initial is None:
        if 0 in x.shape or not (where is True or where is NO_VALUE):
            raise Declined  # NumPy has no answer for a lane that may be empty
        return delivered(_reduced(op, nan, x, axis, keepdims, where), out)
    start = _as_initial(initial, result_dtype(op, x.dtype))
    if nan == "omit" and start != start:
        start = None
    return delivered(_reduced(op, nan, x, axis, keepdims, where, initial=start), out)


def _position(
    op: str, nan: str, a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False
) -> Any:
    x = _as_values(a, nan, Use.EXTREME)
    if 0 in x.shape:
        raise Declined
    result = _reduced(op, nan, x, axis, keepdims, True)
    if nan == "omit":
        result = computed(result)
        if (result.min() if result.shape else result) < 0:
            raise Declined  # NumPy has no answer for a lane of NaN
    return delivered(result, out)


def truth(
    op: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Any:
    """These are the parameters of `ndarray.any`, whose documentation omits `dtype`."""
    cond = as_reduced(a, Use.TRUTH, where)
    if dtype is not None and np.dtype(dtype) != BOOL:
        raise Declined
    if (mask := as_mask(where, cond.shape, True)) is not None:
        cond, mask = lazy(cond).astype(BOOL), lazy(mask)
        cond = cond & mask if op == "any" else cond | ~mask
    if axis is None and keepdims is False:
        return delivered(OPS[op](cond), out)
    return delivered(OPS[op](cond, as_axis(axis), keepdims=as_flag(keepdims)), out)


def _truth_function(op: str, a: Any, axis: Any = None, *args: Any, **kwargs: Any) -> Any:
    return truth(op, a, axis, None, *args, **kwargs)


def _register(name: str, method: Handler, function: Handler, *leading: str) -> None:
    """Serve the method, the function and its nan form."""
    table.METHODS[name] = declining(partial(method, *leading, "propagate"), computes=False)
    for prefix, nan in NAN_FORMS.items():
        serves(getattr(np, prefix + name))(partial(function, *leading, nan))


_register("sum", total, total)
_register("mean", _mean, _mean)
for _name in ("var", "std"):
    _register(_name, _spread, _spread_function, _name)
for _name in ("min", "max"):
    _register(_name, extreme, extreme, _name)
    _register("arg" + _name, _position, _position, "arg" + _name)
    table.NUMPY_FUNCTIONS[getattr(np, "a" + _name)] = table.NUMPY_FUNCTIONS[getattr(np, _name)]
for _name in ("any", "all"):
    table.METHODS[_name] = declining(partial(truth, _name), computes=False)
    serves(getattr(np, _name))(partial(_truth_function, _name))
