"""Reductions that are counts and searches, which read bits and may stop early."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy import False_, True_

from ...._graph.building import Operand, as_node
from ...._graph.casts import in_dtype
from ...._graph.choices import as_test
from ...._graph.nodes import leaf
from ...._graph.ufuncs import apply
from ...._kernels.consume import searches
from ...._kernels.consume.lanes import answer_lanes
from ...._kernels.consume.values import write_values
from ...._kernels.engine.leaf_table import Question
from ...._kernels.types import Array, Axes, Source
from ...._rules.dtypes import BOOL, INT64
from ...._rules.reductions import Request, Statistic
from ...sources import guarded, hits_of, source_of
from .groups import both
from .kernels import OnKernels
from .route import Keys, Route


def _misses_of(cond: Operand) -> Source:
    return hits_of(apply(np.logical_not, in_dtype(as_test(as_node(cond)), BOOL)))


def _write_counts(x: Operand, axes: Axes, out: Array) -> None:
    if out.size == 1:
        out.fill(searches.count(hits_of(x)))
    else:
        answer_lanes(hits_of(x), Question.COUNT, axes, out)


def _write_shares(x: Operand, axes: Axes, out: Array) -> None:
    counts = out.view(INT64)  # each is converted before its place is written
    _write_counts(x, axes, counts)
    length = np.float64(math.prod(x.shape[axis] for axis in axes))
    write_values(source_of(out.shape, None, apply(np.divide, leaf(counts), length)), out)


def _write_none(source: Source, axes: Axes, out: Array) -> None:
    if out.size == 1:
        out.fill(searches.find(source, False) < 0)
    else:
        answer_lanes(source, Question.NONE, axes, out)


def _write_any(x: Operand, axes: Axes, out: Array) -> None:
    _write_none(hits_of(x), axes, out)
    np.logical_not(out, out)


def _write_all(x: Operand, axes: Axes, out: Array) -> None:
    _write_none(_misses_of(x), axes, out)


def _write_first(source: Source, axes: Axes, out: Array) -> None:
    """Without a hit, all items tie and the first wins."""
    if out.size == 1:
        out.fill(max(searches.find(source, False), 0))
    else:
        answer_lanes(source, Question.FIRST, axes, out)
        np.maximum(out, 0, out=out)


_WRITERS: dict[Statistic, Callable[[Operand, Axes, Array], None]] = {
    **dict.fromkeys((Statistic.HITS, Statistic.SUM), _write_counts),
    **dict.fromkeys((Statistic.ANY, Statistic.MAX), _write_any),
    **dict.fromkeys((Statistic.ALL, Statistic.MIN), _write_all),
    Statistic.MEAN: _write_shares,
    Statistic.ARGMAX: lambda x, axes, out: _write_first(hits_of(x), axes, out),
    Statistic.ARGMIN: lambda x, axes, out: _write_first(_misses_of(x), axes, out),
}


class OnBits(Route):
    """`count_nonzero`, `any` and `all`, whose state is their result. They have no `where`."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.statistic = request.reduction.statistics[0]
        self.counts, self.wants_all = (
            self.statistic is each for each in (Statistic.HITS, Statistic.ALL)
        )

    def answer(self, x: Operand, where: Operand | None, initial: object, *keys: Operand) -> object:
        """A result without axes needs no array."""
        if self.shape:
            return super().answer(x, where, initial, *keys)
        if self.counts:
            count = searches.count(hits_of(x))
            return count if self.request.is_flat else np.int64(count)
        is_found = searches.find(_misses_of(x) if self.wants_all else hits_of(x), False) >= 0
        return True_ if is_found != self.wants_all else False_

    def fold(self, x: Operand, where: Operand | None, keys: Keys) -> Array:
        (out,) = self.allocate()
        _WRITERS[self.statistic](x, self.request.axes, out)
        return out

    def merge(self, parts: Sequence[Array]) -> Array:
        return np.asarray(functools.reduce(np.multiply if self.wants_all else np.add, parts))

    def finish(self, states: Array, initial: object) -> Sequence[Array]:
        return (states,)


class OfBools(OnKernels):
    """Many statistics of bools are counts or searches too."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        first, *others = request.reduction.statistics
        self.write = None if others or 0 in request.joint_shape else _WRITERS.get(first)

    def reduce(
        self, x: Operand, where: Operand | None, initial: object, keys: Keys
    ) -> Sequence[Array]:
        if where is not None and self.write is _write_counts:
            x, where = both(where, guarded(as_node(x), where)), None
        if self.write is None or where is not None or initial is not None:
            return super().reduce(x, where, initial, keys)
        outs = self.allocate()
        self.write(x, self.request.axes, outs[0])
        return outs
