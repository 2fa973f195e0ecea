"""What other libraries' containers know of their values is honoured, or the call is refused."""

import datetime

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support.differential import STATISTICS

pd = pytest.importorskip("pandas")

NEW_YORK = pd.Series(pd.date_range("2020-01-01", periods=3, tz="America/New_York"))


@pytest.mark.parametrize("name", STATISTICS)
def test_a_mask_whose_labels_disagree_is_refused(name):
    xr = pytest.importorskip("xarray")
    reduce = getattr(cyops, name)
    grid = xr.DataArray([[0.0, 1.0], [2.0, 3.0]], dims=("y", "x"))
    with pytest.raises(ValueError, match=rf"^{name}: .*\(x, y\).*\(y, x\)"):
        reduce(grid, where=(grid > 1).T)
    column = pd.Series([1.0, 2.0, 3.0], list("abc"))
    with pytest.raises(ValueError, match="another order"):
        reduce(lazy(column) * 2, where=(column > 1)[::-1])
    assert reduce(grid, where=lazy(grid) > 1) == reduce(grid.values, where=grid.values > 1)


@pytest.mark.parametrize("name", [*STATISTICS, "any", "all"])
def test_nulls_and_masks_are_refused(name):
    for x in (pd.Series([1, None], dtype="Int64"), np.ma.array([1, 2], mask=[0, 1])):
        with pytest.raises(TypeError, match=f"^{name}: .*fill"):
            getattr(cyops, name)(x)


def test_nulls_in_where_are_refused():
    with pytest.raises(TypeError, match="nulls"):
        cyops.sum([1, 2], where=pd.Series([True, None], dtype="boolean"))


def test_a_quantity_gives_its_magnitude_and_meets_no_other():
    u = pytest.importorskip("astropy.units")
    assert cyops.sum([1, 2] * u.km) == 3
    for x, initial in [([1, 2] * u.km, 3 * u.m), ([1, 2] * u.km, 3), ([1.0, 2.0], 3 * u.m)]:
        with pytest.raises(TypeError, match="units"):
            cyops.max(x, initial=initial)


def test_categories_keep_their_own_order():
    levels = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    assert cyops.argmax(levels) == 1
    with pytest.raises(TypeError, match=r"\.codes"):
        cyops.max(levels)
    assert levels.categories[cyops.max(levels.codes)] == "high"


def test_large_integers_are_not_rounded_on_the_way_in():
    assert cyops.argmax([7, 2**63 + 1, 2**63 + 2]) == 2
    with pytest.raises(TypeError, match=r"2\*\*53"):
        cyops.sum(pd.DataFrame({"id": [2**53 + 1], "share": [0.5]}), axis=0)


def test_zoned_times_are_instants_and_keep_their_zone():
    latest = cyops.max(NEW_YORK)
    assert (latest, latest.tz) == (NEW_YORK[2], NEW_YORK.dt.tz)
    assert cyops.min(NEW_YORK, where=lazy(NEW_YORK) > NEW_YORK[0]) == NEW_YORK[1]
    assert cyops.min(NEW_YORK, where=False) is pd.NaT
    in_utc = pd.Timestamp("2020-01-01 03:00", tz="UTC")
    assert cyops.min(NEW_YORK, initial=in_utc) == in_utc
    with pytest.raises(TypeError, match="time zone"):
        cyops.max(NEW_YORK, initial=datetime.datetime(2030, 1, 1))


def test_initial_may_be_a_time_of_python():
    dates = np.array(["2020", "2024"], "M8[ns]")
    assert cyops.max(dates, initial=datetime.date(2030, 1, 1)) == np.datetime64("2030")
    with pytest.raises(OverflowError, match="9999"):
        cyops.max(dates, initial=datetime.datetime(9999, 1, 1))


def test_the_same_holds_beside_a_dask_array():
    da = pytest.importorskip("dask.array")
    column = pd.Series([1.0, 2.0, 3.0], list("abc"))
    with pytest.raises(ValueError, match="another order"):
        cyops.sum(lazy(column) + da.ones(3), where=(column > 1)[::-1])
    with pytest.raises(TypeError, match="time zone"):
        cyops.max(NEW_YORK, where=da.ones(3, dtype=bool), initial=pd.Timestamp("2030"))
