"""Quantiles at the limits of precision, rank, threads and the number of q."""

import math
from fractions import Fraction

import numpy as np
import pytest

import cyops
from cyops import _runtime, lazy
from cyops._kernels.consume import quantile_search
from cyops._kernels.consume.quantiles import write_quantiles
from tests.support.memory import peak_bytes
from tests.support.quantile_oracle import check


def exact_quantile(items, q):
    items, place = sorted(items), Fraction(q * (len(items) - 1))
    low, high = items[math.floor(place)], items[math.ceil(place)]
    return float(low + (high - low) * (place % 1))


@pytest.mark.parametrize("shape", [(1, 2), (40, 2), (40, 6), (3, 400), (2, 5000)], ids=str)
def test_large_integers_of_opposite_signs_cancel(engine, rng, shape):
    for size in (2**52, 2**53, 2**63 - 2**20):
        x = (size + rng.integers(0, 2**19, shape)) * np.resize([1, -1], shape)
        assert cyops.median(x, 1).tolist() == [exact_quantile(row, 0.5) for row in x.tolist()]
        q = [0.5 + 2**-50, 0, 0.5]
        expected = [[exact_quantile(row, each) for row in x.tolist()] for each in q]
        padded = np.vstack([x.T, np.zeros_like(x.T)])
        found = cyops.quantile(lazy(padded) + 0, q, 0, where=padded != 0)
        np.testing.assert_allclose(found, expected, rtol=1e-15, atol=1e-9)
    assert cyops.median(np.array([-(2**53) - 1, 2**53 + 3])) == 1


@pytest.mark.parametrize("shape", [(5000,), (5000, 2), (2, 5000)], ids=str)
def test_long_lanes_of_64_axes(rng, shape):
    x = rng.normal(size=shape)
    deep = x.reshape((1,) * (64 - x.ndim) + shape)
    with _runtime.forced(tile_bytes=256):
        assert cyops.median(deep) == cyops.median(lazy(deep) * 1) == np.median(x)
        for axis in range(-x.ndim, 0):
            assert (
                cyops.median(deep, axis).ravel().tolist() == np.ravel(np.median(x, axis)).tolist()
            )


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_many_threads_keep_within_an_eighth_of_the_input(rng, axis):
    x = rng.random((4096, 2048), np.float32)
    assert peak_bytes(lambda: cyops.median(x, axis), threads=64) <= x.nbytes // 8


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "float64"])
def test_very_many_quantiles(tier, rng, dtype):
    x, q = (rng.random((3, 1, 200)) * 200).astype(dtype), rng.random(9000)
    q[:2] = 1, 0
    if x.dtype.kind == "f":
        x[0, 0, :4], x[1, 0, 0] = [np.inf, -np.inf, -np.inf, np.inf], np.nan
    for axis in (None, 2, (0, 1)):
        check("quantile", x[..., : 3 if axis == (0, 1) else None], q, axis)
    check("quantile", x[:, :, :2], q, 1)
    check("quantile", x, q, 2, nan="omit", where=np.array([True, True, False])[:, None, None])


def test_very_many_quantiles_take_the_memory_of_a_sort(rng):
    x, q, out = rng.random(2**19), rng.random(2**19), np.empty((2**19, 1))
    assert peak_bytes(lambda: write_quantiles(x, (0,), q, False, out)) < 1.25 * x.nbytes


def test_a_search_of_a_changing_lane_is_right_or_raises(rng, monkeypatch):
    x, q, new_pass = np.empty(20_000), np.linspace(0.01, 0.99, 60), quantile_search.Sift

    def rewrite_and_start_a_pass(source):
        x[:] = 1 + rng.random(x.size) ** rng.uniform(1, unrest)
        return new_pass(source)

    monkeypatch.setattr(quantile_search, "Sift", rewrite_and_start_a_pass)
    with _runtime.forced(tile_bytes=256):
        for unrest in (1, 1.1, 2, 30):
            try:
                found = cyops.quantile(x, q)
            except RuntimeError as error:
                assert "changed" in str(error)
            else:
                assert (np.diff([1, *found, 2]) >= 0).all(), unrest
