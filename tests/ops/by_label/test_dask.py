"""Labels on Dask, in any chunks, give what they give in memory."""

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
from tests.support.label_oracle import DTYPES, op


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("name", DTYPES)
def test_any_chunking(rng, name):
    x = rng.integers(1, 9, (6, 4, 5)).astype(float)
    x[rng.random(x.shape) < 0.1] = np.nan
    key, rows = rng.integers(-1, 3, x.shape), rng.integers(3, size=(6, 1, 1))
    for axis in (None, 0, 1, -1, *[(0, 2), ()] * (not name.startswith("arg"))):
        options = {"keepdims": rng.random() < 0.5, "groups": 3}
        if name != "count_nonzero":
            options |= {"nan": str(rng.choice(["omit", "propagate"])), "where": key != rows}
        keys = [(key,), (rows,), (rows, key[0])][rng.integers(3)]
        values, *by = (chunked(rng, each) for each in (x, *keys))
        if rng.random() < 0.3:
            values = x
        expected = op(name)(x, axis, by=keys, **options)
        assert_computes_to(op(name)(values, axis, by=tuple(by), **options), expected, rounds=True)


@pytest.mark.parametrize("name", ["describe", "argmax", "median"])
def test_unknown_sizes_and_keys_that_know_their_groups(rng, name):
    x = rng.random(50)
    chunks = with_unknown_sizes(chunked(rng, x), [0])
    actual, expected = (
        op(name)(each, by=(lazy(each).bin([0, 0.2, 0.9]), lazy(each) > 0.5)) for each in (chunks, x)
    )
    assert_computes_to(actual, expected, rounds=True)


def test_nothing_is_read_in_advance():
    key, loaded = watched(np.arange(8) % 3, 2)
    with pytest.raises(ValueError, match="groups="):
        cyops.sum(np.ones(8), by=key)
    result = cyops.sum(np.ones(8), by=key, groups=3)
    assert not loaded
    assert result.compute().tolist() == [3, 3, 2]


@pytest.mark.parametrize("name", ["sum", "median"])
def test_a_label_beyond_the_groups_fails_when_computed(name):
    result = op(name)(da.ones(4, chunks=2), by=np.array([0, 1, 7, 0]), groups=2)
    with pytest.raises(ValueError, match=f"^{name}: the label 7 "):
        result.compute()


def test_a_group_must_be_empty_in_all_blocks_to_be_refused():
    x = da.arange(4, chunks=2)
    assert cyops.max(x, by=x // 2, groups=2).compute().tolist() == [1, 3]
    with pytest.raises(ValueError, match="group 2 is empty"):
        cyops.max(x, by=x // 2, groups=3).compute()


def test_masked_blocks():
    x = da.ma.masked_equal(da.arange(6, chunks=2), 3)
    assert cyops.sum(x, nan="omit").compute() == 12
    assert cyops.median(x, nan="omit").compute() == 2
    assert cyops.count_nonzero(True, by=x, groups=6).compute().tolist() == [1, 1, 1, 0, 1, 1]
    with pytest.raises(TypeError, match='nan="omit"'):
        cyops.sum(x)
