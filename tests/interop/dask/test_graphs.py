"""How large the graphs are, what their tasks read, and what they pass on."""

import numpy as np
import pytest

import cyops
from cyops import _runtime
from tests.support.chunking import da, dask, watched

SCANS = {
    "argwhere": lambda x: cyops.argwhere(cyops.lazy(x) < 0),
    "argwhere-limit": lambda x: cyops.argwhere(cyops.lazy(x) < 0, limit=5),
    "boolean_mask": lambda x: cyops.boolean_mask(x, cyops.lazy(x) < 0),
    "bounding_box": cyops.bounding_box,
    "count_nonzero": cyops.count_nonzero,
    "find_last": lambda x: cyops.find_last(x, 1),
    "is_sorted": cyops.is_sorted,
    "is_sorted-axis": lambda x: cyops.is_sorted(x, 0),
    "trace": cyops.trace,
}


def _edges(result):
    graph = dict(result.__dask_graph__())
    return sum(map(len, dask.core.get_deps(graph)[0].values()))


def _bytes_held(value):
    if isinstance(value, tuple):
        return sum(map(_bytes_held, value))
    while isinstance(getattr(value, "base", None), np.ndarray):
        value = value.base
    return getattr(value, "nbytes", 0)


@pytest.mark.parametrize("name", SCANS)
def test_the_graph_grows_in_proportion_to_the_blocks(name):
    for side in (4, 10):
        x = da.ones((2 * side,) * 3, chunks=2)
        assert _edges(SCANS[name](x)) <= 4 * x.npartitions


@pytest.mark.parametrize("name", SCANS)
def test_no_block_outlives_the_task_that_loads_it(name):
    x = da.random.default_rng(0).random((128,) * 3, chunks=64)
    sizes = []

    def note_size(key, value, *state):
        sizes.append(_bytes_held(value))

    with dask.callbacks.Callback(posttask=note_size):
        SCANS[name](x).compute()
    assert max(sizes) < x.blocks[0, 0, 0].nbytes / 10


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (cyops.trace, [(0, 0), (1, 1), (2, 2)]),
        (cyops.diag_part, [(0, 0), (1, 1), (2, 2)]),
        (lambda x: cyops.matrix_diag_part(x, 3), [(0, 1), (0, 2), (1, 2)]),
        (lambda x: cyops.triu(x, 2), [(0, 1), (0, 2), (1, 2)]),
        (lambda x: cyops.tril(x, -4), [(2, 0)]),
    ],
)
def test_only_the_blocks_that_matter_are_loaded(op, expected):
    x, loaded = watched(np.ones((6, 6)), 2)
    op(x).compute()
    assert sorted(loaded) == expected


def test_an_array_that_recurs_is_loaded_once():
    x, loaded = watched(np.ones((4, 4)), 2)
    cyops.boolean_mask(x, (cyops.lazy(x) > 0) & (cyops.lazy(x) < 2)).compute()
    assert len(loaded) == x.npartitions


def test_hits_are_merged_in_the_smallest_slabs():
    x = da.ones((3, 4, 4), chunks=((1, 2), 2, 2))
    assert cyops.flatnonzero(x).compute_chunk_sizes().chunks == ((8, 8, 32),)


def test_tasks_run_on_one_thread():
    counts = []

    class Probe:
        def __bool__(self):
            counts.append(cyops.get_num_threads())
            return True

    x = da.from_array(np.array([Probe(), Probe()]), 1, name=False)
    with _runtime.forced(threads=2):
        assert cyops.count_nonzero(x).compute() == 2
    assert set(counts) == {1}
