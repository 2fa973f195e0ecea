"""The error bounds on the inputs that strain them most, and the same bits on every engine."""

import math
from fractions import Fraction

import numpy as np
import pytest

import cyops
from cyops import _runtime, lazy
from tests.support import arrays
from tests.support.engines import TIERS
from tests.support.kernel_calls import repeated
from tests.support.reduce_oracle import VARIANCE_ERROR, check, exact_squares
from tests.support.twice import assert_exact


def as_lanes(vector):
    """Yield arrays and axes, in each of whose lanes lie the vector's items."""
    yield vector, None
    yield repeated(vector, 3, vector.size), 1
    yield np.repeat(vector[:, None], 3, 1), 0
    yield repeated(vector[:, None], vector.size, 70), 0
    yield repeated(vector.reshape(-1, 1, 8), vector.size // 8, 2, 8), (0, 2)


def assert_accurate(actual, exact, magnitudes):
    """One unit in the last place, and a millionth of one of the sum of the magnitudes."""
    unit, large_unit = (
        Fraction(float(np.spacing(actual.dtype.type(abs(x))))) for x in (exact, magnitudes)
    )
    for each in np.unique(actual).tolist():
        assert abs(Fraction(each) - exact) <= unit + large_unit / 10**6


def strained(rng, kind, dtype):
    """The items, and their exact sum."""
    x = np.full(2**17, 0.1 if kind == "tenths" else np.finfo(dtype).eps / 2 * 1.001)
    if kind == "cancelling":
        x = rng.normal(size=x.size // 2) * 10.0 ** rng.integers(-8, 8, x.size // 2)
        x = rng.permutation(np.concatenate([x, -x * (1 + 1e-9)]))
    x = x.astype(dtype)
    x[:64] = 1
    total = math.fsum(x.tolist())
    return x, Fraction(total) + Fraction(math.fsum([*x.tolist(), -total]))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kind", ["tenths", "just over half an ulp", "cancelling"])
def test_a_sum_is_within_a_unit_in_its_last_place(tier, rng, kind, dtype):
    x, exact = strained(rng, kind, dtype)
    magnitudes = abs(x).sum(dtype=float)
    for lanes, axis in as_lanes(x):
        assert_accurate(cyops.sum(lanes, axis), exact, magnitudes)
        assert_accurate(cyops.mean(lanes, axis), exact / x.size, magnitudes / x.size)
        assert_accurate(cyops.sum(lanes * 1j, axis).imag, exact, magnitudes)
    assert_accurate(cyops.fuse(lambda x: (x * 1).sum(), min_size=0)(x), exact, magnitudes)
    holes = np.stack([x, np.full_like(x, np.nan)], 1).ravel()
    assert_accurate(cyops.sum(holes, nan="omit"), exact, magnitudes)


@pytest.mark.parametrize("columns", [1, 2, 3, 4, 5, 7, 8, 10, 21, 32, 33, 63])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_lanes_that_are_joined_together_each_keep_their_errors(tier, rng, dtype, columns):
    """Each lane cancels, so that its sum is made of what the additions have lost."""
    for n_items in (50, 130, 2100):
        half = rng.normal(
            size=(2 + 2000 // n_items, n_items // columns // 2 + 1, columns * dtype().nbytes // 8)
        )
        x = rng.permuted(np.concatenate([half, -half * (1 + 1e-15)], 1), axis=1).view(dtype)
        check("sum", x, 1)
        check("mean", x, 1, where=abs(x) < 1.5)
        with _runtime.forced(simd=TIERS[0]):
            expected = cyops.sum(x, 1)
        assert cyops.sum(x, 1).tobytes() == expected.tobytes()


@pytest.mark.parametrize("columns", [1, 2, 3, 5, 9, 63])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_a_short_lane_takes_nothing_from_its_neighbours(tier, rng, dtype, columns):
    """Vectors reach past a lane, whatever lies there, and however many items are left over."""
    for rows in range(48 // columns + 1, 48 // columns + 10):
        x = rng.integers(-99, 99, (70, rows, columns)).astype(dtype)
        x[1::3], x[2::3, :, ::2] = np.nan, np.finfo(float).max
        where = arrays.hits(rng, x.shape)
        assert (cyops.sum(x, 1)[::3] == x[::3].sum(1)).all()
        assert (cyops.sum(x, 1, where=where)[::3] == x[::3].sum(1, where=where[::3])).all()
        assert (cyops.mean(x, 1)[2::3] == x[2::3, 0])[:, ::2].all()


@pytest.mark.parametrize("kind", ["tenths", "cancelling"])
def test_a_sum_of_dask_blocks_is_as_accurate(rng, kind):
    x, exact = strained(rng, kind, np.float64)
    chunked = pytest.importorskip("dask.array").from_array(x, 3001)
    assert_accurate(cyops.sum(chunked).compute(), exact, abs(x).sum())
    assert_accurate(cyops.mean(chunked).compute(), exact / x.size, abs(x).mean())


def test_a_mean_of_a_quarter_billion_tenths():
    assert cyops.mean(repeated(np.full(1024, 0.1), 2**18, 1024)) == 0.1


EQUAL_ITEMS = [0.1, 1 / 3, -np.finfo(float).max, 1.7e308, 1e300, 3e-308, -1e-310, 5e-324]
EQUAL_ITEMS += [np.float32(1000.1), np.float16(0.1), 0.1 - 0.7j, 2**63 - 1, -(2**60) - 256]


@pytest.mark.parametrize("value", EQUAL_ITEMS)
def test_the_mean_of_equal_items_is_that_item(engine, value):
    expected = np.mean(np.array([value]))
    for n in (2, 3, 7, 49, 1000, 10_007):
        x = np.full(n, value)
        for lanes, axis in [(x, None), (repeated(x, 70, n), 1), (repeated(x[:, None], n, 70), 0)]:
            assert (cyops.mean(lanes, axis) == expected).all()


@pytest.mark.parametrize("value", [*EQUAL_ITEMS, np.longdouble(1) / 10])
def test_equal_items_in_dask_blocks_and_in_dtypes_without_a_kernel(value):
    x = np.full(1003, value)
    for items in (x, pytest.importorskip("dask.array").from_array(x, 100)):
        assert np.asarray(cyops.mean(items)) == np.mean(x[:1])
        assert np.asarray(cyops.var(items)) == 0


@pytest.mark.parametrize("columns", [1, 9, 63, 200, 5000])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_lanes_without_items_add_up_to_zero(tier, dtype, columns):
    x = np.full((50, columns), np.nan, dtype)
    assert not cyops.sum(x[:0], 0).any() and not cyops.sum(x, 0, nan="omit").any()


def test_a_mean_that_cancels_is_the_same_beside_a_huge_lane(tier):
    x = np.tile([2.0**60, 1, -(2.0**60), -1 + 2.0**-46, 0], (70, 1))
    assert (cyops.mean(x, 1) == 2.0**-46 / 5).all()
    x[-1] = 1e308
    assert (cyops.mean(x, 1)[:-1] == 2.0**-46 / 5).all()


def test_a_sum_that_cancels_near_overflow_is_no_scaled_one(engine):
    x = np.array([2.0**1022, 2.0**965, -(2.0**1022)])
    for lanes, axis in [(x, None), (np.tile(x[:, None], 70), 0), (np.r_[x, np.zeros(999)], None)]:
        assert (cyops.sum(lanes, axis) == 2.0**965).all()


@pytest.mark.parametrize("dtype", [t for t in arrays.FLOATS if t.itemsize < 8], ids=str)
def test_a_sum_is_rounded_once(tier, dtype):
    """It lies just above a tie, and a rounding on the way would make it one."""
    digits = {"bfloat16": 8, "float16": 11, "float32": 24}[dtype.name]
    x = np.array([2.0**14, 2.0 ** (14 - digits), 2.0**-24]).astype(dtype)
    assert float(cyops.sum(x)) == 2.0**14 + 2.0 ** (15 - digits)


@pytest.mark.parametrize("kind", ["noise", "drift", "outlier first"])
def test_a_variance_far_from_zero_keeps_nine_digits(rng, kind):
    x = np.linspace(-1, 1, 2**16) if kind == "drift" else rng.normal(size=2**16)
    if kind == "outlier first":
        x[0] = 1e5
    x += 1e6 * x.std()
    exact = float(exact_squares(x.tolist()) / x.size)
    for lanes, axis in as_lanes(x):
        assert np.max(abs(cyops.var(lanes, axis) / exact - 1)) <= VARIANCE_ERROR


@pytest.mark.parametrize("value", [0.1, 1e300, -1e-310, np.float32(1000.1), 2**63 - 1])
def test_equal_values_have_no_variance(engine, rng, value):
    where = arrays.hits(rng, 1000)
    for lanes, axis in as_lanes(np.full(1000, value)):
        assert not cyops.var(lanes, axis).any()
    assert cyops.std(np.where(where, value, 7), where=where) == 0


def test_integer_sums_are_exact_and_wrap_at_64_bits(tier):
    for dtype in arrays.INTEGERS:
        for value in (np.iinfo(dtype).min, np.iinfo(dtype).max):
            least = 0 if dtype.kind == "u" else -(2**63)
            for lanes, axis in as_lanes(np.full(70_008, value, dtype)):
                total = np.ravel(cyops.sum(lanes, axis))[-1]
                assert total == (value * 70_008 - least) % 2**64 + least
            assert cyops.mean(lanes) == pytest.approx(float(Fraction(value)), rel=1e-15)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *[((300_001,), None), ((90_001, 3), 0), ((20_001, 5), 1), ((3, 90_001), 1)],
        *[((1031, 257), 0), ((2001, 100), 1)],
    ],
    ids=str,
)
def test_the_same_bits_for_every_team_tier_and_address(rng, dtype, shape, axis):
    x = arrays.draw(rng, shape, dtype, special=False)

    def results(values):
        rotated = lazy(values).astype(np.complex128) * (1 + 2j)
        return (
            *cyops.describe(values, axis),
            *cyops.describe(values, axis, where=lazy(values) > -0.01),
            cyops.mean(rotated, axis),
            cyops.var(lazy(values).astype(np.float64), axis),
        )

    with _runtime.forced(threads=1):
        expected = results(x)
    for tier in TIERS:
        for threads, offset in [(2, x.itemsize), (3, 1), (7, 32)]:
            with _runtime.forced(simd=tier, threads=threads):
                assert_exact(results(arrays.restride(x, offset=offset)), expected)


@pytest.mark.parametrize("copies", [1, 300])
def test_a_variance_that_overflows_is_infinite(engine, copies):
    x = np.tile([1.5e308, -1.5e308, 1e200], (copies, 1))
    for axis in (None, 1):
        assert (cyops.var(x, axis) == np.inf).all()
