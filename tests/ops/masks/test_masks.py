"""The ops that scan a mask: they locate, count or bound its hits."""

import itertools

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import check

INDEXERS = ("argwhere", "nonzero", "flatnonzero")
FINDERS = ("find_first", "find_last")
SCANS = (*INDEXERS, *FINDERS, "count_nonzero", "bounding_box")


def check_scans(cond):
    for name in SCANS:
        if cond.ndim or name != "nonzero":
            check(name, cond)


def check_lanes(cond, axes=None):
    for axis in range(cond.ndim) if axes is None else axes:
        for name in (*FINDERS, "count_nonzero"):
            check(name, cond, axis)


def test_every_dtype_in_every_layout(engine, rng):
    for dtype, layout in itertools.product(arrays.DTYPES, arrays.LAYOUTS):
        cond = arrays.arrange(arrays.hits(rng, (3, 5, 37), dtype, 0.1), layout)
        check_scans(cond)
        check_lanes(cond, [rng.integers(3)])


def test_special_values_are_true_unless_zero(engine):
    for dtype in arrays.DTYPES:
        # An odd period carries each value through every position of a vector.
        values = arrays.special_values(dtype)
        cond = np.tile(np.resize(values, len(values) | 1), 64)
        check("flatnonzero", cond)
        check("count_nonzero", arrays.byte_swapped(cond))


def test_sizes_around_every_seam(engine, rng):
    dtypes = itertools.cycle(arrays.DTYPES)
    for size, density in itertools.product(arrays.SEAM_SIZES, arrays.DENSITIES):
        check_scans(arrays.hits(rng, size, next(dtypes), density))


def test_zero_dimensional_empty_and_many_axes(engine, rng):
    for shape, density in itertools.product(arrays.AWKWARD_SHAPES, (0, 0.3, 1)):
        for dtype in (bool, np.float64):
            cond = arrays.in_any_layout(rng, arrays.hits(rng, shape, dtype, density))
            check_scans(cond)
            check_lanes(cond, {0, cond.ndim // 2, -1} if shape else ())


def test_coordinates_carry_over_rows_of_any_length(engine, rng):
    for length, density in itertools.product(arrays.LANE_LENGTHS, (0.003, 0.1, 0.6, 1)):
        for leading in ((2000 // length + 2,), (5, 300 // length + 1), (2, 3, 1, 2, 3)):
            cond = arrays.hits(rng, (*leading, length), density=density)
            for name in ("argwhere", "nonzero", "bounding_box"):
                check(name, cond)


def test_runs_of_hits_and_gaps(engine, rng):
    for mean_run in (5, 64, 700):
        mask = np.cumsum(rng.random(12_000) < 1 / mean_run) % 2 == 1
        for shape in ((-1,), (-1, 3), (40, -1), (10, 12, -1)):
            check_scans(mask.reshape(shape))


def test_transposed_input_around_every_tile_edge(engine, rng):
    sides = (2, 7, 8, 15, 16, 17, 33, 64, 65, 130)
    for dtype, shape in itertools.product(arrays.ONE_PER_WIDTH, itertools.product(sides, sides)):
        check("flatnonzero", np.asfortranarray(arrays.hits(rng, shape, dtype, 0.3)))


def test_every_order_of_axes_in_memory(engine, rng):
    values = arrays.hits(rng, (3, 18, 2, 21), np.int16, 0.02)
    for order in itertools.permutations(range(4)):
        cond = arrays.restride(values, order=order)
        check_scans(cond)
        check_lanes(cond)


def test_lanes_of_any_length_along_any_axis(engine, rng):
    dtypes = itertools.cycle(arrays.DTYPES)
    for length, lanes in itertools.product(arrays.LANE_LENGTHS, (1, 3, 67)):
        # About a third of the sparse lanes have no hit, and the rest have one almost anywhere.
        for density in (1 / (length + 1), 0.7):
            cond = arrays.hits(rng, (2, lanes, length), next(dtypes), density)
            check_lanes(cond, [-1])
            check_lanes(np.ascontiguousarray(cond.swapaxes(1, 2)), [1])


def test_counts_do_not_wrap_in_narrow_accumulators(engine):
    for shape in ((255, 70), (256, 70), (257, 70), (2**16 + 1, 2), (2, 2**16 + 1)):
        for axis in (None, 0, 1):
            check("count_nonzero", np.ones(shape, bool), axis)


def test_count_nonzero_over_every_set_of_axes(engine, rng):
    axis_sets = [axes for n in range(5) for axes in itertools.combinations(range(4), n)]
    for shape in ((3, 4, 5, 19), (9, 1, 70, 2), (2, 0, 3, 4)):
        values = arrays.hits(rng, shape, np.float32)
        for axis, keepdims in itertools.product([None, -2, (-1, 0), *axis_sets], (False, True)):
            check("count_nonzero", arrays.in_any_layout(rng, values), axis, keepdims=keepdims)


def test_count_nonzero_takes_the_axes_that_numpy_allows_on_a_scalar():
    for axis in (0, -1, ()):
        check("count_nonzero", 7, axis)


def test_bounding_box_of_a_few_scattered_hits(engine, rng):
    for shape in ((700,), (90, 3), (5, 200), (70, 70), (6, 11, 13), (20, 30, 3)):
        for count, layout in itertools.product((1, 2, 3), arrays.VALUE_KEEPING_LAYOUTS):
            cond = np.zeros(shape, np.uint8)
            cond.ravel()[rng.integers(cond.size, size=count)] = 1
            check("bounding_box", arrays.arrange(cond, layout))


@pytest.mark.parametrize("name", INDEXERS)
def test_every_index_dtype(engine, rng, name):
    for dtype, density in itertools.product(arrays.INTEGERS, (0.05, 0.6, 1)):
        # Each shape allows an index as great as the dtype holds, where that is affordable.
        extent = min(np.iinfo(dtype).max + 1, 2**16 if density < 0.1 else 1000)
        shapes = [(extent,), (extent // 8, 2, 4)]
        if name != "flatnonzero":
            shapes += [(2, extent), (extent, 3)]
        for shape in shapes:
            check(name, arrays.hits(rng, shape, density=density), dtype=dtype)


@pytest.mark.parametrize("name", INDEXERS)
def test_index_dtype_may_be_spelled_in_any_way(name):
    for dtype in ("u2", "int32", int, np.intc, np.longlong, np.ulonglong, np.dtype(np.int8)):
        check(name, [[0, 1], [1, 1]], dtype=dtype)


@pytest.mark.parametrize("name", INDEXERS)
def test_limit_keeps_the_first_hits(engine, rng, name):
    for shape, density in itertools.product([(5000,), (700, 3), (9, 20, 30)], (0, 0.01, 0.5, 1)):
        values = arrays.hits(rng, shape, np.uint8, density)
        count = int(np.count_nonzero(values))
        for limit in {0, 1, 2, 63, 64, 65, count // 2, max(count - 1, 0), count, count + 1, 2**80}:
            check(name, arrays.in_any_layout(rng, values), limit=limit, dtype=np.int16)


def test_limit_on_zero_dimensional_input():
    for name, value, limit in itertools.product(("argwhere", "flatnonzero"), (0, 7), (0, 1, 2)):
        check(name, value, limit=limit)


def test_where_with_one_argument_is_argwhere(rng):
    for shape in arrays.AWKWARD_SHAPES:
        check("where", arrays.hits(rng, shape))


def test_searches_stop_early(engine):
    # A full scan of this view would take days.
    endless = np.broadcast_to(np.array([0, 1, 0], np.uint8), (2**48, 3))
    for cond in (endless, cyops.lazy(endless) > 0):
        assert cyops.find_first(cond) == 1
        assert cyops.find_last(cond) == endless.size - 2
        assert cyops.argwhere(cond, limit=2).tolist() == [[0, 1], [1, 1]]
        assert cyops.flatnonzero(cond, limit=2).tolist() == [1, 4]
    assert cyops.find_first(endless[:, 1:2], 0).tolist() == [0]
    assert cyops.find_last(endless[:, 1:2], 0).tolist() == [2**48 - 1]


def test_large_arrays(default_tiles, rng):
    cases = [
        ((700_001,), bool, 0.001, "c"),
        ((611, 523), np.float32, 0.4, "c"),
        ((523, 611), np.uint8, 0.01, "fortran"),
        ((300, 301, 3), np.uint8, 0.05, "c"),
        ((40, 50, 70), np.float64, 0.0001, "permuted"),
        ((3, 100_001), np.int16, 0.00002, "byte-swapped"),
    ]
    for shape, dtype, density, layout in cases:
        cond = arrays.arrange(arrays.hits(rng, shape, dtype, density), layout)
        check_scans(cond)
        check_lanes(cond)
        check("argwhere", cond, limit=int(np.count_nonzero(cond) * 0.7), dtype=np.int32)


def test_bounding_box_of_one_hit_anywhere_in_transposed_operands(engine):
    # Square tiles leave slivers one item wide at the edges, where a hit may be in any row.
    for shape in ((9, 33), (17, 1, 17), (33, 9, 1)):
        zeros = np.zeros(shape, np.complex128, order="F")
        for index in np.ndindex(shape):
            x = np.zeros(shape, np.complex128)
            x[index] = 1
            assert cyops.bounding_box(cyops.lazy(x) != zeros) == tuple(
                slice(i, i + 1) for i in index
            )


def test_searches_stop_early_in_every_tile_of_lanes(default_tiles):
    for shape, axis in (((3, 2**44), 1), ((2**40, 20_000), 0)):
        endless = np.broadcast_to(True, shape)
        assert set(cyops.find_first(endless, axis).tolist()) == {0}
        assert set(cyops.find_last(endless, axis).tolist()) == {shape[axis] - 1}
        assert not cyops.is_strictly_increasing(endless, axis).any()
