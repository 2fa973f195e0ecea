"""The ways in which leaves go through a tile of the size that users get."""

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16"])
def test_no_counter_overflows_when_all_items_are_alike(default_tiles, dtype):
    x = np.ones(300_001, dtype)
    assert cyops.count_nonzero(lazy(x) == 1) == len(x)
    assert cyops.count_nonzero(x - x) == 0  # the kernel counts zeros, and subtracts


@pytest.mark.parametrize("at", [0, 5000, 2**18 - 1, 2**18, 2**18 + 40_000, 2**20 - 1])
def test_a_search_goes_on_where_its_brief_start_ends(default_tiles, at):
    x = np.zeros(2**20, "f4")
    x[at] = np.nan
    assert cyops.find_first(x) == cyops.find_last(x) == cyops.argmax(x) == at
    assert cyops.first_unsorted(x) == max(at, 1)


@pytest.mark.parametrize("length", [64, 65, 255, 256, 321, 1000, 70_000, 300_000])
@pytest.mark.parametrize("hits_per_row", [0, 0.02, 0.7, 20])
def test_a_search_of_bools_passes_over_empty_rows(tier, default_tiles, rng, length, hits_per_row):
    mask = rng.random((900_000 // length, length)) < hits_per_row / length
    if hits_per_row:  # on both sides of a seam between rows, and at both ends
        mask[0, 0] = mask[1, -1] = mask[2, 0] = mask[-1, -1] = True
    has_hit = mask.any(1)
    first, last = mask.argmax(1), length - 1 - mask[:, ::-1].argmax(1)
    np.testing.assert_array_equal(cyops.find_first(mask, axis=1), np.where(has_hit, first, -1))
    np.testing.assert_array_equal(cyops.find_last(mask, axis=1), np.where(has_hit, last, -1))
    np.testing.assert_array_equal(cyops.any(mask, axis=1), has_hit)


@pytest.mark.parametrize("n_bytes", range(1, 26))
def test_short_rows_are_taken_whole(tier, rng, n_bytes):
    rows = rng.integers(0, 256, (300, n_bytes), "u1")
    for n_hits in (1, 4, 7, 150):
        mask = rng.permutation(300) < n_hits
        np.testing.assert_array_equal(cyops.boolean_mask(rows, mask), rows[mask])


@pytest.mark.parametrize("shape", [(5001, 70), (301, 256), (301, 257), (41, 30, 100)])
def test_hits_of_short_rows_in_another_order(default_tiles, rng, shape):
    x = np.moveaxis(rng.random(shape, "f4"), -1, 0)
    np.testing.assert_array_equal(cyops.flatnonzero(lazy(x) > 0.7), np.flatnonzero(x > 0.7))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5])
@pytest.mark.parametrize("step", [1, 3])
def test_interleaved_channels_are_parted(tier, rng, dtype, channels, step):
    for length in (15, 16, 255, 256, 257, 1000):
        pixels = rng.integers(0, 250, (length, channels * step)).astype(dtype)[:, ::step]
        np.testing.assert_array_equal(evaluate(pixels.T), pixels.T)
        np.testing.assert_array_equal(evaluate(pixels[:, 1:]), pixels[:, 1:])
        np.testing.assert_array_equal(cyops.sum(pixels, 1), pixels.sum(1))
