"""NumPy's functions, the methods and indexing misread no container that the ops would refuse."""

import numpy as np
import pytest

import cyops
from cyops import lazy

METHODS = ("sum", "mean", "var", "std", "min", "max")


@pytest.mark.parametrize("name", [*METHODS, "any", "all"])
def test_a_mask_in_another_order(pd, name):
    column = pd.Series([1.0, 2, 3, 4], index=list("abcd"))
    options = {"initial": 3.5} if name in ("min", "max") else {}
    routes = [getattr(np, name), lambda x, **rest: getattr(x, name)(**rest)]
    for reduce in routes[: 1 if name in ("var", "std") else 2]:  # those methods divide by n - 1
        with pytest.raises(ValueError, match="reindex_like"):
            reduce(lazy(column), where=lazy(column[::-1]) > 2, **options)
        aligned = reduce(lazy(column), where=lazy(column) > 2, **options)
        assert aligned == reduce(column.to_numpy()[2:], **options)


def test_a_mask_in_another_order_as_a_key(pd):
    column = pd.Series([1.0, 2, 3, 4], index=list("abcd"))
    with pytest.raises(ValueError, match="reindex_like"):
        lazy(column)[(lazy(column[::-1]) > 2,)]


@pytest.mark.parametrize("function", [np.min, np.max, np.argmin, np.argmax, np.median, np.nanmax])
@pytest.mark.parametrize("order", [["low", "mid", "high"], [3, 1, 2]])
def test_categories_with_their_own_order(pd, function, order):
    with pytest.raises(TypeError, match=r"\.cat\.codes"):
        function(lazy(pd.Series(pd.Categorical(order, order, ordered=True))))


@pytest.mark.parametrize(
    "function",
    [
        *(np.allclose, np.isclose, np.array_equal, np.isin),
        lambda a, b: np.where([True, False], a, b),
        lambda a, b: np.clip(a, None, b),
    ],
)
def test_quantities_in_different_units(function):
    units = pytest.importorskip("astropy.units")
    a, b = np.array([1.0, 3.0]), np.array([1.0, 2.0])
    with pytest.raises(TypeError, match="different units"):
        function(lazy(a * units.km), lazy(b * units.m))
    np.testing.assert_array_equal(function(lazy(a * units.m), lazy(b * units.m)), function(a, b))


def test_a_time_that_does_not_fit():
    times, far = np.array(["2020", "2024"], "M8[ns]"), np.datetime64("9999-12-31")
    for call in (
        lambda: np.where(lazy(times) > times[0], far, times),
        lambda: np.clip(lazy(times), far, None),
        lambda: lazy(times).max(initial=far),
    ):
        with pytest.raises(OverflowError):
            call()


@pytest.mark.parametrize("gap", [0, 1, 2])
def test_the_extremes_of_zoned_times_with_nat(pd, gap):
    column = pd.Series(pd.date_range("2020", periods=3, tz="America/New_York"))
    assert lazy(column).max() == column.max()
    column[gap] = pd.NaT
    for call in (lazy(column).max, lazy(column).argmax, lambda: np.min(lazy(column))):
        with pytest.raises(TypeError, match='nan="omit"'):
            call()
    assert cyops.max(column) is pd.NaT
    assert cyops.max(column, nan="omit") == column.max()
    assert cyops.argmax(column, nan="omit") == column.argmax()


@pytest.mark.parametrize("key", [np.array([1, 0]), [1], (0, 0)])
def test_rounded_integers_are_not_handed_out(pd, key):
    frame = pd.DataFrame({"a": [2**53 + 1, 2**53 + 3], "b": [0.5, 1]})
    rows = [[2**53 + 1, 0.5], [2**53 + 3, 1]]
    for call in (lambda: lazy(rows)[key], lambda: list(lazy(rows)), lambda: lazy(frame)[0, 0]):
        with pytest.raises(TypeError, match=r"2\*\*53"):
            call()


def test_a_quantity_as_q():
    units = pytest.importorskip("astropy.units")
    with pytest.raises(TypeError, match="plain number"):
        cyops.quantile([1.0, 2.0], 0.5 * units.percent)
