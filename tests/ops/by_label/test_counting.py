"""NumPy's functions that count give exactly NumPy's answer, from the kernels."""

import numpy as np
import pytest

from cyops import lazy
from tests.fuzz import counting
from tests.fuzz.draws import Draws
from tests.support import arrays
from tests.support.memory import peak_bytes
from tests.support.numpy_calls import bare, computed, on_kernels, ours, refused, twice

REALS = (*arrays.INTEGERS, "f4", "f8")


@pytest.mark.parametrize("name", counting.FUNCTIONS)
def test_random_calls(tier, name):
    for number in range(40):
        counting.check(None, *counting.call(Draws(f"{name}/{tier}/{number}"), name)[0])


@pytest.mark.parametrize("dtype", [bool, *arrays.INTEGERS[:-1]], ids=str)
def test_bincount(rng, dtype):
    x = computed(rng.integers(100, size=500).astype(dtype))
    ours(np.bincount, x)
    ours(np.bincount, x, minlength=300)
    for weights in ("?", "i1", "u8", "f2", "f4", "f8"):
        ours(np.bincount, x, rng.integers(9, size=500).astype(weights))


def test_bincount_has_no_limit_on_the_groups():
    with on_kernels():
        assert np.bincount(lazy([2**24 + 5]))[-1] == 1


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_histograms(rng, dtype):
    table = (rng.integers(500, size=(400, 3)) / 10).astype(dtype)
    x, y, weights = computed(table[:, 0]), table[:, 1], rng.integers(9, size=400) / 4
    for options in ({}, {"density": True}, {"weights": weights}):
        ours(np.histogram, x, **options)
        ours(np.histogram, x, 49, (0, 49), **options)
        ours(np.histogram, x, [0, 0.7, 7, 30], **options)
        ours(np.histogram2d, x, y, **options)
        ours(np.histogram2d, x, y, [0, 3, 9, 40], **options)
        ours(np.histogram2d, x, y, (7, [1, 2, 30]), [(0, 49), None], **options)
        ours(np.histogramdd, bare(table), (2, 3, 4), **options)
        ours(np.histogramdd, x, 5, [(1, 9)], **options)
    ours(np.histogram, bare(table), "auto")
    ours(np.histogram, bare(table[:1, 0]))
    for right in (False, True):
        ours(np.digitize, x, [0, 0.7, 7, 7, 30], right)
        ours(np.digitize, x, [30, 7, 0], right)


@pytest.mark.parametrize("dtype", [bool, *arrays.INTEGERS, *arrays.TIMES], ids=str)
def test_unique(rng, dtype):
    narrow = rng.integers(-5 * (np.dtype(dtype).kind != "u"), 90, (20, 30)).astype(dtype)
    wide = rng.choice(arrays.draw(rng, 50, dtype, special=False), 2**17)
    for x in (narrow, wide):
        ours(np.unique, computed(x))
        ours(np.unique_counts, bare(x))
        ours(np.unique_inverse, bare(x))
    extreme = rng.choice(arrays.special_values(np.dtype(dtype)), 2**17)
    ours(np.unique, bare(extreme), return_inverse=True, return_counts=True)
    twice(np.unique_counts, bare(extreme))


def test_what_is_left_to_numpy(rng):
    x = rng.integers(5, size=(6, 2))
    twice(np.unique, bare(x), axis=0)
    twice(np.unique, bare(x), return_index=True)
    twice(np.unique, bare(x / 2))
    twice(np.unique, bare(rng.integers(2**60, size=2**18)), return_counts=True)
    for function in (np.unique, np.bincount, np.histogram):
        twice(function, bare(x[:0, 0]))
    twice(np.histogram, bare(x), weights=x * 1j)


def test_errors_are_numpys():
    x, nan = bare(np.array([0, 2, 1])), bare(np.array([0, np.nan, 1]))
    for labels in ([0, -1], [0.5], [[0]], [2**62]):
        refused(np.bincount, bare(np.array(labels)))
    refused(np.bincount, x, [1, 2])
    refused(np.bincount, x, minlength=-1)
    refused(np.bincount, x, minlength=2.5)
    for options in ({"bins": 0}, {"bins": 2.5}, {"bins": [2, 1, 3]}, {"weights": [1]}):
        refused(np.histogram, x, **options)
        refused(np.histogram2d, x, x, **options)
    refused(np.histogram, x, "best")
    refused(np.histogram, x, range=(2, 1))
    refused(np.histogram, nan)
    refused(np.histogram2d, x, nan)
    refused(np.histogram2d, x, [1, 2])
    refused(np.histogramdd, bare(np.ones((3, 2))), (2, 2, 2))
    refused(np.digitize, x, [1, 3, 2])


def test_the_expression_is_never_stored(rng):
    x = lazy(rng.random(2**22, np.float32)) * 100
    for call in (
        lambda: np.bincount(x.astype(int), x),
        lambda: np.histogram(x, 64),
        lambda: np.histogram2d(x, -x),
        lambda: np.unique_counts(x.astype(int)),
        lambda: np.unique_counts(x.astype(int) << 40),
    ):
        assert peak_bytes(call) < 2**22
