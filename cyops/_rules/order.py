"""Rules of the order family."""

from functools import lru_cache
from typing import Any

import numpy as np

from .arguments import axis_index, without_axis
from .dtypes import BOOL, INT64
from .spec import DType, Shape, Shaped

NAN_RULES = ("fail", "last", "pass")


@lru_cache(maxsize=64)
def _has_order(dtype: DType) -> bool:
    try:
        np.less.resolve_dtypes((dtype, dtype, None))
    except TypeError:
        return False
    return dtype.kind != "c"


def monotonic(
    x: Shaped, axis: Any, nan: Any, answer: DType = BOOL
) -> tuple[Shape, DType, int | None]:
    if not _has_order(x.dtype):
        raise TypeError(f"values of dtype {x.dtype} have no order")
    if not isinstance(nan, str) or nan not in NAN_RULES:
        raise ValueError(f"nan must be 'fail', 'last' or 'pass', not {nan!r}")
    if axis is None:
        return (), answer, None
    shape = x.shape
    axis = axis_index(axis, len(shape))
    return without_axis(shape, axis), answer, axis


def is_sorted(
    x: Shaped, axis: Any, strict: bool, descending: bool, nan: Any
) -> tuple[Shape, DType, int | None]:
    return monotonic(x, axis, nan)


def first_unsorted(
    x: Shaped, axis: Any, strict: bool, descending: bool, nan: Any
) -> tuple[Shape, DType, int | None]:
    return monotonic(x, axis, nan, INT64)
