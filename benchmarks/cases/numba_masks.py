"""The loops that a Numba user would write, with `prange` wherever iterations are independent.

Large results are allocated by NumPy, outside compiled code, because NumPy asks for huge pages and
Numba's allocator does not.
"""

import numba
import numpy as np
from numba import prange

_serial = numba.njit(cache=True)
_parallel = numba.njit(cache=True, parallel=True)


@_parallel
def _count_in_rows(x: np.ndarray, threshold: float) -> np.ndarray:
    counts = np.empty(len(x), np.int64)
    for i in prange(len(x)):
        count = 0
        for j in range(x.shape[1]):
            count += x[i, j] > threshold
        counts[i] = count
    return counts


@_serial
def _count_in_columns(x: np.ndarray, threshold: float) -> np.ndarray:
    counts = np.zeros(x.shape[1], np.int64)
    for i in range(len(x)):
        for j in range(x.shape[1]):
            counts[j] += x[i, j] > threshold
    return counts


@_parallel
def _count_all(x: np.ndarray, threshold: float) -> int:
    count = 0
    for i in prange(len(x)):
        count += x[i] > threshold
    return count


def count_above(x: np.ndarray, threshold: float, axis: int | None = None) -> np.ndarray | int:
    count = {None: _count_all, 0: _count_in_columns, 1: _count_in_rows}[axis]
    return count(x, threshold)


@_parallel
def _list_hits_2d(x: np.ndarray, threshold: float, starts: np.ndarray, out: np.ndarray) -> None:
    for i in prange(len(x)):
        hit = starts[i]
        for j in range(x.shape[1]):
            if x[i, j] > threshold:
                out[hit, 0] = i
                out[hit, 1] = j
                hit += 1


@_parallel
def _list_hits_3d(x: np.ndarray, threshold: float, starts: np.ndarray, out: np.ndarray) -> None:
    for i in prange(len(x)):
        hit = starts[i]
        for j in range(x.shape[1]):
            for k in range(x.shape[2]):
                if x[i, j, k] > threshold:
                    out[hit, 0] = i
                    out[hit, 1] = j
                    out[hit, 2] = k
                    hit += 1


def argwhere_above(x: np.ndarray, threshold: float) -> np.ndarray:
    counts = _count_in_rows(x.reshape(len(x), -1), threshold)
    out = np.empty((counts.sum(), x.ndim), np.int64)
    list_hits = {2: _list_hits_2d, 3: _list_hits_3d}[x.ndim]
    list_hits(x, threshold, counts.cumsum() - counts, out)
    return out


@_serial
def flatnonzero(mask: np.ndarray, out: np.ndarray) -> np.ndarray:
    count = 0
    for i in range(len(mask)):
        out[count] = i  # Always storing avoids a branch that cannot be predicted.
        count += mask[i]
    return out[:count]


@_serial
def boolean_mask(x: np.ndarray, mask: np.ndarray, out: np.ndarray) -> np.ndarray:
    count = 0
    for i in range(len(mask)):
        out[count] = x[i]
        count += mask[i]
    return out[:count]


@_serial
def first_above(x: np.ndarray, threshold: float) -> int:
    for i in range(len(x)):
        if x[i] > threshold:
            return i
    return -1


@_serial
def last_nonzero(mask: np.ndarray) -> int:
    for i in range(len(mask) - 1, -1, -1):
        if mask[i]:
            return i
    return -1


@_serial
def bounding_box(mask: np.ndarray) -> tuple[tuple[int, int], tuple[int, int]]:
    rows, columns = np.zeros(mask.shape[0], np.bool_), np.zeros(mask.shape[1], np.bool_)
    for i in range(len(rows)):
        any_hit = False
        for j in range(len(columns)):
            any_hit |= mask[i, j]
            columns[j] |= mask[i, j]
        rows[i] = any_hit
    hit_rows, hit_columns = np.flatnonzero(rows), np.flatnonzero(columns)
    return (hit_rows[0], hit_rows[-1] + 1), (hit_columns[0], hit_columns[-1] + 1)


@_parallel
def where(mask: np.ndarray, x: np.ndarray, y: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in prange(len(mask)):
        if_true, if_false = x[i], y[i]  # Loading both lets the choice vectorise.
        out[i] = if_true if mask[i] else if_false
    return out


@_serial
def first_unsorted(x: np.ndarray, strict: bool) -> int:
    for i in range(len(x) - 1):
        if not (x[i] < x[i + 1] if strict else x[i] <= x[i + 1]):
            return i + 1
    return -1


@_parallel
def rows_sorted(x: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in prange(len(x)):
        in_order = True
        for j in range(x.shape[1] - 1):
            in_order &= x[i, j] <= x[i, j + 1]
        out[i] = in_order
    return out


@_parallel
def trace(x: np.ndarray, out: np.ndarray) -> np.ndarray:
    for matrix in prange(len(x)):
        total = 0.0
        for i in range(x.shape[1]):
            total += x[matrix, i, i]
        out[matrix] = total
    return out


@_parallel
def diag(x: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in prange(len(x)):
        out[i, i] = x[i]
    return out


@_parallel
def set_diagonals(out: np.ndarray, diagonals: np.ndarray) -> np.ndarray:
    for matrix in prange(len(out)):
        for i in range(out.shape[1]):
            out[matrix, i, i] = diagonals[matrix, i]
    return out


@_parallel
def get_diagonals(x: np.ndarray, out: np.ndarray) -> np.ndarray:
    for matrix in prange(len(x)):
        for i in range(x.shape[1]):
            out[matrix, i] = x[matrix, i, i]
    return out


@_parallel
def band_part(x: np.ndarray, num_lower: int, num_upper: int, out: np.ndarray) -> np.ndarray:
    for matrix in prange(len(x)):
        for i in range(x.shape[1]):
            for j in range(x.shape[2]):
                out[matrix, i, j] = x[matrix, i, j] if -num_lower <= j - i <= num_upper else 0
    return out
