"""Very deep and very wide expressions, and the work and memory that they take."""

import functools
import operator
import pickle
import sys
import threading

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy
from cyops._graph import assembler
from tests.support.isolation import run_function
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact


def any_of(tests):
    return functools.reduce(operator.or_, tests)


def use_deep_expressions():
    x, depth = np.arange(6), 1500
    steps = (
        lambda e: e + 1,
        lambda e: 1 - e,
        lambda e: lazy(x) + e,
        lambda e: e.astype(object) + 1,
    )
    for step, expected in zip(steps, (x + depth, x, x * (depth + 1), x + depth), strict=True):
        expression = lazy(x)
        for _ in range(depth):
            expression = step(expression)
        assert len(repr(expression)) < 200
        assert evaluate(pickle.loads(pickle.dumps(expression))[1:]).tolist() == [*expected[1:]]
    for _ in range(100_000):
        expression = -expression
    del expression


def on_a_small_stack():
    # Python 3.13 itself needs more to free nested tuples.
    threading.stack_size(4 << 20 if sys.version_info[:2] == (3, 13) else 256 << 10)
    finished = []
    thread = threading.Thread(target=lambda: finished.append(use_deep_expressions()))
    thread.start()
    thread.join()
    assert finished


def test_depth_needs_no_stack_to_build_slice_evaluate_pickle_or_free():
    run_function(on_a_small_stack)


def test_fifty_thousand_tests_joined_one_by_one():
    x = lazy(np.array([-5, 0, 49_999, 50_000]))
    cond = x == -1
    for number in range(50_000):
        cond = cond | (x == number)
    assert cyops.flatnonzero(cond).tolist() == [1, 2]


def test_a_step_costs_the_same_however_large_the_expression():
    def cost_of_a_step(length):
        x = lazy(np.arange(3))
        cond, last, counts = any_of(x == number for number in range(length)), x == 0, []
        for _ in range(3):  # the first reads its own code, and the collector may run in another
            counts.append(calls := [])
            sys.setprofile(lambda *event, calls=calls: calls.append(None))
            cond | last
            sys.setprofile(None)
        assert min(peak_bytes(lambda: cond | last) for _ in range(3)) < 4096
        return min(map(len, counts))

    assert cost_of_a_step(5000) == cost_of_a_step(200)


def test_a_shared_part_is_computed_once():
    expression = lazy(np.array([1.0, -1.0]))
    for _ in range(200):  # as a tree, 2**200 steps
        expression = expression + expression
    assert len(repr(expression)) < 200
    assert evaluate(expression[::-1]).tolist() == [-(2.0**200), 2.0**200]


def test_a_part_written_twice_is_computed_once(monkeypatch):
    programs, real = [], assembler.Program
    monkeypatch.setattr(assembler, "Program", lambda *args: programs.append(args) or real(*args))
    x = lazy(np.ones(3000))
    evaluate(np.cbrt(np.arcsinh(x)) * np.cbrt(np.arcsinh(x)))
    assert [detail for *_, detail in programs[0][0]] == [0, np.arcsinh, np.cbrt, np.multiply]


def test_a_shared_part_is_computed_once_in_numpy_too():
    calls = []
    counted = np.frompyfunc(lambda item: calls.append(item) or item, 1, 1)(lazy(np.arange(3)))
    assert evaluate(counted + counted * counted).tolist() == [0, 2, 6]
    assert calls == [0, 1, 2]


def test_more_arrays_than_a_ufunc_could_take(engine, rng):
    terms = rng.integers(100, size=(300, 70))
    assert_exact(evaluate(sum(map(lazy, terms))), terms.sum(axis=0))


def test_many_parts_alive_at_once(rng):
    x = rng.integers(100, size=5000)
    parts = [lazy(x) + number for number in range(700)]
    expression = sum(parts) - sum(reversed(parts[1:]))
    assert peak_bytes(lambda: assert_exact(evaluate(expression), x)) < 16 << 20


@pytest.mark.parametrize("count", [5, 100])
def test_an_array_that_overlaps_out_is_copied_once(count):
    x = np.arange(2.0**18)
    cond = any_of(lazy(x[::-1]) == number for number in range(count))
    assert peak_bytes(lambda: cyops.where(cond, -1, x, out=x)) < 1.5 * x.nbytes
    assert np.flatnonzero(x < 0).tolist() == list(range(x.size - count, x.size))


def test_tests_in_numpy_hold_a_few_masks_at_once():
    words = (np.arange(50_000) % 1000).astype("S3")
    cond = any_of(lazy(words) == b"%d" % number for number in range(300))
    counts = []
    assert peak_bytes(lambda: counts.append(cyops.count_nonzero(cond))) < 30 * words.size
    assert counts == [15_000]
