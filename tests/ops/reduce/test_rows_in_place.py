"""Wide rows with gaps between them are folded where they lie, and give what a packed copy gives."""

import numpy as np
import pytest

import cyops

OPS = ["sum", "mean", "var", "min", "max", "argmin", "argmax"]


def with_gaps(x, gap, filler):
    whole = np.full((len(x), x.shape[1] + gap), filler, x.dtype)
    whole[:, : x.shape[1]] = x
    return whole[:, : x.shape[1]]


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("rows", [2, 3, 4, 5, 21])
def test_no_fold_reads_the_gaps(tier, rng, dtype, rows):
    x = rng.random((rows, 192)) * 100
    x = x < 30 if dtype == "?" else x.astype(dtype)
    for gap in (1, 70):
        view = with_gaps(x, gap, 127 if x.dtype.kind in "iu" else np.nan)
        for name in OPS[:2] if x.dtype.kind == "c" else OPS:
            op = getattr(cyops, name)
            np.testing.assert_array_equal(op(view, 0), op(x, 0), strict=True)
            np.testing.assert_allclose(op(view, 0), getattr(x, name)(0), rtol=1e-5)


@pytest.mark.parametrize("rows", [4, 6])
def test_a_lane_that_overflows_is_added_again_from_its_own_items(tier, rows):
    x = np.zeros((rows, 64))
    x[:4] = np.array([[1e308], [1e308], [-1e308], [-0.5e308]])
    view = with_gaps(x, 3, np.nan)
    np.testing.assert_allclose(cyops.sum(view, 0), 0.5e308)
    np.testing.assert_allclose(cyops.std(view, 0), (x / 1e308).std(0) * 1e308)


@pytest.mark.parametrize("rows", [3, 40])
def test_long_rows_that_tiles_cut_apart(default_tiles, rng, rows):
    x = rng.integers(-1000, 1000, (rows, 30_001)).astype(float)
    for name in OPS:
        np.testing.assert_allclose(getattr(cyops, name)(x, 0), getattr(x, name)(0), rtol=1e-12)


@pytest.mark.parametrize(
    "cut", [np.s_[::-1, 0, :64], np.s_[::2, 0], np.s_[:, :, :64], np.s_[:, :2]], ids=str
)
@pytest.mark.parametrize("dtype", ["f8", "m8[s]"])
def test_views_that_may_or_may_not_be_one_matrix(tier, rng, cut, dtype):
    x = rng.integers(0, 99, (9, 3, 128)).astype(dtype)[cut]
    mask = rng.random(x.shape) > 0.3
    for axis in (0, 1, (0, 1)):
        np.testing.assert_array_equal(cyops.max(x, axis), x.max(axis))
        np.testing.assert_array_equal(cyops.sum(x, axis, where=mask), x.sum(axis, where=mask))


def test_rows_that_lie_no_whole_number_of_items_apart(tier, rng):
    records = np.zeros(5, [("row", "c16", 64), ("time", "f8")])
    records["row"] = rng.integers(-9, 9, (5, 64)) * (1 + 2j)
    np.testing.assert_array_equal(cyops.sum(records["row"], 0), records["row"].sum(0))
