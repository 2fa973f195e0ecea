"""Rules of the ops that find runs of hits."""

from typing import Any

from .arguments import axis_index, integer
from .dtypes import INT64
from .spec import DType, Shape, Shaped


def find_runs(
    cond: Shaped, axis: Any, min_length: Any
) -> tuple[list[Shape], DType, int | None, int]:
    """A list of shapes stands for a tuple of results."""
    n_vectors = 2
    if axis is not None:
        axis = axis_index(axis, len(cond.shape))
        n_vectors = len(cond.shape) + 1
    least = integer("min_length", min_length)
    if least < 1:
        raise ValueError(f"min_length must be at least 1, but is {least}")
    return [(None,)] * n_vectors, INT64, axis, least
