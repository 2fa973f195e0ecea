"""What happens exactly where blocks meet, and where there are many of them."""

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.chunking import assert_computes_to, da, dask


@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_a_break_is_found_at_every_position(axis):
    ascending = np.arange(1.0, 49).reshape(3, 4, 4)
    results, expected = [], []
    for position in range(ascending.size):
        x = ascending.copy()
        x.flat[position] = 0
        chunked = da.from_array(x, ((2, 0, 1), (1, 3), (2, 2)))
        results.append(cyops.first_unsorted(chunked, axis))
        expected.append(cyops.first_unsorted(x, axis))
    np.testing.assert_array_equal(dask.compute(*results), expected)


@pytest.mark.parametrize("nan", ["fail", "last", "pass"])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("seam", [(2, 2), (2, np.nan), (np.nan, 2), (np.nan, np.nan)])
def test_ties_and_nans_on_a_seam_with_an_empty_block_in_it(seam, strict, nan):
    x = np.array([1, *seam, 3])
    result = cyops.first_unsorted(da.from_array(x, ((2, 0, 2),)), strict=strict, nan=nan)
    assert_computes_to(result, cyops.first_unsorted(x, strict=strict, nan=nan))


@pytest.mark.parametrize(
    "op",
    [
        cyops.bounding_box,
        cyops.count_nonzero,
        cyops.find_first,
        cyops.find_last,
        cyops.first_unsorted,
    ],
)
def test_trees_of_several_levels(op):
    x = np.zeros(540, np.int8)
    x[[511, 515]] = 1
    assert_computes_to(op(da.from_array(x, 2)), op(x))


def test_trace_rounds_once_as_on_the_numpy_route():
    x = np.diag(np.array([2.0**24, 1, 1, 1], np.float32))
    assert_computes_to(cyops.trace(da.from_array(x, 1)), cyops.trace(x))


def test_flat_indices_beyond_32_bits():
    side = 2**17
    row = da.from_array(np.arange(side) == side - 1, side // 2)
    cond = (cyops.lazy(row) == row) & da.ones((side, 1), dtype=bool, chunks=(side // 2, 1))
    assert_computes_to(cyops.find_last(cond), side * side - 1)


@pytest.mark.parametrize("op", [cyops.first_unsorted, lambda x: cyops.argwhere(cyops.lazy(x) > 90)])
def test_as_many_axes_as_numpy_allows(op):
    x = np.arange(144).reshape(arrays.MAX_AXES_SHAPE) % 98
    assert_computes_to(op(da.from_array(x, 2)), op(x))
