"""Rules of the reductions. Each gives a shape, a dtype and the reduced axes, then its options."""

import numbers
from functools import lru_cache
from typing import Any

import numpy as np

from .arguments import MAX_AXES, broadcast, reduced_along
from .dtypes import BOOL, FLOAT64, INT64, canonical, check_holds, is_integer
from .spec import WEAK_TYPES, Array, DType, Shape, Shaped
from .times import MAX_TICKS, follows_calendar, ticks_in

Axes = tuple[int, ...]

SUMMARY_FIELDS = ("count", "sum", "mean", "std", "min", "max")
_ALL_AXES = tuple(tuple(range(ndim)) for ndim in range(MAX_AXES + 1))
_NEED_ORDER = ("min", "max", "argmin", "argmax")


def lanes(
    x: Shaped, axis: Any, where: Shaped | None, nan: Any, keepdims: bool
) -> tuple[Shape, Axes]:
    """Check what all reductions take. The axes are those of x broadcast with `where`, in order."""
    if not isinstance(nan, str) or nan not in ("propagate", "omit"):
        raise ValueError(f"nan must be 'propagate' or 'omit', not {nan!r}")
    shape = x.shape
    if where is not None:
        if where.dtype.kind != "b":
            raise TypeError(
                f"where must be bool or a Condition, not {where.dtype}; use lazy(where) != 0"
            )
        if where.shape != shape:
            shape = broadcast(shape, where.shape)
    if axis is None:
        return (1,) * len(shape) if keepdims else (), _ALL_AXES[len(shape)]
    return reduced_along(shape, axis, keepdims)


def _is_foreign_float(dtype: DType) -> bool:
    """Those of ml_dtypes, to most of which NumPy gives no kind."""
    return dtype.type.__module__ != "numpy" and "float" in dtype.type.__name__


@lru_cache(maxsize=256)
def has_nan(dtype: DType) -> bool:
    """Whether NaN or NaT is among its values."""
    if not _is_foreign_float(dtype):
        return dtype.kind in "fcmM"
    with np.errstate(all="ignore"):
        return bool(np.isnan(np.array(np.nan).astype(dtype)))


@lru_cache(maxsize=1024)
def result_dtype(statistic: str, dtype: DType) -> DType:
    """That of NumPy's function of this name."""
    if statistic in _NEED_ORDER and dtype.kind == "c":
        raise TypeError(f"values of dtype {dtype} have no order")
    if statistic == "count":
        return INT64
    if dtype.kind == "O":
        return INT64 if statistic.startswith("arg") else canonical(dtype)
    if statistic in ("mean", "var", "std") and dtype.kind in "biu":
        return FLOAT64
    try:
        with np.errstate(all="ignore"):
            example = getattr(np, statistic)(np.zeros((1, 2), dtype), axis=1)
    except (TypeError, ValueError):
        raise TypeError(f"values of dtype {dtype} have no {statistic}") from None
    return canonical(example.dtype)


@lru_cache(maxsize=64)
def _summary_dtypes(dtype: DType) -> tuple[DType, ...]:
    if not (dtype.kind in "bf" or is_integer(dtype) or _is_foreign_float(dtype)):
        raise TypeError(f"x must hold bools, integers or floats, not {dtype}")
    return tuple(result_dtype(field, dtype) for field in SUMMARY_FIELDS)


def results(
    op: str, x: Shaped, axis: Any, where: Shaped | None, nan: Any, keepdims: bool
) -> tuple[Shape, tuple[DType, ...], Axes]:
    """The part of a rule that all ops share. It gives a dtype for each result."""
    if op in ("argmin", "argmax") and isinstance(axis, tuple):
        raise TypeError(f"axis must be an integer or None, not {axis!r}")
    shape, axes = lanes(x, axis, where, nan, keepdims)
    dtypes = _summary_dtypes(x.dtype) if op == "describe" else (result_dtype(op, x.dtype),)
    return shape, dtypes, axes


def plain(
    op: str, x: Shaped, axis: Any, where: Shaped | None, nan: Any, keepdims: bool
) -> tuple[Shape, DType, Axes]:
    """`sum`, `mean`, `argmin` and `argmax`."""
    shape, (dtype,), axes = results(op, x, axis, where, nan, keepdims)
    return shape, dtype, axes


def degrees(ddof: Any) -> float:
    if type(ddof) is int:
        return float(ddof)
    if isinstance(ddof, np.ndarray) and not ddof.shape:
        ddof = ddof[()]
    if not isinstance(ddof, numbers.Real) or isinstance(ddof, np.timedelta64):
        raise TypeError(f"ddof must be a real number, not {ddof!r}")
    if ddof != ddof:
        raise ValueError(f"ddof must be a number, not {ddof}")
    return float(ddof)


def spread(
    op: str, x: Shaped, axis: Any, where: Shaped | None, nan: Any, keepdims: bool, ddof: Any
) -> tuple[Shape, DType, Axes, float]:
    """`var` and `std`."""
    return *plain(op, x, axis, where, nan, keepdims), degrees(ddof)


def describe(
    x: Shaped, axis: Any, where: Shaped | None, nan: Any, keepdims: bool, ddof: Any
) -> tuple[list[Shape], tuple[DType, ...], Axes, float]:
    shape, dtypes, axes = results("describe", x, axis, where, nan, keepdims)
    return [shape] * len(dtypes), dtypes, axes, degrees(ddof)


def empty_lane_error(dtype: DType) -> ValueError:
    return ValueError(f"a lane is empty, and {dtype} has no NaN to stand for that; pass initial=")


def is_plain_value(value: Any) -> bool:
    """Whether it is Python's or NumPy's own number, which no reader has to look at."""
    return type(value) in (*WEAK_TYPES, bool, np.ndarray) or isinstance(value, np.generic)


def _check_time_fits(time: Array, dtype: DType) -> None:
    is_coarser = follows_calendar(dtype) and not follows_calendar(time.dtype)
    if np.isnat(time) or is_coarser:
        return
    if abs(ticks_in(int(time.astype(INT64)), time.dtype, dtype)) > MAX_TICKS:
        raise OverflowError(f"initial, {time}, does not fit {dtype}")


def _whole(number: Any, dtype: DType) -> int:
    try:
        return int(number)
    except (ValueError, OverflowError) as error:  # for NaN and for infinity, as in NumPy
        raise type(error)(f"initial, {number}, does not fit {dtype}") from None


def _suits(initial: Array, dtype: DType) -> bool:
    if dtype.kind in "mM":
        return initial.dtype.kind in ("M" if dtype.kind == "M" else "mbiu")
    if dtype.kind not in "biufV":
        return True  # objects and strings take anything
    if initial.dtype.kind == "O":
        return isinstance(initial[()], numbers.Real)
    return (
        initial.dtype.kind in "biuf"
        or _is_foreign_float(initial.dtype)
        or is_integer(initial.dtype)
    )


def initial_in(initial: Any, dtype: DType) -> Array:
    """A plain value as a 0-d array, cast as NumPy casts it, except that it never wraps."""
    given = np.asarray(initial)
    if given.shape:
        raise ValueError(f"initial must be a scalar, but has shape {given.shape}")
    if given.dtype is dtype:
        return given.copy()
    if not _suits(given, dtype):
        raise TypeError(f"initial, {given[()]!r}, does not suit values of dtype {dtype}")
    if given.dtype.kind == dtype.kind in "mM":
        _check_time_fits(given, dtype)
    elif dtype.kind == "m" or is_integer(dtype):
        check_holds(dtype, _whole(given[()], dtype))
    with np.errstate(all="ignore"):
        return given.astype(dtype)


def extreme(
    op: str, x: Shaped, axis: Any, where: Shaped | None, nan: Any, keepdims: bool, initial: Any
) -> tuple[Shape, DType, Axes]:
    """`min` and `max`. An `initial` of another library is checked only when it is read."""
    shape, dtype, axes = plain(op, x, axis, where, nan, keepdims)
    if is_plain_value(initial):
        initial_in(initial, dtype)
    elif initial is None and (0 in x.shape or (where is not None and 0 in where.shape)):
        has_lanes = 0 not in shape and None not in shape
        if has_lanes and not has_nan(dtype):
            raise empty_lane_error(dtype)
    return shape, dtype, axes


def truth(cond: Shaped, axis: Any, keepdims: bool) -> tuple[Shape, DType, Axes]:
    """`any` and `all`."""
    shape, axes = lanes(cond, axis, None, "propagate", keepdims)
    return shape, BOOL, axes
