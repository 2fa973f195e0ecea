"""The memory floor: the time that all cores need just to read and write a case's bytes.

The bytes are read as one block even where the op's are scattered, and waking the threads is not
counted. Both can only make the floor harder to reach.
"""

import contextlib
import ctypes
import functools
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ..cases.traffic import CACHE_LINE
from . import machine
from .timing import Stopwatch

# Below this, a call's own overhead sets its time and memory does not.
_LEAST_BYTES = 2**20
# How many places each core reads from at once. Which is faster depends on the size and the CPU.
_STREAM_COUNTS = (2, 8)


@functools.cache
def _compile() -> Callable[..., float] | None:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    source = Path(__file__).with_suffix(".c")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "floor.so")
        flags = ["-O3", "-march=native", "-shared", "-fPIC", "-o", str(library)]
        try:
            subprocess.run([*compiler, *flags, source], check=True, capture_output=True)
            move = ctypes.CDLL(str(library)).move
        except (OSError, subprocess.CalledProcessError):
            return None
    move.argtypes = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * 3]
    move.restype = ctypes.c_double
    return move


def available() -> bool:
    """Whether there is a C compiler to build the measuring loop."""
    return _compile() is not None


def _pin(core: int) -> None:
    with contextlib.suppress(AttributeError):  # Only Linux can.
        os.sched_setaffinity(0, [core])


@functools.cache
def _workers() -> list[ThreadPoolExecutor]:
    return [ThreadPoolExecutor(1, initializer=_pin, initargs=(core,)) for core in machine.cores()]


def _time_moves(source: np.ndarray, lines: int, written: int, streams: int, calls: int) -> float:
    """Allocate a result, read and write on every core, release it, and return the time taken."""
    move, workers = _compile(), _workers()
    assert move is not None
    allocate = np.zeros if written < lines else np.empty
    read, lines, written = (count // len(workers) for count in (len(source), lines, written))
    seconds = 0.0
    for _ in range(calls):
        start = time.perf_counter()
        target = allocate((len(workers) * lines + 1, CACHE_LINE), np.uint8)
        seconds += time.perf_counter() - start
        first_line = target.ctypes.data + -target.ctypes.data % CACHE_LINE
        shares = [
            worker.submit(
                move,
                source.ctypes.data + share * read * CACHE_LINE,
                read,
                first_line + share * lines * CACHE_LINE,
                lines,
                written,
                streams,
            )
            for share, worker in enumerate(workers)
        ]
        seconds += max(share.result() for share in shares)
        start = time.perf_counter()
        del target
        seconds += time.perf_counter() - start
    return seconds


def nonzero_lines(array: np.ndarray) -> int:
    raw = array.ravel("K").view(np.uint8)
    lines = raw[: raw.size - raw.size % CACHE_LINE].view(np.uint64).reshape(-1, CACHE_LINE // 8)
    return int(np.count_nonzero((lines != 0).view(np.uint64)))


def stopwatches(bytes_read: int, results: Sequence[np.ndarray]) -> list[Stopwatch]:
    """The ways to move these bytes, of which the fastest is the floor. None for a small case."""
    lines = sum(result.nbytes for result in results) // CACHE_LINE
    if bytes_read + lines * CACHE_LINE < _LEAST_BYTES or not available():
        return []
    source = np.ones((bytes_read // CACHE_LINE, CACHE_LINE), np.uint8)
    # A result with many zeros may be cheaper to take from `np.zeros`, and to write in part.
    nonzero = sum(map(nonzero_lines, results))
    amounts = [lines, nonzero] if nonzero < 0.75 * lines else [lines]
    return [
        functools.partial(_time_moves, source, lines, written, streams)
        for written in amounts
        for streams in _STREAM_COUNTS
    ]
