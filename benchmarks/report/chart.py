"""A run's overview chart."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..cases.sweeps import REPRESENTATIVES
from ..harness.results import BEST_RIVAL, Run
from ..suites import CONTESTS
from .units import ratio

_COLOURS = {"cyops": "#0b6fb8", "ported": "#0b6fb8", "fused": "#6db3e8"}
Bar = tuple[str, float]
"""Who, and their speed-up over NumPy."""


def _panel(axes: Axes, title: str, pairs: dict[str, Sequence[Bar]]) -> None:
    for place, bars in enumerate(pairs.values()):
        for (who, speed), offset in zip(bars, (-0.19, 0.19), strict=False):
            bar = axes.barh(place + offset, speed, 0.38, color=_COLOURS.get(who, "#b4bcc4"))
            axes.bar_label(bar, [f"{who} {ratio(speed)}"], padding=3, fontsize=8.5)
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.set_yticks(range(len(pairs)), pairs)
    axes.set(xlim=(0, 1.2 * axes.get_xlim()[1]), ylim=(len(pairs) - 0.5, -0.5), xticks=[])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9)


def draw(run: Run, path: Path) -> bool:
    """Draw the whole jobs, and one call for each kind of kernel, if the run has any of them."""
    jobs, calls = {}, {}
    for who, suite in (("fused", "jobs-fused"), ("ported", "jobs")):
        for row in run.suite(suite):
            jobs.setdefault(row.case, []).append((who, row.speedup))
    firsts = {row.workload: row for row in reversed(run.suite(*(each.name for each in CONTESTS)))}
    for row in filter(None, map(firsts.get, (*REPRESENTATIVES, "mean by label", "histogram"))):
        rival = row.rival(BEST_RIVAL).library, row.speedup / row.over(BEST_RIVAL)
        calls[f"{row.timings[0].idiom}\n{row.data}"] = ("cyops", row.speedup), rival
    titles = "Whole jobs: speed-up over NumPy", "Single calls, beside the best rival"
    if not (panels := {title: p for title, p in zip(titles, (jobs, calls), strict=True) if p}):
        return False
    heights = [len(pairs) for pairs in panels.values()]
    figure = Figure(figsize=(9.5, 1.2 + 0.42 * sum(heights)), dpi=110, layout="constrained")
    setting = "{processor}, {cores} cores, {simd}, NumPy {numpy}".format_map(run.machine)
    figure.supxlabel(setting, x=0.99, ha="right", fontsize=8, color="grey")
    column = figure.subplots(len(panels), squeeze=False, height_ratios=heights).flat
    for axes, (title, pairs) in zip(column, panels.items(), strict=True):
        _panel(axes, title, pairs)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path)
    return True
