"""Exact arithmetic on the units of datetime64 and timedelta64."""

import datetime
import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ..types import DType

NAT = -(2**63)
MAX_TICKS = 2**63 - 1
DAYS = np.dtype("M8[D]")
WEEKS = np.dtype("M8[W]")

# The calendar repeats itself every 400 years.
_MONTHS_IN_CYCLE = 4800
_DAYS_IN_CYCLE = 146097
_DAY = 86400
_MEAN_MONTH = Fraction(_DAYS_IN_CYCLE * _DAY, _MONTHS_IN_CYCLE)
_SECONDS: dict[str, Fraction | int] = {
    "Y": 12 * _MEAN_MONTH,
    "M": _MEAN_MONTH,
    "W": 7 * _DAY,
    "D": _DAY,
    "h": 3600,
    "m": 60,
}
_MONTHS = {"Y": 12, "M": 1}
_PARTS_OF_SECOND = ("s", "ms", "us", "ns", "ps", "fs", "as")


def _seconds(unit: str) -> Fraction:
    if unit in _SECONDS:
        return Fraction(_SECONDS[unit])
    return Fraction(1, 1000 ** _PARTS_OF_SECOND.index(unit))


def has_unit(dtype: DType) -> bool:
    return dtype.kind in "mM" and np.datetime_data(dtype)[0] != "generic"


def follows_calendar(dtype: DType) -> bool:
    """Whether its ticks differ in length, as those of dates in months and years do."""
    return dtype.kind == "M" and np.datetime_data(dtype)[0] in ("Y", "M")


@lru_cache(maxsize=256)
def tick_ratio(source: DType, target: DType) -> Fraction:
    """How many ticks of the target make one of the source, with months at their mean length."""
    if not (has_unit(source) and has_unit(target)):
        return Fraction(1)
    (unit, count), (target_unit, target_count) = map(np.datetime_data, (source, target))
    return count * _seconds(unit) / (target_count * _seconds(target_unit))


def _first_day_of(months: int) -> int:
    cycles, rest = divmod(months, _MONTHS_IN_CYCLE)
    first = datetime.date(1970 + rest // 12, 1 + rest % 12, 1)
    return cycles * _DAYS_IN_CYCLE + (first - datetime.date(1970, 1, 1)).days


def ticks_in(ticks: int, source: DType, target: DType) -> Fraction:
    """A time's place among the ticks of the target, which follows the calendar only if it does."""
    if not follows_calendar(source) or follows_calendar(target):
        return ticks * tick_ratio(source, target)
    day = _first_day_of(int(ticks * tick_ratio(source, np.dtype("M8[M]"))))
    place = day * tick_ratio(DAYS, target)
    if np.datetime_data(target)[0] != "W":
        return place
    # NumPy takes a month for the week in which it starts.
    count = np.datetime_data(target)[1]
    return Fraction(math.floor(place * count), count)


def changes_unit(source: DType, target: DType) -> bool:
    return has_unit(source) and has_unit(target) and tick_ratio(source, target) != 1


@lru_cache(maxsize=256)
def tick_scale(source: DType, target: DType) -> tuple[int, int, int]:
    """Return (months, numerator, denominator) for a safe cast between two time dtypes.

    If `months` is not 0, a tick is that many calendar months and first becomes days.
    """
    unit, count = np.datetime_data(source)
    months = 0
    if unit in _MONTHS and np.datetime_data(target)[0] not in _MONTHS:
        months = count * _MONTHS[unit]
    ratio = tick_ratio(DAYS if months else source, target)
    if ratio.numerator >= 2**63:
        raise OverflowError(f"one tick of {source} does not fit {target}")
    if months * _DAYS_IN_CYCLE * ratio.denominator**2 >= 2**62:
        raise OverflowError(f"the multiples in {source} and {target} are too large to convert")
    return months, ratio.numerator, ratio.denominator
