"""Masks and nulls are refused even where the container's own attributes do not show them."""

from collections import deque

import numpy as np
import pytest

import cyops

MASKED = np.ma.array([1, 2], mask=[False, True])


class GivesMaskedArray:
    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.mark.parametrize("value", [GivesMaskedArray(), deque([MASKED]), [([MASKED],)]])
def test_a_mask_inside_a_container(value):
    with pytest.raises(TypeError, match="filled"):
        cyops.count_nonzero(value)


def test_nulls_inside_an_encoding():
    pa, pd, pl = map(pytest.importorskip, ("pyarrow", "pandas", "polars"))
    values = pa.array([0, None])
    for column in (
        pa.DictionaryArray.from_arrays([0, 1], values),
        pa.chunked_array([pa.RunEndEncodedArray.from_arrays([1, 2], values)]),
        pd.Series([0, None], dtype="Int64").astype("category"),
        pl.Series([{"a": None}, {"a": 0}]),
    ):
        with pytest.raises(TypeError, match="nulls"):
            cyops.count_nonzero(column)
