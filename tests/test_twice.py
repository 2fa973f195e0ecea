"""The comparisons that the other tests rely on can fail."""

import numpy as np
import pytest

from tests.support.fused_calls import assert_same
from tests.support.numpy_calls import bare, twice
from tests.support.twice import assert_alike, assert_exact, same_values

GRID = np.arange(6.0).reshape(2, 3)
COMPARISONS = {
    "ops": assert_exact,
    "numpy": lambda *pair: assert_alike(*pair, same_values(roundings=16)),
    "fuse": lambda *pair: assert_same(*pair, rtol=1e-5),
}
UNLIKE = {
    "type": (np.float64(1), 1.0),
    "dtype": (GRID.astype("f4"), GRID),
    "shape": (GRID[None], GRID),
    "length": ((GRID,), (GRID, GRID)),
    "keys": ({"a": 1}, {"b": 1}),
    "nested item": ([{"a": GRID + 1}], [{"a": GRID}]),
    "slice": (slice(1, 2), slice(1, 3)),
    "integer": (np.array([2**60 + 1]), np.array([2**60])),
    "nan": (np.array([1.0]), np.array([np.nan])),
    "python's nan": (1.0, float("nan")),
    "infinity": (np.array([1e308]), np.array([np.inf])),
    "small items": (GRID * 2e-30, GRID * 1e-30),
    "small beside large": (np.array([1, 2e-9]), np.array([1, 1e-9])),
}


@pytest.mark.parametrize("compare", COMPARISONS.values(), ids=COMPARISONS)
@pytest.mark.parametrize(("actual", "expected"), UNLIKE.values(), ids=UNLIKE)
def test_a_difference_shows(compare, actual, expected):
    compare(expected, expected)
    with pytest.raises(AssertionError):
        compare(actual, expected)


@pytest.mark.parametrize("compare", [assert_exact, assert_same])
@pytest.mark.parametrize(
    "actual",
    [
        np.asfortranarray(GRID),
        GRID.astype(GRID.dtype.newbyteorder()),
        np.broadcast_to(GRID, (2, 3)),
    ],
)
def test_another_layout_shows(compare, actual):
    with pytest.raises(AssertionError):
        compare(actual, GRID)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.float64(1e-30 if type(x) is np.ndarray else 2e-30),
        lambda x: None if type(x) is np.ndarray else 1 / 0,
        lambda x: 1 / 0 if type(x) is np.ndarray else None,
        lambda x: int(type(x).__name__),
    ],
    ids=["small value", "only ours raises", "only NumPy raises", "other words"],
)
def test_another_outcome_shows(function):
    with pytest.raises(AssertionError):
        twice(function, bare(GRID), roundings=16)
