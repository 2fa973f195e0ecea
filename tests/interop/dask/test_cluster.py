"""The ops on two worker processes, where every task and partial result must be pickled."""

import os

import numpy as np
import pytest

import cyops
from tests.support.chunking import assert_computes_to, da, dask
from tests.support.dask_calls import CALLS, check_random_call
from tests.support.isolation import IS_SANITIZED, needs_plain_malloc

distributed = pytest.importorskip("distributed")

WORKER_BYTES = 2**29


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=None if IS_SANITIZED else WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # or it would take port 8787
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def on_the_cluster(client):
    with dask.config.set(scheduler=client):
        yield


@pytest.mark.parametrize("name", CALLS)
def test_random_chunks(rng, name):
    for unknown_sizes in (False, False, True):
        check_random_call(rng, name, unknown_sizes=unknown_sizes)


def test_a_zarr_store_is_scanned_by_both_workers(rng, client, tmp_path):
    zarr = pytest.importorskip("zarr")
    volume = rng.integers(1000, size=(48, 48, 48), dtype=np.uint16)
    zarr.create_array(tmp_path / "volume.zarr", data=volume, chunks=(16, 16, 20))
    x = da.from_zarr(tmp_path / "volume.zarr")

    def tasks_run(dask_worker):
        return dask_worker.state.executed_count

    before = client.run(tasks_run)
    assert_computes_to(cyops.argwhere(cyops.lazy(x) > 990), np.argwhere(volume > 990))
    assert [count > before[worker] for worker, count in client.run(tasks_run).items()] == [True] * 2


@needs_plain_malloc
def test_describe_covers_four_times_the_workers_memory_without_a_spill(client):
    block = np.arange(1024.0)
    n_blocks, rows = 257, 2048
    small = da.from_array(np.tile(block, (n_blocks, 1)), (1, -1))
    x = small.map_blocks(np.repeat, rows, 0, chunks=(rows, block.size), dtype=block.dtype)
    assert x.nbytes > 4 * 2 * WORKER_BYTES

    def spills_and_process(dask_worker):
        return dask_worker.data.cumulative_metrics.get(("disk-write", "count"), 0), os.getpid()

    before = client.run(spills_and_process)
    (summary,) = dask.compute(cyops.describe(x, where=cyops.lazy(x) >= 1000))
    count = 24 * n_blocks * rows
    assert summary == (count, 1011.5 * count, 1011.5, pytest.approx(block[1000:].std()), 1000, 1023)
    assert client.run(spills_and_process) == before
    assert [spills for spills, _ in before.values()] == [0, 0]
