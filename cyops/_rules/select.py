"""Rules of the ops that select values."""

from typing import Any, NamedTuple

import numpy as np

from .._kernels.types import DType, Shape
from .arguments import axis_index, broadcast, check_rank, integer, unify
from .dtypes import canonical, check_holds, is_kernel_dtype, native
from .spec import WEAK_TYPES, Result, Shaped


class Masking(NamedTuple):
    shape: Shape
    dtype: DType
    axis: int
    trailing: int  # how many axes of x follow those that the condition covers


def boolean_mask(x: Shaped, cond: Shaped, axis: object) -> Masking:
    if cond.dtype.kind != "b":
        remedy = "swap them, as x comes first" if x.dtype.kind == "b" else "use lazy(cond) != 0"
        raise TypeError(f"cond must be bool or a Condition, not {cond.dtype}; {remedy}")
    shape, covered = x.shape, cond.shape
    first = 0 if not shape and integer("axis", axis) == 0 else axis_index(axis, len(shape))
    stop = first + len(covered)
    if unify(shape[first:stop], covered) is None:
        raise ValueError(f"cond has shape {covered}, unlike x, {shape}, from axis {first} on")
    result = check_rank((*shape[:first], None, *shape[stop:]))
    return Masking(result, native(x.dtype), first, len(shape) - stop)


def _promoted(x: Any, y: Any) -> DType:
    left, right = (each if type(each) in WEAK_TYPES else each.dtype for each in (x, y))
    if left is right and type(x) not in WEAK_TYPES:
        return native(left)
    names = (type(each).__name__ if type(each) in WEAK_TYPES else each for each in (left, right))
    both = "x, {}, and y, {},"
    try:
        examples = [type(each)() if type(each) in WEAK_TYPES else each for each in (left, right)]
        dtype: DType = np.result_type(*examples)
    except TypeError:
        raise TypeError(f"{both.format(*names)} have no common dtype") from None
    if dtype.kind == "M" and "m" in (getattr(left, "kind", ""), getattr(right, "kind", "")):
        raise TypeError(f"{both.format(*names)} mix dates with durations")
    return canonical(dtype) if is_kernel_dtype(dtype) else dtype


def where(cond: Shaped, x: Shaped | complex, y: Shaped | complex) -> Result:
    shape = broadcast(broadcast(cond.shape, getattr(x, "shape", ())), getattr(y, "shape", ()))
    dtype = _promoted(x, y)
    for branch in (x, y):
        if type(branch) is int:
            check_holds(dtype, branch)
    return Result(shape, dtype)


def evaluate(expr: Shaped) -> Result:
    return Result(expr.shape, native(expr.dtype))
