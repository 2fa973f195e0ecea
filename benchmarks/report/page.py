"""A run as a page of the manual: the figures that a user would choose by, losses included."""

from collections.abc import Collection, Iterator, Sequence
from statistics import geometric_mean, median

from ..cases.catalogue import WORKLOADS
from ..harness.results import Row, Run
from ..harness.suites import CONTESTS, SUITES
from . import tables, verdicts
from .terminal import bullets
from .units import duration, mebibytes, ratio

_MOST_LOSSES = 8
_HARDWARE = ("date", "commit", "processor", "cores", "memory", "system", "simd", "threads")


def _call(row: Row) -> str:
    in_words = row.workload in WORKLOADS and WORKLOADS[row.workload].in_words
    return in_words or f"`{row.timings[0].idiom.replace('cyops.', '')}`"


def _against(row: Row, seconds: float) -> str:
    """The speed-up over a rival that took this long, in bold if it is a loss."""
    speedup = seconds / row.seconds
    return f"**{ratio(speedup)}**" if speedup < verdicts.TIE else ratio(speedup)


def _jobs(rows: Sequence[Row]) -> Iterator[str]:
    lines = [
        [
            row.case,
            row.data,
            *map(duration, (row.numpy_seconds, row.seconds)),
            _against(row, row.numpy_seconds),
            *map(mebibytes, (row.memory.numpy, row.memory.cyops)),
        ]
        for row in rows
    ]
    headings = ["Job", "Data", "NumPy", "Ported", "Speed-up", "NumPy's peak", "Ported peak"]
    yield "## Whole jobs"
    yield tables.markdown(headings, lines, text_columns=2)
    mean = geometric_mean(row.speedup for row in rows)
    yield f"The geometric mean is {ratio(mean)}. Peak memory leaves out the input."


def _contest_line(row: Row) -> list[str]:
    rivals = sorted(row.timings[1:], key=lambda timing: timing.seconds)
    best_numpy = next(timing for timing in rivals if timing.library == "NumPy")
    peer = next((timing for timing in rivals if timing.library != "NumPy"), None)
    return [
        _call(row),
        row.data or row.case,
        duration(row.seconds),
        _against(row, row.numpy_seconds),
        _against(row, best_numpy.seconds),
        f"{peer.library} {_against(row, peer.seconds)}" if peer else "",
    ]


def _contest(name: str, rows: Sequence[Row]) -> Iterator[str]:
    summary = SUITES[name].summary
    headings = ["Call", "Input", "Time", "Over usual NumPy", "Over best NumPy", "Over best peer"]
    yield f"## {summary[0].upper()}{summary[1:]}"
    if name == "corners":  # These are there to be watched, and only a loss is news.
        timed, rows = len(rows), [row for row in rows if row.lead < verdicts.TIE]
        yield f"Of {timed} such cases, cyops loses {len(rows) or 'none'}."
    if rows:
        yield tables.markdown(headings, map(_contest_line, rows), text_columns=2)


def _small_arrays(run: Run) -> Iterator[str]:
    lines = []
    for size in (16, 10**3, 10**4, 10**5, 10**6):
        # A square or a batch of matrices comes only near the size that was asked for.
        if rows := [row for row in run.suite("size") if 0.9 * size <= row.elements <= size]:
            times = [row.seconds for row in rows]
            speedups = [row.speedup for row in rows]
            lines.append(
                [
                    f"{size:,}",
                    *(duration(pick(times)) for pick in (min, median, max)),
                    ratio(geometric_mean(speedups)),
                    f"{sum(speedup < verdicts.TIE for speedup in speedups)} of {len(rows)}",
                ]
            )
    if lines:
        headings = ["Elements", "Fastest call", "Median", "Slowest", "Mean speed-up", "NumPy wins"]
        yield "## Small arrays"
        yield tables.markdown(headings, lines, text_columns=0)


def _losses(rows: Sequence[Row]) -> Iterator[str]:
    losses = sorted((row for row in rows if row.speedup < verdicts.TIE), key=lambda r: r.speedup)
    yield "## Other inputs"
    yield (
        f"The run timed {len(rows):,} cases of {verdicts.CLIFF_FREE_FROM:,} elements or more that "
        "vary size, dtype, density, layout and axis. In geometric mean they ran at "
        f"{ratio(geometric_mean(row.speedup for row in rows))} the speed of usual NumPy. "
        f"NumPy wins {len(losses):,} of them."
    )
    worst_of_each: dict[str, Row] = {}
    for row in losses:
        worst_of_each.setdefault(row.workload, row)
    if lines := [
        [_call(row), row.data or row.case, duration(row.seconds), _against(row, row.numpy_seconds)]
        for row in list(worst_of_each.values())[:_MOST_LOSSES]
    ]:
        yield "These calls lose by most, each on its worst input:"
        yield tables.markdown(["Call", "Input", "Time", "Over usual NumPy"], lines, text_columns=2)


def _other_suite(name: str, rows: Sequence[Row]) -> Iterator[str]:
    yield f"## `{name}`: {SUITES[name].summary}"
    yield tables.of_rows(tables.columns_for(SUITES[name], beside=False), rows)


def _setting(run: Run) -> Iterator[str]:
    facts = run.machine
    libraries = {timing.library for row in run.rows for timing in row.timings[2:]} - {"NumPy"}
    absent = {item.split()[0] for item in run.skipped if item.endswith("(not installed)")}
    yield "## Measured on"
    yield "\n".join(
        [
            *(f"- {key}: {facts[key]}" for key in _HARDWARE if key in facts),
            f"- peers that ran: {_listed(libraries)}",
            f"- peers that were not installed: {_listed(absent)}",
        ]
    )
    yield "; ".join(f"{key} {fact}" for key, fact in facts.items() if key not in _HARDWARE) + "."


def _listed(names: Collection[str]) -> str:
    return ", ".join(sorted(names, key=str.lower)) or "none"


def results(run: Run) -> str:
    blocks = [
        "# Benchmark results",
        "`python -m benchmarks --markdown` writes this page. A ratio is the rival's time over that "
        f"of cyops, and is in bold where cyops loses by more than {1 - verdicts.TIE:.0%}. "
        "[Performance](performance.md) has the method, the sources of the data and the reasons for "
        "the losses.",
    ]
    if jobs := run.suite("jobs"):
        blocks += _jobs(jobs)
    for name in CONTESTS:
        if rows := run.suite(name):
            blocks += _contest(name, rows)
    if len(blocks) == 2:  # A run of sweeps alone was made to look at their rows.
        for name in dict.fromkeys(row.suite for row in run.rows):
            blocks += _other_suite(name, run.suite(name))
    blocks += _small_arrays(run)
    if swept := verdicts.swept(run):
        blocks += _losses(swept)
    blocks += bullets("Failed, and so not timed", run.failures)
    return "\n\n".join([*blocks, *_setting(run)])
