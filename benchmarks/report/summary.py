"""What a run comes to: a line for each suite, compiler and other build, and a comparison."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean, median

from ..harness.results import BEST_RIVAL, ONE_FUNCTION, TIE, Row, Run
from ..suites import CONTESTS, FUNCTIONS, SUITES
from . import tables
from .units import duration, ratio

_FUSED_JOBS = "jobs-fused"
_OUT_OF_CACHE_FROM = 6_000_000


def section(title: str, *blocks: str) -> Iterator[str]:
    """A title and its blocks, unless the first is empty."""
    if blocks[0]:
        yield from (f"## {title}", *filter(None, blocks))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in dict.fromkeys(items))


def by_suite(run: Run) -> Iterator[tuple[str, list[Row]]]:
    for name in dict.fromkeys(["jobs", _FUSED_JOBS, *SUITES, *(row.suite for row in run.rows)]):
        if rows := run.suite(name):
            yield name, rows


def columns_of(suite: str) -> tables.Columns:
    own = {
        "overhead": tables.OVERHEADS,
        "helpers": tables.HELPERS,
        "first-call": tables.FIRST_CALLS,
    }
    if suite in own:
        return own[suite]
    whole = suite in (_FUSED_JOBS, *(each.name for each in FUNCTIONS))
    return tables.FUNCTIONS if whole else tables.CALLS


def _count(outcomes: Iterable[bool | None]) -> str:
    known = [outcome for outcome in outcomes if outcome is not None]
    return f"{sum(known)} of {len(known)}" if known else ""


def _ratios(ratios: Sequence[float], rows: Sequence[Row]) -> dict[str, object]:
    worst = ratios.index(min(ratios))
    return {
        "Worst case": rows[worst].case,
        "Its ratio": tables.speedup(ratios[worst]),
        "Cases": len(rows),
        "Geometric mean": ratio(geometric_mean(ratios)),
    }


def _suite_line(name: str, rows: Sequence[Row]) -> dict[str, object]:
    contested = any(side.library != ONE_FUNCTION for row in rows for side in row.timings[2:])
    goals = {_FUSED_JOBS: "4x in the mean"} | {each.name: each.goal for each in SUITES.values()}
    return {
        "Suite": name,
        **_ratios([row.speedup for row in rows], rows),
        "Goal": goals.get(name, ""),
        "On target": _count(row.on_target for row in rows),
        "Ahead of every rival": _count(row.over(BEST_RIVAL) >= TIE for row in rows if contested),
    }


def _compilers(name: str, rows: Sequence[Row]) -> Iterator[dict[str, object]]:
    for library in dict.fromkeys(
        side.library for row in rows for side in row.timings if side.first
    ):
        ran = [(row, side) for row in rows if (side := row.rival(library))]
        firsts = [side.first for _, side in ran]
        yield {
            "Suite": name,
            "Decorator": library.replace("cyops", "cyops.fuse"),
            "Runs rightly": f"{len(ran)} of {len(rows)}",
            "Over NumPy": ratio(geometric_mean(r.timings[1].seconds / s.seconds for r, s in ran)),
            "`fuse` on the same": ratio(geometric_mean(row.speedup for row, _ in ran)),
            "Median first call": duration(median(firsts)),
            "Longest": duration(max(firsts)),
        }


def _builds(name: str, rows: Sequence[Row]) -> Iterator[dict[str, object]]:
    for build in dict.fromkeys(build for row in rows for build in row.beside):
        common = [row for row in rows if build in row.beside]
        gains = [row.beside[build] / row.seconds for row in common]
        no_slower = _count(gain >= TIE for gain in gains)
        yield {"Suite": name, "Over": build, **_ratios(gains, common), "No slower": no_slower}


def _flatness(run: Run) -> str:
    rows = [row for row in run.suite("size") if row.elements >= _OUT_OF_CACHE_FROM]
    growths = [
        (large.seconds / large.elements / (small.seconds / small.elements), large.case)
        for small, large in itertools.pairwise(rows)
        if small.workload == large.workload
    ]
    if not growths:
        return ""
    return (
        f"At ten times the size, up to 512 MiB, an element takes "
        f"{ratio(median(growth for growth, _ in growths))} the time in the median, and at most "
        f"{ratio(max(growths)[0])} ({max(growths)[1]})."
    )


def summaries(run: Run) -> Iterator[str]:
    suites = list(by_suite(run))
    lines = [_suite_line(name, rows) for name, rows in suites]
    large = run.suite(*(each.name for each in CONTESTS))
    if len({row.suite for row in large}) > 1:
        lines.append(_suite_line("all large calls", large))
    yield from section("Summary", tables.markdown(lines, 2), _flatness(run))
    lines = [line for name, rows in suites if "everyday" in name for line in _compilers(name, rows)]
    yield from section("Decorators on the same functions", tables.markdown(lines, 2))
    lines = [line for suite in suites for line in _builds(*suite)]
    yield from section("Beside other builds", tables.markdown(lines, 3))
    yield from section("Failed, and so not timed", bullets(run.failures))


def for_terminal(run: Run) -> str:
    """Every row, with the worst of each suite last, and then the summaries."""
    blocks = []
    for name, rows in by_suite(run):
        rows.sort(key=lambda row: (row.on_target is False, -row.speedup))
        columns = columns_of(name) | (tables.PEAKS if name == "labels" else {})
        blocks += section(name, tables.of_rows(columns, rows, beside=True))
    return "\n\n".join([*blocks, *section("Skipped", bullets(run.skipped)), *summaries(run)])


def comparison(before: Run, after: Run) -> str:
    """The cases that both runs timed, with the greatest slowdown first."""
    earlier = {(row.suite, row.case): row for row in before.rows if row.timings}
    now = {(row.suite, row.case): row for row in after.rows if row.timings}
    pairs = [(earlier[key], row) for key, row in now.items() if key in earlier]
    if not pairs:
        return "The two runs have no timed case in common."
    lines = []
    for old, new in sorted(pairs, key=lambda pair: pair[0].seconds / pair[1].seconds):
        gains = (
            ratio(a.seconds / b.seconds) for a, b in zip(old.timings, new.timings, strict=False)
        )
        times = {"Before": duration(old.seconds), "After": duration(new.seconds)}
        named = dict(zip(["Gain", "NumPy's gain"], gains, strict=False))
        lines.append({"Case": new.case, "Suite": new.suite} | times | named)
    mean = geometric_mean(old.seconds / new.seconds for old, new in pairs)
    title = f"{after.machine['commit']} against {before.machine['commit']}"
    note = (
        f"The gain is {ratio(mean)} in geometric mean. NumPy's shows how far the machine drifted."
    )
    return "\n\n".join(section(title, tables.markdown(lines, 2), note))
