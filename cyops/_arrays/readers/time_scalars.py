"""Python's date, datetime and timedelta, and pandas' Timestamp, Timedelta and NaT."""

import datetime

import numpy as np

from ..facts import Facts, Reading
from ..times import numpy_time


def read(value: datetime.date | datetime.timedelta, owner: str) -> Reading:
    scalar = np.array(value, object)
    time, zone = numpy_time(value)
    if time is None:
        return scalar, Facts(owner)
    return np.asarray(time), Facts(owner, zone=zone, scalar=scalar)
