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


def set_diag(matrices: np.ndarray, diagonals: np.ndarray) -> np.ndarray:
    index = np.arange(matrices.shape[-1])
    matrices[..., index, index] = diagonals
    return matrices


def stride_diagonal(matrices: np.ndarray, diagonals: np.ndarray) -> np.ndarray:
    """`set_diag` through a stepped view, for contiguous matrices."""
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


def table_of(values: np.ndarray, size: int = 1000) -> np.ndarray:
    table = np.zeros(size, bool)
    table[values] = True
    return table


def squared_distance(columns: Iterable[np.ndarray], centre: Iterable[float]) -> np.ndarray:
    """A column at a time and in place, which spares both temporaries and short inner loops."""
    offsets = (column - middle for column, middle in zip(columns, centre, strict=True))
    return functools.reduce(operator.iadd, (np.square(each, out=each) for each in offsets))


def mean_by(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels, x) / np.bincount(labels)


def std_by_month(x: np.ndarray, months: np.ndarray) -> np.ndarray:
    return np.stack([x[months == month].std(0) for month in range(12)])


def describe_by(x: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    count = np.bincount(labels)
    mean = np.bincount(labels, x) / count
    std = np.sqrt(np.bincount(labels, (x - mean[labels]) ** 2) / count)
    least, most = (np.full(len(count), start, x.dtype) for start in (np.inf, -np.inf))
    np.minimum.at(least, labels, x)
    np.maximum.at(most, labels, x)
    return mean, std, least, most


def median_by(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    groups = np.split(x[np.argsort(labels)], np.bincount(labels).cumsum()[:-1])
    return np.array([np.median(group) for group in groups])


def find_runs(mask: np.ndarray, axis: int | None = None) -> tuple[np.ndarray, ...]:
    lanes = mask.ravel() if axis is None else np.moveaxis(mask, axis, -1)
    *others, edges = np.nonzero(np.diff(lanes, prepend=False, append=False))
    return (*(index[::2] for index in others), edges[::2], edges[1::2])


def runs_from_lengths(lengths: np.ndarray, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`find_runs` from a run-length encoding, in which hits and misses alternate."""
    first = 0 if hits[0] else 1
    stops = np.cumsum(lengths)[first::2]
    return stops - lengths[first::2], stops


def longest_run(mask: np.ndarray, axis: int | None = None) -> np.ndarray | int:
    if axis is None:
        starts, stops = find_runs(mask)
        return int((stops - starts).max(initial=0))
    planes = np.moveaxis(mask, axis, 0)
    if len(planes) > planes[0].size:  # Too many small planes for a loop in Python.
        *lanes, starts, stops = find_runs(mask, axis)
        lengths = np.zeros(planes.shape[1:], np.int64)
        np.maximum.at(lengths, tuple(lanes), stops - starts)
        return lengths
    run, longest = np.zeros((2, *planes.shape[1:]), np.int32)
    for plane in planes:
        run += 1
        run *= plane
        np.maximum(longest, run, out=longest)
    return longest.astype(np.int64)


def median_by_partition(x: np.ndarray) -> np.floating:
    """Ask for one rank, for which `np.partition` is vectorised. `np.median` asks for several."""
    parted = np.partition(x, x.size // 2)
    upper = parted[x.size // 2]
    return upper if x.size % 2 else (parted[: x.size // 2].max() + upper) / 2


def quantiles_by_sort(x: np.ndarray, q: Iterable[float]) -> np.ndarray:
    """A vectorised sort beats a partition at several ranks."""
    ordered, ranks = np.sort(x), np.array(q) * (x.size - 1)
    below, above = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)]
    return below + (above - below) * (ranks % 1)


def nanmedian_by_sort(x: np.ndarray, axis: int = 0) -> np.ndarray:
    ordered = np.sort(x, axis)  # NaN goes last.
    counts = (x == x).sum(axis, np.int32, keepdims=True)
    below, above = (np.take_along_axis(ordered, at // 2, axis) for at in (counts - 1, counts))
    return ((below + above) / 2).squeeze(axis)
