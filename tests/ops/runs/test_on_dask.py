"""Runs that cross the seams of Dask arrays, and fills there."""

import numpy as np
import pytest

import cyops
from tests.support.chunking import assert_computes_to, chunked, da, watched
from tests.support.spells import spells


def test_one_run_through_many_blocks():
    hits = da.ones(40, bool, chunks=1)
    assert_computes_to(cyops.find_runs(hits, min_length=40), (np.array([0]), np.array([40])))
    assert_computes_to(cyops.longest_run(hits), 40)


def test_runs_join_within_a_lane_and_not_across_its_end():
    hits = da.ones((2, 4), bool, chunks=(1, 2))
    assert_computes_to(cyops.find_runs(hits, 1), tuple(np.array([[0, 1], [0, 0], [4, 4]])))
    assert_computes_to(cyops.find_runs(hits), (np.array([0]), np.array([8])))


@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_long_runs_in_random_chunks(rng, axis):
    for _ in range(3):
        x = spells(rng, (6, 7, 8), axis, 12).astype(np.float32)
        cond = cyops.lazy(chunked(rng, x)) > 0
        assert_computes_to(cyops.longest_run(cond, axis), cyops.longest_run(x, axis))
        runs = cyops.find_runs(cond, axis, min_length=4)
        assert_computes_to(runs, cyops.find_runs(x, axis, min_length=4))


def test_blocks_outside_a_band_are_filled_unread():
    x = np.ones((4, 4))
    blocks, loaded = watched(x, 2)
    assert_computes_to(cyops.triu(blocks, fill=-np.inf), cyops.triu(x, fill=-np.inf))
    assert (1, 0) not in loaded


def test_a_fill_may_be_a_dask_scalar():
    x = np.arange(1.0, 17.0).reshape(4, 4)
    blocks = da.from_array(x, 3)
    for matrix in (x, blocks):
        assert_computes_to(cyops.tril(matrix, fill=blocks.max()), cyops.tril(x, fill=16))
