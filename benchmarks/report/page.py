"""A run as a page of the manual: the figures that a user would choose by, losses included."""

import importlib.util
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

from ..harness.results import ONE_FUNCTION, TIE, Row, Run
from ..suites import CONTESTS, FUNCTIONS, SUITES, SWEEPS
from . import tables
from .summary import columns_of, section, summaries
from .units import duration, mebibytes, ratio

_CHART = "charts/overview.png"
_MOST_LOSSES = 8
_KEY = (
    "A ratio is the rival's time over that of cyops, and is in bold where cyops loses by more than "
    "5%; less is a tie. A target is over usual NumPy unless it names another rival, and a case "
    "within 1.25 times its floor has met it. [Performance](performance.md) has the method, the "
    "sources of the data and the reasons for the losses."
)
_NOTES = {
    "helpers": "The summary gives the ratio over one fused function.",
    "overhead": "Times are for each operator, index or call.",
    "first-call": "A time includes importing cyops and rewriting, and is the best of 5 processes.",
    "startup": "NumPy's side is `import numpy`, which has already run when cyops starts.",
}


def _jobs(run: Run) -> Iterator[dict[str, str]]:
    fused = {row.case: row for row in run.suite("jobs-fused")}
    for row in run.suite("jobs"):
        line = {"Job": row.case, "Data": row.data, "NumPy": duration(row.timings[1].seconds)}
        peaks = {"NumPy's peak": mebibytes(row.memory.numpy)}
        for way, each in (("Fused", fused.get(row.case)), ("Ported", row)):
            if each:
                line[way] = f"{duration(each.seconds)}, {tables.speedup(each.speedup)}"
                peaks[f"{way} peak"] = mebibytes(each.memory.cyops)
        yield line | peaks


def _small_arrays(run: Run) -> Iterator[dict[str, str]]:
    for size in (16, 10**3, 10**4, 10**5, 10**6):
        # A square or a batch of matrices comes only near the size that was asked for.
        if rows := [row for row in run.suite("tiny", "size") if 0.9 * size <= row.elements <= size]:
            times = [row.seconds for row in rows]
            yield {
                "Elements": f"{size:,}",
                "Fastest call": duration(min(times)),
                "Median": duration(median(times)),
                "Slowest": duration(max(times)),
                "Mean speed-up": ratio(geometric_mean(row.speedup for row in rows)),
                "NumPy wins": f"{sum(row.speedup < TIE for row in rows)} of {len(rows)}",
            }


def _worst_misses(run: Run) -> list[Row]:
    worst_of_each: dict[str, Row] = {}
    for row in sorted(run.suite(*(each.name for each in SWEEPS)), key=lambda row: row.speedup):
        if row.on_target is False:
            worst_of_each.setdefault(row.workload, row)
    return list(worst_of_each.values())[:_MOST_LOSSES]


def _blocks(run: Run) -> Iterator[str]:
    yield from summaries(run)
    yield from section("Whole jobs", tables.markdown(_jobs(run), 2), "A peak leaves out the input.")
    for suite in (*FUNCTIONS[1:], SUITES["first-call"], *CONTESTS, SUITES["startup"]):
        rows, note = run.suite(suite.name), _NOTES.get(suite.name, "")
        if suite.name == "corners":  # These are there to be watched, and only a loss is news.
            note = f"These are the misses among {len(rows)} such cases."
            rows = [row for row in rows if not row.on_target]
        yield from section(suite.title, tables.of_rows(columns_of(suite.name), rows), note)
    yield from section("Small arrays", tables.markdown(_small_arrays(run), 0))
    note = "These calls lose by most in the sweeps, each on its worst input."
    yield from section("Other inputs", tables.of_rows(tables.CALLS, _worst_misses(run)), note)
    peers = {side.library for row in run.rows for side in row.timings[2:]} - {"NumPy", ONE_FUNCTION}
    ran = f"Peers that ran: {', '.join(sorted(peers, key=str.lower)) or 'none'}."
    facts = "; ".join(f"{key} {fact}" for key, fact in run.machine.items())
    yield from section("Measured on", f"{facts[:1].upper()}{facts[1:]}.", ran)


def write(run: Run, path: Path) -> None:
    """Write the page and, if Matplotlib is installed, the chart that it shows."""
    commands = "\n".join(["```sh", *run.commands, "```"])
    blocks = ["# Benchmark results", "This page was measured and written by:", commands, _KEY]
    path.parent.mkdir(parents=True, exist_ok=True)
    if importlib.util.find_spec("matplotlib"):
        from . import chart

        if chart.draw(run, path.parent / _CHART):
            blocks.append(f"![Speed-up over NumPy, for cyops and for its fastest rival]({_CHART})")
    path.write_text("\n\n".join([*blocks, *_blocks(run)]) + "\n", encoding="utf-8")
