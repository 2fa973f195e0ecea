"""The reductions' options, and the normal form of `ddof`, `q`, `groups` and `initial`."""

import numbers
from typing import NamedTuple, SupportsInt

import numpy as np

from .._kernels.engine.time_units import MAX_TICKS, follows_calendar, ticks_in
from .._kernels.types import Array, Axes, DType
from .arguments import integer
from .dtypes import FLOAT64, INT64, check_holds, is_float, is_integer
from .spec import ArraySpec


class ReduceOptions(NamedTuple):
    """As the caller gave them. `call_reduction` has the same fields, and their defaults."""

    axis: object
    nan: object
    keepdims: object
    ddof: object
    q: object
    groups: object
    order: Axes | None  # as in a `Request`
    n_bins: tuple[int | None, ...] = ()  # of each key that `.bin` has made


def degrees(ddof: object) -> float:
    if isinstance(ddof, np.ndarray) and not ddof.shape:
        ddof = ddof[()]
    if not isinstance(ddof, numbers.Real) or isinstance(ddof, np.timedelta64):
        raise TypeError(f"ddof must be a real number, not {ddof!r}")
    if ddof != ddof:
        raise ValueError(f"ddof must be a number, not {ddof}")
    return float(ddof)


def _holds_real_numbers(given: Array) -> bool:
    if given.dtype.kind == "O":  # fractions, or integers beyond 64 bits
        return all(isinstance(item, numbers.Real) for item in given.flat)
    return given.dtype.kind not in "mM" and np.can_cast(given.dtype, FLOAT64, "same_kind")


def shares(q: object) -> Array:
    if hasattr(q, "dask"):
        raise TypeError("q must be in memory; compute it first")
    if hasattr(q, "unit") or hasattr(q, "units"):
        raise TypeError(f"q must be a plain number, not the quantity {q!r}; pass its share of 1")
    given = q if isinstance(q, ArraySpec) else np.asanyarray(q)
    if len(given.shape) > 1:
        raise ValueError(f"q must be a number or a vector, but has shape {given.shape}")
    if isinstance(given, ArraySpec):
        return q  # type: ignore[return-value]  # from `infer`, which asks only for its shape
    if hasattr(given, "mask") and np.any(given.mask):
        raise TypeError("q has masked items; pass q.compressed()")
    if not _holds_real_numbers(given):
        raise TypeError(f"q must be a real number or a vector of them, not {q!r}")
    with np.errstate(invalid="ignore"):
        outside = given[np.logical_not((given >= 0) & (given <= 1))]
    if outside.size:
        raise ValueError(f"q must be within [0, 1], not {outside[0]}")
    return np.array(given, FLOAT64)


def group_counts(groups: object, n_keys: int) -> tuple[int | None, ...]:
    if not n_keys and groups is not None:
        raise ValueError(f"groups={groups!r} needs by=, the labels to group by")
    given = groups if isinstance(groups, tuple) else (groups,) * n_keys
    if len(given) != n_keys:
        raise ValueError(f"groups={groups!r} must have an entry for each of the {n_keys} keys")
    counts = tuple(None if count is None else integer("groups", count) for count in given)
    if any(count is not None and count < 0 for count in counts):
        raise ValueError(f"groups must not be negative, but is {groups!r}")
    return counts


def _check_time_fits(time: Array, dtype: DType) -> None:
    is_coarser = follows_calendar(dtype) and not follows_calendar(time.dtype)
    if np.isnat(time) or is_coarser:
        return
    if abs(ticks_in(int(time.astype(INT64)), time.dtype, dtype)) > MAX_TICKS:
        raise OverflowError(f"initial, {time}, does not fit {dtype}")


def _whole(number: SupportsInt, dtype: DType) -> int:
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
    return initial.dtype.kind == "b" or is_float(initial.dtype) or is_integer(initial.dtype)


def initial_in(initial: object, dtype: DType) -> Array:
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
