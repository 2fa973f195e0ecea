"""Counts of distinct integers, against NumPy's."""

import numpy as np
import pytest

from cyops._kernels.consume.groups import count_distinct
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program


def check(found, items):
    for ours, theirs in zip(found, np.unique(items, return_counts=True), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_every_dtype_and_the_limit(engine, rng, dtype):
    info = np.iinfo(dtype)
    pool = rng.integers(info.min, info.max, 150, dtype)
    pool[:3] = info.min, 0, info.max
    x = rng.choice(pool, (70, 300))
    n = len(np.unique(x))
    for view in x, x.T, x.astype(x.dtype.newbyteorder())[::-1]:
        check(count_distinct(view, n), x)
        assert count_distinct(view, n - 1) is None


def test_tracks_that_have_too_many_only_together(engine):
    x = np.arange(100).repeat(300) << 40
    assert count_distinct(x, 99) is None
    assert count_distinct(np.arange(30_000), 10) is None
    check(count_distinct(x, 2**62), x)


def test_a_condition(engine, rng):
    x, where = rng.integers(0, 50, 20_000) << 50, rng.random(20_000) < 0.5
    where[100:9000] = False
    steps = [(Operation.LOAD, where.dtype, (), 0), (Operation.LOAD, x.dtype, (), 1)]
    check(count_distinct((Program(steps, 0, 1), (where, x), x.shape), 50), x[where])


def test_times_and_no_items(engine):
    times = np.array([5, "NaT", -1, 5], "m8[s]")
    check(count_distinct(times, 9), times.view(np.int64))
    check(count_distinct(np.empty((0, 3), np.int32), 0), np.empty(0, np.int32))
    with pytest.raises(TypeError, match="only integers"):
        count_distinct(np.ones(3), 9)
