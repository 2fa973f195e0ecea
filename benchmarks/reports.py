"""A run as Markdown: its summary, its full report, and its comparison with another."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from . import tables, verdicts
from .results import Row, Run
from .suites import SUITES
from .units import duration, ratio

# Suites with more cases than this are reported by workload, with their losses in full.
_MOST_ROWS_IN_FULL = 100


def _bullets(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"## {title}"
        yield "\n".join(f"- {item}" for item in dict.fromkeys(items))


def _verdicts(run: Run) -> Iterator[str]:
    yield from _bullets("Failed, and so not timed", run.failures)
    yield from _bullets("Skipped", run.skipped)
    lines = [
        [verdict.target, "met" if verdict.met else "MISSED", verdict.evidence]
        for verdict in verdicts.judge(run)
    ]
    if lines:
        yield "## Verdicts"
        yield tables.markdown(["Target", "Verdict", "Measured"], lines, text_columns=3)


def _worst_first(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row.speedup)


def _by_workload(rows: Sequence[Row]) -> str:
    lines = []
    for name in dict.fromkeys(row.workload for row in rows):
        group = _worst_first([row for row in rows if row.workload == name])
        speedups = [row.speedup for row in group]
        figures = (speedups[0], geometric_mean(speedups), speedups[-1])
        lines.append([f"`{group[0].case}`", *map(ratio, figures), str(len(group))])
    return tables.markdown(["Worst case", "Its speed-up", "Geometric mean", "Best", "Cases"], lines)


def _every_rival(rows: Sequence[Row]) -> str:
    lines = [
        ["" if place else f"`{row.case}`", side.library, f"`{side.idiom}`", duration(side.seconds)]
        for row in rows
        for place, side in enumerate(sorted(row.timings, key=lambda side: side.seconds))
    ]
    return tables.markdown(["Case", "Library", "Call", "Time"], lines, text_columns=3)


def _suite_section(name: str, rows: Sequence[Row]) -> Iterator[str]:
    suite = SUITES[name]
    yield f"## `{name}`: {suite.summary}"
    if len(rows) <= _MOST_ROWS_IN_FULL:
        yield tables.of_rows(tables.columns_for(suite), rows)
        return
    yield _by_workload(rows)
    if losses := [row for row in rows if row.speedup < 1]:
        yield f"NumPy is faster in {len(losses)} of these {len(rows)} cases:"
        yield tables.of_rows(tables.TIMES, _worst_first(losses))


def summary(run: Run, worst: int) -> str:
    """The sweeps' worst ratios, then the verdicts."""
    swept = run.suite(*verdicts.SWEEPS, "simd")
    rows = _worst_first([row for row in swept if row.elements >= verdicts.CLIFF_FREE_FROM])[:worst]
    blocks = ["## Worst ratios", tables.of_rows(tables.TIMES, rows)] if rows else []
    return "\n\n".join([*blocks, *_verdicts(run)])


def report(run: Run) -> str:
    blocks = [
        "# Benchmark results",
        "Speed-up is NumPy's time over that of cyops, and lead is the fastest rival's over it.",
        tables.markdown(["Measured on", ""], map(list, run.machine.items()), text_columns=2),
        *_verdicts(run),
    ]
    for name in run.suite_names():
        blocks += _suite_section(name, run.suite(name))
    if contested := run.suite("targets"):
        blocks += ["## Every rival's call and time", _every_rival(contested)]
    return "\n\n".join(blocks)


def comparison(before: Run, after: Run) -> str:
    """The cases that both runs timed, with the greatest slowdown first."""
    earlier = {(row.suite, row.case): row for row in before.rows if row.timings}
    pairs = [(earlier[key], row) for row in after.rows if (key := (row.suite, row.case)) in earlier]
    if not pairs:
        return "The two runs have no timed case in common."
    pairs.sort(key=lambda pair: pair[0].seconds / pair[1].seconds)
    lines = [
        [
            f"`{new.case}`",
            new.suite,
            duration(old.seconds),
            duration(new.seconds),
            ratio(old.seconds / new.seconds),
            ratio(old.numpy_seconds / new.numpy_seconds),
        ]
        for old, new in pairs
    ]
    mean = geometric_mean(old.seconds / new.seconds for old, new in pairs)
    headings = ["Case", "Suite", "Before", "After", "Gain", "NumPy's gain"]
    blocks = [
        f"## {after.machine['commit']} against {before.machine['commit']}",
        tables.markdown(headings, lines, text_columns=2),
        f"The gain is {ratio(mean)} in geometric mean. NumPy's shows how far the machine drifted.",
    ]
    return "\n\n".join(blocks)
