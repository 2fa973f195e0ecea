"""Judging a run against the project's speed targets."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ..harness.results import Row, Run
from ..harness.suites import CONTESTS
from .units import duration, mebibytes, ratio

CLIFF_FREE_FROM = 10_000
TIE = 0.95
_SWEEPS = ("quick", "size", "dtype", "density", "layout", "axis", "awkward")
_NEAR_FLOOR = 1.25
_CALL_OVERHEAD = 1.5e-6
_OUT_OF_CACHE_FROM = 12_000_000
_FLAT_GROWTH = 1.25
_AWKWARD_SLOWDOWN = 4
_NOISE = 1.1
_TINY_SHARE = 2 / 3
_BUSY_SLOWDOWN = 1.1
_JOBS_MEAN_SPEEDUP, _JOBS_LEAST_SPEEDUP = 5, 2
_IMPORT_SECONDS = 0.03


@dataclass(frozen=True)
class Verdict:
    target: str
    met: bool
    evidence: str
    misses: Sequence[str] = ()
    """The cases that fall short, from the worst."""


def target_outcome(row: Row) -> str:
    """A case that falls short of its ratio still passes if memory leaves no room to reach it."""
    if row.target is None:
        return ""
    if row.target == 1:  # To win is to beat every rival, and not only NumPy's usual idiom.
        return "met" if row.lead >= 1 else "met (tie)" if row.lead >= TIE else "MISSED"
    if row.speedup >= row.target:
        return "met"
    at_floor = row.over_floor is not None and row.over_floor <= _NEAR_FLOOR
    return "met (floor)" if at_floor and row.speedup >= 1 else "MISSED"


def swept(run: Run, *more_suites: str) -> list[Row]:
    """The rows of the sweeps that are large enough for cyops to have to win."""
    return [row for row in run.suite(*_SWEEPS, *more_suites) if row.elements >= CLIFF_FREE_FROM]


def _every(
    target: str, rows: Sequence[Row], margin: Callable[[Row], float], show: Callable[[Row], str]
) -> Iterator[Verdict]:
    """The verdict, if there are rows to judge, on a target that needs a margin of 1 in each."""
    if rows:
        ranked = sorted(rows, key=margin)
        figures = [f"{row.case}, {show(row)}" for row in ranked]
        missed = sum(margin(row) < 1 for row in rows)
        evidence = f"{len(rows) - missed} of {len(rows)} cases; worst: {figures[0]}"
        yield Verdict(target, not missed, evidence, figures[:missed])


def _against_numpy(row: Row) -> str:
    return f"{ratio(row.speedup)} NumPy's speed"


def _jobs(run: Run) -> Iterator[Verdict]:
    if rows := run.suite("jobs"):
        mean = geometric_mean(row.speedup for row in rows)
        target = f"Whole jobs run at {_JOBS_MEAN_SPEEDUP}x NumPy's speed in geometric mean"
        yield Verdict(target, mean >= _JOBS_MEAN_SPEEDUP, f"{ratio(mean)} over {len(rows)} jobs")
    yield from _every(
        f"No job is under {_JOBS_LEAST_SPEEDUP}x",
        rows,
        lambda row: row.speedup / _JOBS_LEAST_SPEEDUP,
        _against_numpy,
    )
    yield from _memory("Jobs need half of NumPy's peak memory", rows)


def _large_cases(run: Run) -> Iterator[Verdict]:
    def margin(row: Row) -> float:
        assert row.target is not None
        share = reached(row) / row.target
        return share if target_outcome(row) == "MISSED" else max(1, share)

    def reached(row: Row) -> float:
        return row.lead if row.target == 1 else row.speedup

    rows = run.suite(*CONTESTS)
    yield from _every(
        "Each case reaches its target",
        [row for row in rows if row.target is not None],
        margin,
        lambda row: f"{ratio(reached(row))} for a target of {row.target:g}x",
    )
    yield from _every(
        f"Ahead of the fastest peer, or within {1 - TIE:.0%}",
        rows,
        lambda row: row.lead / TIE,
        lambda row: f"{ratio(row.lead)} {row.best_peer.library}'s speed",
    )
    yield from _every(
        "Index lists and boxes stay near their floor",
        [row for row in rows if row.floor and row.floor_target],
        lambda row: (row.floor_target or 1) / (row.over_floor or 1),
        lambda row: f"{ratio(row.over_floor)} the floor for a target of {row.floor_target:g}x",
    )


def _cliffs(run: Run) -> Iterator[Verdict]:
    yield from _every(
        f"No slower than NumPy from {CLIFF_FREE_FROM:,} elements up",
        swept(run),
        lambda row: (row.numpy_seconds + _CALL_OVERHEAD * (1 + row.lazy_operators)) / row.seconds,
        _against_numpy,
    )
    rows = [row for row in run.suite("size") if row.elements >= _OUT_OF_CACHE_FROM]
    growth = {
        large.case: (large.seconds / large.elements) / (small.seconds / small.elements)
        for small, large in itertools.pairwise(rows)
        if small.workload == large.workload
    }
    yield from _every(
        f"Time per element is flat out of cache (at most {_FLAT_GROWTH}x)",
        [row for row in rows if row.case in growth],
        lambda row: _FLAT_GROWTH / growth[row.case],
        lambda row: f"{ratio(growth[row.case])} that of a tenth the size",
    )


def _awkward_inputs(run: Run) -> Iterator[Verdict]:
    rows = run.suite("awkward")
    random = {(row.workload, row.data): row.seconds for row in rows if row.pattern is None}
    slowdowns = {
        row.case: row.seconds / random[key]
        for row in rows
        if row.pattern
        and (key := (row.workload, row.data.removesuffix(f", {row.pattern}"))) in random
    }
    yield from _every(
        f"No input makes a quantile over {_AWKWARD_SLOWDOWN}x slower",
        [row for row in rows if row.case in slowdowns],
        lambda row: _AWKWARD_SLOWDOWN / slowdowns[row.case],
        lambda row: f"{ratio(slowdowns[row.case])} the time on random data",
    )


def _other_build(run: Run) -> Iterator[Verdict]:
    def share(row: Row) -> float:
        assert row.beside is not None
        return row.seconds / row.beside

    rows = [row for row in run.rows if row.beside]
    yield from _every(
        f"No case is over {_NOISE - 1:.0%} slower than in the other build",
        rows,
        lambda row: _NOISE / share(row),
        lambda row: f"{ratio(share(row))} its time",
    )
    if tiny := [share(row) for row in rows if row.suite == "tiny"]:
        mean = geometric_mean(tiny)
        evidence = f"{ratio(mean)} in geometric mean over {len(tiny)} cases"
        yield Verdict("Tiny calls take two thirds of its time", mean <= _TINY_SHARE, evidence)


def _memory(target: str, rows: Sequence[Row]) -> Iterator[Verdict]:
    return _every(
        target,
        rows,
        lambda row: row.memory.limit / max(row.memory.cyops, 1),
        lambda row: f"{mebibytes(row.memory.cyops)} of {mebibytes(row.memory.limit)}",
    )


def judge(run: Run) -> Iterator[Verdict]:
    """A verdict on each target that the run has measurements for."""
    for topic in (_jobs, _large_cases, _cliffs, _awkward_inputs, _other_build):
        yield from topic(run)
    yield from _every(
        f"Within {_BUSY_SLOWDOWN - 1:.0%} of NumPy on a busy machine",
        run.suite("busy"),
        lambda row: row.speedup * _BUSY_SLOWDOWN,
        _against_numpy,
    )
    single_ops = [row for row in run.rows if row.suite != "jobs"]
    yield from _memory("Memory beyond the result is within its limit", single_ops)
    if run.import_seconds is not None:
        target = f"Importing cyops adds at most {duration(_IMPORT_SECONDS)}"
        yield Verdict(target, run.import_seconds <= _IMPORT_SECONDS, duration(run.import_seconds))
