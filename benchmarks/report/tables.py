"""Rows as tables, which line up in a terminal and are Markdown too."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ..harness.results import Row
from ..harness.suites import WHOLE_JOBS, Suite
from .units import duration, mebibytes, ratio
from .verdicts import target_outcome


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Row], str]
    width: int = 9


TIMES = (
    Column("cyops", lambda row: duration(row.seconds)),
    Column("NumPy", lambda row: duration(row.numpy_seconds)),
    Column("Speed-up", lambda row: ratio(row.speedup)),
)
_BESIDE = (
    Column("Beside", lambda row: duration(row.beside) if row.beside else ""),
    Column("Gain", lambda row: ratio(row.beside and row.beside / row.seconds), 6),
)
_PEERS = (
    Column("Best rival", lambda row: row.best_peer.library, 11),
    Column("Its time", lambda row: duration(row.best_peer.seconds)),
    Column("Lead", lambda row: ratio(row.lead), 7),
)
_FLOOR = (
    Column("Floor", lambda row: duration(row.floor) if row.floor else ""),
    Column("Over floor", lambda row: ratio(row.over_floor), 11),
)
_TARGET = (
    Column("Target", lambda row: f"{row.target:g}x" if row.target else "", 7),
    Column("Verdict", target_outcome, 12),
)
_MEMORY = (
    Column("Its peak", lambda row: mebibytes(row.memory.cyops), 10),
    Column("NumPy's", lambda row: mebibytes(row.memory.numpy), 10),
    Column("Limit", lambda row: mebibytes(row.memory.limit), 10),
    Column("Verdict", lambda row: "met" if row.memory.cyops <= row.memory.limit else "MISSED"),
)
AGAINST_TARGET = (*TIMES, *_PEERS, *_FLOOR, *_TARGET)


def columns_for(suite: Suite, *, beside: bool) -> Sequence[Column]:
    if suite.schedule is None:
        return _MEMORY
    if suite is WHOLE_JOBS:
        return (*TIMES, *_MEMORY)
    return (
        *TIMES,
        *(_BESIDE if beside else ()),
        *(_PEERS if suite.with_peers else ()),
        *(_FLOOR if suite.with_floor else ()),
        *(_TARGET if suite.with_peers else ()),
    )


def heading_line(columns: Sequence[Column], name_width: int) -> str:
    return " " * name_width + "".join(f" {column.heading:>{column.width}}" for column in columns)


def row_line(columns: Sequence[Column], name_width: int, row: Row) -> str:
    cells = "".join(f" {column.cell(row):>{column.width}}" for column in columns)
    return f"{row.case:{name_width}}{cells}".rstrip()


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """A table whose first columns are text, set left, and whose others are numbers, set right."""
    lines = [[cell.replace("|", r"\|") for cell in line] for line in (headings, *rows)]
    widths = [max(4, *map(len, cells)) for cells in zip(*lines, strict=True)]
    aligns = ["<" if index < text_columns else ">" for index in range(len(headings))]
    layout = list(zip(aligns, widths, strict=True))
    lines.insert(1, [f"{':':-{align}{width}}" for align, width in layout])
    row_format = " | ".join(f"{{:{align}{width}}}" for align, width in layout)
    return "\n".join(f"| {row_format.format(*line)} |" for line in lines)


def of_rows(columns: Sequence[Column], rows: Iterable[Row]) -> str:
    return markdown(
        ["Case", *(column.heading for column in columns)],
        ([f"`{row.case}`", *(column.cell(row) for column in columns)] for row in rows),
    )
