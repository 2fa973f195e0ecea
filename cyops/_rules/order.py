"""Rules of the order checks."""

from typing import NamedTuple

import numpy as np

from .._kernels.types import DType, Shape
from .dtypes import BOOL, INT64, is_kernel_dtype
from .find import search
from .spec import Shaped


class Ordering(NamedTuple):
    shape: Shape
    dtype: DType
    axis: int | None
    strict: bool
    descending: bool
    nan: str
    on_kernels: bool


def _has_order(dtype: DType) -> bool:
    try:
        np.less.resolve_dtypes((dtype, dtype, None))
    except TypeError:
        return False
    return dtype.kind != "c"


def first_unsorted(
    x: Shaped, axis: object, strict: object, descending: object, nan: object
) -> Ordering:
    if not _has_order(x.dtype):
        raise TypeError(f"values of dtype {x.dtype} have no order")
    if not isinstance(nan, str) or nan not in ("fail", "last", "pass"):
        raise ValueError(f"nan must be 'fail', 'last' or 'pass', not {nan!r}")
    shape, _, index = search(x, axis)
    return Ordering(
        shape, INT64, index, bool(strict), bool(descending), nan, is_kernel_dtype(x.dtype)
    )


def is_sorted(x: Shaped, axis: object, strict: object, descending: object, nan: object) -> Ordering:
    return first_unsorted(x, axis, strict, descending, nan)._replace(dtype=BOOL)
