"""The NumPy idioms that take more than one expression."""

import functools
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np


def equals_any(x: Any, values: Iterable[int]) -> Any:
    return functools.reduce(operator.or_, (x == value for value in values))


def assign(x: np.ndarray, key: np.ndarray, value: float) -> np.ndarray:
    x[key] = value
    return x


def bounding_box(mask: np.ndarray) -> tuple[slice, ...]:
    box = []
    for axis in range(mask.ndim):
        others = tuple(other for other in range(mask.ndim) if other != axis)
        (hits,) = mask.any(others).nonzero()
        box.append(slice(hits[0], hits[-1] + 1) if hits.size else slice(0, 0))
    return tuple(box)


def argwhere_by_divmod(mask: np.ndarray) -> np.ndarray:
    """Use the fast path that `np.nonzero` has for bool vectors, then recover the coordinates."""
    flat = np.flatnonzero(mask)
    coordinates = np.empty((mask.ndim, flat.size), np.int64)
    for axis in range(mask.ndim - 1, 0, -1):
        flat, _ = np.divmod(flat, mask.shape[axis], out=(coordinates[0], coordinates[axis]))
    return coordinates.T


def assign_diagonal(matrices: np.ndarray, diagonals: np.ndarray) -> np.ndarray:
    index = np.arange(matrices.shape[-1])
    matrices[..., index, index] = diagonals
    return matrices


def stride_diagonal(matrices: np.ndarray, diagonals: np.ndarray) -> np.ndarray:
    """`assign_diagonal` through a stepped view, for contiguous matrices."""
    order = matrices.shape[-1]
    matrices.reshape(-1, order * order)[:, :: order + 1] = diagonals
    return matrices


def zero_matrices(diagonals: np.ndarray) -> np.ndarray:
    return np.zeros(diagonals.shape + diagonals.shape[-1:], diagonals.dtype.newbyteorder("="))


def band_part(matrices: np.ndarray, num_lower: int, num_upper: int) -> np.ndarray:
    """One pass, as `np.triu` makes, where `np.tril(np.triu(...))` would make two."""
    rows, columns = matrices.shape[-2:]
    band = np.tri(rows, columns, num_upper, bool) ^ np.tri(rows, columns, -num_lower - 1, bool)
    return np.where(band, matrices, np.zeros(1, matrices.dtype))
