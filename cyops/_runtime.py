"""Threads, the SIMD tier, and whether anything is fused."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, SupportsIndex

import numpy as np

from . import _process
from ._kernels import leaves
from ._kernels.engine import teams, tiling
from ._rules.arguments import integer
from ._version import __version__

MAX_THREADS = 1024
_TIERS = ("baseline", "neon", "avx2", "avx512")  # slowest first

_available = [tier for tier in _TIERS if teams.cpu_runs(tier) and leaves.is_built(tier)]
_tier = ""

if (_fuse := os.environ.get("CYOPS_FUSE", "")) not in ("", "0", "1"):
    raise ValueError(f"cyops: CYOPS_FUSE must be 0, 1 or empty, not {_fuse!r}")
IS_FUSING = _fuse != "0"


def _use_tier(tier: str) -> None:
    global _tier
    leaves.install(tier)
    _tier = tier


def _start() -> None:
    tier = os.environ.get("CYOPS_SIMD") or _available[-1]
    if tier not in _available:
        problem = "this CPU cannot run" if tier in _TIERS else "does not exist"
        raise ImportError(
            f"cyops: CYOPS_SIMD={tier} names a tier that {problem}; "
            f"choose from {', '.join(_available)}"
        )
    _use_tier(tier)
    _limit_threads()
    if _process.was_forked():
        teams.note_fork()
    if teams.is_checked:
        _process.end_on_lost_errors()


def _limit_threads() -> None:
    # OpenMP reads its variables once, and another library may have loaded it before they were set.
    asked = _process.thread_count("OMP_NUM_THREADS")
    if asked is None:
        by_default = _process.cpu_quota() or MAX_THREADS
    elif asked < teams.openmp_default():
        by_default = asked
    else:
        by_default = MAX_THREADS  # OpenMP has the number, and threadpoolctl may change it
    teams.set_limits(
        always=min(_process.thread_count("OMP_THREAD_LIMIT") or MAX_THREADS, MAX_THREADS),
        by_default=min(by_default, MAX_THREADS),
        # As in OpenMP itself, an explicit OMP_NUM_THREADS may exceed the CPUs at hand.
        affinity=asked is None,
        stack_bytes=_process.worker_stack_bytes(),
    )


def set_num_threads(n: SupportsIndex | None) -> None:
    """Set how many threads a large call uses, for the whole process.

    Parameters
    ----------
    n : int or None
        From 1 to 1024. None restores the default, which honours OMP_NUM_THREADS, threadpoolctl,
        the CPU affinity and cgroup quotas, and is 1 in a forked child. OMP_THREAD_LIMIT caps both.

    Examples
    --------
    >>> cyops.set_num_threads(1)
    >>> cyops.get_num_threads()
    1
    >>> cyops.set_num_threads(None)
    """
    count = 0 if n is None else integer("set_num_threads: n", n)
    if n is not None and not 1 <= count <= MAX_THREADS:
        raise ValueError(f"set_num_threads: n must be from 1 to {MAX_THREADS} or None, not {count}")
    teams.set_requested(count)


def get_num_threads() -> int:
    """Return how many threads a large call would use now; always 1 in a build without OpenMP.

    Examples
    --------
    >>> cyops.get_num_threads() >= 1
    True
    """
    return teams.team_size()


def get_config() -> dict[str, Any]:
    """Describe this build and its settings. ``python -m cyops`` prints the same.

    Returns
    -------
    dict
        "simd" is the tier in use and "simd_available" lists those that this CPU runs. "openmp"
        tells whether the build has threads, and "threads" how many a large call would use.
        "version" and "numpy" are the versions of the two libraries.

    Examples
    --------
    >>> "baseline" in cyops.get_config()["simd_available"]
    True
    """
    return {
        "version": __version__,
        "numpy": np.__version__,
        "simd": _tier,
        "simd_available": list(_available),
        "openmp": teams.has_openmp,
        "threads": get_num_threads(),
    }


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's calls on this thread, for callers that bring their own parallelism."""
    was_serial = teams.set_serial(True)
    try:
        yield
    finally:
        teams.set_serial(was_serial)


@contextmanager
def forced(
    simd: str | None = None,
    threads: int | None = None,
    tile_bytes: int | None = None,
    streams: int | None = None,
) -> Iterator[None]:
    """Let small arrays reach any tier, the threaded path and the seams between tiles.

    For tests and benchmarks: it affects the whole process, and no call may be running meanwhile.
    """
    with ExitStack() as undo:
        if simd is not None:
            if simd not in _available:
                raise ValueError(f"simd must be one of {_available}, not {simd!r}")
            undo.callback(_use_tier, _tier)
            _use_tier(simd)
        if threads is not None:
            undo.callback(teams.set_requested, teams.set_requested(threads))
            undo.callback(teams.set_forced, teams.set_forced(threads > 1))
        if tile_bytes is not None:
            undo.callback(tiling.set_tile_bytes, tiling.set_tile_bytes(tile_bytes))
        if streams is not None:
            undo.callback(tiling.set_streams, tiling.set_streams(streams))
        yield


_start()
