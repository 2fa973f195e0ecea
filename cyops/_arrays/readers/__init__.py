"""One reader for each library: `read(value, owner)` gives the array and its facts, or refuses.

`owner` is what messages call the value. A reader is loaded when its first container arrives, and
works through that container's own attributes, so that cyops imports none of the libraries.
"""

import datetime
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any

from numpy import ndarray

from ..facts import Reading

SEQUENCE_TYPES = (list, tuple, deque, range)
_LIBRARIES = ("astropy", "pandas", "pint", "polars", "pyarrow", "torch", "xarray")


def _reader_name(kind: type) -> str:
    if issubclass(kind, SEQUENCE_TYPES):
        return "sequences"
    if issubclass(kind, datetime.date | datetime.timedelta):
        return "time_scalars"
    libraries = (str(base.__module__).partition(".")[0] for base in kind.__mro__)
    return next((library for library in libraries if library in _LIBRARIES), "array_likes")


@lru_cache(maxsize=256)
def _reader(kind: type) -> Callable[[Any, str], Reading]:
    reader: Callable[[Any, str], Reading] = import_module(f"{__name__}.{_reader_name(kind)}").read
    return reader


def read_container(value: Any, within: str = "") -> Reading:
    """`within` is the owner of the container that holds this one."""
    kind: type = type(value)
    if kind is ndarray:
        return value, None
    return _reader(kind)(value, f"{within} of {kind.__name__}" if within else kind.__name__)
