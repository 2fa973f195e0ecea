"""Operands go by position, and labels that contradict it are an error or a warning."""

import pickle

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.containers.answers import hits, hits_of

pytestmark = pytest.mark.filterwarnings("error")

VALUES = np.array([[1.0, 8, 3], [9, 5, 0], [2, 7, 6]])


@pytest.fixture
def grid(xr):
    return xr.DataArray(VALUES, dims=("y", "x"), coords={"y": [10, 20, 30]})


@pytest.fixture
def series(pd):
    return pd.Series([1.0, 5, 3, 9], list("abcd"))


@pytest.fixture
def frame(pd):
    return pd.DataFrame(VALUES, list("abc"), list("pqr"))


def assert_no_mask_of(data, mask, message):
    for call in (
        lambda: cyops.boolean_mask(data, mask),
        lambda: cyops.boolean_mask(lazy(data), lazy(mask) & True),
        lambda: cyops.where(mask, data, 0),
        lambda: cyops.where(~lazy(mask), 0, lazy(data) * 2),
        lambda: lazy(data)[lazy(mask)],
    ):
        with pytest.raises(ValueError, match=message):
            call()


def test_a_mask_over_other_dims(grid):
    mask = (grid > 4).T
    assert_no_mask_of(grid, mask, r"DataArray over \(x, y\).*DataArray over \(y, x\).*transpose")
    expected = grid.where(mask, 0).values
    for aligned in (mask.transpose(*grid.dims), lazy(mask).T, lazy(grid.T).T > 4):
        np.testing.assert_array_equal(cyops.where(aligned, grid, 0), expected)


def test_a_mask_must_lie_along_its_own_dim(grid):
    columns = grid.sum("y") > 10
    np.testing.assert_array_equal(cyops.boolean_mask(grid, columns, 1), grid.isel(x=columns))
    with pytest.raises(ValueError, match=r"over \(x\).*over \(y, x\)"):
        cyops.boolean_mask(grid, columns)


def test_a_dim_that_would_broadcast_along_another(grid):
    mean = grid.mean("x")
    for call in (
        lambda: lazy(grid) > mean,
        lambda: lazy(grid) - mean,
        lambda: lazy(mean) < abs(lazy(grid)).astype("f4"),
        lambda: (lazy(grid) > 0) & (mean > 0),
        lambda: lazy(grid).clip(0, mean),
        lambda: lazy(grid).isin([1, 2]) | (lazy(mean) > 0),
        lambda: lazy(grid) > lazy(grid)[:, 0],
        lambda: cyops.where(True, grid, mean),
        lambda: pickle.loads(pickle.dumps(lazy(grid))) > mean,
    ):
        with pytest.raises(ValueError, match=r"\(y, x\).*\(y\)|\(y\).*\(y, x\)"):
            call()
    for aligned in (mean.broadcast_like(grid), lazy(mean)[:, None]):
        assert hits(lazy(grid) > aligned) == hits_of(grid > mean)
    assert hits(lazy(grid) > grid.mean("y")) == hits_of(grid > grid.mean("y"))
    assert hits(lazy(grid) > lazy(grid)[0]) == hits_of(grid > grid[0])


def test_pairs_of_one_dim_with_itself(grid):
    row = lazy(grid[0])
    assert hits(row[:, None] > row) == hits_of(VALUES[0, :, None] > VALUES[0])


def test_a_mirror_image_goes_by_position_with_a_warning(grid, frame, series):
    for x, mirrored in [
        (grid, grid.T),
        (grid, lazy(grid).T),
        (grid, grid[::-1]),
        (frame, frame.T),
        (frame, frame[list("rqp")]),
        (series, series[::-1]),
        (series, lazy(series)[::-1]),
    ]:
        with pytest.warns(UserWarning, match="by position") as caught:
            cond = lazy(x) > mirrored
        assert [each.filename for each in caught] == [__file__]
        assert hits(cond) == hits(lazy(x) > np.asarray(mirrored))
        assert hits(cond) == hits_of(np.asarray(x) > np.asarray(mirrored))


def test_a_mask_with_the_labels_in_another_order(pd, xr, series, frame, grid):
    repeated = series.set_axis(list("abab"))
    nested = series.set_axis(pd.MultiIndex.from_product([[1, 2], ["u", "v"]]))
    for data in (series, series.reset_index(drop=True), repeated, nested):
        assert_no_mask_of(data, data.sort_values() > 4, r"Series.*another order.*reindex_like")
    assert_no_mask_of(frame, frame[list("rqp")] > 4, "another order")
    assert_no_mask_of(frame, frame.T > 4, "another order")
    assert_no_mask_of(grid, grid[::-1] > 4, "another order")
    assert_no_mask_of(xr.DataArray(series), series[::-1] > 4, "another order")
    mask = series.sort_values() > 4
    assert cyops.boolean_mask(series, mask.reindex_like(series)).tolist() == series[mask].tolist()


def test_the_rows_of_a_frame_do_not_broadcast_along_its_columns(frame):
    for square in (frame, frame.reset_index(drop=True)):
        with pytest.raises(ValueError, match="another axis"):
            lazy(square).__gt__(square.mean(axis=1))
        assert hits(lazy(square) > square.mean()) == hits_of(square > square.mean())
        rows = square["p"] > 1
        np.testing.assert_array_equal(cyops.boolean_mask(square, rows), square[rows])


def test_columns_of_polars_and_arrow_in_another_order(pl, pa):
    for table in (pl.DataFrame, pa.table):
        data = table({"a": [1, 2], "b": [3, 4]})
        assert_no_mask_of(data, table({"b": [True, True], "a": [False, False]}), "another order")


def test_other_labels_go_by_position_quietly(pd, xr, series, grid, frame):
    shuffled, repeated = series.sort_values(), series.set_axis(list("abba"))
    for column in (series, shuffled, repeated, grid[:, 0]):
        expected = hits_of(np.diff(column) > 0)
        assert hits(lazy(column[1:]) > column[:-1]) == expected
        x = lazy(column)
        assert hits(x[1:] > x[:-1]) == hits(x[1:] - x[:-1] > 0) == expected
        assert len(cyops.boolean_mask(column[1:], x[1:] > x[:-1])) == len(expected)
    assert hits(lazy(grid) > xr.DataArray(VALUES.T, dims=("lat", "lon"))) == hits_of(
        VALUES > VALUES.T
    )
    assert hits(lazy(frame) > pd.Series([1, 7, 3])) == hits_of(np.array([1, 7, 3]) < VALUES)
    assert hits(lazy(series) > series.reset_index(drop=True) - 1) == [0, 1, 2, 3]


def test_the_batch_of_a_new_diagonal(xr):
    matrices = xr.DataArray(np.zeros((2, 2, 2, 2)), dims=("a", "b", "i", "j"))
    with pytest.raises(ValueError, match="another axis"):
        cyops.matrix_set_diag(matrices, xr.DataArray(np.ones((2, 2)), dims=("a", "i")))
    assert (
        cyops.matrix_set_diag(matrices, xr.DataArray(np.ones((2, 2)), dims=("b", "i"))).sum() == 8
    )
