"""Inputs that other array libraries have got wrong, with the right answers written out."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support import arrays

pytestmark = pytest.mark.usefixtures("engine")


def hits_of(cond):
    return cyops.flatnonzero(cond).tolist()


def test_order_is_not_judged_by_subtracting():
    assert not cyops.is_sorted(np.array([2, 9, 4], np.uint8))
    assert cyops.is_sorted(np.array([-100, 100], np.int8))
    assert cyops.is_non_decreasing([1, np.inf, np.inf])


def test_integers_are_not_compared_as_floats():
    x = np.array([2**55 + 1, 2**55 - 1])
    assert not cyops.is_non_decreasing(x)
    assert hits_of(lazy(x) > 2**55) == [0]
    assert hits_of(lazy(x) > np.full(2, 2**55, np.uint64)) == [0]


def test_nan_does_not_hide_a_drop():
    assert not cyops.is_sorted([5, np.nan, 1])
    assert not cyops.is_sorted([5, np.nan, 1], nan="last")
    assert cyops.is_sorted([5, np.nan, 1], nan="pass")


def test_nat_is_not_the_lowest_date():
    x = np.array(["NaT", "2024-05-01"], "M8[D]")
    assert not cyops.is_strictly_increasing(x)
    assert hits_of(lazy(x) < np.datetime64("2025")) == [1]
    assert hits_of(lazy(x).isnan()) == [0]


def test_any_nonzero_bool_byte_is_true():
    x = np.array([0, 2, 0, 255, 128, 1], np.uint8).view(bool)
    assert hits_of(x) == hits_of(lazy(x) == np.True_) == [1, 3, 4, 5]
    assert cyops.count_nonzero(x) == 4
    assert cyops.trace(np.broadcast_to(x, (6, 6))) == 4
    assert cyops.is_non_decreasing(x[3:])
    assert cyops.where(x, 1, 0).tolist() == [0, 1, 0, 1, 1, 1]
    assert cyops.boolean_mask(np.arange(6), x).tolist() == [1, 3, 4, 5]


def test_byte_order():
    assert hits_of(np.array([-0.0, 0, np.nan, 3], ">f4")) == [2, 3]
    assert cyops.is_sorted(np.array([1, 256], ">i4"))


def test_strides_are_applied_once():
    assert cyops.where(np.asfortranarray([[0, 1, 0], [0, 0, 0]])).tolist() == [[0, 1]]
    assert cyops.trace(np.asfortranarray([[1, 2, 3], [4, 5, 6]])) == 6


def test_unaligned_data():
    records = np.array([(9, 0), (9, 2.5), (9, -0.0)], [("tag", "u1"), ("value", "f8")])
    assert not records["value"].flags.aligned
    assert hits_of(records["value"]) == [1]


def test_read_only_data():
    assert hits_of(np.frombuffer(bytes([0, 3]), "u1")) == [1]


def test_a_scalar_outside_the_dtype_does_not_wrap():
    with pytest.raises(OverflowError, match=r"^where\b.*300"):
        cyops.where([True, False], np.array([7, 8], np.uint8), 300)


def test_scalar_promotion():
    pixel = lazy(np.arange(256, dtype=np.uint8))
    assert hits_of(pixel > 300) == []
    assert hits_of(pixel > -2) == list(range(256))
    assert hits_of(pixel > 7.5) == list(range(8, 256))
    tenth = lazy(np.array([0.1], np.float32))
    assert hits_of(tenth > 0.1) == []
    assert hits_of(tenth > np.float64(0.1)) == [0]


def test_zero_dimensional_and_empty():
    assert cyops.argwhere(7).shape == (1, 0)
    assert cyops.argwhere(0).shape == (0, 0)
    assert cyops.argwhere(np.ones((0, 3))).shape == (0, 2)


def test_a_mask_is_not_ignored():
    with pytest.raises(TypeError, match=r"^argwhere\b.*filled"):
        cyops.argwhere(np.ma.array([1, 2], mask=[False, True]))


def test_triangles_are_not_made_by_multiplying():
    assert cyops.triu(np.full((2, 2), -np.inf), k=1).tolist() == [[0, -np.inf], [0, 0]]
    assert cyops.diag([np.inf, np.inf]).tolist() == [[np.inf, 0], [0, np.inf]]


def test_offset_arithmetic_does_not_overflow():
    ones = np.ones((2, 2))
    assert not cyops.triu(ones, k=2**63 - 1).any()
    assert cyops.triu(ones, k=-(2**63)).all()
    assert cyops.trace(ones, offset=-(2**31)) == 0


@pytest.mark.parametrize(
    ("terms", "dtype", "total"), [([200, 100], np.uint8, 300), ([2048, 1, 1], np.float16, 2050)]
)
def test_sums_are_not_narrow(terms, dtype, total):
    matrix = np.diag(np.array(terms, dtype))
    for layout in arrays.VALUE_KEEPING_LAYOUTS:
        assert cyops.trace(arrays.arrange(matrix, layout)) == total
        assert cyops.trace(arrays.arrange([matrix] * 9, layout)).tolist() == [total] * 9


def seams(size):
    """Return each position near the ends, and both sides of each power of two and its triple."""
    boundaries = [factor << power for factor in (1, 3) for power in range(3, size.bit_length())]
    near = {boundary + step for boundary in boundaries for step in (-1, 0, 1)}
    return sorted(n for n in {*range(66), *near, *range(size - 66, size)} if n < size)


# Beyond the largest block, of 8 default tiles, at either width.
SEAM_CASES = [(np.uint8, 2**18 + 70), (np.float64, 2**15 + 70)]


@pytest.mark.parametrize(("dtype", "size"), SEAM_CASES)
def test_one_hit_beside_every_seam(engine, dtype, size):
    x = np.zeros(size // 32 if "tile_bytes" in engine else size, dtype)
    for position in seams(x.size):
        x[position] = 1
        for cond in (x, lazy(x) > 0):
            assert hits_of(cond) == [position]
            assert cyops.find_first(cond) == cyops.find_last(cond) == position
            assert cyops.find_first(cond, 0) == cyops.find_last(cond, 0) == position
            assert cyops.count_nonzero(cond) == 1
            assert cyops.bounding_box(cond) == (slice(position, position + 1),)
        assert cyops.boolean_mask(x, lazy(x) > 0).tolist() == [1]
        x[position] = 0


@pytest.mark.parametrize(("dtype", "size"), SEAM_CASES)
def test_one_pair_out_of_order_beside_every_seam(engine, dtype, size):
    x = np.ones(size // 32 if "tile_bytes" in engine else size, dtype)
    for position in seams(x.size)[1:]:
        x[position] = 0
        assert cyops.first_unsorted(x) == cyops.first_unsorted(x, 0) == position
        assert cyops.first_unsorted(x[::-1], descending=True) == x.size - position
        assert not cyops.is_non_decreasing(x)
        x[position] = 1


def test_output_overlapping_input():
    x = np.arange(9).reshape(3, 3)
    cyops.matrix_set_diag(x, x.diagonal()[::-1], out=x)
    assert x.tolist() == [[8, 1, 2], [3, 4, 5], [6, 7, 0]]
