"""Lanes as the rows of a matrix, for NumPy.

NumPy's own `where=` needs an identity, which objects and strings lack, and `argmin` has none at
all. So lanes that keep equally many items are packed together, and reduced at once.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...._kernels.types import Array, Axes, DType
from ...._rules.dtypes import has_nan


def missing(dtype: DType) -> str | float | Array:
    """What stands for no value."""
    if dtype.kind in "mM":
        return "NaT"
    return np.nan if dtype.kind == "O" or has_nan(dtype) else np.zeros((), dtype)


def as_rows(array: Array, axes: Axes) -> Array:
    kept = [axis for axis in range(array.ndim) if axis not in axes]
    shape = [math.prod(array.shape[axis] for axis in group) for group in (kept, axes)]
    return array.transpose(*kept, *axes).reshape(shape)


class Lanes:
    def __init__(self, values: Array, mask: Array | None, axes: Axes) -> None:
        self.values = as_rows(values, axes)
        self.mask = None if mask is None else as_rows(mask, axes)
        n_lanes, length = self.values.shape
        self.counts = np.full(n_lanes, length) if self.mask is None else self.mask.sum(1)

    def take(self, positions: Array) -> Array:
        """An item of each lane. Any will do for position -1."""
        if not self.values.size:
            return np.zeros(positions.shape, self.values.dtype)
        items: Array = self.values[np.arange(positions.size), positions.reshape(-1)]
        return items.reshape(positions.shape)

    def packed(self) -> Iterator[tuple[slice | Array, Array]]:
        """For each count above 0: the lanes that have it, and their selected items as rows."""
        if self.mask is None:
            if self.values.size:
                yield slice(None), self.values
            return
        order = self.counts.argsort(kind="stable")
        for lanes in np.split(order, np.flatnonzero(np.diff(self.counts[order])) + 1):
            if lanes.size and self.counts[lanes[0]]:
                yield lanes, self.values[lanes][self.mask[lanes]].reshape(lanes.size, -1)
