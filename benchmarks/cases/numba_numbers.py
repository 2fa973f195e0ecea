"""Numba loops for arithmetic, reductions and runs. See `numba_masks` for the conventions."""

import numba
import numpy as np
from numba import prange

_serial = numba.njit(cache=True)
_parallel = numba.njit(cache=True, parallel=True)
# Leave to reorder a sum lets it vectorise. Full fastmath would also assume that there is no NaN.
_summing = numba.njit(cache=True, parallel=True, fastmath={"reassoc", "nsz"})
_COLUMNS_AT_ONCE = 2048


@_parallel
def count_apart(x: np.ndarray, y: np.ndarray, threshold: float) -> int:
    count = 0
    for i in prange(len(x)):
        count += abs(x[i] - y[i]) > threshold
    return count


@_parallel
def count_exp_above(x: np.ndarray, y: np.ndarray, threshold: float) -> int:
    count = 0
    for i in prange(len(x)):
        count += np.exp(x[i] - y[i]) > threshold
    return count


@_parallel
def count_clear(flags: np.ndarray, bits: int) -> int:
    count = 0
    for i in prange(len(flags)):
        count += (flags[i] & bits) == 0
    return count


@_parallel
def count_not_close(x: np.ndarray, y: np.ndarray, rtol: float, atol: float) -> int:
    count = 0
    for i in prange(len(x)):
        count += not abs(x[i] - y[i]) <= atol + rtol * abs(y[i])
    return count


@_parallel
def in_circle(
    x: np.ndarray, y: np.ndarray, a: float, b: float, r: float, out: np.ndarray
) -> np.ndarray:
    for i in prange(len(x)):
        across, down = x[i] - a, y[i] - b
        out[i] = across * across + down * down < r
    return out


@_parallel
def in_ball(p: np.ndarray, centre: np.ndarray, r: float, out: np.ndarray) -> np.ndarray:
    a, b, c = centre[0], centre[1], centre[2]
    for i in prange(len(p)):
        x, y, z = p[i, 0] - a, p[i, 1] - b, p[i, 2] - c
        out[i] = x * x + y * y + z * z < r
    return out


@_parallel
def gaps(times: np.ndarray, gap: np.timedelta64, out: np.ndarray) -> np.ndarray:
    later = times[1:]
    for i in prange(len(out)):
        out[i] = later[i] - times[i] > gap
    return out


@_parallel
def weighted_sum(x: np.ndarray, y: np.ndarray, a: float, b: float, out: np.ndarray) -> np.ndarray:
    for i in prange(len(x)):
        out[i] = a * x[i] + b * y[i]
    return out


@_parallel
def look_up(x: np.ndarray, table: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in prange(len(x)):
        out[i] = table[x[i]]
    return out


@_summing
def sum_above(x: np.ndarray, threshold: float) -> float:
    total = 0.0
    for i in prange(len(x)):
        total += x[i] if x[i] > threshold else 0.0
    return total


@_summing
def std_where_above(y: np.ndarray, x: np.ndarray, threshold: float) -> float:
    count, total, squares = 0, 0.0, 0.0
    for i in prange(len(x)):
        hit, loaded = x[i] > threshold, np.float64(y[i])
        value = loaded if hit else 0.0
        count += hit
        total += value
        squares += value * value
    return float(np.sqrt(squares / count - (total / count) ** 2))


@_summing
def describe(x: np.ndarray) -> tuple[float, float, float, float]:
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
def nanstd(x: np.ndarray) -> float:
    count, total, squares = 0, 0.0, 0.0
    for i in prange(len(x)):
        present = x[i] == x[i]
        value = np.float64(x[i]) if present else 0.0
        count += present
        total += value
        squares += value * value
    return float(np.sqrt(squares / count - (total / count) ** 2))


@_summing
def _sum_rows(x: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> None:
    for i in prange(len(x)):
        total, count = 0.0, 0
        for j in range(x.shape[1]):
            present = x[i, j] == x[i, j]
            total += x[i, j] if present else 0.0
            count += present
        totals[i], counts[i] = total, count


@_summing
def _sum_columns(x: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> None:
    for part in prange(len(x)):
        total, count = totals[part], counts[part]
        for row in x[part]:
            for j in range(len(row)):
                present = row[j] == row[j]
                total[j] += row[j] if present else 0.0
                count[j] += present


def nanmean(x: np.ndarray, axis: int | None = None) -> np.ndarray | float:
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
def row_maxima(x: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in prange(len(x)):
        most = x[i, 0]
        for j in range(1, x.shape[1]):
            most = max(most, x[i, j])
        out[i] = most
    return out


@_serial
def runs_above(x: np.ndarray, threshold: float, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
def longest_runs_down(x: np.ndarray, threshold: float) -> np.ndarray:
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
