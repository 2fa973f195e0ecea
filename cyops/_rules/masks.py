"""Rules of the mask family."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy import int64

from .arguments import axis_index, broadcast, check_out, check_rank, integer, unify, without_axis
from .dtypes import INT64, check_holds, integer_range, native
from .spec import DType, Shape, Shaped


class _Absent:
    """The default of where's x and y. None will not do, as that is refused as an operand."""

    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Any = _Absent()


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
    (_, ndim), dtype, limit = argwhere(cond, dtype, limit)
    if not ndim:
        raise ValueError("cond has shape (), so there is no axis to index; use np.atleast_1d")
    return [(None,)] * ndim, dtype, limit


def flatnonzero(cond: Shaped, dtype: Any, limit: Any) -> tuple[Shape, DType, int | None]:
    if dtype is int64:
        dtype = INT64
    else:
        dtype = _index_dtype(dtype, (None if None in cond.shape else math.prod(cond.shape),))
    return (None,), dtype, None if limit is None else _limit(limit)


def _count_along(shape: Shape, axis: Any, keepdims: bool) -> tuple[Shape, DType, tuple[int, ...]]:
    if isinstance(axis, tuple):
        axes = tuple(axis_index(each, len(shape)) for each in axis)
        if len(set(axes)) < len(axes):
            raise ValueError(f"axis {axis} names an axis twice")
    elif not shape and integer("axis", axis) in (0, -1):
        axes = ()  # NumPy's reductions allow this
    else:
        axes = (axis_index(axis, len(shape)),)
    kept = [1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes]
    return tuple(kept), INT64, axes


def count_nonzero(
    cond: Shaped, axis: Any, keepdims: bool
) -> tuple[Shape, DType, tuple[int, ...] | None]:
    if axis is None:
        return (1,) * len(cond.shape) if keepdims else (), INT64, None
    return _count_along(cond.shape, axis, keepdims)


def find(cond: Shaped, axis: Any) -> tuple[Shape, DType, int | None]:
    if axis is None:
        return (), INT64, None
    shape = cond.shape
    axis = axis_index(axis, len(shape))
    return without_axis(shape, axis), INT64, axis


def bounding_box(cond: Shaped) -> tuple[Shape, DType]:
    return (len(cond.shape), 2), INT64


@lru_cache(maxsize=256)
def _masked_shape(shape: Shape, covered: Shape, axis: int) -> tuple[Shape, int]:
    first = 0 if not shape and axis == 0 else axis_index(axis, len(shape))
    stop = first + len(covered)
    if unify(shape[first:stop], covered) is None:
        raise ValueError(f"cond has shape {covered}, unlike x, {shape}, from axis {first} on")
    return check_rank((*shape[:first], None, *shape[stop:])), first


def boolean_mask(x: Shaped, cond: Shaped, axis: Any) -> tuple[Shape, DType, int]:
    if cond.dtype.kind != "b":
        raise TypeError(f"cond must be bool or a Condition, not {cond.dtype}; use lazy(cond) != 0")
    shape, first = _masked_shape(x.shape, cond.shape, integer("axis", axis))
    return shape, native(x.dtype), first


def _promote(x: Any, y: Any) -> DType:
    """The dtype of a choice between two arrays or Python numbers."""
    left, right = getattr(x, "dtype", x), getattr(y, "dtype", y)
    if left is right and left is not x:
        return native(left)
    try:
        dtype: DType = np.result_type(left, right)
    except TypeError:
        raise TypeError(f"x, {left}, and y, {right}, have no common dtype") from None
    if dtype.kind == "M" and "m" in (getattr(left, "kind", ""), getattr(right, "kind", "")):
        raise TypeError(f"x, {left}, and y, {right}, mix dates with durations")
    for value in (x, y):
        if type(value) is int:
            check_holds(dtype, value)
    return dtype


def where(cond: Shaped, x: Any, y: Any, out: Any) -> tuple[Shape, DType]:
    """x and y are each Shaped, a Python number or ABSENT."""
    if x is ABSENT:
        if out is not None:
            raise ValueError("out needs x and y: the number of hits is not known in advance")
        return argwhere(cond, int64, None)[:2]
    if y is ABSENT:
        raise ValueError("give both x and y, or neither")
    shape, x_shape, y_shape = cond.shape, getattr(x, "shape", ()), getattr(y, "shape", ())
    if not shape == x_shape == y_shape:
        shape = broadcast(broadcast(shape, x_shape), y_shape)
    dtype = _promote(x, y)
    if out is not None:
        check_out(out, shape, dtype)
    return shape, dtype
