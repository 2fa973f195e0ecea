"""Python's date, datetime and timedelta, and pandas' Timestamp, Timedelta and NaT."""

from typing import Any

import numpy as np

from ..facts import Facts, Reading
from ..times import numpy_time


def read(value: Any, owner: str) -> Reading:
    scalar = np.array(value, object)
    time, zone = numpy_time(value)
    if time is None:
        return scalar, Facts(owner)
    return np.asarray(time), Facts(owner, zone=zone, scalar=scalar)
