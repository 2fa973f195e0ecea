"""What random chunkings (in tests/interop/dask) do not show: the tree, ties, and what travels."""

import math
import pickle
from decimal import Decimal

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support.chunking import da, dask, watched, with_unknown_sizes
from tests.support.differential import STATISTICS
from tests.support.reduce_oracle import assert_reduces
from tests.support.twice import assert_exact


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def computed(result):
    (result,) = dask.compute(result)
    return result


@pytest.mark.parametrize("name", STATISTICS)
def test_a_deep_tree_keeps_the_accuracy(rng, name):
    x = rng.normal(size=(40, 12)) + 1e6
    chunked = da.from_array(x, (2, 5))
    for axis in (None, 0):
        result = getattr(cyops, name)(lazy(chunked) * 3, axis, where=lazy(chunked) > 1e6)
        assert_reduces(name, computed(result), x * 3, axis, where=x > 1e6)


def test_what_cancels_between_blocks_is_not_lost():
    assert computed(cyops.sum(da.from_array(np.array([1e30, 1, -1e30]), 1))) == 1
    assert computed(cyops.mean(da.full(40, 2**62, chunks=1))) == 2**62
    assert computed(cyops.var(da.full(40, 0.1, chunks=3))) == 0


@pytest.mark.parametrize("dtype", ["f4", "g"])
@pytest.mark.parametrize("unknown_axes", [(), (0, 1)])
def test_the_first_of_equal_extremes_may_lie_in_a_later_block(dtype, unknown_axes):
    x = np.zeros((4, 6), dtype)
    x[1, 0] = x[0, 4] = 1
    assert computed(cyops.argmax(with_unknown_sizes(da.from_array(x, 2), unknown_axes))) == 4


def test_a_filtered_array():
    x = da.arange(20, chunks=6)
    kept = cyops.boolean_mask(x, lazy(x) > 12)
    assert math.isnan(kept.size)
    assert computed(cyops.describe(kept)) == (7, 112, 16, pytest.approx(2), 13, 19)
    assert computed(cyops.argmax(kept, where=lazy(kept) < 19)) == 5


def test_the_fields_of_a_summary_share_one_pass():
    x, loaded = watched(np.arange(12.0), 4)
    summary = cyops.describe(x, where=lazy(x) > 3)
    assert type(summary) is cyops.Summary
    assert not loaded
    assert computed(summary).count == 8
    assert sorted(loaded) == [(0,), (1,), (2,)]


@pytest.mark.parametrize(("name", "dtype"), [("describe", "f8"), ("argmin", "f4"), ("var", "c16")])
def test_no_task_gives_more_than_states(name, dtype):
    sizes = []
    x = da.ones((4, 2**15), chunks=(2, 2**13), dtype=dtype)
    with dask.callbacks.Callback(posttask=lambda _, out, *__: sizes.append(len(pickle.dumps(out)))):
        computed(getattr(cyops, name)(x, 1, where=lazy(x) != 0))
    assert 0 < max(sizes) < 2000


def test_an_empty_lane_of_integers_fails_when_computed():
    x = da.arange(6, chunks=4)
    assert computed(cyops.min(x, where=lazy(x) > 4)) == 5
    result = cyops.min(x, where=lazy(x) > 9)
    with pytest.raises(ValueError, match=r"^min: .*initial"):
        result.compute()


def test_initial_is_read_at_the_call():
    x, initial = da.arange(6.0, chunks=4), np.array(7.0)
    first = cyops.max(x, initial=initial)
    initial[...] = 8
    assert dask.compute(first, cyops.max(x, initial=initial)) == (7, 8)
    with pytest.raises(TypeError, match="compute it first"):
        cyops.max(x, initial=x.min())


def test_objects_meet_no_nan_from_a_block_without_hits():
    x = da.from_array(np.array([Decimal(n) for n in (1, 9, 3)]), 1)
    assert computed(cyops.std(x, where=np.array([True, False, True]))) == 1


def test_a_block_wider_than_declared_does_not_wrap():
    x = da.full(4, 300, chunks=2).map_blocks(np.copy, dtype="i1")
    with pytest.raises(TypeError, match="dtype int8 has a block of int64"):
        cyops.max(x).compute()
    halves = da.full(4, 0.5, chunks=2).map_blocks(np.copy, dtype="f4")
    assert_exact(computed(cyops.sum(halves)), np.float32(2))
