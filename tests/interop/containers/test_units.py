"""Quantities with physical units."""

import operator

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.interop.containers.answers import COMPARISONS, hits

pytestmark = pytest.mark.filterwarnings("ignore:The unit of the quantity is stripped")

FIRST = np.array([True, False])


@pytest.fixture(params=["pint", "astropy.units"])
def quantity(request):
    library = pytest.importorskip(request.param)
    return lambda values, unit: library.Quantity(np.array(values, float), unit)


def magnitudes(quantity):
    return np.asarray(quantity).tolist()


def test_two_units_are_not_mixed(quantity):
    km, m = quantity([1, 2], "km"), quantity([3, 4], "m")
    for x, y in [(km, m), (lazy(km), m), (lazy(km)[::-1], lazy(m)), (km, m[0])]:
        with pytest.raises(TypeError, match=r"^where: .*Quantity.*different units.*\.to\("):
            cyops.where(FIRST, x, y)
    with pytest.raises(TypeError, match=r"^matrix_set_diag: .*different units"):
        cyops.matrix_set_diag(km[None], m[0])
    assert cyops.where(FIRST, km, m.to("km")).tolist() == magnitudes(np.where(FIRST, km, m))
    assert cyops.matrix_set_diag(km[None], m[0].to("km")).tolist() == [[0.003, 2]]


def test_a_bare_number_goes_with_a_quantity_only_if_it_suits_any_unit(quantity):
    km = quantity([1, 2], "km")
    for number in (0, np.nan, np.inf):
        np.testing.assert_array_equal(cyops.where(FIRST, km, number), [1, number])
    for bare in (5, np.ones(2), lazy(np.zeros(2)) + 1):
        with pytest.raises(TypeError, match="magnitudes"):
            cyops.where(FIRST, bare, km)
    with pytest.raises(TypeError, match="magnitudes"):
        cyops.matrix_set_diag(np.ones((2, 2)), km)
    assert cyops.where(FIRST, quantity([1, 2], ""), 5).tolist() == [1, 5]


def test_comparisons_and_arithmetic_are_refused(quantity):
    km, x = quantity([1, 2], "km"), np.ones(2)
    for left, right in [(km, 1), (km, km), (lazy(km)[1:], 1), (lazy(km).astype("f4").T, 1)]:
        for function in (*COMPARISONS, operator.add, operator.mul, np.maximum):
            with pytest.raises(TypeError, match=r"units.*Quantity.*magnitudes"):
                function(lazy(left), right if right is not km else lazy(km))
    for call in (
        lambda: lazy(x) > km,
        lambda: lazy(x) > km[0],
        lambda: lazy(x).isin(km),
        lambda: lazy(x).isclose(km),
        lambda: lazy(x).clip(max=km[0]),
        lambda: np.sqrt(lazy(km)),
        lambda: lazy([km, km]) > 0,
    ):
        with pytest.raises(TypeError, match="magnitudes"):
            call()
    in_metres = km.to_value("m") if hasattr(km, "to_value") else km.m_as("m")
    assert hits(lazy(in_metres) > 1500) == [1]


def test_what_needs_no_unit_works(quantity):
    km = quantity([0, 2, np.nan], "km")
    assert hits(km) == [1, 2]
    assert hits(lazy(km).isnan()) == hits(np.isnan(lazy(km))) == [2]
    assert hits(lazy(km).isfinite() & (lazy(np.arange(3)) > 0)) == [1]
    assert cyops.is_sorted(km, nan="last")
    assert cyops.boolean_mask(km, [False, True, False]).tolist() == [2]


def test_a_list_of_quantities_in_two_units_has_no_order(quantity):
    km, m = quantity([1, 2], "km"), quantity([3, 4], "m")
    with pytest.raises(TypeError, match=r"units of this list"):
        cyops.is_sorted([km, m])
    assert not cyops.is_sorted([km, m.to("km")])


def test_units_inside_xarray(xr, quantity):
    km, m = (xr.DataArray(quantity([1, 2], unit), dims="x") for unit in ("km", "m"))
    with pytest.raises(TypeError, match=r"DataArray.*different units"):
        cyops.where(FIRST, km, m)
    with pytest.raises(TypeError, match="magnitudes"):
        lazy(km).__gt__(1)


def test_the_unit_of_an_astropy_column_does_not_bind_bare_numbers():
    column = pytest.importorskip("astropy.table").Column
    km, m = column([1, 2], unit="km"), column([3, 4], unit="m")
    assert cyops.where(FIRST, km, -99).tolist() == np.where(FIRST, km, -99).tolist()
    with pytest.raises(TypeError, match=r"Column.*different units"):
        cyops.where(FIRST, km, m)
    assert hits(lazy(column([1, 2])) > 1) == [1]
