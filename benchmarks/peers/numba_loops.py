"""The loops that a Numba user would write, with `prange` wherever iterations are independent.

Large results are allocated by NumPy, outside compiled code, because NumPy asks for huge pages and
Numba's allocator does not.
"""

import numba
import numpy as np
from numba import prange
from numpy import ndarray as Array

from ..harness.sides import Call

_serial = numba.njit(cache=True)
_parallel = numba.njit(cache=True, parallel=True)
# Leave to reorder a sum lets it vectorise. Full fastmath would also assume that there is no NaN.
_summing = numba.njit(cache=True, parallel=True, fastmath={"reassoc", "nsz"})
_COLUMNS_AT_ONCE = 2048


def _loop(formula: Call) -> Call:
    """A loop for this one formula of two items and some constants. Without `out`, it counts."""
    formula = numba.njit(formula, inline="always")

    @numba.njit(parallel=True)
    def fill(x: Array, y: Array, constants: tuple, out: Array) -> Array:
        for i in prange(len(out)):
            out[i] = formula(x[i], y[i], constants)
        return out

    @numba.njit(parallel=True)
    def count(x: Array, y: Array, constants: tuple) -> int:
        total = 0
        for i in prange(len(x)):
            total += formula(x[i], y[i], constants)
        return total

    return lambda x, y, *c, out=None: count(x, y, c) if out is None else fill(x, y, c, out)


above = _loop(lambda x, _, c: x > c[0])
apart = _loop(lambda x, y, c: abs(x - y) > c[0])
exp_above = _loop(lambda x, y, c: np.exp(x - y) > c[0])
clear = _loop(lambda x, _, c: (x & c[0]) == 0)
not_close = _loop(lambda x, y, c: not abs(x - y) <= c[1] + c[0] * abs(y))
in_circle = _loop(lambda x, y, c: (x - c[0]) * (x - c[0]) + (y - c[1]) * (y - c[1]) < c[2])
gaps = _loop(lambda later, earlier, c: later - earlier > c[0])
weighted_sum = _loop(lambda x, y, c: c[0] * x + c[1] * y)


@_parallel
def _count_in_rows(x: Array, threshold: float) -> Array:
    counts = np.empty(len(x), np.int64)
    for i in prange(len(x)):
        count = 0
        for j in range(x.shape[1]):
            count += x[i, j] > threshold
        counts[i] = count
    return counts


@_serial
def _count_in_columns(x: Array, threshold: float) -> Array:
    counts = np.zeros(x.shape[1], np.int64)
    for i in range(len(x)):
        for j in range(x.shape[1]):
            counts[j] += x[i, j] > threshold
    return counts


def count_above(x: Array, threshold: float, axis: int | None = None) -> Array | int:
    if axis is None:
        return above(x, x, threshold)
    return (_count_in_rows if axis else _count_in_columns)(x, threshold)


@_parallel
def _list_hits_2d(x: Array, threshold: float, starts: Array, out: Array) -> None:
    for i in prange(len(x)):
        hit = starts[i]
        for j in range(x.shape[1]):
            if x[i, j] > threshold:
                out[hit, 0], out[hit, 1] = i, j
                hit += 1


@_parallel
def _list_hits_3d(x: Array, threshold: float, starts: Array, out: Array) -> None:
    for i in prange(len(x)):
        hit = starts[i]
        for j in range(x.shape[1]):
            for k in range(x.shape[2]):
                if x[i, j, k] > threshold:
                    out[hit, 0], out[hit, 1], out[hit, 2] = i, j, k
                    hit += 1


def argwhere_above(x: Array, threshold: float) -> Array:
    counts = _count_in_rows(x.reshape(len(x), -1), threshold)
    out = np.empty((counts.sum(), x.ndim), np.int64)
    list_hits = {2: _list_hits_2d, 3: _list_hits_3d}[x.ndim]
    list_hits(x, threshold, counts.cumsum() - counts, out)
    return out


@_serial
def flatnonzero(mask: Array, out: Array) -> Array:
    count = 0
    for i in range(len(mask)):
        out[count] = i  # Always storing avoids a branch that cannot be predicted.
        count += mask[i]
    return out[:count]


@_serial
def first_above(x: Array, threshold: float) -> int:
    for i in range(len(x)):
        if x[i] > threshold:
            return i
    return -1


@_serial
def bounding_box(mask: Array) -> tuple[tuple[int, int], tuple[int, int]]:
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
def where(mask: Array, x: Array, y: Array, out: Array) -> Array:
    for i in prange(len(mask)):
        if_true, if_false = x[i], y[i]  # Loading both lets the choice vectorise.
        out[i] = if_true if mask[i] else if_false
    return out


@_serial
def first_unsorted(x: Array, strict: bool) -> int:
    for i in range(len(x) - 1):
        if not (x[i] < x[i + 1] if strict else x[i] <= x[i + 1]):
            return i + 1
    return -1


@_parallel
def rows_sorted(x: Array, out: Array) -> Array:
    for i in prange(len(x)):
        in_order = True
        for j in range(x.shape[1] - 1):
            in_order &= x[i, j] <= x[i, j + 1]
        out[i] = in_order
    return out


@_parallel
def trace(x: Array, out: Array) -> Array:
    for matrix in prange(len(x)):
        total = 0.0
        for i in range(x.shape[1]):
            total += x[matrix, i, i]
        out[matrix] = total
    return out


@_parallel
def set_diagonals(out: Array, diagonals: Array) -> Array:
    for matrix in prange(len(out)):
        for i in range(out.shape[1]):
            out[matrix, i, i] = diagonals[matrix, i]
    return out


@_parallel
def get_diagonals(x: Array, out: Array) -> Array:
    for matrix in prange(len(x)):
        for i in range(x.shape[1]):
            out[matrix, i] = x[matrix, i, i]
    return out


@_parallel
def band_part(x: Array, num_lower: int, num_upper: int, out: Array) -> Array:
    for matrix in prange(len(x)):
        for i in range(x.shape[1]):
            for j in range(x.shape[2]):
                out[matrix, i, j] = x[matrix, i, j] if -num_lower <= j - i <= num_upper else 0
    return out


@_parallel
def in_ball(p: Array, centre: Array, r: float, out: Array) -> Array:
    a, b, c = centre[0], centre[1], centre[2]
    for i in prange(len(p)):
        x, y, z = p[i, 0] - a, p[i, 1] - b, p[i, 2] - c
        out[i] = x * x + y * y + z * z < r
    return out


@_parallel
def look_up(x: Array, table: Array, out: Array) -> Array:
    for i in prange(len(x)):
        out[i] = table[x[i]]
    return out


@_summing
def sum_above(x: Array, threshold: float) -> float:
    total = 0.0
    for i in prange(len(x)):
        total += x[i] if x[i] > threshold else 0.0
    return total


@_summing
def std_where_above(y: Array, x: Array, threshold: float) -> float:
    count, total, squares = 0, 0.0, 0.0
    for i in prange(len(x)):
        hit, loaded = x[i] > threshold, np.float64(y[i])
        value = loaded if hit else 0.0
        count += hit
        total += value
        squares += value * value
    return float(np.sqrt(squares / count - (total / count) ** 2))


@_summing
def describe(x: Array) -> tuple[float, float, float, float]:
    count, total, squares, least, most = 0, 0.0, 0.0, np.inf, -np.inf
    for i in prange(len(x)):
        present = x[i] == x[i]
        value = np.float64(x[i]) if present else 0.0
        count += present
        total += value
        squares += value * value
        least = min(least, value if present else np.inf)
        most = max(most, value if present else -np.inf)
    return total / count, np.sqrt(squares / count - (total / count) ** 2), least, most


@_summing
def _sum_rows(x: Array, totals: Array, counts: Array) -> None:
    for i in prange(len(x)):
        total, count = 0.0, 0
        for j in range(x.shape[1]):
            present = x[i, j] == x[i, j]
            total += x[i, j] if present else 0.0
            count += present
        totals[i], counts[i] = total, count


@_summing
def _sum_columns(x: Array, totals: Array, counts: Array) -> None:
    for part in prange(len(x)):
        total, count = totals[part], counts[part]
        for row in x[part]:
            for j in range(len(row)):
                present = row[j] == row[j]
                total[j] += row[j] if present else 0.0
                count[j] += present


def nanmean(x: Array, axis: int | None = None) -> Array | float:
    """Each thread takes an equal share of the rows, whose number must allow that."""
    parts = numba.get_num_threads()
    rows = x.reshape(parts, -1) if axis is None else x
    shape = (parts, x.shape[1]) if axis == 0 else (len(rows),)
    totals, counts = np.zeros(shape), np.zeros(shape, np.int32)
    if axis == 0:
        _sum_columns(x.reshape(parts, -1, x.shape[1]), totals, counts)
    else:
        _sum_rows(rows, totals, counts)
    return totals / counts if axis == 1 else totals.sum(0) / counts.sum(0)


@_parallel
def row_maxima(x: Array, out: Array) -> Array:
    for i in prange(len(x)):
        most = x[i, 0]
        for j in range(1, x.shape[1]):
            most = max(most, x[i, j])
        out[i] = most
    return out


@_serial
def runs_above(x: Array, threshold: float, edges: Array) -> tuple[Array, Array]:
    count, inside = 0, False
    for i in range(len(x)):
        hit = x[i] > threshold
        edges[count] = i  # Always storing avoids a branch that cannot be predicted.
        count += hit != inside
        inside = hit
    edges[count] = len(x)
    count += inside
    return edges[0:count:2], edges[1:count:2]


@_parallel
def longest_runs_down(x: Array, threshold: float) -> Array:
    planes = x.reshape(len(x), -1)
    longest = np.zeros(planes.shape[1], np.int32)
    for block in prange(-(-len(longest) // _COLUMNS_AT_ONCE)):
        first = block * _COLUMNS_AT_ONCE
        best = longest[first : first + _COLUMNS_AT_ONCE]
        run = np.zeros_like(best)
        for i in range(len(planes)):
            row = planes[i, first : first + _COLUMNS_AT_ONCE]
            for j in range(len(row)):
                run[j] = run[j] + 1 if row[j] > threshold else 0
                best[j] = max(best[j], run[j])
    return longest.reshape(x.shape[1:])
