"""Checks that the rules of every family share."""

from operator import index
from typing import Any

import numpy as np

from .._kernels.types import Axes, DType, Shape
from .dtypes import native
from .spec import ArraySpec

MAX_AXES = 64


def integer(name: str, value: Any) -> int:
    try:
        return index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def axis_index(axis: object, ndim: int) -> int:
    number = integer("axis", axis)
    if not -ndim <= number < ndim:
        raise np.exceptions.AxisError(number, ndim)
    return number % ndim


def without_axis(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1 :]


def axes_among(axis: object, ndim: int) -> Axes:
    """The axes that None, one axis or a tuple of them names, in order."""
    if axis is None:
        return tuple(range(ndim))
    if not isinstance(axis, tuple):
        is_excused = not ndim and integer("axis", axis) in (0, -1)  # as in NumPy's reductions
        return () if is_excused else (axis_index(axis, ndim),)
    axes = tuple(sorted(axis_index(each, ndim) for each in axis))
    if len(set(axes)) < len(axes):
        raise ValueError(f"axis {axis} names an axis twice")
    return axes


def check_rank(shape: Shape) -> Shape:
    if len(shape) > MAX_AXES:
        raise ValueError(f"the result would have {len(shape)} axes, and NumPy allows {MAX_AXES}")
    return shape


def unify(first: Shape, second: Shape) -> Shape | None:
    """The shape that both describe, or None if they conflict."""
    if first == second:
        return first
    if len(first) != len(second):
        return None
    pairs = list(zip(first, second, strict=True))
    if any(a != b and a is not None and b is not None for a, b in pairs):
        return None
    return tuple(b if a is None else a for a, b in pairs)


def broadcast(first: Shape, second: Shape) -> Shape:
    if first == second or not second:
        return first
    if not first:
        return second
    ndim = max(len(first), len(second))
    padded = [(1,) * (ndim - len(shape)) + shape for shape in (first, second)]
    extents = []
    for a, b in zip(*padded, strict=True):
        if a == b or b == 1 or (b is None and a != 1):
            extents.append(a)
        elif a == 1 or a is None:
            extents.append(b)
        else:
            raise ValueError(f"shapes {first} and {second} do not broadcast together")
    return tuple(extents)


def check_out(out: object, shape: Shape, dtype: DType) -> None:
    if not isinstance(out, np.ndarray | ArraySpec):
        raise TypeError(f"out must be a numpy.ndarray, not {type(out).__name__}")
    if unify(out.shape, shape) is None:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if out.dtype != dtype and native(out.dtype) != dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the result has dtype {dtype}")
