"""Turns the times of Python and pandas into NumPy's, exactly."""

import datetime
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np

from .._kernels.types import Array, DType
from .._rules.spec import Shaped
from .facts import Zone

NumpyTime: TypeAlias = np.datetime64 | np.timedelta64

TIME_TYPES = (datetime.date, datetime.timedelta)
_UNITS_IN_MICROSECONDS: dict[Literal["us", "ms", "s"], int] = {"us": 1, "ms": 10**3, "s": 10**6}


def _duration(value: datetime.timedelta) -> np.timedelta64 | None:
    """np.timedelta64(value) would wrap past 292,000 years."""
    microseconds = (value.days * 86400 + value.seconds) * 10**6 + value.microseconds
    for unit, length in _UNITS_IN_MICROSECONDS.items():
        ticks, rest = divmod(microseconds, length)
        if not rest and abs(ticks) < 2**63:
            return np.timedelta64(ticks, unit)
    return None


def numpy_time(value: object) -> tuple[NumpyTime | None, Zone]:
    """The datetime64 or timedelta64 that equals a value, or None if there is none."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value, Zone.NONE
    if not isinstance(value, TIME_TYPES):
        return None, Zone.NONE
    if hasattr(value, "to_numpy"):  # pandas' own conversion keeps the nanoseconds, and gives UTC
        time = value.to_numpy()
        if isinstance(value, datetime.timedelta) or np.isnat(time):
            return time, Zone.NONE
        return time, Zone.NAIVE if getattr(value, "tzinfo", None) is None else Zone.ZONED
    if isinstance(value, datetime.timedelta):
        return _duration(value), Zone.NONE
    if not isinstance(value, datetime.datetime):
        return np.datetime64(value, "D"), Zone.NAIVE
    offset = value.utcoffset()
    clock = np.datetime64(value.replace(tzinfo=None), "us")
    if offset is None:
        return clock, Zone.NAIVE
    return clock - np.timedelta64(offset, "us"), Zone.ZONED


def check_times_fit(parts: Iterable[Shaped], dtype: DType) -> None:
    """Refuse times that NumPy wraps when it joins them into one array of `dtype`."""
    for part in parts:
        if part.dtype != dtype and part.dtype.kind == dtype.kind:
            times = np.asarray(part)
            wrapped = (times.astype(dtype).astype(times.dtype) != times) & ~np.isnat(times)
            if wrapped.any():
                raise OverflowError(
                    f"{times[wrapped][0]} does not fit {dtype}, the unit of the times beside it; "
                    "cast them all to a coarser unit"
                )


def _is_missing(item: object) -> bool:
    return item is None or (isinstance(item, (float, *TIME_TYPES)) and item != item)


def numpy_times(objects: Array, like: DType) -> tuple[Array, Zone] | None:
    """An object array as times of the kind of `like`, or None unless it holds only such."""
    present = np.array([not _is_missing(item) for item in objects.flat], bool)
    converted = [numpy_time(item) for item in objects.ravel()[present]]
    times = [time for time, _ in converted if time is not None and type(time) is like.type]
    if len(times) < len(converted):
        return None
    known = np.array(times, None if times else like)
    check_times_fit(times, known.dtype)
    result = np.full(objects.size, "NaT", known.dtype)
    result[present] = known
    zone = Zone.NONE
    for each in {each for _, each in converted}:
        zone |= each
    return result.reshape(objects.shape), zone


def becomes_integers(dtype: DType) -> bool:
    """Whether NumPy turns these times into plain ints beside objects, as Python's are coarser."""
    return np.datetime_data(dtype)[0] in ("ns", "ps", "fs", "as")
