"""The suites: which cases are run, and how carefully."""

import contextlib
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from ..cases import sweeps, targets
from ..cases.case import Case
from ..jobs import JOBS
from ..jobs.job import Job
from . import processes
from .timing import Schedule

_CAREFUL = Schedule(rounds=11, turn_seconds=0.004, side_seconds=0.06)
_BRISK = Schedule(rounds=5, turn_seconds=0.0005, side_seconds=0.008)
_PATIENT = Schedule(rounds=7, turn_seconds=0.004, side_seconds=2)
# Turns span several of the scheduler's time slices, and the mean keeps the stalls in. A process
# has a whole core or half of one for many slices on end, so it takes many turns to even that out.
_LOADED = Schedule(rounds=25, turn_seconds=0.02, side_seconds=0.6, pools_calls=True)


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    cases: Callable[[], Iterable[Case | Job]]
    schedule: Schedule | None = _BRISK
    """None to check results and memory, but time nothing."""
    with_peers: bool = False
    with_floor: bool = False
    surroundings: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext
    sampled: bool = False
    """Whether `--sample` thins it out."""

    def select(
        self, ops: Sequence[str] = (), substrings: Sequence[str] = (), one_in: int = 1
    ) -> list[Case | Job]:
        """The cases of any of these ops whose names hold all of these substrings."""
        return [
            case
            for case in self.cases()
            if (not ops or case.op in ops) and all(text in case.name for text in substrings)
            # A checksum picks the same cases in every run, and in no pattern.
            if not self.sampled or zlib.crc32(case.name.encode()) % one_in == 0
        ]


_contest = partial(Suite, schedule=_CAREFUL, with_peers=True, with_floor=True)
_sweep = partial(Suite, sampled=True)

WHOLE_JOBS = Suite("jobs", "six whole analyses of real data", lambda: JOBS, _PATIENT)
STARTUP = Suite("startup", "what importing cyops adds to importing NumPy", tuple)
SUITES = {
    suite.name: suite
    for suite in (
        _sweep("quick", "every op on a million elements", partial(sweeps.every_op, 10**6)),
        WHOLE_JOBS,
        _contest("expressions", "arithmetic and conditions", targets.expressions),
        _contest("reductions", "reductions and runs", targets.reductions),
        _contest("quantiles", "medians and quantiles", targets.quantiles),
        _contest("targets", "masks, order checks and matrices", targets.masks_and_matrices),
        _contest("corners", "inputs that suit a rival", targets.corners),
        Suite("tiny", "every op on 16 elements", partial(sweeps.every_op, 16), _CAREFUL),
        Suite("size", "from 16 elements to 512 MiB", sweeps.sizes, with_floor=True),
        _sweep("dtype", "every kernel dtype", sweeps.dtypes),
        _sweep("density", "masks from empty to full, blocky masks, early exits", sweeps.densities),
        _sweep("layout", "strided, broadcast, unaligned and byte-swapped input", sweeps.layouts),
        _sweep("axis", "short and long lanes on each axis, small and large matrices", sweeps.axes),
        Suite("awkward", "quantiles of sorted, periodic and tied data", sweeps.awkward),
        _sweep("threads", "from one thread to all", sweeps.threads),
        _sweep("simd", "every SIMD tier that this CPU has", sweeps.tiers),
        Suite(
            "busy",
            "mean times beside as many busy processes as cores",
            sweeps.busy,
            _LOADED,
            surroundings=processes.busy_machine,
        ),
        _sweep("memory", "peak memory beyond the result", sweeps.memory, schedule=None),
        STARTUP,
    )
}
CONTESTS = tuple(name for name, suite in SUITES.items() if suite.with_peers)
"""The suites of large cases, which are timed beside every peer and the floor."""
