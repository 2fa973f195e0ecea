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


@dataclass(frozen=True)
class _Strategy:
    streams: int
    store: int
    step_lines: int
    from_zeros: bool


@functools.cache
def _compile() -> Callable[..., float] | None:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    source = Path(__file__).with_suffix(".c")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "floor.so")
        flags = ["-O3", "-march=native", "-shared", "-fPIC", "-o", str(library)]
        try:
            subprocess.run([*compiler, *flags, source], check=True, capture_output=True)
            move_share = ctypes.CDLL(str(library)).move_share
        except (OSError, subprocess.CalledProcessError):
            return None
    pointer, integer = ctypes.c_void_p, ctypes.c_int64
    move_share.argtypes = [pointer, pointer, integer, pointer, *[integer] * 5]
    move_share.restype = ctypes.c_double
    return move_share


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


def _move(traffic: Traffic, source: np.ndarray, strategy: _Strategy) -> float:
    """Allocate a result, read and write on every core, release it, and return the time taken."""
    move_share, workers = _compile(), _workers()
    assert move_share is not None
    written_bytes = traffic.nonzero if strategy.from_zeros else traffic.result
    read, result, written = (
        size // CACHE_LINE // len(workers) for size in (traffic.read, traffic.result, written_bytes)
    )
    steps = max(read, result) // strategy.step_lines + 1
    absent_threads = ctypes.c_int(len(workers))

    start = time.perf_counter()
    target = (np.zeros if strategy.from_zeros else np.empty)(
        traffic.result + 2 * CACHE_LINE, np.uint8
    )
    allocating = time.perf_counter() - start

    shares = [
        worker.submit(
            move_share,
            ctypes.byref(absent_threads),
            _first_line(source) + index * read * CACHE_LINE,
            read,
            _first_line(target) + index * result * CACHE_LINE,
            result,
            written,
            steps,
            strategy.streams,
            strategy.store,
        )
        for index, worker in enumerate(workers)
    ]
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
