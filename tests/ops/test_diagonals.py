"""The ops that build, read, replace, sum or keep diagonals."""

import itertools

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import check
from tests.support.twice import assert_exact

HUGE_OFFSETS = [sign * n for sign in (1, -1) for n in (2**31, 2**32, 2**63 - 1, 2**63, 10**30)]
SIDES = (0, 1, 2, 3, 4, 5, 8, 9, 17)


def check_matrix_ops(rng, x, offset):
    """Check each op that takes matrices and an offset."""
    diagonal = check("matrix_diag_part", x, offset)
    v = arrays.in_any_layout(rng, arrays.draw(rng, diagonal.shape, diagonal.dtype))
    check("matrix_set_diag", x, v, offset)
    check("triu", x, offset)
    check("tril", x, offset)
    check("matrix_band_part", x, abs(offset), 1)
    if x.dtype.kind != "M":
        check("trace", x, offset)


def test_every_dtype_in_every_layout(engine, rng):
    shapes = itertools.cycle([(11, 3, 3), (2, 3, 5, 7), (19, 18)])
    for dtype, layout in itertools.product(arrays.DTYPES, arrays.LAYOUTS):
        x = arrays.arrange(arrays.draw(rng, next(shapes), dtype), layout)
        offset = int(rng.integers(-2, 3))
        check_matrix_ops(rng, x, offset)
        check("matrix_diag", x, offset)
        check("diag", arrays.arrange(arrays.draw(rng, (2, 5), dtype), layout))
        check("diag_part", arrays.arrange(arrays.draw(rng, (3, 4, 3, 4), dtype), layout))


def test_every_offset_of_small_rectangles(engine, rng):
    dtypes = itertools.cycle(arrays.ONE_PER_WIDTH)
    for rows, columns in itertools.product(range(6), repeat=2):
        x = arrays.draw(rng, (7, rows, columns), next(dtypes))
        for offset in range(-rows - 1, columns + 2):
            check_matrix_ops(rng, x, offset)


def test_batches_of_tiny_square_matrices(engine, rng):
    for dtype, side in itertools.product(arrays.ONE_PER_WIDTH, SIDES[1:]):
        for batch in (1, 8, 67):
            check_matrix_ops(rng, arrays.draw(rng, (batch, side, side), dtype), 0)
            check("matrix_diag", arrays.draw(rng, (batch, side), dtype))


def test_rows_around_every_seam(engine, rng):
    dtypes = itertools.cycle(arrays.ONE_PER_WIDTH)
    for size in arrays.SEAM_SIZES:
        for shape, offset in (((5, size), size - 3), ((size, 5), 3 - size), ((2, 33, size), 1)):
            check_matrix_ops(rng, arrays.draw(rng, shape, next(dtypes)), offset)


def test_transposed_input_around_every_tile_edge(engine, rng):
    sides = (2, 7, 8, 15, 16, 17, 33, 65)
    for dtype, shape in itertools.product(arrays.ONE_PER_WIDTH, itertools.product(sides, sides)):
        check("triu", np.asfortranarray(arrays.draw(rng, shape, dtype)), -shape[0] // 2)


def test_offsets_of_any_size(rng):
    for shape, offset in itertools.product([(2, 2), (3, 4, 5)], HUGE_OFFSETS):
        check_matrix_ops(rng, arrays.draw(rng, shape, np.float64), offset)


def test_empty_batches_and_many_axes(engine, rng):
    for shape in arrays.AWKWARD_SHAPES:
        if len(shape) >= 2:
            x = arrays.in_any_layout(rng, arrays.draw(rng, shape, np.float32))
            check_matrix_ops(rng, x, 1)
            check("matrix_diag", arrays.draw(rng, shape[1:], np.int8), -1)


def test_every_band(engine, rng):
    counts = (-(10**30), -1, 0, 1, 2, 6, 2**63 - 1, 10**30)
    for shape in ((9, 4, 4), (3, 7), (7, 3), (2, 20, 70)):
        x = arrays.draw(rng, shape, np.float32)
        for num_lower, num_upper in itertools.product(counts, repeat=2):
            check("matrix_band_part", x, num_lower, num_upper)


@pytest.mark.parametrize("name", ["triu", "tril"])
def test_triangles_repeat_a_vector_as_rows(engine, rng, name):
    for size, k in itertools.product((0, 1, 3, 70), (-2, 0, 1)):
        v = arrays.in_any_layout(rng, arrays.draw(rng, size, np.float32))
        assert check(name, v, k).shape == getattr(np, name)(v, k).shape


def test_matrix_diag_of_any_length_and_offset(engine, rng):
    dtypes = itertools.cycle(arrays.ONE_PER_WIDTH)
    for length, offset in itertools.product((*SIDES, 64, 65), (-70, -2, -1, 0, 1, 3)):
        for batch in ((), (5,), (2, 1, 3)):
            check("matrix_diag", arrays.draw(rng, (*batch, length), next(dtypes)), offset)


@pytest.mark.parametrize(
    "shape", [(), (0,), (1,), (70,), (1, 4), (4, 1), (3, 0), (5, 6), (2, 3, 4)], ids=str
)
def test_diag_doubles_the_shape_and_diag_part_undoes_it(engine, rng, shape):
    x = arrays.draw(rng, shape, np.float64)
    built = check("diag", x)
    assert built.shape == (shape or (1,)) * 2
    assert_exact(cyops.diag_part(built), np.atleast_1d(x))
    check("diag_part", arrays.in_any_layout(rng, arrays.draw(rng, built.shape, np.int16)))


def test_trace_sums_left_to_right_in_every_layout(engine, rng):
    # Ordinary values, since one NaN or inf among the terms would hide the order of the rest.
    shapes = itertools.cycle([(67, 2, 2), (35, 3, 3), (19, 4, 4), (9, 9, 11), (2, 70, 67)])
    for dtype, layout in itertools.product(arrays.SUMMABLE, arrays.LAYOUTS):
        check("trace", arrays.arrange(arrays.draw(rng, next(shapes), dtype, special=False), layout))


def test_trace_of_a_long_diagonal_is_one_sum(engine, rng):
    for dtype in arrays.SUMMABLE:
        terms = arrays.draw(rng, 1100, dtype, special=False)
        check("trace", np.broadcast_to(terms, (1100, 1100)))


def test_trace_over_every_pair_of_axes(engine, rng):
    x = arrays.draw(rng, (3, 4, 5, 6), np.float32, special=False)
    for (axis1, axis2), offset in itertools.product(itertools.permutations(range(4), 2), (-1, 2)):
        check("trace", x, offset, axis1=axis1, axis2=axis2)
        check("trace", arrays.in_any_layout(rng, x), offset, axis1=axis1 - 4, axis2=axis2)


@pytest.mark.parametrize(
    ("terms", "dtype", "expected"),
    [
        ([True, True, True], bool, np.int64(3)),
        ([-128, -128], np.int8, np.int64(-256)),
        ([2**63 - 1, 1], np.int64, np.int64(-(2**63))),
        ([2**64 - 1, 2], np.uint64, np.uint64(1)),
        ([2**24, 1, 1], np.float32, np.float32(2**24 + 2)),
        ([2**24 * 1j, 1j, 1j], np.complex64, np.complex64((2**24 + 2) * 1j)),
        ([2**53, 1, 1], np.float64, np.float64(2**53)),
        ([60000, 60000, -60000], np.float16, np.float16(60000)),
        ([60000, 60000], np.float16, np.float16(np.inf)),
        ([-3e38, -3e38], np.float32, np.float32(-np.inf)),
        ([-0.0, -0.0], np.float32, np.float32(0.0)),
        # Rounding through float32 would drop the last term, and then the tie would go down.
        ([2048, 1, 2**-24], np.float16, np.float16(2050)),
        ([3, 4], "m8[h]", np.timedelta64(7, "h")),
        ([3, "NaT", 4], "m8[h]", np.timedelta64("NaT", "h")),
    ],
)
def test_trace_by_example(tier, terms, dtype, expected):
    assert_exact(check("trace", np.diag(np.array(terms, dtype))), expected)


@pytest.mark.skipif(arrays.BFLOAT16 is None, reason="needs ml_dtypes")
def test_trace_rounds_bfloat16_once(tier):
    for last_term, expected in ((2**-40, 258), (0, 256), (-(2**-40), 256)):
        x = np.diag(np.array([256, 1, last_term], arrays.BFLOAT16))
        assert check("trace", x) == expected


def test_matrix_set_diag_broadcasts_the_values(engine, rng):
    x = arrays.draw(rng, (3, 11, 4, 6), np.float64)
    for shape in ((), (1,), (4,), (11, 1), (11, 4), (3, 1, 4), (3, 11, 4)):
        check("matrix_set_diag", x, arrays.draw(rng, shape, np.float64), 1)


@np.errstate(all="ignore")  # Narrowing may overflow to inf, and a signalling NaN raises a flag.
def test_matrix_set_diag_casts_within_a_kind_or_upward(engine, rng):
    kinds = [(arrays.BOOL,), arrays.INTEGERS, arrays.FLOATS, arrays.COMPLEXES]
    for lower, upper in itertools.combinations_with_replacement(kinds, 2):
        for v_dtype, x_dtype in itertools.product(lower, upper):
            # Whether one integer dtype goes into another depends on the values.
            if not lower is upper is arrays.INTEGERS:
                x = arrays.draw(rng, (30, 3, 3), x_dtype)
                check("matrix_set_diag", x, arrays.draw(rng, (30, 3), v_dtype))


def test_matrix_set_diag_takes_integers_wherever_they_fit():
    for v_dtype, x_dtype in itertools.product(arrays.INTEGERS, (arrays.BOOL, *arrays.INTEGERS)):
        x, held = np.zeros((2, 2), x_dtype), np.iinfo(v_dtype)
        low, high = (
            (0, 1) if x_dtype.kind == "b" else (np.iinfo(x_dtype).min, np.iinfo(x_dtype).max)
        )
        check("matrix_set_diag", x, np.array([max(low, held.min), min(high, held.max)], v_dtype))
        check("matrix_set_diag", x, high)
        for outside in (n for n in (low - 1, high + 1) if held.min <= n <= held.max):
            for v in (outside, np.array([0, outside], v_dtype)):
                with pytest.raises(OverflowError, match=f"^matrix_set_diag.*{outside}"):
                    cyops.matrix_set_diag(x, v)


def test_matrix_set_diag_takes_scalars_lists_and_other_time_units():
    cases = [
        (np.float32, (True, 3, 0.1, [1, 2.5])),
        (np.complex64, (3, 0.1, 1 - 2j)),
        (np.uint8, (True, [7, 255])),
        ("M8[s]", (np.datetime64("2024-02"), np.array([-1500, "NaT"], "M8[ms]"))),
        (
            "m8[s]",
            (
                np.timedelta64(2, "h"),
                np.timedelta64("NaT", "W"),
                np.array([-1500, "NaT"], "m8[ms]"),
            ),
        ),
    ]
    for dtype, values in cases:
        for v in values:
            check("matrix_set_diag", np.ones((2, 2), dtype), v)


def test_results_large_enough_to_start_as_zeroed_pages(rng):
    # From 32 MiB the kernels leave the zeros to the allocator.
    row = arrays.draw(rng, 2050, np.float64)
    check("matrix_band_part", np.broadcast_to(row, (2050, 2050)), 700, 3)
    check("matrix_diag", row, 1)


def test_large_arrays(default_tiles, rng):
    cases = [
        ((30_001, 3, 3), np.float32, "c"),
        ((701, 613), np.uint8, "c"),
        ((413, 401), np.float64, "fortran"),
        ((50, 33, 65), np.int16, "stepped"),
        ((3, 40_001), np.complex64, "c"),
    ]
    for shape, dtype, layout in cases:
        x = arrays.arrange(arrays.draw(rng, shape, dtype, special=False), layout)
        check_matrix_ops(rng, x, -1)
    check("matrix_diag", arrays.draw(rng, (30_001, 3), np.float32))
    check("diag", arrays.draw(rng, 1100, np.float32))


def test_integers_do_not_wrap_on_their_way_into_timedeltas():
    for v in (np.array([1, 2**63], np.uint64), 2**63):
        with pytest.raises(OverflowError, match=f"^matrix_set_diag: {2**63}"):
            cyops.matrix_set_diag(np.zeros((2, 2), "m8[s]"), v)
