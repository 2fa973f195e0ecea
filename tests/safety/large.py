"""More than 2**32 elements in each family. pytest runs it only by name: `make test-large`."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support.kernel_calls import repeated

SIDE = 2**16 + 3
SIZE = SIDE**2
HITS = [7, 2**31 + 1, 2**32 + 1, SIZE - 1]


@pytest.fixture(scope="module")
def sparse():
    """Its pages of zeros take no memory, as they are never written."""
    x = np.zeros(SIZE, np.uint8)
    x[HITS] = [1, 2, 3, 4]
    return x.reshape(SIDE, SIDE)


def test_indices(tier, sparse):
    coordinates = [list(divmod(hit, SIDE)) for hit in HITS]
    assert cyops.flatnonzero(sparse).tolist() == HITS
    assert cyops.flatnonzero(lazy(sparse) > 2, limit=1).tolist() == HITS[2:3]
    assert cyops.argwhere(sparse, dtype=np.int32).tolist() == coordinates
    assert np.transpose(cyops.nonzero(sparse.T)).tolist() == sorted(c[::-1] for c in coordinates)


def test_counts_and_searches(tier, sparse):
    assert cyops.count_nonzero(lazy(sparse) == 0) == SIZE - 4
    assert cyops.count_nonzero(lazy(sparse.reshape(1, -1)) == 0, axis=1).tolist() == [SIZE - 4]
    assert cyops.count_nonzero(repeated(True, SIZE, 2), axis=0).tolist() == [SIZE] * 2
    assert cyops.find_first(lazy(sparse) > 2) == HITS[2]
    assert cyops.find_last(sparse) == SIZE - 1
    assert cyops.find_first(lazy(sparse.reshape(-1, 1)) > 2, axis=0).tolist() == HITS[2:3]
    assert cyops.bounding_box(lazy(sparse.ravel()) > 2) == (slice(HITS[2], SIZE),)


def test_runs(tier, sparse):
    gaps = lazy(sparse) == 0
    assert np.transpose(cyops.find_runs(sparse)).tolist() == [[hit, hit + 1] for hit in HITS]
    assert np.transpose(cyops.find_runs(gaps, min_length=2**31 - 1)).tolist() == [
        [2**31 + 2, HITS[2]]
    ]
    assert cyops.find_runs(gaps, 1)[0].size == SIDE + 3
    assert cyops.longest_run(repeated(True, SIDE, SIDE)) == SIZE
    assert cyops.longest_run(lazy(sparse.ravel()) < 4, 0) == SIZE - 1
    assert cyops.longest_run(gaps, 0)[[0, 7, -1]].tolist() == [SIDE, SIDE - 1, SIDE - 1]


def test_selection(tier, sparse):
    assert cyops.boolean_mask(sparse, lazy(sparse) > 0).tolist() == [1, 2, 3, 4]
    kept = cyops.boolean_mask(sparse, lazy(sparse) != 1)
    assert kept.shape == (SIZE - 1,)
    assert kept[np.subtract(HITS[1:], 1)].tolist() == [2, 3, 4]
    del kept
    chosen = cyops.where(lazy(sparse) > 1, sparse, 9).ravel()
    assert chosen[[*HITS, -2]].tolist() == [9, 2, 3, 4, 9]


def test_order(tier):
    x = np.zeros(SIZE, np.uint8)
    assert cyops.is_non_decreasing(x)
    x[2**32 + 1] = 1
    assert cyops.first_unsorted(x) == 2**32 + 2
    assert cyops.first_unsorted(x[None], axis=1).tolist() == [2**32 + 2]
    in_order = cyops.is_sorted(x.reshape(SIDE, SIDE), axis=1)
    assert np.flatnonzero(~in_order).tolist() == [(2**32 + 1) // SIDE]


def test_diagonals(tier, sparse):
    assert cyops.trace(sparse) == cyops.matrix_diag_part(sparse)[-1] == 4
    assert cyops.trace(repeated(np.uint8(255), 2**16, SIDE, SIDE))[-1] == 255 * SIDE
    built = cyops.diag(np.ones(SIDE, np.uint8))
    assert np.count_nonzero(built) == built.diagonal().sum() == SIDE
    cyops.matrix_set_diag(built, 2, -1, out=built)
    assert built[-1, -3:].tolist() == [0, 2, 1]


def test_bands(tier):
    upper = cyops.triu(repeated(np.uint8(1), SIDE, SIDE))
    assert np.count_nonzero(upper) == SIDE * (SIDE + 1) // 2
    assert upper[-1, -2:].tolist() == [0, 1]
    cyops.matrix_band_part(upper, 0, 1, out=upper)
    assert np.count_nonzero(upper) == 2 * SIDE - 1
    cyops.triu(upper, out=upper, fill=5)
    assert upper[-1, -2:].tolist() == [5, 1]


def test_reductions(tier, sparse):
    flat, high = sparse.ravel(), lazy(sparse) > 2
    assert cyops.argmax(sparse) == SIZE - 1
    assert cyops.argmin(sparse, where=high) == HITS[2]
    assert cyops.argmax(flat[:-1, None], axis=0).tolist() == HITS[2:3]
    summary = cyops.describe(sparse, where=lazy(sparse) != 1)
    assert (summary.count, summary.sum, summary.min, summary.max) == (SIZE - 1, 9, 0, 4)
    assert summary.std == pytest.approx(((29 - 81 / (SIZE - 1)) / (SIZE - 1)) ** 0.5, rel=1e-9)
    assert cyops.sum(repeated(np.uint8(255), SIDE, SIDE)) == 255 * SIZE
    assert cyops.mean(repeated(np.float32(0.1), SIDE, SIDE)) == np.float32(0.1)
    assert cyops.max(sparse, axis=0)[-1] == 4
    assert cyops.any(lazy(flat) == 4)
    assert not cyops.all(lazy(flat) < 4)


def test_quantiles(tier, sparse):
    assert cyops.quantile(sparse, [0, 0.5, 1]).tolist() == [0, 0, 4]
    assert cyops.median(sparse, where=lazy(sparse) > 0) == 2.5
