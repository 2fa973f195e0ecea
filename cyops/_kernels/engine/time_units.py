"""The arithmetic that takes ticks of one datetime unit to another."""

from functools import lru_cache

import numpy as np

from ..._rules.spec import DType
from ..._rules.times import DAYS, DAYS_IN_CYCLE, tick_ratio

_MONTHS = {"Y": 12, "M": 1}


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
    if months * DAYS_IN_CYCLE * ratio.denominator**2 >= 2**62:
        raise OverflowError(f"the multiples in {source} and {target} are too large to convert")
    return months, ratio.numerator, ratio.denominator
