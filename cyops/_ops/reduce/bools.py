"""Reductions of bools as counts and searches, which read bits and may stop early."""

import math

import numpy as np

from ..._expr.casts import cast
from ..._expr.choices import as_test
from ..._expr.nodes import Node, Operand, as_node
from ..._expr.sources import condition_source
from ..._expr.ufuncs import apply
from ..._kernels.consume import searches
from ..._kernels.consume.lanes import answer_lanes
from ..._kernels.engine.leaf_table import Question
from ..._rules.dtypes import BOOL, INT64
from ..._rules.reduce import Axes
from ..._rules.spec import Array
from .intake import both


def misses(cond: Operand) -> Node:
    """Where something of any dtype is zero."""
    node = as_node(cond)
    return apply(np.invert, node if node.dtype.kind == "b" else cast(as_test(node), BOOL))


def write_none(cond: Operand, axes: Axes, out: Array) -> None:
    """Whether each lane is without a hit."""
    if len(axes) == len(cond.shape):
        out[...] = searches.find(condition_source(cond), False) < 0
    else:
        answer_lanes(condition_source(cond), Question.NONE, axes, out)


def write_any(cond: Operand, axes: Axes, out: Array) -> None:
    write_none(cond, axes, out)
    np.logical_not(out, out=out)


def _write_counts(cond: Operand, axes: Axes, out: Array) -> None:
    if len(axes) == len(cond.shape):
        out[...] = searches.count(condition_source(cond))
    else:
        answer_lanes(condition_source(cond), Question.COUNT, axes, out)


def _write_first(cond: Operand, axes: Axes, out: Array) -> None:
    """Without a hit, all items tie and the first wins."""
    if len(axes) == len(cond.shape):
        out[...] = max(searches.find(condition_source(cond), False), 0)
    else:
        answer_lanes(condition_source(cond), Question.FIRST, axes, out)
        np.maximum(out, 0, out=out)


def answer(op: str, out: Array, x: Operand, where: Operand | None, axes: Axes) -> bool:
    """Write the op's result, or return False if it takes a reducer."""
    if op == "sum":
        _write_counts(x if where is None else both(where, as_node(x)), axes, out)
    elif where is not None or 0 in x.shape:
        return False
    elif op == "mean":
        counts = np.empty(out.shape, INT64)
        _write_counts(x, axes, counts)
        np.divide(counts, math.prod([x.shape[axis] for axis in axes]), out=out)
    elif op == "min":
        write_none(misses(x), axes, out)
    elif op == "max":
        write_any(x, axes, out)
    elif op in ("argmin", "argmax"):
        _write_first(x if op == "argmax" else misses(x), axes, out)
    else:
        return False
    return True
