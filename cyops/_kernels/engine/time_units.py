"""The arithmetic that takes ticks of one datetime unit to another."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

_MONTHS = {"Y": 12, "M": 1}
_DAYS_IN_400_YEARS = 146097
_SECONDS = {"W": 604800, "D": 86400, "h": 3600, "m": 60, "s": 1}
_PARTS_OF_SECOND = ("ms", "us", "ns", "ps", "fs", "as")


def _seconds(unit: str) -> Fraction:
    if unit in _SECONDS:
        return Fraction(_SECONDS[unit])
    return Fraction(1, 1000 ** (_PARTS_OF_SECOND.index(unit) + 1))


@lru_cache(maxsize=256)
def tick_scale(source: np.dtype[Any], target: np.dtype[Any]) -> tuple[int, int, int]:
    """Return (months, numerator, denominator) for a safe cast between two time dtypes.

    If `months` is not 0, a tick is that many calendar months and first becomes days.
    """
    unit, count = np.datetime_data(source)
    target_unit, target_count = np.datetime_data(target)
    months = 0
    if unit == "generic":
        ratio = Fraction(target_count)
    elif unit not in _MONTHS:
        ratio = count * _seconds(unit) / _seconds(target_unit)
    elif target_unit in _MONTHS:
        ratio = Fraction(count * _MONTHS[unit], _MONTHS[target_unit])
    else:
        months = count * _MONTHS[unit]
        ratio = _seconds("D") / _seconds(target_unit)
    ratio /= target_count
    if ratio.numerator >= 2**63:
        raise OverflowError(f"one tick of {source} does not fit {target}")
    if months * _DAYS_IN_400_YEARS * ratio.denominator**2 >= 2**62:
        raise OverflowError(f"the multiples in {source} and {target} are too large to convert")
    return months, ratio.numerator, ratio.denominator
