"""With all of NumPy's 64 axes in use, no op has room for one of its own."""

import numpy as np
import pytest

import cyops
from cyops import _runtime

ALONG_AN_AXIS = [
    *("all", "any", "count_nonzero", "find_first", "find_last", "first_unsorted", "is_sorted"),
    *("argmax", "argmin", "max", "min", "sum", "mean", "std", "var", "describe"),
    *("longest_run", "median"),
]


@pytest.mark.parametrize("name", ALONG_AN_AXIS)
def test_axes_of_length_one_change_nothing(rng, name):
    x, op = rng.integers(0, 3, (3, 3000)).astype(float), getattr(cyops, name)
    deep = x.reshape((1,) * 62 + x.shape)
    with _runtime.forced(tile_bytes=256):
        for axis in (-1, -2):
            found, expected = op(deep, axis), op(x, axis)
            if not isinstance(found, tuple):
                found, expected = [found], [expected]
            for ours, plain in zip(found, expected, strict=True):
                np.testing.assert_array_equal(np.ravel(ours), np.ravel(plain))
