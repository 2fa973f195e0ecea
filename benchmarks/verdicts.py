"""Judging a run against the project's speed targets."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from .results import Row, Run
from .units import duration, mebibytes, ratio

NEAR_FLOOR = 1.25
SWEEPS = ("quick", "size", "dtype", "density", "layout", "axis")
CLIFF_FREE_FROM = 10_000
_CALL_OVERHEAD = 1.5e-6
_OUT_OF_CACHE_FROM = 12_000_000
_FLAT_GROWTH = 1.25
_TINY_COUNT_SECONDS = 1.5e-6
_AVX2_SLOWDOWN = 1.5
_IMPORT_SECONDS = 0.03


@dataclass(frozen=True)
class Verdict:
    target: str
    met: bool
    evidence: str


def target_outcome(row: Row) -> str:
    """A case that falls short of its ratio still passes if memory leaves no room to reach it."""
    if row.target is None:
        return ""
    if row.speedup >= row.target:
        return "met"
    at_floor = row.over_floor is not None and row.over_floor <= NEAR_FLOOR
    return "met (floor)" if at_floor and row.speedup >= 1 else "MISSED"


def speedup_overhead_aside(row: Row) -> float:
    return (row.numpy_seconds + _CALL_OVERHEAD) / row.seconds


def _every(
    target: str, rows: Sequence[Row], margin: Callable[[Row], float], show: Callable[[Row], str]
) -> Iterator[Verdict]:
    """The verdict, if there are rows to judge, on a target that needs a margin of 1 in each."""
    if rows:
        passed = sum(margin(row) >= 1 for row in rows)
        worst = min(rows, key=margin)
        evidence = f"{passed} of {len(rows)} cases; worst: {worst.case}, {show(worst)}"
        yield Verdict(target, passed == len(rows), evidence)


def _against_numpy(row: Row) -> str:
    return f"{ratio(row.speedup)} NumPy's speed"


def _large_cases(run: Run) -> Iterator[Verdict]:
    def margin(row: Row) -> float:
        assert row.target is not None
        return row.speedup / row.target if target_outcome(row) == "MISSED" else 1 + row.speedup

    rows = run.suite("targets")
    yield from _every(
        "Each case reaches its target",
        [row for row in rows if row.target is not None],
        margin,
        lambda row: f"{ratio(row.speedup)} for a target of {row.target:g}x",
    )
    yield from _every(
        "Ahead of the fastest peer",
        rows,
        lambda row: row.lead,
        lambda row: f"{ratio(row.lead)} {row.best_peer.library}'s speed",
    )
    yield from _every(
        f"Within {NEAR_FLOOR}x of the floor",
        [row for row in rows if row.floor is not None],
        lambda row: NEAR_FLOOR / (row.over_floor or 1),
        lambda row: f"{ratio(row.over_floor)} the floor",
    )


def _cliffs(run: Run) -> Iterator[Verdict]:
    yield from _every(
        f"No slower than NumPy from {CLIFF_FREE_FROM:,} elements up",
        [row for row in run.suite(*SWEEPS) if row.elements >= CLIFF_FREE_FROM],
        speedup_overhead_aside,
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


def _tiny_calls(run: Run) -> Iterator[Verdict]:
    # Each op counts once, by its plain form: the workload that bears just its name.
    rows = {row.workload: row for row in run.suite("tiny") if " " not in row.workload}
    count = rows.pop("count_nonzero", None)
    if rows:
        mean = geometric_mean(row.speedup for row in rows.values())
        evidence = f"{ratio(mean)} NumPy's speed in geometric mean over {len(rows)} ops"
        yield Verdict("Tiny calls are no slower than NumPy", mean >= 1, evidence)
    if count:
        target = f"A tiny count_nonzero takes under {duration(_TINY_COUNT_SECONDS)}"
        yield Verdict(target, count.seconds < _TINY_COUNT_SECONDS, duration(count.seconds))


def _tiers(run: Run) -> Iterator[Verdict]:
    baseline, avx2, avx512 = (
        {(row.workload, row.elements): row for row in run.suite("simd") if row.simd == tier}
        for tier in ("baseline", "avx2", "avx512")
    )
    if baseline:
        mean = geometric_mean(row.speedup for row in baseline.values())
        evidence = f"{ratio(mean)} NumPy's speed over {len(baseline)} cases"
        yield Verdict("The baseline tier beats NumPy in geometric mean", mean >= 1, evidence)
    yield from _every(
        "The baseline tier beats NumPy in every case",
        list(baseline.values()),
        speedup_overhead_aside,
        _against_numpy,
    )
    if shared := avx2.keys() & avx512.keys():
        mean = geometric_mean(avx2[key].seconds / avx512[key].seconds for key in shared)
        target = f"AVX2 is within {_AVX2_SLOWDOWN}x of AVX-512's time"
        yield Verdict(target, mean <= _AVX2_SLOWDOWN, f"{ratio(mean)} in geometric mean")


def judge(run: Run) -> Iterator[Verdict]:
    """A verdict on each target that the run has measurements for."""
    yield from _large_cases(run)
    yield from _cliffs(run)
    yield from _tiny_calls(run)
    yield from _every(
        "No slower than NumPy on a busy machine",
        run.suite("busy"),
        lambda row: row.speedup,
        _against_numpy,
    )
    yield from _tiers(run)
    yield from _every(
        "Memory beyond the result is within its limit",
        run.rows,
        lambda row: row.memory.limit / max(row.memory.cyops, 1),
        lambda row: f"{mebibytes(row.memory.cyops)} of {mebibytes(row.memory.limit)}",
    )
    if run.import_seconds is not None:
        target = f"Importing cyops adds at most {duration(_IMPORT_SECONDS)}"
        yield Verdict(target, run.import_seconds <= _IMPORT_SECONDS, duration(run.import_seconds))
