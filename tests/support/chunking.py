"""Dask arrays in awkward chunks. Importing this skips a test module if Dask is missing."""

import math

import numpy as np
import pytest

from tests.support import arrays
from tests.support.twice import assert_exact

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


def random_sizes(rng, extent, most_cuts):
    """Return uneven chunk sizes. Cuts may coincide or lie at the ends, which gives empty chunks."""
    cuts = np.sort(rng.integers(extent + 1, size=rng.integers(most_cuts + 1)))
    return tuple(np.diff([0, *cuts, extent]).tolist())


def chunked(rng, x):
    most_cuts = {1: 5, 2: 3, 3: 2}.get(x.ndim, 1)
    return da.from_array(x, tuple(random_sizes(rng, n, most_cuts) for n in x.shape), name=False)


def with_unknown_sizes(x, axes):
    chunks = [(math.nan,) * len(c) if axis in axes else c for axis, c in enumerate(x.chunks)]
    return da.Array(x.dask, x.name, tuple(chunks), meta=x._meta)


def watched(x, chunks):
    """Return `x` as a Dask array, and a list that receives the index of each block it loads."""
    loaded = []

    def load(block, block_id):
        loaded.append(block_id)
        return block

    source = da.from_array(x, chunks, name=False)
    return source.map_blocks(load, meta=source._meta, name=f"watched-{source.name}"), loaded


def _assert_blocks_as_declared(lazy, blocks):
    for index, block in zip(np.ndindex(lazy.numblocks), blocks, strict=True):
        declared = [sizes[at] for sizes, at in zip(lazy.chunks, index, strict=True)]
        pairs = zip(np.shape(block), declared, strict=True)
        assert all(actual == size or math.isnan(size) for actual, size in pairs), (index, declared)
        assert lazy.dtype == object or block.dtype == lazy.dtype


def assert_computes_to(lazy, expected, *, any_nan=False, rounds=False):
    """Check a result of the Dask route, and each of its blocks, against the NumPy route's.

    With `rounds`, their last bits may differ.
    """
    if isinstance(lazy, tuple):
        for vector, expected_vector in zip(lazy, expected, strict=True):
            assert_computes_to(vector, expected_vector, any_nan=any_nan, rounds=rounds)
    elif isinstance(expected, tuple):
        assert_exact(lazy.compute(), expected)
    else:
        assert isinstance(lazy, da.Array)
        persisted = lazy.persist()
        actual, blocks = dask.compute(persisted, persisted.to_delayed().ravel().tolist())
        _assert_blocks_as_declared(lazy, blocks)
        dtype = object if lazy.dtype == object else None
        actual, expected = np.asarray(actual, dtype), np.asarray(expected, dtype)
        if rounds and actual.dtype.kind not in "biu":
            assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
            rtol = {2: 1e-2, 4: 1e-6}.get(actual.itemsize, 1e-13)
            np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, 1e-15)
            return
        arrays.assert_same_values(actual, expected, any_nan=any_nan)
