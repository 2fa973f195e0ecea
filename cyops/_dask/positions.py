"""Turns positions within blocks into positions within the whole array. -1 stands for none."""

import math
from typing import Any, TypeVar

import numpy as np

from .._kernels.types import Array, Shape
from .blockwise import Finding

_Flat = TypeVar("_Flat", Array, int)


def flat_in_array(found: Finding[_Flat], origin: Shape, shape: Shape) -> _Flat:
    """Flat indices into a block that starts at `origin`, as flat indices into the array."""
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    first: int = sum(start * stride for start, stride in zip(origin, strides, strict=True))
    flat = found.value + first
    for axis in range(1, len(shape)):
        # Each time the block wraps around on this axis, its neighbours' items come in between.
        if skipped := (shape[axis] - found.shape[axis]) * strides[axis]:
            flat += found.value // math.prod(found.shape[axis:]) * skipped
    return flat


def shifted(positions: Array, starts: Array | int) -> Array:
    return np.where(positions < 0, -1, positions + starts)


def earliest(positions: Array, axis: int) -> Any:
    # Unsigned, -1 is the greatest of all.
    return positions.view(np.uint64).min(axis).view(np.int64)
