"""Medians and quantiles against a sort, in each kind of lane, and the contract's corners."""

import numpy as np
import pytest

import cyops
from cyops import ArraySpec, lazy
from tests.support import arrays
from tests.support.awkward import AWKWARD
from tests.support.quantile_oracle import REALS, check
from tests.support.twice import assert_exact

NAN, INF = np.nan, np.inf
Q = [0.9, 0, 0.5, 0.013, 1]
# For the network, for partitions, and with tiny tiles for a search, alone and beside others.
LANES = [
    ((5, 70), 0),
    ((40, 33), 1),
    ((3, 700), 1),
    ((700, 3), 0),
    ((4, 5, 9), (0, 2)),
    ((9000,), None),
    ((4000, 3), 0),
]


def test_every_dtype_in_every_kind_of_lane(engine, rng):
    for dtype in REALS:
        for shape, axis in LANES:
            x = arrays.draw(rng, shape, dtype, special=rng.random() < 0.3)
            where = arrays.hits(rng, shape, density=rng.choice([0.05, 0.6]))
            check("median", x, axis)
            check("quantile", x, Q, axis, where=where, nan="omit")


def test_every_length_of_short_lanes(tier, rng):
    for length in (*range(1, 70), 100, 127, 128, 129, 255, 256, 257):
        x = rng.normal(size=(length, 35)).astype(np.float32)
        x[rng.random(x.shape) < 0.1] = NAN
        check("quantile", x, Q, 0, nan="omit")


def test_every_layout(rng):
    for x in arrays.in_every_layout(rng.normal(size=(3, 5, 18)).astype(np.float32)):
        for axis in (None, 0, 1, 2):
            check("median", x, axis)


@pytest.mark.parametrize("pattern", AWKWARD)
def test_awkward_inputs_in_tiny_tiles(engine, rng, pattern):
    x = AWKWARD[pattern](rng, 24_000).astype(np.float32)
    check("quantile", x, Q, nan="omit")
    check("median", x, where=rng.random(x.shape) < 0.001, nan="omit")
    check("quantile", x.reshape(-1, 600), Q, 1, nan="omit")


@pytest.mark.parametrize("pattern", AWKWARD)
def test_awkward_inputs_that_are_too_long_to_copy(rng, pattern):
    check("quantile", AWKWARD[pattern](rng, 2**19).astype(np.float64), Q, nan="omit")


def test_more_quantiles_than_one_pass_brackets(engine, rng):
    check("quantile", rng.normal(size=20_000), np.linspace(0, 1, 101))


def test_the_robust_spread_of_an_expression(engine, rng):
    x = rng.normal(size=(30, 200))
    check("median", lambda lazy: abs(lazy(x) - 0.1), where=lambda lazy: lazy(x) < 2)


@pytest.mark.parametrize("copies", [1, 20, 5000])
@pytest.mark.parametrize(
    ("items", "q", "expected"),
    [
        (np.float32([3e38, 3e38]), 0.5, np.float32(3e38)),
        ([-1.5e308, 1.5e308], 0.5, 0.0),
        ([INF, INF], 0.3, INF),
        ([1.0, INF], 0.5, INF),
        ([-INF, 1.0], 0.5, -INF),
        ([1.0, INF], 0.0, 1.0),
        ([-INF, INF], 0.5, NAN),
        ([1.0, NAN], 0.0, NAN),
        ([2**63 - 1, 2**63 - 1], 0.5, 2.0**63),
        ([False, True], 0.5, 0.5),
    ],
)
def test_large_and_infinite_neighbours(engine, items, q, expected, copies):
    long_lane, short_lanes = np.repeat(items, copies), np.tile(items, (copies, 1))
    np.testing.assert_array_equal(cyops.quantile(long_lane, q), expected)
    np.testing.assert_array_equal(cyops.quantile(short_lanes, q, 1), expected)
    if q == 0.5:
        np.testing.assert_array_equal(cyops.median(long_lane), expected)
        np.testing.assert_array_equal(cyops.median(short_lanes, 1), expected)


def test_empty_lanes_give_nan(engine):
    for shape, axis in [*LANES, ((0, 3), 0), ((0,), None)]:
        assert np.isnan(cyops.median(np.ones(shape, int), axis, where=False)).all()
        assert np.isnan(cyops.quantile(np.full(shape, NAN), Q, axis, nan="omit")).all()


def test_the_input_is_not_changed(rng):
    x = rng.random((50, 400))
    before = x.copy()
    for axis in (None, 0, 1):
        cyops.quantile(x, Q, axis)
    assert_exact(x, before)


def test_dtypes_without_a_kernel():
    assert cyops.median(np.longdouble([4, 1, 2, 9])) == 3
    assert cyops.median(np.array([4, 1, 2, 9], object)) == 3
    durations = np.array([4, 1, "NaT", 2, 9], "m8[s]")
    assert cyops.median(durations, nan="omit") == np.timedelta64(3, "s")
    assert np.isnat(cyops.median(durations))


@pytest.mark.parametrize("q", [-0.1, 1.5, NAN, [0.5, 2], [[0.5]]])
def test_a_bad_q(q):
    with pytest.raises(ValueError, match=r"^quantile: q must be"):
        cyops.quantile([1.0, 2.0], q)
    with pytest.raises(ValueError, match=r"^quantile: q must be"):
        cyops.infer("quantile", ArraySpec((2,), float), q)


def test_complex_numbers_have_no_order():
    with pytest.raises(TypeError, match=r"^median: .*complex128"):
        cyops.median(lazy([1j, 2j]))


def test_inference():
    spec = ArraySpec((None, 4), "int16")
    assert cyops.infer("median", spec, 1) == ArraySpec((None,), "float64")
    assert cyops.infer("quantile", spec, Q, 0, keepdims=True) == ArraySpec((5, 1, 4), "float64")
