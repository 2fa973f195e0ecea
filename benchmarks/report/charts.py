"""A run as PNG charts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..cases.sweeps import REPRESENTATIVES
from ..harness.results import Row, Run
from ..harness.suites import CONTESTS
from .units import duration, ratio

_OURS, _RIVAL, _INK, _GRID = "#0b6fb8", "#b4bcc4", "#333333", "#e8ebee"


def _figure(run: Run, height: float) -> Figure:
    figure = Figure(figsize=(9.5, height), dpi=110, layout="constrained")
    setting = "{processor}, {cores} cores, {simd}, NumPy {numpy}".format_map(run.machine)
    figure.supxlabel(setting, x=0.99, ha="right", fontsize=8, color="grey")
    return figure


def _tidy(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0, labelsize=9, colors=_INK)
    axes.set_axisbelow(True)


def _bars(axes: Axes, rows: Sequence[Row], names: Sequence[str]) -> None:
    """For each row, the speed of cyops above that of its fastest rival, with NumPy's as 1."""
    places = range(len(rows))
    ours = axes.barh([p - 0.19 for p in places], [r.speedup for r in rows], 0.38, color=_OURS)
    labels = [f"cyops {ratio(row.speedup)}, {duration(row.seconds)}" for row in rows]
    axes.bar_label(ours, labels, padding=3, fontsize=8.5, color=_OURS)

    speeds = [row.speedup / row.lead for row in rows]
    theirs = axes.barh([p + 0.19 for p in places], speeds, 0.38, color=_RIVAL)
    labels = [
        f"{row.best_peer.library} {ratio(speed)}, {duration(row.best_peer.seconds)}"
        for row, speed in zip(rows, speeds, strict=True)
    ]
    axes.bar_label(theirs, labels, padding=3, fontsize=8.5, color=_INK)
    axes.set_yticks(places, names)
    longest = max(*speeds, *(row.speedup for row in rows))
    axes.set(xlim=(0, 1.3 * longest), ylim=(len(rows) - 0.5, -0.5), xticks=[])


def _overview(run: Run) -> Figure | None:
    """The whole jobs, and the first case of one workload for each kind of kernel."""
    jobs, contested = run.suite("jobs"), run.suite(*CONTESTS)
    firsts = {row.workload: row for row in reversed(contested)}
    calls = [firsts[name] for name in REPRESENTATIVES if name in firsts] or contested
    panels = [
        ("Whole jobs: speed-up over NumPy", jobs, [row.case for row in jobs]),
        (
            "Single calls: speed-up over usual NumPy, beside the best rival",
            calls,
            [f"{row.timings[1].idiom}\n{row.data or row.case}" for row in calls],
        ),
    ]
    if not (panels := [panel for panel in panels if panel[1]]):
        return None
    heights = [len(rows) for _, rows, _ in panels]
    figure = _figure(run, 1.2 + 0.42 * sum(heights))
    grid = figure.add_gridspec(len(panels), height_ratios=heights)
    for place, (title, rows, names) in enumerate(panels):
        axes = figure.add_subplot(grid[place])
        _tidy(axes, title)
        _bars(axes, rows, names)
    return figure


def _by_size(run: Run) -> Figure | None:
    if not (rows := run.suite("size")):
        return None
    figure = _figure(run, 5)
    axes = figure.add_subplot()
    _tidy(axes, "Speed-up over usual NumPy against the number of elements")
    for name in dict.fromkeys(row.workload for row in rows):
        points = [(row.elements, row.speedup) for row in rows if row.workload == name]
        x, y = zip(*points, strict=True)
        if name in REPRESENTATIVES:
            axes.loglog(x, y, "o-", markersize=3, label=name)
        else:
            axes.loglog(x, y, color=_RIVAL, linewidth=0.5, zorder=1)
    axes.plot([], color=_RIVAL, linewidth=0.5, label="the other calls")
    axes.axhline(1, color=_INK, linewidth=1)
    axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}x"))
    axes.minorticks_off()
    axes.grid(color=_GRID)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    return figure


def draw(run: Run, folder: Path) -> Iterator[Path]:
    """Save each chart that the run has rows for, and yield its path."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in (("overview.png", _overview(run)), ("size.png", _by_size(run))):
        if figure:
            figure.savefig(folder / name)
            yield folder / name
