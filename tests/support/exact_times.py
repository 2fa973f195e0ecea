"""Times in Python's integers, as NumPy wraps or raises when a change of unit overflows."""

import numpy as np

NAT = -(2**63)
_DAY = 86400 * 10**18
_ATTOSECONDS = {
    **{"W": 7 * _DAY, "D": _DAY, "h": _DAY // 24, "m": _DAY // 1440},
    **{unit: 1000**power for power, unit in enumerate(("as", "fs", "ps", "ns", "us", "ms", "s"))},
}
_MONTHS = {"Y": 12, "M": 1}
_DAYS_BEFORE_MONTH = np.array([0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334], object)


def differ_in_unit(*values):
    """Tell whether all are times of one kind, with units that are not all the same."""
    dtypes = [np.asarray(value).dtype for value in values]
    if {dtype.kind for dtype in dtypes} not in ({"m"}, {"M"}):
        return False
    units = set(map(np.datetime_data, dtypes))
    return len(units) > 1 and ("generic", 1) not in units


def _days_at(months):
    year, month = 1970 + months // 12, (months % 12).astype(int)
    last = year - (month < 2)  # the latest year whose leap day has passed
    leap_days = last // 4 - last // 100 + last // 400 - 477
    return 365 * (year - 1970) + leap_days + _DAYS_BEFORE_MONTH[month]


def ticks(times, dtype):
    """Return the times' ticks in another unit, rounded down, as a vector of Python integers."""
    times = np.asarray(times)
    (unit, count), (new_unit, new_count) = map(np.datetime_data, (times.dtype, dtype))
    amounts = times.astype(np.int64).ravel().astype(object) * count
    if new_unit in _MONTHS:
        return amounts * _MONTHS[unit] // (_MONTHS[new_unit] * new_count)
    if unit in _MONTHS:
        amounts, unit = _days_at(amounts * _MONTHS[unit]), "D"
    return amounts * _ATTOSECONDS[unit] // (_ATTOSECONDS[new_unit] * new_count)


def compare(ufunc, left, right):
    left, right = np.broadcast_arrays(left, right)
    dtype = np.promote_types(left.dtype, right.dtype)
    truth = ufunc(ticks(left, dtype), ticks(right, dtype)).reshape(left.shape)
    return np.where(np.isnat(left) | np.isnat(right), ufunc is np.not_equal, truth)


def cast(times, dtype, used=True):
    """Return the times in another unit, or raise if one that is `used` does not fit."""
    times, used = np.broadcast_arrays(times, used)
    exact = np.where((used & ~np.isnat(times)).ravel(), ticks(times, dtype), 0)
    if (abs(exact) >= 2**63).any():
        raise OverflowError(f"a time does not fit {dtype}")
    return np.where(np.isnat(times), NAT, exact.astype(np.int64).reshape(times.shape)).view(dtype)
