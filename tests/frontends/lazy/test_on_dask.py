"""Expressions over Dask arrays stay lazy, and compute to what they give over NumPy arrays."""

import functools
import operator
import pickle

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy
from tests.fuzz.draws import Draws
from tests.fuzz.expressions import Tree
from tests.support import arrays, oracles
from tests.support.chunking import assert_computes_to, chunked, da, dask, watched
from tests.support.dask_calls import CALLS, call_with
from tests.support.isolation import run_function
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact

VALUES = np.arange(24.0).reshape(4, 6) % 7


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def test_random_expressions_in_random_chunks(rng):
    for number in range(60):
        draw = Draws(f"dask/{number}")
        shape = tuple(rng.integers(2, 9, rng.integers(1, 3)).tolist())
        tree = Tree(draw, shape)
        expression = tree.build(lambda x: lazy(chunked(rng, x)))
        assert_computes_to(evaluate(expression), np.asarray(tree(oracles.lazy)), any_nan=True)


@pytest.mark.parametrize(
    "build",
    [
        lambda x: abs(x[1:] - x[:-1]) > 2,
        lambda x: (x - VALUES[0]).T[::-2, None, 1] ** 2,
        lambda x: VALUES[:, :1] / np.hypot(x, 1).clip(2, 5),
        lambda x: x.astype(int).isin(range(3, 40)) ^ x.isclose(2) ^ x.isin([1]),
        lambda x: x.astype(str) == "1.0",
        lambda x: pickle.loads(pickle.dumps(x[2:] * 2)),
    ],
)
def test_methods_and_parts(build):
    expression, expected = build(lazy(da.from_array(VALUES, 3))), evaluate(build(lazy(VALUES)))
    assert cyops.infer("evaluate", expression) == cyops.ArraySpec(expected.shape, expected.dtype)
    assert_computes_to(evaluate(expression), expected)
    assert_computes_to(da.asarray(expression), expected)
    assert_computes_to(cyops.argwhere(expression), np.argwhere(expected))
    assert_computes_to(cyops.triu(expression), np.triu(expected))
    arrays.assert_same_values(np.asarray(expression), expected)


def test_building_computes_nothing_and_a_part_loads_only_its_blocks():
    x, loaded = watched(VALUES, 2)
    expression = np.sqrt(x + lazy(x)) * 2
    results = [evaluate(expression[:2, 4:]), expression[expression > 3], expression.max(axis=0)]
    assert "sqrt(a + a) * 2" in repr(expression)
    assert all(isinstance(result, da.Array) for result in results) and not loaded
    results[0].compute()
    assert loaded == [(0, 2)]
    values = np.sqrt(VALUES + VALUES) * 2
    assert_computes_to(results[1], values[values > 3])
    assert_computes_to(results[2], values.max(axis=0))
    assert_exact(expression[1, 2], values[1, 2])


def test_extents_that_dask_does_not_know():
    x = da.from_array(VALUES.ravel(), 5)
    kept = lazy(x[x > 2]) * 2
    assert kept.shape == (None,)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        len(kept)
    assert_computes_to(evaluate(kept + kept), VALUES[VALUES > 2] * 4)


def test_an_expression_is_not_changed_by_an_assignment_to_its_dask_array():
    x = da.from_array(VALUES.copy(), 3)
    expression = lazy(x) + 1
    x[0] = 99
    assert_computes_to(evaluate(expression), VALUES + 1)


def test_a_block_that_is_wider_than_dask_declares():
    x = da.from_array(np.linspace(0, 1, 101, dtype=np.float32), 30)
    threshold = da.percentile(x, 90)
    assert_computes_to(evaluate(lazy(x) > threshold), (x > threshold).compute())
    assert cyops.count_nonzero(lazy(x) > threshold).compute() == (x > threshold).sum().compute()
    assert_computes_to(evaluate(lazy(x) - threshold), (x - threshold).compute(), rounds=True)
    assert_computes_to(cyops.where(x > 2, x, threshold), np.full(101, threshold.compute(), "f4"))


def test_a_numpy_array_beside_a_dask_array_is_copied_once():
    x = np.arange(2.0**18)
    cond = functools.reduce(operator.or_, (lazy(x) == n for n in range(100)))
    cond &= da.ones(x.size, dtype=bool, chunks=2**17)
    counts = [cyops.count_nonzero(cond)]
    assert peak_bytes(lambda: counts.append(cyops.count_nonzero(cond))) < 1.5 * x.nbytes
    assert counts[1].compute() == 100


def check_with_query_planning():
    assert da.array_expr_enabled()
    dask.config.set(scheduler="sync")
    rng = np.random.default_rng(0)
    for name in CALLS:
        for _ in range(2):
            args, options = CALLS[name](rng)
            result = call_with(lambda x: da.from_array(x, 3), name, args, options)
            expected = call_with(np.asarray, name, args, options)
            (actual,) = dask.compute(result)
            if isinstance(result, da.Array) and result.dtype.hasobject:
                actual, expected = (np.asarray(each).tolist() for each in (actual, expected))
            elif isinstance(result, da.Array) and result.dtype.name == "bfloat16":
                # NumPy's assertions do not always see its NaN.
                actual, expected = (np.float32(each) for each in (actual, expected))
            np.testing.assert_equal(actual, expected, name)
    x = lazy((da.from_array(VALUES, 2) * 2)[::-1].rechunk(3))
    values = (VALUES * 2)[::-1]
    steps = cyops.boolean_mask(x[1:], abs(x[1:] - x[:-1]).T.T > 2)
    assert isinstance(steps, da.Array)
    expected = values[1:][abs(np.diff(values, axis=0)) > 2]
    assert steps.sum().compute() == expected.sum()
    np.testing.assert_equal(evaluate(lazy(steps) * 2).compute(), expected * 2)
    np.testing.assert_equal(
        cyops.flatnonzero(lazy(steps) > 4).compute(), np.flatnonzero(expected > 4)
    )


def test_every_op_with_query_planning():
    if not hasattr(da, "array_expr_enabled"):
        pytest.skip("this Dask has no query planning")
    run_function(check_with_query_planning, DASK_ARRAY__QUERY_PLANNING="True")


@pytest.mark.parametrize("name", ["sum", "mean", "any"])
def test_a_dask_array_as_the_mask_of_a_method(name):
    x = np.arange(6.0)
    blocks = da.from_array(x, 2)
    expected = getattr(x, name)(where=x > 2)
    assert getattr(lazy(blocks), name)(where=blocks > 2).compute() == expected
    assert getattr(np, name)(lazy(blocks), where=blocks > 2) == expected
