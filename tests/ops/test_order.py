"""The order checks, on data that is sorted but for a few well-placed flaws."""

import itertools

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import NAN_RULES, ORDER_OPS, check

OPTIONS = [
    {"strict": strict, "descending": descending, "nan": nan}
    for strict, descending, nan in itertools.product((False, True), (False, True), NAN_RULES)
]


def nearly_sorted(rng, shape, dtype, axis, options, flaws):
    """Return values in the order that `options` ask for, with `flaws` of them replaced."""
    x = arrays.ascending(rng, shape, dtype, axis, ties=not options["strict"])
    if options["descending"]:
        x = np.flip(x, axis).copy()
    if x.size:
        x.ravel()[rng.integers(x.size, size=flaws)] = arrays.draw(rng, flaws, dtype)
    return x


def any_options(rng):
    return OPTIONS[rng.integers(len(OPTIONS))]


def check_order(x, axis, options):
    check("first_unsorted", x, axis, **options)
    check("is_sorted", x, axis, **options)


def test_every_pair_of_special_values_under_every_option(engine):
    for dtype in arrays.ORDERED:
        values = arrays.special_values(dtype)
        pairs = np.stack(np.meshgrid(values, values)).reshape(2, -1)
        for options in OPTIONS:
            check("first_unsorted", pairs, 0, **options)
            check("is_sorted", np.ascontiguousarray(pairs.T), 1, **options)


def test_every_dtype_in_every_layout(engine, rng):
    for dtype, layout in itertools.product(arrays.ORDERED, arrays.LAYOUTS):
        for axis, flaws in ((None, rng.integers(2)), (rng.integers(3), 20)):
            options = any_options(rng)
            x = nearly_sorted(rng, (3, 4, 19), dtype, axis, options, flaws)
            check_order(arrays.arrange(x, layout), axis, options)


def test_sizes_around_every_seam(engine, rng):
    for dtype, size in itertools.product(arrays.ORDERED, arrays.SEAM_SIZES):
        options = any_options(rng)
        x = nearly_sorted(rng, size, dtype, None, options, flaws=0)
        check("first_unsorted", x, **options)
        x[-1:] = x[:1]
        check("first_unsorted", x, **options)


def test_lanes_of_any_length_along_any_axis(engine, rng):
    dtypes = itertools.cycle(arrays.ORDERED)
    for length, lanes in itertools.product(arrays.LANE_LENGTHS, (1, 2, 3, 16, 67)):
        for shape, axis in (((2, lanes, length), -1), ((2, length, lanes), 1)):
            options = any_options(rng)
            check_order(
                nearly_sorted(rng, shape, next(dtypes), axis, options, lanes), axis, options
            )


def test_the_step_from_one_lane_to_the_next_does_not_count(engine):
    for length in arrays.LANE_LENGTHS:
        x = np.tile(np.arange(length, dtype=np.int16), (70, 1))
        assert cyops.is_strictly_increasing(x, 1).all()
        assert cyops.first_unsorted(x, strict=True) == length


def test_the_step_from_one_row_to_the_next_counts_when_flattened(engine):
    for shape in ((9, 2), (5, 70), (3, 4, 5), (18, 17)):
        for layout in arrays.VALUE_KEEPING_LAYOUTS:
            x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
            assert cyops.is_strictly_increasing(arrays.arrange(x, layout))
            x[-1] -= 1.5
            assert cyops.first_unsorted(arrays.arrange(x, layout)) == x.size - x[-1].size


def test_runs_of_nan_at_the_start_middle_and_end(engine, rng):
    runs = (np.s_[:1], np.s_[63:65], np.s_[-1:], np.s_[-70:], np.s_[:])
    for dtype, options in itertools.product(filter(arrays.has_nan, arrays.ORDERED), OPTIONS):
        x = nearly_sorted(rng, (len(runs), 600), dtype, 1, options, flaws=0)
        for lane, run in zip(x, runs, strict=True):
            lane[run] = arrays.nan_of(dtype)
            check("first_unsorted", lane, **options)
        check("first_unsorted", x, 1, **options)


def test_the_least_of_many_flaws_is_reported(engine, rng):
    for start in rng.integers(1, 20_000, size=30):
        x = np.arange(20_000.0)
        x[start:] *= -1
        assert cyops.first_unsorted(x) == start


@pytest.mark.parametrize("name", ORDER_OPS)
def test_zero_dimensional_empty_and_many_axes(engine, rng, name):
    for shape in arrays.AWKWARD_SHAPES:
        for axis in {None, 0, len(shape) // 2, -1} if shape else [None]:
            for x in (arrays.ascending(rng, shape, "f4", axis), arrays.draw(rng, shape, "f4")):
                check(name, arrays.in_any_layout(rng, x), axis)


@pytest.mark.parametrize(
    ("x", "strict", "descending", "fail", "last", "pass_"),
    [
        ([np.nan], True, False, -1, -1, -1),
        ([1, 2, np.nan], True, False, 2, -1, -1),
        ([2, 1, np.nan], True, True, 2, -1, -1),
        ([np.nan, 2, 1], False, True, 1, 1, -1),
        ([1, np.nan, np.nan], False, False, 1, -1, -1),
        ([1, np.nan, np.nan], True, False, 1, 2, -1),
        ([5, np.nan, 1, 0], False, False, 1, 2, 3),
        ([0.0, -0.0, 0.0], False, False, -1, -1, -1),
        ([-0.0, 0.0], True, False, 1, 1, 1),
    ],
)
def test_nan_rules_by_example(x, strict, descending, fail, last, pass_):
    for nan, expected in zip(NAN_RULES, (fail, last, pass_), strict=True):
        assert check("first_unsorted", x, strict=strict, descending=descending, nan=nan) == expected


@pytest.mark.parametrize("name", ["is_strictly_increasing", "is_non_decreasing"])
def test_the_named_checks_pass_their_options_on(name):
    x = np.array(list(itertools.product([0, 1, np.nan], repeat=3)))
    for nan in NAN_RULES:
        check(name, x, 1, nan=nan)
        for lane in x:
            check(name, lane, nan=nan)
            check(name, lane, 0, nan=nan)


def test_checks_stop_early(engine):
    # A full scan of this view would take days.
    endless = np.broadcast_to(np.array([1, 2, 0], np.uint8), (2**48, 3))
    assert cyops.first_unsorted(endless) == 2
    assert cyops.is_non_decreasing(endless) is False
    assert cyops.first_unsorted(endless, 0, strict=True).tolist() == [1, 1, 1]


def test_large_arrays(default_tiles, rng):
    cases = [
        ((600_001,), np.uint8, "c"),
        ((411, 523), np.float32, "c"),
        ((523, 211), np.float64, "fortran"),
        ((60_001, 3), np.int64, "c"),
        ((30, 40, 70), arrays.DATETIME, "byte-swapped"),
    ]
    options = {"strict": False, "descending": False, "nan": "last"}
    for shape, dtype, layout in cases:
        for axis, flaws in ((None, 0), (None, 2), (0, 3), (-1, 200)):
            x = nearly_sorted(rng, shape, dtype, axis, options, flaws)
            check("first_unsorted", arrays.arrange(x, layout), axis, **options)


def test_one_break_at_either_end_of_a_long_run_at_any_address(tier):
    # A tile is screened in three parts: up to a cache line, whole groups of 64, and the rest.
    for dtype, start in itertools.product((np.int32, np.float32, np.float64), (0, 1, 5)):
        x = np.arange(70_000, dtype=dtype)[start:]
        seam = 131_072 // x.itemsize
        for place in (*range(seam - 70, seam + 70, 3), *range(x.size - 70, x.size, 3)):
            x[place] -= 2
            for nan in NAN_RULES:
                assert cyops.first_unsorted(x, nan=nan) == place
            x[place] += 2
        assert cyops.is_strictly_increasing(x)


def test_lanes_down_long_rows(default_tiles, rng):
    # Rows that fill whole words of bits are compared in place, a pair of rows at a time.
    for dtype, options in itertools.product((np.uint8, np.float32), OPTIONS):
        x = nearly_sorted(rng, (5, 70_000), dtype, 0, options, 40)
        check("first_unsorted", x, 0, **options)
        check("is_sorted", x[::-1, 64:4160], 0, **options)
