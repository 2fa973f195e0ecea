"""The memory floor: the time that all cores need just to read and write a case's bytes.

No one way of moving bytes is fastest at every size on every machine, so several are tried and the
fastest is timed. The bytes are read as one contiguous block even where the op's are scattered,
which can only make the floor harder to reach.
"""

import contextlib
import ctypes
import functools
import itertools
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from . import machine
from .timing import Stopwatch
from .traffic import CACHE_LINE, Traffic

# Below this, a call's own overhead sets its time and memory does not.
_LEAST_BYTES = 2**20
_VECTOR_STORES, _MEMSET, _STREAMING_STORES = range(3)
# Beyond this, more bytes do not change which strategy wins.
_MOST_TRIAL_BYTES = 2**28
_TRIALS = 3
_HUGE_PAGE = 2**21


@dataclass(frozen=True)
class _Strategy:
    streams: int
    store: int
    step_lines: int
    from_zeros: bool


class _Job(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("source", "target", "chunk_starts")),
        *((name, ctypes.c_int64) for name in ("read", "target_lines", "written")),
        *((name, ctypes.c_int64) for name in ("streams", "store", "chunks")),
        *((name, ctypes.c_int64) for name in ("absent_threads", "next_chunk")),
    )


@functools.cache
def _compile() -> Callable[..., float] | None:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    source = Path(__file__).with_suffix(".c")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "floor.so")
        flags = ["-O3", "-march=native", "-shared", "-fPIC", "-o", str(library)]
        try:
            subprocess.run([*compiler, *flags, source], check=True, capture_output=True)
            work = ctypes.CDLL(str(library)).work
        except (OSError, subprocess.CalledProcessError):
            return None
    work.argtypes = [ctypes.POINTER(_Job), ctypes.c_int64]
    work.restype = ctypes.c_double
    return work


def available() -> bool:
    """Whether there is a C compiler to build the measuring loop."""
    return _compile() is not None


def _pin(core: int) -> None:
    with contextlib.suppress(AttributeError):  # Only Linux can.
        os.sched_setaffinity(0, [core])


@functools.cache
def _workers() -> list[ThreadPoolExecutor]:
    return [ThreadPoolExecutor(1, initializer=_pin, initargs=(core,)) for core in machine.cores()]


def _first_line(array: np.ndarray) -> int:
    return int(array.ctypes.data + -array.ctypes.data % CACHE_LINE)


def _chunk_starts(target: np.ndarray, steps: int, threads: int) -> np.ndarray:
    """Cut a large target between huge pages, so that no two threads wait on the same fault."""
    if target.size >= 4 * threads * _HUGE_PAGE:
        cuts = np.arange(-target.ctypes.data % _HUGE_PAGE, target.size, _HUGE_PAGE) / target.size
    else:
        cuts = np.arange(1, 4 * threads) / (4 * threads)
    return np.ceil(np.array([0, *cuts, 1]) * steps).astype(np.int64)


def _move(traffic: Traffic, source: np.ndarray, strategy: _Strategy) -> float:
    """Allocate a result, read and write on every core, release it, and return the time taken."""
    work, workers = _compile(), _workers()
    assert work is not None
    allocate = np.zeros if strategy.from_zeros else np.empty
    start = time.perf_counter()
    target = allocate(traffic.result + 2 * CACHE_LINE, np.uint8)
    allocating = time.perf_counter() - start

    steps = max(traffic.read, traffic.result) // CACHE_LINE // strategy.step_lines + 1
    chunk_starts = _chunk_starts(target, steps, len(workers))
    job = _Job(
        source=_first_line(source),
        target=_first_line(target),
        chunk_starts=chunk_starts.ctypes.data,
        read=traffic.read // CACHE_LINE,
        target_lines=traffic.result // CACHE_LINE,
        written=(traffic.nonzero if strategy.from_zeros else traffic.result) // CACHE_LINE,
        streams=strategy.streams,
        store=strategy.store,
        chunks=len(chunk_starts) - 1,
        absent_threads=len(workers),
        next_chunk=len(workers),
    )
    shares = [worker.submit(work, job, index) for index, worker in enumerate(workers)]
    moving = max(share.result() for share in shares)

    start = time.perf_counter()
    del target
    return allocating + moving + time.perf_counter() - start


def _strategies(traffic: Traffic) -> list[_Strategy]:
    """Every combination of the choices that can matter for this traffic."""
    reads, writes = traffic.read >= _LEAST_BYTES // 2, traffic.result >= _LEAST_BYTES // 2
    stores = [(_VECTOR_STORES, 32), (_STREAMING_STORES, 32), (_MEMSET, 1024)]
    return [
        _Strategy(streams, store, step_lines, from_zeros)
        for streams, (store, step_lines), from_zeros in itertools.product(
            (1, 4, 8) if reads else (1,),
            stores if writes else stores[-1:],
            (False, True) if traffic.nonzero < 0.75 * traffic.result else (False,),
        )
    ]


def _fastest_strategy(traffic: Traffic, source: np.ndarray) -> _Strategy:
    shrink = (traffic.read + traffic.result) // _MOST_TRIAL_BYTES + 1
    trial = Traffic(*(size // shrink for size in astuple(traffic)))
    times: dict[_Strategy, list[float]] = {strategy: [] for strategy in _strategies(trial)}
    for _, strategy in itertools.product(range(_TRIALS), times):
        times[strategy].append(_move(trial, source, strategy))
    return min(times, key=lambda strategy: statistics.median(times[strategy]))


def stopwatch(traffic: Traffic) -> Stopwatch | None:
    """A stopwatch for the fastest way to move this traffic, or None if it has no floor."""
    if traffic.read + traffic.result < _LEAST_BYTES or not available():
        return None
    source = np.ones(traffic.read + CACHE_LINE, np.uint8)
    strategy = _fastest_strategy(traffic, source)
    return lambda calls: sum(_move(traffic, source, strategy) for _ in range(calls))
