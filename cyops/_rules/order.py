"""Rules of the order family."""

from typing import Any

import numpy as np

from .arguments import axis_index, without_axis
from .dtypes import BOOL, INT64, is_kernel_dtype
from .spec import DType, Shape, Shaped

NAN_RULES = ("fail", "last", "pass")


def _has_order(dtype: DType) -> bool:
    try:
        np.less.resolve_dtypes((dtype, dtype, None))
    except TypeError:
        return False
    return True


def monotonic(x: Shaped, axis: Any, nan: Any) -> tuple[Shape, DType, int | None]:
    dtype = x.dtype
    if dtype.kind == "c" or not (is_kernel_dtype(dtype) or _has_order(dtype)):
        raise TypeError(f"values of dtype {dtype} have no order")
    if not isinstance(nan, str) or nan not in NAN_RULES:
        raise ValueError(f"nan must be 'fail', 'last' or 'pass', not {nan!r}")
    if axis is None:
        return (), BOOL, None
    shape = x.shape
    axis = axis_index(axis, len(shape))
    return without_axis(shape, axis), BOOL, axis


def is_sorted(
    x: Shaped, axis: Any, strict: bool, descending: bool, nan: Any
) -> tuple[Shape, DType, int | None]:
    return monotonic(x, axis, nan)


def first_unsorted(
    x: Shaped, axis: Any, strict: bool, descending: bool, nan: Any
) -> tuple[Shape, DType, int | None]:
    shape, _, axis = monotonic(x, axis, nan)
    return shape, INT64, axis
