"""Means and quantiles of times, whose ticks NumPy would let wrap on the way."""

from fractions import Fraction

import numpy as np

from ...._kernels.engine.time_units import NAT
from ...._kernels.types import Array, DType
from ...._rules.dtypes import INT64, UINT64, canonical


def exact_sums(rows: Array) -> Array:
    """The ticks of each row as a Python integer, or NaN if it holds NaT."""
    ticks = rows.astype(INT64)
    high, low = (ticks >> 32).sum(1), (ticks & 0xFFFFFFFF).sum(1, UINT64)
    return np.where((ticks == NAT).any(1), np.nan, high.astype(object) * 2**32 + low.astype(object))


def means_of(sums: Array, counts: Array | int, dtype: DType) -> Array:
    """Divide `exact_sums`, rounding towards zero as NumPy does."""
    is_known = sums == sums
    sums = np.where(is_known, sums, 0)
    ticks = np.sign(sums) * (abs(sums) // np.asarray(counts, object))
    return np.where(is_known, ticks.astype(INT64), NAT).view(canonical(dtype))


def medians(rows: Array) -> Array:
    """Rows that hold NaT are left to the caller, here and below."""
    middle = [(rows.shape[1] - 1) // 2, rows.shape[1] // 2]
    return means_of(exact_sums(np.partition(rows, middle, 1)[:, middle]), 2, rows.dtype)


def quantiles(rows: Array, q: Array) -> Array:
    ticks = rows.astype(INT64)
    is_far = ticks.max(1).view(UINT64) - ticks.min(1).view(UINT64) >= 2**62
    # NumPy would wrap the differences in those rows, or raise.
    near = np.where(is_far[:, None], rows[:, :1], rows) if is_far.any() else rows
    found: Array = np.quantile(near, q, 1)
    for lane in np.flatnonzero(is_far & (ticks != NAT).all(1)):
        in_order = np.sort(ticks[lane])
        for at, (share, rank) in enumerate(zip(*np.modf(q * (len(in_order) - 1)), strict=True)):
            low, high = int(in_order[int(rank)]), int(in_order[int(rank) + bool(share)])
            found.view(INT64)[at, lane] = low + round((high - low) * Fraction(share))
    return found
