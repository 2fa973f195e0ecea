"""Operands go by position, and labels that contradict it are an error."""

import pickle

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.interop.containers.answers import hits, hits_of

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
    assert_no_mask_of(grid, mask, r"(?=.*over \(x, y\))(?=.*over \(y, x\)).*transpose")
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


def test_operands_with_other_labels_are_refused(pd, xr, grid, frame, series):
    for x, other in [
        (grid, grid.T),
        (grid, lazy(grid).T),
        (grid, grid[::-1]),
        (grid, xr.DataArray(VALUES, dims=("lat", "lon"))),
        (frame, frame.T),
        (frame, frame[list("rqp")]),
        (frame, pd.Series([1, 7, 3])),
        (series, series[::-1]),
        (series, series.reset_index(drop=True)),
        (series[1:], series[:-1]),
    ]:
        with pytest.raises(ValueError, match=r"by position.*np\.asarray"):
            lazy(x).__gt__(other)
        with pytest.raises(ValueError, match="by position"):
            cyops.where(True, x, other)
        assert hits(lazy(x) > np.asarray(other)) == hits_of(np.asarray(x) > np.asarray(other))


def test_years_that_overlap_are_subtracted_once_aligned(pd):
    early, late = (pd.Series([1.0, 2, 4], range(year, year + 3)) for year in (2020, 2021))
    with pytest.raises(ValueError, match="reindex_like"):
        lazy(early) - late
    difference = cyops.evaluate(lazy(early) - late.reindex_like(early))
    np.testing.assert_array_equal(difference, (early - late)[:3])


def test_scalar_coordinates_do_not_count(grid):
    assert hits(lazy(grid[0]) > grid[1]) == hits_of(grid[0] > grid[1])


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


def test_slices_of_a_wrapper_go_by_position(series, grid):
    for column in (series, series.sort_values(), series.set_axis(list("abba")), grid[:, 0]):
        expected = hits_of(np.diff(column) > 0)
        x = lazy(column)
        assert hits(x[1:] > x[:-1]) == hits(x[1:] - lazy(column.copy())[:-1] > 0) == expected
        assert len(cyops.boolean_mask(column[1:], x[1:] > x[:-1])) == len(expected)


def test_the_batch_of_a_new_diagonal(xr):
    matrices = xr.DataArray(np.zeros((2, 2, 2, 2)), dims=("a", "b", "i", "j"))
    with pytest.raises(ValueError, match="another axis"):
        cyops.matrix_set_diag(matrices, xr.DataArray(np.ones((2, 2)), dims=("a", "i")))
    assert (
        cyops.matrix_set_diag(matrices, xr.DataArray(np.ones((2, 2)), dims=("b", "i"))).sum() == 8
    )


@pytest.mark.parametrize("key", [slice(0, 0), slice(-9, None, -1)])
def test_an_empty_slice_has_no_labels_to_disagree(pd, key):
    a, b = pd.Series([1.0, 2.0, 3.0]), pd.Series([1.0, 2.0, 3.0], index=[7, 8, 9])
    assert (lazy(a)[key] + lazy(b)[key]).shape == (0,)
