"""The functions that list, choose, compare and clip."""

import numpy as np
import pytest

from tests.support import arrays
from tests.support.numpy_calls import bare, computed, ours, refused, tame, twice

SHAPES = ((1,), (7,), (3, 70), (2, 3, 4), (0,), (3, 0))
NUMBERS = tuple(dtype for dtype in arrays.NUMBERS if dtype.kind != "V")
GRID = np.array([[3.0, np.nan, -1.0], [0.0, np.inf, 2.0]])


def positive(x):
    return lambda lazy: lazy(x) > 0


@pytest.mark.parametrize("function", [np.where, np.nonzero, np.flatnonzero, np.argwhere])
def test_hits_are_listed(function, rng):
    for shape in SHAPES:
        ours(function, positive(tame(rng, shape, "f4", nan=0.2)))
    for dtype in (*NUMBERS, *arrays.TIMES):
        ours(function, bare(arrays.hits(rng, (5, 9), dtype)))
    twice(function, positive(np.array(1)))
    twice(function, bare(np.array(["", "a"])))


@pytest.mark.parametrize("keepdims", [False, True])
def test_counts_have_numpys_types(keepdims):
    for axis in (None, 0, -1, (0, 1), ()):
        ours(np.count_nonzero, positive(GRID), axis, keepdims=keepdims)
    ours(np.count_nonzero, bare(GRID[0]), axis=0, keepdims=keepdims)
    ours(np.count_nonzero, bare(np.array(2)), keepdims=keepdims)
    for axis in (2, (0, 0), True, 0.5):
        refused(np.count_nonzero, positive(GRID), axis, keepdims=keepdims)


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_where_promotes_as_numpy_does(dtype, rng):
    x = tame(rng, (4, 5), dtype)
    cond = positive(tame(rng, (4, 1), "i1"))
    for other in (0, 1.5, True, 1j, np.float32(2), np.int8(2), [1, 2, 3, 4, 5], bare(x[0])):
        ours(np.where, cond, x, other)
        ours(np.where, x.real > 0, other, computed(x))
    twice(np.where, cond, x, 300)


def test_where_in_odd_cases():
    twice(np.where, bare(np.arange(2).astype("m8[s]")), np.int8([1, 2]), 300)
    ours(np.where, positive(np.array(1)), 1, 2)
    twice(np.where, positive(GRID), "yes", "no")
    twice(np.where, positive(GRID), GRID, None)
    refused(np.where, positive(GRID), 1)
    refused(np.where, positive(GRID), [1, 2], 0)


@pytest.mark.parametrize("function", [np.isclose, np.allclose, np.array_equal])
@pytest.mark.parametrize("equal_nan", [False, True])
def test_comparisons(function, equal_nan, rng):
    for dtype in NUMBERS:
        x = tame(rng, (3, 5), dtype, nan=0.2)
        for other in (x, bare(x), x[::-1], x.astype("c16") * (1 + 1e-7), x[0].tolist(), 1, 0.5):
            ours(function, bare(x), other, equal_nan=equal_nan)
            ours(function, other, computed(x), equal_nan=equal_nan)
    for x in (GRID, np.array(2.0), np.empty((0, 2))):
        ours(function, bare(x), bare(x), equal_nan=equal_nan)
    for other in ([1, 2], [[1], [2, 3]], "text", None):
        twice(function, bare(GRID), other, equal_nan=equal_nan)


def test_tolerances():
    for function in (np.isclose, np.allclose):
        ours(function, bare(GRID), GRID + 0.4, 0, 0.5, True)
        ours(function, GRID, GRID + 0.4, rtol=0, atol=bare(np.array([0.1, 0.5, 1])))
        twice(function, 1, 2, atol=bare(np.array([0.1, 1])))


@pytest.mark.parametrize("shape", [(200_000,), (4, 50_000)])
def test_allclose_sees_a_late_difference_of_any_kind(shape):
    for at in (0, 150_001, -1):
        for value in (1 + 1e-9, 1 + 1e-6, 1.1, np.nan, np.inf):
            x = np.ones(shape)
            x.flat[at] = value
            ours(np.allclose, bare(x), np.ones(shape[-1]))
            ours(np.allclose, bare(x), x, equal_nan=True)


def test_allclose_with_tolerances_that_round_or_subtract():
    ours(np.allclose, bare(np.array([4e-9])), np.zeros(1, "f2"))
    ours(np.allclose, bare(np.ones(1)), np.ones(1) + 1e-9, rtol=-1)
    twice(np.allclose, bare(np.ones(1, "f2")), np.full(1, np.inf, "f2"), atol=1e9)


def test_array_equal_takes_no_scalar_for_an_array_and_no_identity_for_equality():
    ours(np.array_equal, bare(np.ones(3)), 1)
    ours(np.array_equal, bare(np.array(0.1, "f4")), 0.1)
    ours(lambda x: np.array_equal(x, x), bare(np.array([1, np.nan])))
    days = np.array(["2020-01-01", "NaT"], "M8[D]")
    ours(np.array_equal, bare(days), days.astype("M8[s]"), True)


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_isin(dtype, rng):
    x = tame(rng, (6, 7), dtype, nan=0.1)
    many = np.arange(-40, 3).astype(dtype if dtype == np.uint64 else int)
    for values in ([1], [], 2, [[0.5, 1], [np.nan, -3]], many, [True], bare(x[0])):
        ours(np.isin, bare(x), values)
        ours(np.isin, element=computed(x), test_elements=values, invert=True, kind="sort")
    ours(np.isin, x, computed(x[0]))
    ours(np.isin, bare(x[0, 0, ...]), [1])
    twice(np.isin, bare(x), [1], kind="table")
    refused(np.isin, bare(x), [1], kind="hash")


@pytest.mark.parametrize("n_values", [9, 100])
@pytest.mark.parametrize("dtypes", ["u8 i8", "i8 u8", "i8 f8", "u8 c16", "f8 i8", "i8 i8"])
def test_isin_has_numpys_answer_however_numpy_finds_it(dtypes, n_values):
    own, other = dtypes.split()
    x = (2**60 + np.arange(500) // 2).astype(own)
    values = (2**60 + 10**6 * np.arange(n_values)).astype(other)
    check = ours if n_values == 9 else twice
    check(np.isin, bare(x), values)
    check(np.isin, bare(x), values, assume_unique=True)


def test_isin_keeps_numpys_meaning_where_the_method_is_exact():
    ours(np.isin, bare(np.array([2**53 + 1, 5])), [2.0**53])
    ours(np.isin, bare(np.array([2.0**53, 5])), [2**53 + 1])
    ours(np.isin, bare(np.array([0.1, 0.5], "f4")), [0.1, 0.5])
    ours(np.isin, bare(np.array([100], "i1")), np.array([-100, 100], "i1"))
    twice(np.isin, bare(np.arange(3)), {1})
    twice(np.isin, bare(np.array(["a", "b"])), ["b"])
    days = np.array(["2020-01-01", "NaT"], "M8[D]")
    ours(np.isin, bare(days), days.astype("M8[s]"))


@pytest.mark.parametrize("dtype", [d for d in NUMBERS if d.kind in "iuf"], ids=str)
def test_clip(dtype, rng):
    x = tame(rng, (4, 5), dtype, nan=0.1)
    for bounds in ((1, 3), (3, 1), (None, 2), (0.5, None), (np.nan, 2), ([1] * 5, bare(x[::-1]))):
        ours(np.clip, bare(x), *bounds)
        ours(np.clip, computed(x), *bounds, out=np.zeros((4, 5)))
    ours(np.clip, 2, bare(x), 4)
    ours(np.clip, bare(x[0, 0, ...]), 1, 2)
    twice(np.clip, bare(x), -300, 300, must_be_ours=True)
    twice(np.clip, bare(x), max=2, must_be_ours=True)
    twice(np.clip, bare(x), None, None)
    twice(np.clip, bare(x), 1, 2, dtype="f8")
    refused(np.clip, bare(x), 1)
    refused(np.clip, bare(x), 1, 2, min=1)
    refused(np.clip, bare(x), 0.5, 2, out=np.zeros((4, 5), int))


@pytest.mark.parametrize("function", [np.triu, np.tril])
def test_triangles(function, rng):
    for shape in SHAPES:
        for k in (0, 1, -2):
            x = tame(rng, shape, "f4", nan=0.2)
            for argument in (bare(x), computed(x), positive(x)):
                ours(function, argument, k=k)
    twice(function, computed(GRID), 0.5)
    refused(function, bare(np.array(1)))
