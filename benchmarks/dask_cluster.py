"""Finds the hits of a threshold in volumes that a cluster of two workers cannot hold.

Run it as `python -m benchmarks.dask_cluster`. It exits with 1 if a goal is missed.
"""

import logging
import math
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, Worker

import cyops

from .harness import machine
from .report.units import duration, mebibytes, ratio

WORKERS = 2
WORKER_MEMORY = 2**30
THRESHOLD = 65528  # about one voxel in 10,000 lies above it
REPEATS = 3

BLOCK = (128, 256, 256)
BASE_SHAPE = (512, 1024, 1024)
TENFOLD_SHAPE = (1280, 2048, 2048)
# dask.array.argwhere holds 24 bytes of indices for each voxel, so it needs smaller blocks.
SHARED_BLOCK = (64, 128, 128)
SHARED_SHAPE = (256, 512, 512)

LEAST_OVERSIZE = 4
LEAST_SPEEDUP = 10
MOST_TENFOLD_GROWTH = 12


def _noise(shape: tuple[int, ...], block_id: tuple[int, ...]) -> np.ndarray:
    words = np.random.SFC64(block_id).random_raw(math.prod(shape) // 4)
    return words.view(np.uint16).reshape(shape)


def noise_volume(shape: tuple[int, ...], block: tuple[int, ...]) -> da.Array:
    """Its blocks are generated when they are needed, so that no disk is measured."""
    chunks = da.core.normalize_chunks(block, shape)
    return da.map_blocks(_noise, block, chunks=chunks, meta=np.empty((0, 0, 0), np.uint16))


def _numpy_hits(block: np.ndarray, origin: np.ndarray) -> np.ndarray:
    flat = np.flatnonzero(block > THRESHOLD)
    return np.column_stack(np.unravel_index(flat, block.shape)) + origin


def expected_hits(volume: da.Array) -> np.ndarray:
    """NumPy's hits in each block, sorted into C order."""
    blocks = volume.to_delayed()
    parts = [
        dask.delayed(_numpy_hits)(blocks[index], np.multiply(index, volume.chunksize))
        for index in np.ndindex(blocks.shape)
    ]
    hits = np.concatenate(dask.compute(*parts))
    return hits[np.lexsort(hits.T[::-1])]


def with_cyops(volume: da.Array) -> da.Array:
    return cyops.argwhere(cyops.lazy(volume) > THRESHOLD)


def with_dask(volume: da.Array) -> da.Array:
    return da.argwhere(volume > THRESHOLD)


def measure(label: str, find: Callable[[da.Array], da.Array], volume: da.Array) -> float:
    """Print and return the median time from the call to the hits' arrival in this process."""
    expected = expected_hits(volume)
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        hits = find(volume).compute()
        times.append(time.perf_counter() - start)
        if hits.dtype != expected.dtype or not np.array_equal(hits, expected):
            sys.exit(f"{label} gave wrong hits for shape {volume.shape}")
    seconds = statistics.median(times)
    print(
        f"{label:<20} {volume.shape!s:<19} {mebibytes(volume.nbytes):>9} in "
        f"{volume.npartitions:>3} blocks, {len(expected):>7,} hits: {duration(seconds):>7} "
        f"({duration(min(times))} to {duration(max(times))})",
        flush=True,
    )
    return seconds


@dataclass(frozen=True)
class Health:
    """What a worker has been through since it started."""

    peak_bytes: int
    spills: int


def _health(dask_worker: Worker) -> Health:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    spills = dask_worker.data.cumulative_metrics.get(("disk-write", "count"), 0)
    return Health(peak if sys.platform == "darwin" else peak * 1024, int(spills))


def report(met: bool, fact: str) -> bool:
    print(f"{'met   ' if met else 'MISSED'} {fact}")
    return met


def run(client: Client) -> bool:
    # A worker that is killed comes back at another address.
    addresses = set(client.run(_health))
    with_cyops(noise_volume(BASE_SHAPE, BLOCK)).compute()  # the workers import cyops
    large = noise_volume(TENFOLD_SHAPE, BLOCK)
    base_seconds = measure("cyops.argwhere", with_cyops, noise_volume(BASE_SHAPE, BLOCK))
    tenfold_seconds = measure("cyops.argwhere", with_cyops, large)
    health = client.run(_health)

    shared = noise_volume(SHARED_SHAPE, SHARED_BLOCK)
    cyops_seconds = measure("cyops.argwhere", with_cyops, shared)
    speedup = measure("dask.array.argwhere", with_dask, shared) / cyops_seconds

    oversize = large.nbytes / (WORKERS * WORKER_MEMORY)
    killed = len(addresses - set(health))
    spills = sum(worker.spills for worker in health.values())
    peak = max(worker.peak_bytes for worker in health.values())
    growth = tenfold_seconds / base_seconds
    print()
    verdicts = [
        report(
            oversize >= LEAST_OVERSIZE and not killed and not spills,
            f"{ratio(oversize)} the workers' memory: {killed} killed, {spills} spills, "
            f"peak {mebibytes(peak)} in a worker",
        ),
        report(speedup >= LEAST_SPEEDUP, f"{ratio(speedup)} as fast as dask.array.argwhere"),
        report(growth <= MOST_TENFOLD_GROWTH, f"{ratio(growth)} the time at ten times the size"),
    ]
    return all(verdicts)


def main() -> int:
    facts = machine.describe()
    print(f"{facts['processor']}, {facts['cores']} cores, Dask {dask.__version__}")
    print(f"{WORKERS} workers, each with 1 thread and {mebibytes(WORKER_MEMORY)}\n")
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=WORKER_MEMORY,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # or it would take port 8787
            silence_logs=logging.ERROR,
            local_directory=scratch,
        ) as cluster,
        Client(cluster) as client,
    ):
        return 0 if run(client) else 1


if __name__ == "__main__":
    sys.exit(main())
