"""What tests/interop/dask does not show: conditions, and how much travels to one task."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support.chunking import (
    assert_computes_to,
    chunked,
    da,
    dask,
    watched,
    with_unknown_sizes,
)

Q = [0.8, 0.1]


@pytest.mark.parametrize("axis", [None, 0, 2, (0, 1), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_expressions_under_conditions_that_broadcast(rng, axis, keepdims):
    x = rng.normal(size=(5, 6, 7)).astype(np.float32)
    x[rng.random(x.shape) < 0.1] = np.nan
    columns = rng.random(7) < 0.7
    for call in (
        lambda x, mask: (abs(lazy(x) - 1), (lazy(x) < 0.5) & mask, "propagate"),
        lambda x, mask: (x, mask, "omit"),
        lambda x, mask: (lazy(x)[0, :, :1], lazy(x) > 0, "omit"),
    ):
        results = [
            cyops.quantile(values, Q, axis, where=where, nan=nan, keepdims=keepdims)
            for values, where, nan in (
                call(chunked(rng, x), chunked(rng, columns)),
                call(x, columns),
            )
        ]
        assert_computes_to(*results, any_nan=True)


def test_only_the_condition_is_chunked(rng):
    x = rng.integers(100, size=(9, 4))
    expected = cyops.median(x, 0, where=x > 20)
    assert_computes_to(cyops.median(x, 0, where=chunked(rng, x > 20)), expected)


def test_sizes_may_be_unknown(rng):
    x = rng.random((20, 3))
    unknown = with_unknown_sizes(da.from_array(x, (6, 2)), [0])
    for axis in (None, 0, 1):
        expected = cyops.median(x, axis, where=x > 0.1)
        assert_computes_to(cyops.median(unknown, axis, where=lazy(unknown) > 0.1), expected)


def test_a_stack_is_cut_so_that_no_task_takes_all_of_it(rng):
    stack = rng.random((20, 32, 32))
    x, loaded = watched(stack, (1, 32, 32))
    with dask.config.set({"array.chunk-size": stack.nbytes // 8}):
        result = cyops.median(x, 0)
    assert not loaded
    assert np.prod(result.chunksize) * len(stack) <= stack.size // 8
    assert_computes_to(result, np.median(stack, 0))
    assert len(loaded) == len(stack)


def test_a_bad_q_is_refused_before_anything_is_computed():
    x, loaded = watched(np.linspace(0, 1, 6), 2)
    with pytest.raises(ValueError, match=r"^quantile: q must be within \[0, 1\], not 2"):
        cyops.quantile(x, 2)
    with pytest.raises(TypeError, match=r"^quantile: q must be in memory"):
        cyops.quantile(np.ones(3), x)
    assert not loaded


def test_each_q_has_its_own_keys():
    x = da.arange(9, chunks=4)
    assert dask.compute(cyops.quantile(x, 0.25), cyops.quantile(x, 0.75)) == (2, 6)
