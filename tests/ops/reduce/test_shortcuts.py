"""Reductions that leave items unread, or that go by rows, give what the general way gives."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support import arrays
from tests.support.twice import assert_exact


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64", "m8[s]"])
@pytest.mark.parametrize("n_rows", [2, 3, 4])
def test_a_few_rows(default_tiles, rng, dtype, n_rows):
    x = arrays.draw(rng, (n_rows, 9001), dtype)
    everything = np.ones(x.shape, bool)
    for lanes, where, axis in ((x, everything, 0), (x.T.copy(), everything.T.copy(), 1)):
        np.testing.assert_array_equal(cyops.max(lanes, axis), x.max(0))
        np.testing.assert_array_equal(cyops.min(lanes, axis), x.min(0))
        general = cyops.sum(lanes, axis, where=where)
        assert_exact(cyops.sum(lanes, axis), general, any_nan=True)


@pytest.mark.parametrize("length", [1, 15, 48, 63, 64, 65, 100, 255, 256, 257])
def test_short_rows_of_float32(engine, rng, length):
    x = rng.integers(-(2**20), 2**20, (150, length)).astype(np.float32)  # which add exactly
    x[rng.integers(150, size=9), [0, -1, length // 2] * 3] = [np.nan, np.inf, -np.inf] * 3
    for rows in (x, x[-1:]):
        for where in (True, rng.random(rows.shape) < 0.5):
            with np.errstate(invalid="ignore"):
                expected = rows.sum(1, np.float64, where=where).astype(np.float32)
            found = cyops.sum(rows, 1) if where is True else cyops.sum(rows, 1, where=where)
            assert_exact(found, expected, any_nan=True)


@pytest.mark.parametrize("density", [0, 0.05, 0.6, 1])
@pytest.mark.parametrize("shape", [(2000, 70), (300, 701), (20, 9001)], ids=str)
def test_a_condition_on_whole_rows(default_tiles, rng, shape, density):
    grid = rng.integers(-99, 99, (shape[0], shape[1] + 1)).astype(float)
    scores = rng.random((shape[0], 1))
    for x in (grid[:, 1:], grid[:, 1:].copy()):
        kept = x[scores[:, 0] < density]
        for where in (scores < density, lazy(scores) < density):
            for axis in (0, None):
                assert np.all(cyops.sum(x, axis, where=where) == kept.sum(axis))
                found = cyops.max(lazy(x) * 2, axis, where=where, initial=-999)
                assert np.all(found == (kept * 2).max(axis, initial=-999))
                if len(kept):
                    assert cyops.var(x, axis, where=where) == pytest.approx(kept.var(axis))


@pytest.mark.parametrize("op", ["argmax", "argmin"])
def test_the_first_nan_wins_wherever_it_lies(engine, rng, op):
    for shape, axis in (((20_000,), 0), ((3, 9000), 1), ((9000, 3), 0), ((150, 130), None)):
        for _ in range(6):
            x = rng.normal(size=shape)
            x.flat[rng.integers(x.size, size=rng.integers(9))] = np.nan
            for lanes in (x, np.asfortranarray(x), x[::-1]):
                assert np.all(getattr(cyops, op)(lanes, axis) == getattr(np, op)(lanes, axis))


def test_what_follows_the_first_nan_is_not_read():
    assert cyops.argmax(np.broadcast_to(np.nan, 2**42)) == 0  # which would take many minutes


@pytest.mark.parametrize("dtype", ["u1", ">i2", "i8"])
def test_a_few_long_rows(rng, dtype):
    x = rng.integers(-(2**63), 2**63, (4, 2, 2**16)).astype(dtype)
    for name in ("sum", "min", "max"):
        for rows, options in (
            (x, {}),
            (x[:2, ::-1], {"keepdims": True}),
            (x[:3], {"where": np.array([True, False, True])[:, None, None]}),
        ):
            kept = rows[::2] if "where" in options else rows
            expected = getattr(np, name)(kept, 0, keepdims="keepdims" in options)
            assert_exact(getattr(cyops, name)(rows, 0, **options), expected)
