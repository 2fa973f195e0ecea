"""The suites: which cases are run, against whom, and how carefully."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from . import peers
from .cases import contests, sweeps
from .functions import (
    everyday,
    helpers,
    libraries,
    overhead,
    programs,
    slow,
    startup,
    stencils,
    together,
    unseen,
    waiting,
)
from .harness.measuring import (
    Bench,
    measure_case,
    measure_first_call,
    measure_function,
    measure_startup,
)
from .harness.results import Row
from .harness.timing import Schedule
from .jobs import JOBS

_CAREFUL = Schedule(rounds=9, turn_seconds=0.003, side_seconds=0.05)
_BRISK = Schedule(rounds=5, turn_seconds=0.0005, side_seconds=0.008)
_PATIENT = Schedule(rounds=7, turn_seconds=0.004, side_seconds=0.25)
_LONG = Schedule(rounds=7, turn_seconds=0.004, side_seconds=1)
# Turns span several of the scheduler's time slices, and the mean keeps the stalls in. A process
# has a whole core or half of one for many slices on end, so it takes many turns to even that out.
_LOADED = Schedule(rounds=20, turn_seconds=0.02, side_seconds=0.4, pools_calls=True)
_FIVE_PROCESSES = Schedule(rounds=5, turn_seconds=0, side_seconds=0)


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    cases: Callable[[], Iterable[Any]]
    schedule: Schedule = _BRISK
    goal: str = ""
    """What the suite as a whole is to reach. Each case has its own target too."""
    measure: Callable[[Bench, Any], list[Row]] = measure_case
    peers: Sequence[str] = ()
    with_floor: bool = False
    busy: bool = False
    sampled: bool = False
    """Whether `--sample` thins it out."""

    def select(self, ops: Sequence[str] = (), texts: Sequence[str] = (), one_in: int = 1) -> list:
        """The cases of any of these ops whose names hold all of these texts."""
        return [
            case
            for case in self.cases()
            if (not ops or case.op in ops) and all(text in case.name for text in texts)
            # A checksum picks the same cases in every run, and in no pattern.
            if not self.sampled or zlib.crc32(case.name.encode()) % one_in == 0
        ]


_functions = partial(Suite, schedule=_PATIENT, measure=measure_function)
_everyday = partial(_functions, goal="6.5x in the mean")
_whole = partial(_functions, schedule=_LONG, goal="2.5x in the mean")
_contest = partial(Suite, schedule=_CAREFUL, peers=peers.FOR_NUMBERS, with_floor=True)
_on_masks = partial(_contest, peers=peers.FOR_MASKS)
_sweep = partial(Suite, sampled=True)

FUNCTIONS = (
    _functions("jobs", "Whole jobs", lambda: JOBS, schedule=_LONG, goal="7x in the mean"),
    _everyday("everyday", "Everyday functions", lambda: everyday.FUNCTIONS),
    _everyday(
        "everyday-unseen",
        "A second set of everyday functions",
        lambda: unseen.FUNCTIONS,
        peers=peers.FOR_FUNCTIONS,
    ),
    _whole("programs", "Whole programs", lambda: programs.FUNCTIONS),
    _whole("libraries", "Calls into other libraries", lambda: libraries.FUNCTIONS),
    _functions("helpers", "A formula split over helpers", lambda: helpers.FUNCTIONS),
    _functions("waiting", "Code that punishes waiting", lambda: waiting.FUNCTIONS),
    _functions("slow", "Code that deferring could slow down or bloat", lambda: slow.FUNCTIONS),
    _functions("together", "Reductions that share a pass", lambda: together.FUNCTIONS),
    _functions("stencils", "Time-stepping stencils", lambda: stencils.FUNCTIONS),
    _functions("overhead", "Scalars and small arrays", lambda: overhead.FUNCTIONS),
)
CONTESTS = (
    _contest("labels", "By label", lambda: contests.LABELS, peers=peers.FOR_LABELS),
    _contest("expressions", "Arithmetic and conditions", lambda: contests.EXPRESSIONS),
    _contest("reductions", "Reductions and runs", lambda: contests.REDUCTIONS),
    _contest("quantiles", "Medians and quantiles", lambda: contests.QUANTILES),
    _on_masks("targets", "Masks, order checks and matrices", lambda: contests.MASKS_AND_MATRICES),
    _on_masks("corners", "Inputs that suit a rival", lambda: contests.CORNERS),
)
SWEEPS = (
    _sweep("quick", "Every op on a million elements", partial(sweeps.every_op, 10**6)),
    Suite("size", "From 1,000 elements to 512 MiB", sweeps.sizes),
    _sweep("dtype", "Every kernel dtype", sweeps.dtypes),
    _sweep("density", "Masks from empty to full, blocky masks, early exits", sweeps.densities),
    _sweep("layout", "Strided, broadcast, unaligned and byte-swapped input", sweeps.layouts),
    _sweep("axis", "Short and long lanes on each axis, small and large matrices", sweeps.axes),
)
_OTHERS = (
    Suite(
        "first-call",
        "Whole programs, on their first call",
        lambda: programs.FUNCTIONS,
        _FIVE_PROCESSES,
        "2x in the mean",
        measure_first_call,
    ),
    Suite("tiny", "Every op on 16 elements", partial(sweeps.every_op, 16), _CAREFUL, "1.25x 0.2.0"),
    Suite("busy", "Beside as many busy processes as cores", sweeps.busy, _LOADED, busy=True),
    Suite("startup", "Start-up", lambda: startup.CASES, _CAREFUL, measure=measure_startup),
)
SUITES = {suite.name: suite for suite in (*FUNCTIONS, *CONTESTS, *SWEEPS, *_OTHERS)}
