"""The reductions and quantiles, as NumPy's functions and as methods."""

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.numpy_calls import (
    bare,
    computed,
    method,
    on_kernels,
    ours,
    refused,
    tame,
    twice,
)
from tests.support.twice import assert_exact

REALS = tuple(dtype for dtype in arrays.NUMBERS if dtype.kind in "biuf")
MOMENTS = ("sum", "mean", "var", "std")
EXTREMES = ("min", "max")
POSITIONS = ("argmin", "argmax")
GRID = np.array([[3.0, np.nan, -1.0], [0.0, 5.0, 2.0]])
COUNTS = np.array([[3, 9, -1], [0, 5, 2]], np.int16)
ROUNDINGS = 16


def forms(*names):
    """The function, its nan form and the method of each name, as far as they exist."""
    found = []
    for name in names:
        found += [getattr(np, each) for each in (name, f"nan{name}") if hasattr(np, each)]
        found += [method(name)] if hasattr(np.ndarray, name) else []
    return pytest.mark.parametrize("function", found, ids=lambda function: function.__name__)


def near(function, *args, **kwargs):
    twice(function, *args, roundings=ROUNDINGS, must_be_ours=True, **kwargs)


def above(x, threshold=0):
    return lambda lazy: lazy(x) > threshold


@forms(*MOMENTS, *EXTREMES, *POSITIONS, "median", "any", "all")
def test_dtypes_and_axes(function, rng):
    for dtype in REALS:
        x = tame(rng, (2, 3, 4), dtype, nan=0.1)
        for axis in (None, 0, -1, (0, 2), ()):
            near(function, computed(x), axis)
        near(function, bare(arrays.byte_swapped(x).T), axis=1, keepdims=True)
        near(function, above(x), keepdims=True)
        near(function, above(x), axis=np.int8(1))


@forms(*MOMENTS, *EXTREMES, *POSITIONS, "median", "any", "all")
def test_other_dtypes_get_numpys_answer(function, rng):
    for dtype in ("c8", arrays.LONGDOUBLE, "m8[s]", "M8[D]", "O", "U2"):
        for axis in (None, 1):
            twice(function, bare(tame(rng, (3, 4), dtype, nan=0.2)), axis, roundings=ROUNDINGS)


@forms(*MOMENTS, *EXTREMES, *POSITIONS, "median", "any", "all")
def test_empty_lanes_and_no_axes(function):
    for dtype in ("f4", "i4", bool):
        for axis in (None, 0):
            near(function, bare(np.empty((0, 3), dtype)), axis)
            twice(function, bare(np.ones((), dtype)), axis)
        twice(function, bare(np.empty((0, 3), dtype)), 1)
    near(function, bare(np.array([[np.nan, 1], [np.nan, 2]])), 0)
    near(function, bare(np.array([np.nan])))


@forms(*MOMENTS, *EXTREMES, *POSITIONS, "median", "any", "all")
def test_mistakes_raise_numpys_errors(function):
    for axis in (2, -3, (0, 0), 0.5, "0"):
        refused(function, bare(GRID), axis)
    for options in ({"axis": True}, {"axis": [0]}, {"keepdims": None}, {"keepdims": "yes"}):
        twice(function, bare(GRID), **options, roundings=ROUNDINGS)
    refused(function, bare(GRID), nan="omit")
    refused(function, bare(GRID), axis=0, out=np.zeros(4))


@forms(*MOMENTS, *EXTREMES, *POSITIONS, "median", "any", "all")
def test_out(function):
    for axis in (None, 0):
        blank = np.zeros_like(function(COUNTS, axis))
        ours(function, computed(COUNTS), axis, out=blank, roundings=ROUNDINGS)
        twice(function, computed(COUNTS), axis, out=blank.astype("f4"), roundings=ROUNDINGS)


@forms(*MOMENTS, *EXTREMES, "any", "all")
def test_where(function):
    options = {"initial": 1} if function.__name__.endswith(EXTREMES) else {}
    masks = (above(GRID), above(GRID, 9), GRID > 0, [True, False, True], True, False)
    for x in (GRID, COUNTS, COUNTS > 2):
        for axis in (None, 0):
            for where in masks:
                near(function, bare(x), axis, where=where, **options)
            twice(function, x, axis, where=above(GRID), roundings=ROUNDINGS, **options)
    refused(function, bare(GRID[0]), where=above(GRID), **options)
    refused(function, bare(GRID), where=bare(COUNTS), **options)
    twice(function, bare(GRID), where=[1, 0, 1], roundings=ROUNDINGS, **options)
    twice(function, bare(GRID), where=None, **options)


@forms(*MOMENTS)
def test_dtype(function):
    for x in (COUNTS, COUNTS > 2, GRID, GRID.astype("f4")):
        for dtype in (float, np.float32, "f2"):
            near(function, bare(x), 0, dtype)
        for dtype in (int, "u1", bool, complex, object, ">f8", "nonsense"):
            twice(function, bare(np.nan_to_num(x)), 0, dtype, roundings=ROUNDINGS)


def test_a_wider_dtype_keeps_its_digits_and_a_narrower_one_wraps():
    x = np.array([2**24, 1, 1], "f4")
    for function in (np.sum, np.mean, np.var):
        ours(function, bare(x), dtype="f8", roundings=4)
    ours(np.sum, bare(np.array([100, 100, 100])), dtype="i1")
    ours(np.sum, above(np.ones(300)), dtype="u1", initial=250)


@forms("sum", *EXTREMES)
def test_initial(function):
    for x in (COUNTS, COUNTS > 2, GRID, GRID.astype("f4"), COUNTS[:0]):
        for initial in (4, 2.5, True, np.float32(-7), np.nan, -np.inf, 2**70):
            near(function, bare(x), 0, initial=initial)
        for initial in (None, [1], "3", 1j, np.array(4)):
            twice(function, bare(x), 0, initial=initial)


@forms(*EXTREMES)
def test_where_needs_initial(function):
    refused(function, bare(GRID), where=above(GRID, -9))


@forms("var", "std")
def test_degrees_of_freedom(function):
    for x in (GRID, COUNTS, np.ones((2, 3))):
        for ddof in (1, 0.5, 2, 3, np.int8(7)):
            near(function, bare(x), 0, ddof=ddof)
            near(function, bare(x), where=above(GRID), ddof=ddof)
            near(function, bare(x), 1, correction=ddof)
    twice(function, bare(GRID[:0]), 0, ddof=-1)
    twice(function, bare(COUNTS), 0, mean=bare(COUNTS.mean(0, keepdims=True) + 1))
    twice(function, bare(COUNTS), 0, None, None, 0, correction=1, roundings=ROUNDINGS)
    refused(function, bare(GRID), ddof=1, correction=1)


def test_parameters_go_by_position_in_numpys_order():
    for sum_of in (np.sum, method("sum")):
        ours(sum_of, bare(COUNTS), 0, "f4", None, True, 5, above(GRID))
    for max_of in (np.max, np.amax, method("max")):
        ours(max_of, bare(COUNTS), 0, None, True, 1, above(GRID))
    ours(method("std"), bare(COUNTS), 0, "f8", None, 1, True, roundings=ROUNDINGS)
    ours(np.any, bare(COUNTS), 0, None, True)
    twice(method("any"), bare(COUNTS), 0, None, None, True)
    twice(method("any"), bare(COUNTS), 0, None, True)
    ours(np.quantile, bare(COUNTS), 0.5, 0, None, True, "linear", True)
    ours(np.amin, a=bare(COUNTS), keepdims=np._NoValue, where=np._NoValue)


def test_argmax_of_a_condition_without_a_hit_is_zero():
    for axis in (None, 0):
        ours(np.argmax, above(GRID, 9), axis)
        ours(np.argmin, above(COUNTS, -9), axis)


@forms("quantile", "percentile")
def test_quantiles(function, rng):
    whole = 1 if "quantile" in function.__name__ else 100
    shares = (whole * 0.3, [whole * 0.9, 0.0], (whole / 2,), np.float64(whole / 4))
    for dtype in ("u1", "i8", "f2", "f4", "f8"):
        x = tame(rng, (2, 3, 4), dtype)
        for q in (*shares, np.float32(whole / 4), bare(np.array([0.5]))):
            for axis in (None, 1, (0, 2), [0, 1]):
                ours(function, computed(x), q, axis, keepdims=axis == 1, roundings=64)
        for q in (0, whole, [0, 1], True, [], [[0.5]]):
            twice(function, bare(x), q, 0, roundings=64)
    for q in shares:
        near(function, bare(np.array([[np.nan, 1, 2], [np.nan, np.nan, 3]])), q, 0)
        if np.ndim(q) and function.__name__.startswith("nan"):  # NumPy loses the axis of q
            assert_exact(function(cyops.lazy(GRID[:0]), q, 0), np.full((len(q), 3), np.nan))
        else:
            twice(function, bare(GRID[:0]), q, 0)
        twice(function, bare(np.array(2.0)), q)
    near(function, bare(COUNTS), [0.5], 0, out=np.zeros((1, 3)))
    twice(function, bare(COUNTS), 0.4, method="nearest")
    twice(function, bare(COUNTS[0]), 0.4, method="inverted_cdf", weights=bare(np.arange(3)))
    twice(function, bare(COUNTS.astype("M8[D]")), 0.5)
    twice(function, above(GRID), 0.5)
    for q in (-0.1, whole + 0.1, np.nan, "half", None):
        refused(function, bare(GRID), q)
    refused(function, bare(GRID), 0.5, method="best")
    refused(function, bare(GRID + 1j), 0.5)


@pytest.mark.parametrize("q", [1, [0, 1]])
def test_whole_quantiles_of_swapped_floats_come_in_native_order(q):
    x = arrays.byte_swapped(np.arange(6.0).reshape(2, 3))
    expected = np.quantile(x, q, axis=1).astype(np.float64, order="C")
    assert_exact(np.quantile(cyops.lazy(x), q, axis=1), expected)


def test_a_list_of_quantiles_of_float32_is_interpolated_in_float64():
    ours(np.quantile, bare(np.array([1, 2], "f4")), [0.1], roundings=2)


def test_overwrite_input_leaves_the_array_alone():
    x = np.array([3.0, 1.0, 2.0])
    assert np.median(cyops.lazy(x), overwrite_input=True) == 2
    assert x.tolist() == [3, 1, 2]


T, F = True, False
RIGHT_ANSWERS = [
    (np.sum, np.array([2**24, 1, 1, 1, 1], "f4"), {}, 16777220),
    (np.sum, np.array([2**24, 1], "f4"), {"initial": 1}, 16777218),
    (np.sum, np.array([2**31 - 1, 1], "i4"), {}, 2**31),
    (np.std, np.full((100_000, 2), 1000.1, "f4"), {"axis": 0}, [0, 0]),
    (np.nanstd, np.full((100_000, 2), 1000.1, "f4"), {"axis": 0}, [0, 0]),
    (np.mean, np.full(3, 2**62), {}, 2**62),
    (np.sum, np.array([2**53 + 1, 2], "m8[ns]"), {}, np.timedelta64(2**53 + 3, "ns")),
    (np.mean, np.array([2, np.nan, 4]), {"where": [T, F, T]}, 3),
    (np.nanargmin, np.array([np.nan, np.inf]), {}, 1),
    (np.max, np.array([4, np.nan, 6]), {}, np.nan),
    (np.argmax, np.array([4, np.nan, 6]), {}, 1),
    (np.nanmax, np.array([4, np.nan, 6]), {}, 6),
    (np.nanargmax, np.array([4, np.nan, 6]), {}, 2),
    (np.median, np.array([3e38, 3e38], "f4"), {}, np.float32(3e38)),
    (np.quantile, np.array([np.inf, np.inf]), {"q": 0.3}, np.inf),
    (np.nanpercentile, np.array([np.inf, np.nan, np.inf]), {"q": [0, 30]}, [np.inf, np.inf]),
    (np.percentile, np.array([-100, 100], "i1"), {"q": 50}, 0),
]


@pytest.mark.parametrize(("function", "x", "options", "expected"), RIGHT_ANSWERS)
def test_right_answers_where_other_libraries_go_wrong(function, x, options, expected):
    with on_kernels():
        np.testing.assert_array_equal(function(cyops.lazy(x), **options), expected)


def test_bfloat16_is_added_in_double_precision_and_its_nan_is_omitted():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    x = cyops.lazy(np.array([np.nan, *[1] * 512], bfloat16))
    with on_kernels():
        results = [np.nansum(x), np.sum(x[1:], initial=4), np.nanmedian(x), np.nanmax(x, initial=2)]
        assert np.mean(x[1:], dtype="f4").dtype == np.float32
        assert np.nanquantile(x, 0.5) == 1
    assert results == [512, 516, 1, 2]
    assert {type(each) for each in results} == {bfloat16}
