"""Rules of the ops that list and locate hits."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._kernels.types import DType, Shape
from .arguments import axis_index, integer, without_axis
from .dtypes import INT64, integer_range, native
from .spec import Result, Shaped


class Listing(NamedTuple):
    shape: Shape | list[Shape]
    dtype: DType
    limit: int | None


class Search(NamedTuple):
    shape: Shape
    dtype: DType
    axis: int | None


class Runs(NamedTuple):
    shape: list[Shape]
    dtype: DType
    axis: int | None
    min_length: int


def _listing(shape: Shape | list[Shape], extents: Shape, dtype: Any, limit: object) -> Listing:
    try:
        index_dtype: DType = native(np.dtype(dtype))
    except TypeError:
        raise TypeError(f"dtype must be an integer dtype, not {dtype!r}") from None
    if index_dtype.kind not in "iu":
        raise TypeError(f"dtype must be an integer dtype, not {index_dtype}")
    largest = max(filter(None, extents), default=0) - 1
    if largest > integer_range(index_dtype)[1]:
        raise OverflowError(
            f"dtype {index_dtype} cannot hold the largest possible index, {largest}"
        )
    most = None if limit is None else integer("limit", limit)
    if most is not None and most < 0:
        raise ValueError(f"limit must not be negative, but is {most}")
    return Listing(shape, index_dtype, most)


def argwhere(cond: Shaped, dtype: object, limit: object) -> Listing:
    return _listing((None, len(cond.shape)), cond.shape, dtype, limit)


def nonzero(cond: Shaped, dtype: object, limit: object) -> Listing:
    request = _listing([(None,)] * len(cond.shape), cond.shape, dtype, limit)
    if not cond.shape:
        raise ValueError("cond has shape (), so there is no axis to index; use np.atleast_1d")
    return request


def flatnonzero(cond: Shaped, dtype: object, limit: object) -> Listing:
    size = None if None in cond.shape else math.prod(cond.shape)
    return _listing((None,), (size,), dtype, limit)


def search(cond: Shaped, axis: object) -> Search:
    if axis is None:
        return Search((), INT64, None)
    index = axis_index(axis, len(cond.shape))
    return Search(without_axis(cond.shape, index), INT64, index)


def bounding_box(cond: Shaped) -> Result:
    return Result((len(cond.shape), 2), INT64)


def find_runs(cond: Shaped, axis: object, min_length: object) -> Runs:
    index, least = search(cond, axis).axis, integer("min_length", min_length)
    if least < 1:
        raise ValueError(f"min_length must be at least 1, but is {least}")
    return Runs([(None,)] * (2 if index is None else len(cond.shape) + 1), INT64, index, least)
