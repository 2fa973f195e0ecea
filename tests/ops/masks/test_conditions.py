"""A `Condition` has the truth of the same expression in NumPy, whichever op evaluates it."""

import datetime
import functools
import itertools
import operator
from fractions import Fraction

import numpy as np
import pytest

import cyops
from tests.support import arrays, oracles
from tests.support.differential import COMPARISONS, CONNECTIVES, PREDICATES, check
from tests.support.twice import assert_exact

CALENDAR_UNITS = ("Y", "M", "3M")
FIXED_UNITS = ("W", "D", "h", "15m", "s", "ms", "us", "ns")

pytestmark = [
    # Comparing a NaN, or rounding a scalar to a narrow float, may raise a floating-point flag.
    pytest.mark.filterwarnings("ignore:(invalid value|overflow) encountered"),
    # NumPy 2.5 deprecates times without a unit, but still compares them.
    pytest.mark.filterwarnings("ignore:The 'generic' unit:DeprecationWarning"),
]


def check_truth(expression):
    check("flatnonzero", expression)


def check_comparisons(x, other, comparisons=COMPARISONS):
    for compare in comparisons:
        check_truth(lambda lazy, compare=compare: compare(lazy(x), other))


def check_every_consumer(rng, expression):
    shape = expression(oracles.lazy).shape
    x = arrays.draw(rng, shape, np.float32)
    for name in ("where", "nonzero", "bounding_box"):
        check(name, expression)
    for name in ("count_nonzero", "find_first", "find_last"):
        for axis in (None, 0, -1):
            check(name, expression, axis)
    check("flatnonzero", expression, limit=70)
    check("boolean_mask", x, expression)
    check("boolean_mask", arrays.draw(rng, (2, *shape, 3), np.uint8), expression, 1)
    check("where", expression, x, 0)


def test_special_values_of_every_pair_of_dtypes(engine):
    pairs = [*itertools.product(arrays.NUMBERS, repeat=2), *((t, t) for t in arrays.TIMES)]
    for dtypes in pairs:
        x, y = np.meshgrid(*map(arrays.special_values, dtypes))
        check_comparisons(x, y)


def test_special_values_against_scalars_of_their_own_dtype(tier):
    for dtype in arrays.DTYPES:
        values = arrays.special_values(dtype)
        x = np.resize(values, 64 + len(values))
        for scalar in values:
            check_comparisons(x, scalar)


def test_numpy_scalars_of_another_dtype_promote(rng):
    for x_dtype, scalar_dtype in itertools.permutations(arrays.NUMBERS, 2):
        x = arrays.special_values(x_dtype)
        for scalar in rng.permutation(arrays.special_values(scalar_dtype))[:8]:
            check_comparisons(x, scalar)


def test_python_scalars_are_weak_even_outside_the_dtype():
    edges = [2**power + step for power in (0, 7, 8, 16, 24, 31, 32, 53, 63, 64) for step in (-1, 1)]
    integers = [*edges, *(-n for n in edges), 128, -128, 2**63, -(2**63), 2**64, 10**30]
    floats = [0.1, 7.5, -0.0, -0.5, 1e-50, 255.0, 65520.0, 2.0**53, 2.0**63, 2.0**64, 1e300]
    others = [True, False, np.inf, -np.inf, np.nan, 1 + 0j, 0.1j, complex(1, np.nan)]
    for dtype in arrays.NUMBERS:
        # NumPy compares bool, and some releases of ml_dtypes bfloat16, by way of int64.
        bounded = dtype.name in ("bool", "bfloat16")
        usable = [n for n in integers if not bounded or abs(n) < 2**63]
        for scalar in usable + floats + others:
            check_comparisons(arrays.special_values(dtype), scalar)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_integers_round_to_float64_before_they_meet_a_float(tier, dtype):
    for edge in (2**53, 2**54, 2**63 - 2**10):
        x = np.array(range(edge - 600, edge + 600), dtype)
        for scalar in (np.nextafter(float(edge), 0), float(edge), np.float32(edge)):
            check_comparisons(x, scalar)


def test_an_operand_may_stand_on_either_side(rng):
    x, y = rng.integers(3, size=(2, 100), dtype=np.int16)
    operands = (1, 1.5, True, np.uint8(1), np.float32(1), np.array(1), y, y.tolist())
    for compare, other in itertools.product(COMPARISONS, operands):
        check_comparisons(x, other, [compare])
        check_truth(lambda lazy, compare=compare, other=other: compare(other, lazy(x)))
        check_truth(lambda lazy, compare=compare, other=other: compare(lazy(other), lazy(x)))


@pytest.mark.parametrize(
    ("kind", "units"),
    [("M8", CALENDAR_UNITS + FIXED_UNITS), ("m8", CALENDAR_UNITS), ("m8", FIXED_UNITS)],
    ids=["datetime", "calendar-timedelta", "fixed-timedelta"],
)
def test_times_in_different_units(tier, rng, kind, units):
    for x_unit, y_unit in itertools.permutations(units, 2):
        x = rng.integers(-250, 250, 150).astype(f"{kind}[{x_unit}]")
        # The same moments give or take a tick, so that a conversion that is off by one shows.
        y = x.astype(f"{kind}[{y_unit}]")
        y.view(np.int64)[:] += rng.integers(-1, 2, y.size)
        x[::11] = y[::13] = "NaT"
        check_comparisons(x, y)
        check_comparisons(x, y[1])
        check_comparisons(y, x[0], [operator.lt, operator.ne])


def test_leap_years_across_the_centuries(tier):
    months = np.arange("-0401-01", "2401-01", 7, dtype="M8[M]")
    for coarse in (months, months.astype("M8[Y]")):
        check_comparisons(coarse, coarse.astype("M8[D]"), [operator.eq])


def test_times_without_a_unit(rng):
    for dtype in arrays.TIMES:
        x = arrays.draw(rng, 200, dtype)
        check_comparisons(x, np.full(200, "NaT", dtype.char))
    check_comparisons(arrays.draw(rng, 200, "m8[15m]"), arrays.draw(rng, 200, np.int64).view("m8"))


def test_timedeltas_against_integers(rng):
    x = arrays.draw(rng, 200, arrays.TIMEDELTA)
    for other in (1, np.int8(1), arrays.draw(rng, 200, np.int32)):
        check_comparisons(x, other)


def test_kinds_that_cannot_be_ordered_are_never_equal():
    dates = np.array([0, 1], "M8[s]")
    for x, other in ((dates, 1.0), (dates, np.ones(2)), (np.arange(2), "1")):
        check_comparisons(x, other, [operator.eq, operator.ne])


def test_predicates_on_every_dtype_in_every_layout(engine):
    for dtype in arrays.DTYPES:
        values = np.resize(arrays.special_values(dtype), (5, 67))
        for x, predicate in itertools.product(arrays.in_every_layout(values), PREDICATES):
            check_truth(lambda lazy, x=x, predicate=predicate: predicate(lazy(x)))


def test_comparisons_on_every_dtype_in_every_layout(engine, rng):
    for dtype, layout in itertools.product(arrays.DTYPES, arrays.LAYOUTS):
        x, y = arrays.draw(rng, (2, 3, 5, 23), dtype)
        compare = COMPARISONS[rng.integers(len(COMPARISONS))]
        for other in (y[0, 0, 0], arrays.in_any_layout(rng, y)):
            check_comparisons(arrays.arrange(x, layout), other, [compare])


def test_negation_sets_no_bit_beyond_the_end(engine, rng):
    for size, dtype in itertools.product(arrays.SEAM_SIZES, arrays.ONE_PER_WIDTH):
        x = arrays.draw(rng, size, dtype)
        for name in ("flatnonzero", "count_nonzero", "find_last"):
            check(name, lambda lazy, x=x: ~(lazy(x) == 1))


def test_connectives_take_conditions_and_bool_arrays_on_either_side(engine, rng):
    x = arrays.draw(rng, (7, 45), np.float32)
    mask = arrays.hits(rng, x.shape)
    for connect, other in itertools.product(CONNECTIVES, (mask, mask[0], np.True_, np.False_)):
        check_truth(lambda lazy, c=connect, other=other: c(lazy(x) > 0, other))
        check_truth(lambda lazy, c=connect, other=other: ~c(other, ~(lazy(x) > 0)))
        check_truth(lambda lazy, c=connect, other=other: c(lazy(x) <= 1, lazy(other) == 1))


def test_operands_broadcast(engine, rng):
    shapes = ((), (3,), (67, 1), (4, 1, 1), (4, 67, 3), (0, 1, 1, 1))
    for operand_shapes in itertools.product(shapes, repeat=3):
        x, y, z = (arrays.draw(rng, shape, np.int8) for shape in operand_shapes)
        check("argwhere", lambda lazy, x=x, y=y, z=z: (lazy(x) < y) ^ (lazy(z) > 0))


def test_every_op_evaluates_every_kind_of_condition(engine, rng):
    x = arrays.draw(rng, (9, 11, 13), np.float32)
    y = np.asfortranarray(arrays.draw(rng, x.shape, np.uint8))
    bad = arrays.hits(rng, (11, 1), density=0.2)
    expressions = [
        lambda lazy: lazy(x) > 0.5,
        lambda lazy: lazy(y) == 200,
        lambda lazy: lazy(x) <= y,
        lambda lazy: lazy(y) > 300,
        lambda lazy: lazy(y) > -2,
        lambda lazy: lazy(y).isfinite(),
        lambda lazy: lazy(x).isnan() | lazy(x).isinf(),
        lambda lazy: (lazy(y) > 10) & (lazy(y) <= 50) & ~bad,
        lambda lazy: ~((lazy(x) < 0) ^ (lazy(y[0]) >= lazy(x[:, :1]))),
    ]
    for expression in expressions:
        check_every_consumer(rng, expression)


@pytest.mark.parametrize("connect", CONNECTIVES)
def test_deep_expressions_leaning_either_way(engine, rng, connect):
    x = rng.integers(200, size=700)
    compare = operator.ne if connect is operator.and_ else operator.eq

    def terms(lazy):
        return [compare(lazy(x), n) for n in range(60)]

    check_truth(lambda lazy: functools.reduce(connect, terms(lazy)))
    check_truth(lambda lazy: functools.reduce(lambda a, b: connect(b, a), terms(lazy)))


def test_a_condition_may_recur_in_an_expression(engine, rng):
    x = arrays.draw(rng, 500, np.float64)

    def expression(lazy):
        positive = lazy(x) > 0
        small = positive & (lazy(x) < 1)
        return (small | ~positive) ^ (small & positive)

    check_truth(expression)


@pytest.mark.parametrize("shape", [*arrays.AWKWARD_SHAPES, (1000,), (33, 31)], ids=str)
def test_shape_ndim_and_mask(rng, shape):
    x = arrays.in_any_layout(rng, arrays.draw(rng, shape, np.int32))
    cond = cyops.lazy(x) > 0
    assert isinstance(cond, cyops.Condition)
    assert (cond.shape, cond.ndim) == (shape, len(shape))
    assert_exact(np.asarray(cond), np.array(x > 0, order="C"))


def test_mask_in_every_layout(engine, rng):
    for x in arrays.in_every_layout(arrays.draw(rng, (5, 7, 29), np.uint16)):
        expected = np.ascontiguousarray(x > 1)
        assert_exact(np.asarray(cyops.lazy(x) > 1), expected)
        assert_exact(np.asarray(cyops.lazy(x) > 1, np.float32), expected.astype(np.float32))


@pytest.mark.parametrize("changed", range(3))
def test_a_change_of_any_operand_leaves_it_as_it_was(changed):
    x, threshold, mask = operands = np.array([1, 5, 9]), np.array(4), np.ones(3, bool)
    cond = (cyops.lazy(x) > threshold) & mask
    assert cyops.flatnonzero(cond).tolist() == [1, 2]
    operands[changed].flat[0] = 0
    assert cyops.flatnonzero(cond).tolist() == [1, 2]


def test_combining_leaves_the_parts_as_they_were():
    x = cyops.lazy(np.arange(5))
    above = x > 1
    both = above & (x < 4)
    assert cyops.flatnonzero(~above).tolist() == [0, 1]
    assert cyops.flatnonzero(above).tolist() == [2, 3, 4]
    assert cyops.flatnonzero(both).tolist() == [2, 3]


def test_a_bare_lazy_means_its_array(rng):
    x, mask = arrays.draw(rng, (4, 4), np.float32), arrays.hits(rng, (4, 4))
    for name in ("argwhere", "count_nonzero", "is_sorted", "trace", "triu", "diag"):
        check(name, lambda lazy: lazy(x))
    check("boolean_mask", lambda lazy: lazy(x), lambda lazy: lazy(mask))
    check("where", lambda lazy: lazy(mask), lambda lazy: lazy(x), x.T)


def test_a_condition_given_as_data_means_its_mask(rng):
    x = arrays.draw(rng, (4, 4), np.int8)
    for name in ("first_unsorted", "trace", "triu"):
        check(name, lambda lazy: lazy(x) > 0)


def test_a_condition_has_no_truth_value():
    x = cyops.lazy(np.array([0.5]))
    for misuse in (lambda: bool(x > 0), lambda: 0 < x < 1, lambda: (x > 0) and (x < 1)):
        with pytest.raises(TypeError, match=r"(?s)&.*\|"):
            misuse()


@pytest.mark.parametrize(
    "build",
    [
        lambda lazy: lazy(np.arange(3)) < np.arange(4),
        lambda lazy: (lazy(np.arange(3)) > 0) & np.ones(4, bool),
        lambda lazy: lazy(np.arange(3)) < np.datetime64("2024"),
        lambda lazy: lazy(np.arange(3)) < "one",
        lambda lazy: lazy(np.ones(3, "m8[M]")) < np.timedelta64(30, "D"),
        lambda lazy: (lazy(np.arange(3)) > 0) & np.ones(3),
        lambda lazy: np.isnan(lazy(["a"])),
        lambda lazy: lazy(np.ones(3)) < 10**400,
        lambda lazy: lazy(np.ones(3, np.uint8)) + 256,
        lambda lazy: -lazy(np.ones(3, bool)),
        lambda lazy: lazy(np.ones(3)) << 1,
        lambda lazy: lazy(np.ones(3, "M8[s]")) * 2,
    ],
)
def test_invalid_expressions_raise_as_in_numpy(build):
    errors = (TypeError, ValueError, OverflowError)
    with pytest.raises(errors) as in_numpy:
        build(np.asarray)
    with pytest.raises(next(e for e in errors if isinstance(in_numpy.value, e)), match=r"^lazy: "):
        build(cyops.lazy)


def test_a_condition_does_not_combine_with_integers():
    integers = np.arange(3)
    cond = cyops.lazy(integers) > 0
    for connect, other in itertools.product(CONNECTIVES, (integers, cyops.lazy(integers), 1)):
        for operands in ((cond, other), (other, cond)):
            with pytest.raises(TypeError, match="bind tighter"):
                connect(*operands)


def test_large_arrays(default_tiles, rng):
    x = arrays.draw(rng, (401, 523), np.float32)
    y = np.asfortranarray(arrays.draw(rng, x.shape, np.int16))
    check_every_consumer(rng, lambda lazy: (lazy(x) > 10) & (lazy(x) < y) | lazy(x[0]).isinf())


def test_counts_of_one_test_over_long_runs_at_any_address(default_tiles, rng):
    # Such counts add flags in byte-wide counters, from the first whole cache line on.
    for dtype, start in itertools.product(arrays.DTYPES, (0, 1, 13)):
        mixed = arrays.draw(rng, 9001, dtype)
        for x in (mixed[start:], np.ones(9001, dtype)[start:], np.zeros(9001, dtype)[start:]):
            check("count_nonzero", x)
            for predicate in PREDICATES:
                check("count_nonzero", lambda lazy, x=x, test=predicate: test(lazy(x)))
            for compare, other in itertools.product(COMPARISONS, (x[5], mixed[: x.size])):
                check("count_nonzero", lambda lazy, x=x, f=compare, y=other: f(lazy(x), y))


def test_tests_of_rows_and_columns_broadcast_over_a_large_shape(engine, rng):
    image, row, column = rng.random((300, 310)), rng.random(310), rng.random((300, 1))
    check("argwhere", lambda lazy: (lazy(row) > 0.5) & (lazy(column) <= 0.5))
    check("count_nonzero", lambda lazy: (lazy(image) > row) ^ ~lazy(column).isnan(), 0)


@pytest.mark.parametrize("compare", COMPARISONS)
def test_scalars_of_pandas_and_python_compare_as_in_numpy(compare):
    pd = pytest.importorskip("pandas")
    dates = np.array(["2019-01-01", "2020-01-01", "2021-01-01"], "M8[s]")
    spans = np.array([1, 2, 3], "m8[s]")
    for x, scalar in (
        (dates, datetime.datetime(2020, 1, 1)),
        (dates.astype("M8[ns]"), pd.Timestamp("2020-01-01")),
        (dates.astype("M8[D]"), pd.Timestamp("2020-01-01")),
        (dates, pd.Timestamp("2019-12-31 19:00", tz="America/New_York")),
        (spans, datetime.timedelta(seconds=2)),
        (spans.astype("m8[ns]"), pd.Timedelta(seconds=2)),
        (np.array([0, 0.5, 1]), Fraction(1, 2)),
    ):
        mask = np.asarray(compare(cyops.lazy(x), scalar))
        assert mask.tolist() == [compare(rank, 1) for rank in range(3)]
