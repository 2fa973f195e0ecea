"""NumPy's functions on expressions beside other libraries' arrays, and over them."""

import numpy as np
import pytest

import cyops
from tests.support.numpy_calls import bare, on_kernels, ours
from tests.support.twice import assert_alike, same_values

GRID = np.array([[3.0, np.nan, -1.0], [0.0, 5.0, 2.0], [1.0, 4.0, 8.0]])
CALLS = {
    "sum": lambda x: x.sum(0, "f4", initial=2, where=x > 0),
    "mean": lambda x: (x > 2).mean(),
    "var": lambda x: x.var(1, ddof=2, where=x > 0),
    "std": lambda x: (x + 1).std(0, keepdims=True),
    "min": lambda x: x.min(1, initial=1, where=x > 0),
    "max": lambda x: abs(x).max(0),
    "argmin": lambda x: x.argmin(),
    "argmax": lambda x: (x > 9).argmax(0),
    "any": lambda x: (x > 4).any(0),
    "all": lambda x: (x > 0).all(1, where=x < 4),
}


@pytest.fixture
def chunked():
    return pytest.importorskip("dask.array").from_array(GRID, chunks=2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_method_of_a_dask_expression_gives_a_dask_array(call, chunked):
    import dask

    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("it was computed")):
        result = call(cyops.lazy(chunked))
    assert type(result) is type(chunked)
    assert_alike(np.asarray(result), np.asarray(call(GRID)), same_values(roundings=4))


def test_a_function_of_a_dask_expression_computes(chunked):
    x = cyops.lazy(chunked)
    with on_kernels():  # so the expression never comes together in memory
        assert_alike(np.nanmean(x + 1), np.nanmean(GRID + 1), same_values(roundings=4))
        assert_alike(np.nanargmax(x, 0), np.nanargmax(GRID, 0), same_values())
        assert_alike(np.nanpercentile(x, [50]), np.nanpercentile(GRID, [50]), same_values())
        assert_alike(np.any(x > 4), np.True_, same_values())
        assert_alike(GRID.sum(where=x > 4), np.float64(13), same_values())
    assert_alike(np.where(x > 0, x, 0), np.where(GRID > 0, GRID, 0), same_values())
    assert_alike(np.count_nonzero(x > 0), np.count_nonzero(GRID > 0), same_values())
    assert_alike(np.diff(x * 2), np.diff(GRID * 2), same_values())
    assert np.size(cyops.lazy(chunked[chunked > 4])) == 2
    with pytest.raises(ValueError, match="All-NaN"):
        np.nanargmax(x * np.nan)


def test_a_dask_array_beside_an_expression_answers_for_itself(chunked):
    result = np.where(cyops.lazy(GRID) > 0, chunked, 0)
    assert type(result) is type(chunked)
    assert_alike(result.compute(), np.where(GRID > 0, GRID, 0), same_values())


def test_a_masked_array_keeps_its_mask():
    masked, x = np.ma.masked_greater(GRID, 4), cyops.lazy(GRID)
    assert np.clip(masked, x - 1, 9).mask.tolist() == masked.mask.tolist()
    assert np.isclose(x, masked).mask.tolist() == masked.mask.tolist()
    total = np.ma.masked_greater(GRID, 4)
    np.add(total, x, out=total)
    assert total.mask.tolist() == masked.mask.tolist()


def test_a_quantity_keeps_its_unit():
    units = pytest.importorskip("astropy.units")
    lengths, cond = GRID * units.km, cyops.lazy(GRID) > 4
    assert np.mean(lengths, where=cond) == 6.5 * units.km
    assert np.where(cond, lengths, 1 * units.m)[0, 0] == 1 * units.m


def test_a_wrapped_column_is_reduced_as_its_array_is():
    pandas = pytest.importorskip("pandas")
    column = pandas.Series(GRID[0])
    with on_kernels():
        assert np.sum(cyops.lazy(column.dropna())) == np.nansum(cyops.lazy(column)) == 2
    zoned = pandas.Series(pandas.date_range("2020-01-01", periods=3, tz="America/New_York"))
    assert np.max(cyops.lazy(zoned)) == zoned[2]
    ours(np.where, bare(GRID[0] > 0), column.to_numpy(), 0)
