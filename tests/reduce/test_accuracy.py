"""The error bounds on the inputs that strain them most, and the same bits on every engine."""

import math
from fractions import Fraction

import numpy as np
import pytest

import cyops
from cyops import _runtime, lazy
from tests import arrays
from tests.conftest import TIERS
from tests.reduce.oracle import SUM_ERROR, VARIANCE_ERROR, exact_squares
from tests.safety.calls import repeated


def as_lanes(vector):
    """Yield arrays and axes, in each of whose lanes lie the vector's items."""
    yield vector, None
    yield repeated(vector, 3, vector.size), 1
    yield np.repeat(vector[:, None], 3, 1), 0
    yield repeated(vector[:, None], vector.size, 70), 0
    yield repeated(vector.reshape(-1, 1, 8), vector.size // 8, 2, 8), (0, 2)


@pytest.mark.parametrize("kind", ["tenths", "just over half an ulp", "cancelling"])
def test_the_error_of_a_sum_does_not_grow_with_its_length(tier, rng, kind):
    x = np.full(2**18, 0.1 if kind == "tenths" else 2.0**-53 * 1.001)
    if kind == "cancelling":
        x = rng.normal(size=x.size) * 10.0 ** rng.integers(-8, 8, x.size)
    x[:64] = 1
    exact, bound = math.fsum(x.tolist()), SUM_ERROR * abs(x).sum()
    for lanes, axis in as_lanes(x):
        assert np.max(abs(cyops.sum(lanes, axis) - exact)) <= bound


def test_a_sum_of_a_quarter_billion_tenths():
    assert abs(cyops.sum(repeated(np.full(1024, 0.1), 2**18, 1024)) / 2**28 - 0.1) <= SUM_ERROR / 10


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
    [((300_001,), None), ((90_001, 3), 0), ((20_001, 5), 1), ((3, 90_001), 1), ((1031, 257), 0)],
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
                arrays.assert_same(results(arrays.restride(x, offset=offset)), expected)


@pytest.mark.parametrize("copies", [1, 300])
def test_a_variance_that_overflows_is_infinite(engine, copies):
    x = np.tile([1.5e308, -1.5e308, 1e200], (copies, 1))
    for axis in (None, 1):
        assert (cyops.var(x, axis) == np.inf).all()
