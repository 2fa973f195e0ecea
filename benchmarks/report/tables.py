"""Rows as tables, which line up in a terminal and are Markdown too."""

from collections.abc import Callable, Iterable, Mapping

from ..harness.results import BEST_PEER, NO_RIVAL, TIE, USUAL_NUMPY, Row
from .units import duration, mebibytes, ratio

Columns = Mapping[str, Callable[[Row], str]]


def markdown(lines: Iterable[Mapping[str, object]], text_columns: int = 1) -> str:
    """Each line has its cells by heading. Text is set left, and empty columns are left out."""
    lines = list(lines)
    headings = list(dict.fromkeys(heading for line in lines for heading in line))
    columns = []
    for index, heading in enumerate(headings):
        if any(cells := [str(line.get(heading, "")).replace("|", r"\|") for line in lines]):
            layout = ("<" if index < text_columns else ">") + str(max(map(len, [heading, *cells])))
            columns.append([f"{heading:{layout}}", f"{':':-{layout}}"])
            columns[-1] += [f"{cell:{layout}}" for cell in cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def speedup(value: float | None) -> str:
    return f"**{ratio(value)}**" if value and value < TIE else ratio(value)


def _target(row: Row) -> str:
    if not (target := row.target):
        return ""
    text = f"{target.ratio:g}x" + ("" if target.over == USUAL_NUMPY else f" {target.over}")
    text += f" + {duration(target.allowance)}" if target.allowance else ""
    text = duration(target.allowance) if target.over == NO_RIVAL else text
    return f"{text}, **missed**" if row.on_target is False else text


def _best_peer(row: Row) -> str:
    peer = row.rival(BEST_PEER)
    return f"{peer.library} {speedup(row.over(BEST_PEER))}" if peer else ""


def _peak(row: Row) -> str:
    memory = row.memory
    over = memory.limit is not None and memory.cyops > memory.limit
    return mebibytes(memory.cyops) + (", **too much**" if over else "")


TIMES: Columns = {
    "Input": lambda row: row.data,
    "Time": lambda row: duration(row.seconds),
    "Over usual NumPy": lambda row: speedup(row.speedup),
    "Target": _target,
}
CALLS: Columns = {
    "Call": lambda row: f"`{row.timings[0].idiom.replace('cyops.', '')}`",
    **TIMES,
    "Over best NumPy": lambda row: speedup(row.over("NumPy")) if row.timings[2:] else "",
    "Over best peer": _best_peer,
    "Times the floor": lambda row: ratio(row.floor and row.seconds / row.floor),
}
PEAKS: Columns = {"Peak": _peak, "NumPy's peak": lambda row: mebibytes(row.memory.numpy)}
FUNCTIONS: Columns = {
    "Function": lambda row: row.case,
    **TIMES,
    "Over best peer": _best_peer,
    **PEAKS,
}
FIRST_CALLS: Columns = {"Function": lambda row: row.case, **TIMES}
HELPERS: Columns = {
    "Function": lambda row: row.case,
    "Input": TIMES["Input"],
    "Time": TIMES["Time"],
    "Over one fused function": lambda row: speedup(row.speedup),
    "Target": _target,
    "Over usual NumPy": lambda row: speedup(row.over(USUAL_NUMPY)),
    **PEAKS,
}
OVERHEADS: Columns = {
    "Function": lambda row: row.case,
    "Plain": lambda row: duration(row.timings[1].seconds),
    "Added": lambda row: duration(max(0, row.seconds - row.timings[1].seconds)),
    "Over plain code": lambda row: speedup(row.speedup),
    "Target": _target,
}


def of_rows(columns: Columns, rows: Iterable[Row], *, beside: bool = False) -> str:
    def line(row: Row) -> dict[str, str]:
        builds = row.beside.items() if beside else ()
        gains = {f"Over {name}": speedup(seconds / row.seconds) for name, seconds in builds}
        return {heading: cell(row) for heading, cell in columns.items()} | gains

    return markdown(map(line, rows), 1 + ("Input" in columns))
