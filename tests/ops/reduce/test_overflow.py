"""An answer that a double can hold does not overflow, or lose its digits, on the way."""

import math
from fractions import Fraction

import numpy as np
import pytest

import cyops
from cyops._kernels.consume.reduce import fold
from cyops._kernels.consume.reducers import Reducer
from cyops._kernels.engine.statistic_table import Answer

LARGEST = np.finfo(float).max
VECTORS = {
    "alternating": [1e308, -1e308] * 3,
    "alternating, long": [1e308, -1e308] * 700 + [3.0],
    "there and back": [1e308] * 700 + [-1e308] * 699,
    "equal": [LARGEST] * 300,
    "one outlier": [1e153] + [0.0] * 9999,
    "many squares": [1e154, -1e154] * 300,
    "only the root fits": [1e200, -1e200, 3e200],
    "widest": [LARGEST] + [-LARGEST] * 400,
}


def as_lanes(vector):
    """Yield arguments for which the first lane has the vector's items."""
    x = np.array(vector)
    yield x, None, None
    for n in (3, 70):
        yield np.column_stack([x] + [np.ones_like(x)] * n), 0, None
    yield np.stack([x, np.ones_like(x)]), 1, None
    junk = np.full_like(x, np.nan if x.dtype.kind == "f" else 0)
    yield np.column_stack([junk, x]).ravel(), None, np.arange(2 * x.size) % 2 == 1


def rounded(value):
    return float(value) if abs(value) <= LARGEST else math.inf * (1 if value > 0 else -1)


def exact_answers(vector):
    items = [Fraction(item) for item in vector]
    mean = sum(items) / len(items)
    variance = sum((item - mean) ** 2 for item in items) / len(items)
    root = Fraction(math.isqrt(int(variance * 4**40)), 2**40)
    return dict(zip(["sum", "mean", "var", "std"], [sum(items), mean, variance, root], strict=True))


@pytest.mark.parametrize("name", VECTORS)
def test_large_floats(engine, name):
    vector = VECTORS[name]
    for op, exact in exact_answers(vector).items():
        slack = {"sum": len(vector), "mean": 1}.get(op, 0) * (1e-15 * max(vector))
        for x, axis, where in as_lanes(vector):
            found = np.ravel(getattr(cyops, op)(x, axis, where=where))[0]
            assert found == pytest.approx(rounded(exact), rel=1e-11, abs=slack), (op, x.shape)


def test_terms_that_cancel_in_turn_leave_the_rest(engine):
    x = np.array([1e308, -1e308] * 3 + [1e-300])
    assert cyops.sum(x[:6]) == cyops.mean(x[:6]) == 0
    assert cyops.sum(x * (1 - 1j)) in (1e-300 - 1e-300j, 0)
    assert cyops.mean(np.full(4, 1e308 + 1j)) == 1e308 + 1j


@pytest.mark.parametrize("n", [4, 1000])
def test_true_infinities_and_nan_survive_an_overflow(engine, n):
    for last, total in ((-np.inf, -np.inf), (np.inf, np.inf), (np.nan, np.nan)):
        x = np.array([1e308] * n + [last])
        for lanes in (x, x[::-1]):
            found = cyops.sum(lanes), cyops.mean(lanes), cyops.std(lanes)
            np.testing.assert_equal(found, (total, total, np.nan))


def test_the_states_of_blocks_may_overflow(tier):
    x = np.repeat([1.5e308, -0.5e308], 4)
    reducer = Reducer(x.dtype, (Answer.MEAN, Answer.DEVIATION))
    states = [tuple(np.empty(1, dtype) for dtype in reducer.state_dtypes) for _ in range(2)]
    for block, own in zip(np.split(x, [3]), states, strict=True):
        fold(block, (0,), reducer, own)
    reducer.merge(*states, 0)
    outs = np.empty(1), np.empty(1)
    reducer.finish(states[0], outs, 0, None)
    assert np.ravel(outs) == pytest.approx([0.5e308, 1e308], rel=1e-14)


@pytest.mark.parametrize("base", [2**53, -(2**63), 2**63 - 9, 2**64 - 9])
def test_the_variance_of_integers_that_no_double_holds(engine, rng, base):
    vector = [base + step for step in rng.integers(0, 9, 500).tolist()]
    exact = float(exact_answers(vector)["var"])
    for x, axis, where in as_lanes(np.array(vector, np.int64 if base < 2**63 else np.uint64)):
        assert np.ravel(cyops.var(x, axis, where=where))[0] == pytest.approx(exact, rel=1e-9)
