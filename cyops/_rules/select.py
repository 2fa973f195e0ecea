"""Rules of the ops that select values."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy import int64, ndarray

from .arguments import axis_index, broadcast, check_out, check_rank, integer, unify
from .dtypes import canonical, check_holds, is_kernel_dtype, native
from .find import argwhere
from .spec import WEAK_TYPES, DType, Shape, Shaped


class _Absent:
    """The default of where's x and y. None will not do, as that is refused as an operand."""

    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Any = _Absent()


@lru_cache(maxsize=256)
def _masked_shape(shape: Shape, covered: Shape, axis: int) -> tuple[Shape, int]:
    first = 0 if not shape and axis == 0 else axis_index(axis, len(shape))
    stop = first + len(covered)
    if unify(shape[first:stop], covered) is None:
        raise ValueError(f"cond has shape {covered}, unlike x, {shape}, from axis {first} on")
    return check_rank((*shape[:first], None, *shape[stop:])), first


def boolean_mask(x: Shaped, cond: Shaped, axis: Any) -> tuple[Shape, DType, int]:
    if cond.dtype.kind != "b":
        remedy = "swap them, as x comes first" if x.dtype.kind == "b" else "use lazy(cond) != 0"
        raise TypeError(f"cond must be bool or a Condition, not {cond.dtype}; {remedy}")
    axis = axis if type(axis) is int else integer("axis", axis)
    shape, first = _masked_shape(x.shape, cond.shape, axis)
    dtype = x.dtype
    return shape, dtype if dtype.isnative else native(dtype), first


def _promote(left: Any, right: Any) -> DType:
    """Each is a dtype, or the type of a Python number."""
    examples = [each(0) if isinstance(each, type) else each for each in (left, right)]
    names = "x, {}, and y, {},".format(*(getattr(each, "__name__", each) for each in (left, right)))
    try:
        dtype: DType = np.result_type(*examples)
    except TypeError:
        raise TypeError(f"{names} have no common dtype") from None
    if dtype.kind == "M" and "m" in (getattr(left, "kind", ""), getattr(right, "kind", "")):
        raise TypeError(f"{names} mix dates with durations")
    return dtype


@lru_cache(maxsize=256)
def _promote_for_kernels(left: Any, right: Any) -> DType | None:
    dtype = _promote(left, right)
    return canonical(dtype) if is_kernel_dtype(dtype) else None


def _dtype_of_choice(x: Any, y: Any) -> DType:
    left: Any = type(x) if type(x) in WEAK_TYPES else x.dtype
    right: Any = type(y) if type(y) in WEAK_TYPES else y.dtype
    if left is right and type(x) not in WEAK_TYPES:
        return native(left)
    dtype = _promote_for_kernels(left, right)
    if dtype is None:
        dtype = _promote(left, right)
    if left is int:
        check_holds(dtype, x)
    if right is int:
        check_holds(dtype, y)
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
    if (x_shape and x_shape != shape) or (y_shape and y_shape != shape):
        shape = broadcast(broadcast(shape, x_shape), y_shape)
    is_alike = type(x) is type(y) is ndarray and x.dtype is y.dtype and x.dtype.isnative
    dtype = x.dtype if is_alike else _dtype_of_choice(x, y)
    if out is not None:
        check_out(out, shape, dtype)
    return shape, dtype


def evaluate(expr: Shaped, out: Any) -> tuple[Shape, DType]:
    shape, dtype = expr.shape, native(expr.dtype)
    if out is not None:
        check_out(out, shape, dtype)
    return shape, dtype
