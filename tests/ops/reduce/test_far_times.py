"""Means and quantiles of times whose sum or difference does not fit 64 bits."""

from fractions import Fraction

import numpy as np
import pytest

import cyops

FAR = 2**63 - 1
LANES = [[FAR, FAR, FAR, FAR - 7], [-FAR, -FAR, 2 - FAR, 5], [-FAR, FAR, -FAR, FAR], [1, 2, -9, -1]]
DURATIONS = np.array(LANES).view("m8[ns]")
MEANS = [int(Fraction(sum(lane), 4)) for lane in LANES]


def ticks(times):
    return np.asarray(times).astype(np.int64).tolist()


def test_the_mean_is_exact():
    assert ticks(cyops.mean(DURATIONS, 1)) == ticks(np.mean(cyops.lazy(DURATIONS), 1)) == MEANS
    assert cyops.mean(np.full(300_000, 1, "m8[D]").astype(">m8[ns]")) == np.timedelta64(1, "D")


def test_the_mean_is_exact_on_dask():
    da = pytest.importorskip("dask.array")
    assert ticks(cyops.mean(da.from_array(DURATIONS, 3), 1).compute()) == MEANS


def test_the_median_is_exact():
    middles = [int(Fraction(sum(sorted(lane)[1:3]), 2)) for lane in LANES]
    assert ticks(cyops.median(DURATIONS, 1)) == middles


@pytest.mark.parametrize("dtype", ["m8[ns]", "M8[ns]"])
def test_a_quantile_between_distant_times(dtype):
    times = np.array([-FAR + 1, FAR - 1]).view(dtype)
    expected = [-FAR + 1, (1 - FAR) // 2, 0, FAR - 1]
    assert ticks(cyops.quantile(times, [0, 0.25, 0.5, 1])) == expected
