"""Reductions of bools as counts and searches, which read bits and may stop early."""

import math

import numpy as np

from ..._expr.nodes import Operand
from ..._expr.sources import Source, condition_source
from ..._kernels.consume import searches
from ..._kernels.consume.lanes import answer_lanes
from ..._kernels.engine.leaf_table import Question
from ..._rules.dtypes import INT64
from ..._rules.reduce import Axes
from ..._rules.spec import Array
from .sources import hits_source, misses_source


def write_none(source: Source, axes: Axes, out: Array) -> None:
    """Whether each lane is without a hit."""
    if out.size == 1:
        out.fill(searches.find(source, False) < 0)
    else:
        answer_lanes(source, Question.NONE, axes, out)


def write_any(source: Source, axes: Axes, out: Array) -> None:
    write_none(source, axes, out)
    np.logical_not(out, out)


def _write_counts(source: Source, axes: Axes, out: Array) -> None:
    if out.size == 1:
        out.fill(searches.count(source))
    else:
        answer_lanes(source, Question.COUNT, axes, out)


def _write_first(source: Source, axes: Axes, out: Array) -> None:
    """Without a hit, all items tie and the first wins."""
    if out.size == 1:
        out.fill(max(searches.find(source, False), 0))
    else:
        answer_lanes(source, Question.FIRST, axes, out)
        np.maximum(out, 0, out=out)


def answer(op: str, out: Array, x: Operand, where: Operand | None, axes: Axes) -> bool:
    """Write the op's result, or return False if it takes a reducer."""
    if op == "sum":
        _write_counts(hits_source(x, where), axes, out)
    elif where is not None or 0 in x.shape:
        return False
    elif op == "mean":
        counts = np.empty(out.shape, INT64)
        _write_counts(condition_source(x), axes, counts)
        np.divide(counts, math.prod(x.shape) // out.size, out)
    elif op == "min":
        write_none(misses_source(x), axes, out)
    elif op == "max":
        write_any(condition_source(x), axes, out)
    elif op == "argmin":
        _write_first(misses_source(x), axes, out)
    elif op == "argmax":
        _write_first(condition_source(x), axes, out)
    else:
        return False
    return True
