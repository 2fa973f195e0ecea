"""A run as PNG charts."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .results import Row, Run
from .units import duration, ratio

_OURS, _RIVAL, _LOSS, _INK = "#0b6fb8", "#b4bcc4", "#c8442f", "#333333"
_TIMES = ticker.FuncFormatter(lambda value, _: f"{value:,g}x")


def _figure(run: Run, title: str, size: tuple[float, float]) -> Figure:
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", fontsize=13, fontweight="bold")
    setting = "{processor}, {cores} cores, {simd}, NumPy {numpy}".format_map(run.machine)
    figure.supxlabel(setting, x=0.99, ha="right", fontsize=8, color="grey")
    return figure


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_RIVAL)
    axes.tick_params(which="both", length=0, labelsize=8.5, colors=_INK)
    axes.set_axisbelow(True)


def _panels(figure: Figure, count: int, columns: int, *, shared: bool) -> list[Axes]:
    panels: list[Axes] = []
    for index in range(count):
        first = panels[0] if shared and panels else None
        grid = (math.ceil(count / columns), columns, index + 1)
        panels.append(figure.add_subplot(*grid, sharex=first, sharey=first))
        _tidy(panels[-1])
    return panels


def _speedup_by_size(run: Run, rows: Sequence[Row]) -> Figure:
    names = list(dict.fromkeys(row.workload for row in rows))
    columns = min(5, len(names))
    size = (max(7, 2.5 * columns), 0.7 + 1.9 * math.ceil(len(names) / columns))
    figure = _figure(run, "Speed-up over NumPy against the number of elements", size)
    speedups = [row.speedup for row in rows]
    bottom, top = min(0.5, *speedups) / 1.5, max(10, *speedups) * 1.5
    for axes, name in zip(_panels(figure, len(names), columns, shared=True), names, strict=True):
        points = [(row.elements, row.speedup) for row in rows if row.workload == name]
        axes.loglog(*zip(*points, strict=True), "o-", color=_OURS, markersize=3.5)
        axes.axhspan(bottom, 1, color=_LOSS, alpha=0.08, linewidth=0)
        axes.axhline(1, color=_LOSS, linewidth=0.8)
        axes.set_ylim(bottom, top)
        axes.set_title(name, loc="left", fontsize=10)
        axes.xaxis.set_major_locator(ticker.FixedLocator([1e2, 1e4, 1e6, 1e8]))
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(_TIMES)
        axes.minorticks_off()
        axes.grid(color="#e8ebee")
    return figure


def _draw_contest(axes: Axes, row: Row, slots: int) -> None:
    """One bar for each library's fastest idiom."""
    fastest: dict[str, float] = {}
    for timing in sorted(row.timings, key=lambda timing: timing.seconds):
        fastest.setdefault(timing.library, timing.seconds)
    speeds = [row.numpy_seconds / seconds for seconds in fastest.values()]
    colors = [_OURS if library == "cyops" else _RIVAL for library in fastest]
    bars = axes.barh(list(fastest), speeds, color=colors, height=0.72)
    axes.bar_label(bars, list(map(duration, fastest.values())), padding=3, fontsize=8, color=_INK)
    axes.set(xlim=(0, 1.35 * max(speeds)), ylim=(slots - 0.4, -0.6), xticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.set_title(textwrap.fill(row.case, 34), loc="left", fontsize=9)


def _rivals(run: Run, rows: Sequence[Row]) -> Figure:
    columns = min(4, len(rows))
    slots = max(len({timing.library for timing in row.timings}) for row in rows)
    size = (max(8, 3.3 * columns), 0.7 + (0.5 + 0.17 * slots) * math.ceil(len(rows) / columns))
    figure = _figure(run, "Each library's fastest idiom (a longer bar is faster)", size)
    for axes, row in zip(_panels(figure, len(rows), columns, shared=False), rows, strict=True):
        _draw_contest(axes, row, slots)
    return figure


def _overview(run: Run, rows: Sequence[Row]) -> Figure:
    figure = _figure(run, "Speed-up over NumPy's usual idiom", (10, 1.3 + 0.25 * len(rows)))
    (axes,) = _panels(figure, 1, 1, shared=False)
    names = [row.case for row in rows]
    ours = [row.speedup for row in rows]
    theirs = [row.numpy_seconds / row.best_peer.seconds for row in rows]
    axes.hlines(names, theirs, ours, color=[_OURS if row.lead >= 1 else _LOSS for row in rows])
    axes.plot(ours, names, "o", color=_OURS, label="cyops", zorder=3)
    axes.plot(theirs, names, "o", color=_RIVAL, label="fastest rival")
    for row, right in zip(rows, map(max, ours, theirs), strict=True):
        label = ratio(row.speedup)
        if row.best_peer.seconds < row.numpy_seconds:
            rival = row.best_peer.library.replace("NumPy", "cleverest NumPy")
            label += f"  ({rival} {ratio(row.speedup / row.lead)})"
        position = {"xytext": (7, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(label, (right, row.case), fontsize=8, color=_INK, **position)
    axes.axvline(1, color=_INK, linewidth=0.8, zorder=1)
    axes.set(xscale="log", xlim=(min(1, *ours) / 1.3, 15 * max(ours + theirs)))
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(_TIMES)
    axes.minorticks_off()
    axes.grid(axis="x", color="#e8ebee")
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    return figure


def draw(run: Run, folder: Path) -> Iterator[Path]:
    """Save each chart that the run has rows for, and yield its path."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, suite, chart in (
        ("overview.png", "targets", _overview),
        ("rivals.png", "targets", _rivals),
        ("size.png", "size", _speedup_by_size),
    ):
        if rows := run.suite(suite):
            chart(run, rows).savefig(folder / name)
            yield folder / name
