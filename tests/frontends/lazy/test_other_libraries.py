"""What other libraries make of an expression, whose protocols they all look at."""

import operator

import numpy as np
import pytest

import cyops
from cyops import lazy

VALUES = np.array([3.0, -1.0, 4.0, -1.5])
MASK = VALUES > 0
X = lazy(VALUES)
COND = X > 0
TWINS = ((X, VALUES), (X * 2, VALUES * 2), (COND, MASK))


def assert_same_answers(other, functions, values_of=np.asarray):
    """On either side of `other`, an expression must act as its values do."""
    for function in functions:
        for expression, values in TWINS:
            for order in (slice(None), slice(None, None, -1)):
                actual = function(*(expression, other)[order])
                expected = function(*(values, other)[order])
                assert type(actual) is type(expected)
                np.testing.assert_equal(values_of(actual), values_of(expected))


def test_masked_arrays_answer_for_themselves():
    masked = np.ma.array(VALUES, mask=[0, 1, 0, 0])
    functions = (operator.add, operator.mul, operator.truediv, np.add, np.hypot)
    assert_same_answers(masked, functions, np.ma.MaskedArray.tolist)
    assert (masked > X * 2).tolist() == (masked > VALUES * 2).tolist()
    assert (masked < COND).tolist() == (masked < MASK).tolist()
    assert np.ma.masked_where(COND, VALUES).tolist() == [None, -1, None, -1.5]
    assert masked[COND].tolist() == [3, 4]
    with pytest.raises(TypeError, match="filled"):
        cyops.count_nonzero(masked < X)


def test_units_answer_for_themselves():
    units, pint = pytest.importorskip("astropy.units"), pytest.importorskip("pint")
    assert_same_answers(units.m, [operator.mul], lambda each: (each.value, each.unit))
    metre = pint.get_application_registry().m
    for expression, values in TWINS[:2]:
        product = expression * metre
        assert (product.units, product.magnitude.tolist()) == (metre, values.tolist())


def test_arithmetic_on_a_lazy_quantity_is_refused():
    units, pint = pytest.importorskip("astropy.units"), pytest.importorskip("pint")
    for quantity in (VALUES * units.m, pint.Quantity(VALUES, "m")):
        for build in (
            lambda q: lazy(q) + 1,
            lambda q: 2 * lazy(q)[1:],
            lambda q: X - q,
            lambda q: -lazy(q),
            lambda q: np.sqrt(lazy(q)),
            lambda q: lazy(q) * units.s,
            lambda q: lazy(q) @ VALUES,
            lambda q: lazy(q).astype(int) // 2,
            lambda q: lazy(q).clip(0, 1),
            lambda q: lazy(q).isin([3]),
            lambda q: lazy(q).isclose(3),
        ):
            with pytest.raises(TypeError, match="physical units"):
                build(quantity)


def test_sparse_arrays_answer_for_themselves():
    sparse = pytest.importorskip("scipy.sparse").csr_array(np.diag(VALUES))

    def dense(result):
        return result.toarray() if hasattr(result, "toarray") else result

    assert_same_answers(sparse, (operator.mul, operator.add, operator.gt, operator.matmul), dense)


def test_scipy_reads_expressions_as_arrays():
    ndimage, stats = pytest.importorskip("scipy.ndimage"), pytest.importorskip("scipy.stats")
    for function in (ndimage.label, ndimage.binary_dilation, stats.rankdata):
        for expression, values in TWINS:
            np.testing.assert_equal(function(expression), function(values))


def test_xarray_turns_expressions_into_arrays_at_once():
    xr = pytest.importorskip("xarray")

    def assigned(a, cond):
        a[cond] = 0
        return a

    for call in (
        lambda a, x: a[x > 0],
        lambda a, x: a.isel(t=x > 0),
        lambda a, x: assigned(a, x > 0),
        lambda a, x: a.where(x > 0),
        lambda a, x: a.copy(data=x * 2),
        lambda a, x: xr.DataArray(x > 0),
        lambda a, x: xr.DataArray(x),
        lambda a, x: a < x,
        lambda a, x: a + x * 2,
        lambda a, x: np.hypot(x, a),
    ):
        actual, expected = (call(xr.DataArray([1.0, 2, 3, 4], dims="t"), x) for x in (X, VALUES))
        assert type(actual.data) is np.ndarray
        xr.testing.assert_identical(actual, expected)


def test_dask_computes_expressions_to_arrays():
    da = pytest.importorskip("dask.array")
    chunked = da.from_array(VALUES, 3)
    for call in (da.asarray, lambda x: da.where(x, chunked, 0), lambda x: da.stack([chunked, x])):
        for expression, values in TWINS:
            actual = call(expression).compute(scheduler="sync")
            assert type(actual) is np.ndarray
            np.testing.assert_equal(actual, call(values).compute(scheduler="sync"))


def test_pandas_stores_the_values_of_arithmetic():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": VALUES})
    frame["b"] = X * 2
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"a": VALUES, "b": VALUES * 2}))
    pd.testing.assert_series_equal(pd.Series(X * 2), pd.Series(VALUES * 2))
    assert cyops.evaluate(frame["a"] < X * 2).tolist() == MASK.tolist()


def test_pandas_selects_the_right_rows_or_refuses():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": VALUES})
    for selector in (frame, frame.iloc, frame.loc, frame["a"], frame["a"].iloc):
        try:
            selected = selector[COND]
        except (KeyError, TypeError, IndexError, ValueError):
            selected = selector[cyops.evaluate(COND)]
        assert selected.index.tolist() == [0, 2]
