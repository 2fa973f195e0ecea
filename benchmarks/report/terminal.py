"""What a run ends with in the terminal: its worst ratios, its verdicts and a comparison."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from ..harness.results import Run
from ..harness.sides import OTHER_BUILD
from . import tables, verdicts
from .units import duration, ratio


def bullets(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"## {title}"
        yield "\n".join(f"- {item}" for item in dict.fromkeys(items))


def summary(run: Run, worst: int) -> str:
    """The sweeps' worst ratios, each case that has a target, and then the verdicts."""
    rows = sorted(verdicts.swept(run, "simd"), key=lambda row: row.speedup)[:worst]
    blocks = ["## Worst ratios", tables.of_rows(tables.TIMES, rows)] if rows else []
    if rows := [row for row in run.rows if row.target]:
        blocks += ["## Targets", tables.of_rows(tables.AGAINST_TARGET, rows)]
    judged = list(verdicts.judge(run))
    for verdict in judged:
        blocks += bullets(f"Missed: {verdict.target}", verdict.misses[:worst])
    blocks += bullets("Failed, and so not timed", run.failures)
    # An earlier build lacks the later ops, which is not worth a line for each case.
    blocks += bullets("Skipped", [item for item in run.skipped if not item.startswith(OTHER_BUILD)])
    if lines := [[v.target, "met" if v.met else "MISSED", v.evidence] for v in judged]:
        blocks += ["## Verdicts", tables.markdown(["Target", "Verdict", "Measured"], lines, 3)]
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
