"""Rules of the ops that find and count hits."""

import math
from typing import Any

import numpy as np
from numpy import int64

from .arguments import axis_index, integer, reduced_along, without_axis
from .dtypes import INT64, integer_range, native
from .spec import DType, Shape, Shaped


def _index_dtype(dtype: Any, extents: Shape) -> DType:
    try:
        result: DType = native(np.dtype(dtype))
    except TypeError:
        raise TypeError(f"dtype must be an integer dtype, not {dtype!r}") from None
    if result.kind not in "iu":
        raise TypeError(f"dtype must be an integer dtype, not {result}")
    largest = max(filter(None, extents), default=0) - 1
    if largest > integer_range(result)[1]:
        raise OverflowError(f"dtype {result} cannot hold the largest possible index, {largest}")
    return result


def _limit(limit: Any) -> int:
    number = integer("limit", limit)
    if number < 0:
        raise ValueError(f"limit must not be negative, but is {number}")
    return number


def argwhere(cond: Shaped, dtype: Any, limit: Any) -> tuple[Shape, DType, int | None]:
    shape = cond.shape
    dtype = INT64 if dtype is int64 else _index_dtype(dtype, shape)
    return (None, len(shape)), dtype, None if limit is None else _limit(limit)


def nonzero(cond: Shaped, dtype: Any, limit: Any) -> tuple[list[Shape], DType, int | None]:
    """A list of shapes stands for a tuple of results."""
    if dtype is int64 and limit is None:
        dtype = INT64
    else:
        _, dtype, limit = argwhere(cond, dtype, limit)
    if not (ndim := len(cond.shape)):
        raise ValueError("cond has shape (), so there is no axis to index; use np.atleast_1d")
    return [(None,)] * ndim, dtype, limit


def flatnonzero(cond: Shaped, dtype: Any, limit: Any) -> tuple[Shape, DType, int | None]:
    if dtype is int64:
        dtype = INT64
    else:
        dtype = _index_dtype(dtype, (None if None in cond.shape else math.prod(cond.shape),))
    return (None,), dtype, None if limit is None else _limit(limit)


def count_nonzero(
    cond: Shaped, axis: Any, keepdims: bool
) -> tuple[Shape, DType, tuple[int, ...] | None]:
    if axis is None:
        return (1,) * len(cond.shape) if keepdims else (), INT64, None
    shape, axes = reduced_along(cond.shape, axis, keepdims)
    return shape, INT64, axes


def find(cond: Shaped, axis: Any) -> tuple[Shape, DType, int | None]:
    if axis is None:
        return (), INT64, None
    shape = cond.shape
    axis = axis_index(axis, len(shape))
    return without_axis(shape, axis), INT64, axis


def bounding_box(cond: Shaped) -> tuple[Shape, DType]:
    return (len(cond.shape), 2), INT64
