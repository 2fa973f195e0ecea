"""The ops on two worker processes, where every task and partial result must be pickled."""

import numpy as np
import pytest

import cyops
from tests.dask.calls import CALLS, check_random_call
from tests.dask.chunking import assert_computes_to, da, dask

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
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
