"""Sums, spreads and extremes, by the kernels' reducers."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy import ndarray

from ...._arrays.output import allocate
from ...._graph.building import Operand, as_node
from ...._graph.casts import in_dtype
from ...._graph.choices import as_test
from ...._graph.nodes import Node, leaf
from ...._graph.ufuncs import apply
from ...._kernels.consume.groups import fold_groups, reduce_groups
from ...._kernels.consume.reduce import fold, reduce
from ...._kernels.consume.reducers import Reducer
from ...._kernels.engine.statistic_table import Answer
from ...._kernels.types import Array, Source
from ...._rules.dtypes import FLOAT32, has_nan, is_half
from ...._rules.reduction_options import initial_in
from ...._rules.reductions import POSITIONS, Request, Statistic
from ...sources import guarded, source_of
from .groups import both, check_labels, is_true, label_of, n_labels
from .route import Keys, Route

# Statistics that are read off another's state.
_READ_FROM = {Statistic.MEAN: Statistic.SUM, Statistic.DEVIATION: Statistic.VARIANCE}


def _aligned_copy(states: tuple[Array, ...]) -> tuple[Array, ...]:
    """An array that has crossed a network may lie at any address."""
    return tuple(array.copy() for array in states)


class OnKernels(Route):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        statistics, dtype = request.reduction.statistics, request.values_dtype
        self.counts_hits = statistics[0] is Statistic.HITS
        # Bools and half floats are widened as they are read.
        is_bool = self.counts_hits or dtype.kind == "b"
        self.dtype = np.dtype(np.uint8) if is_bool else FLOAT32 if is_half(dtype) else dtype
        self.omits_nan = request.omits_nan and has_nan(dtype)
        answers = [Answer.COUNT] if self.counts_hits else [Answer[each.name] for each in statistics]
        self.reducer = Reducer(self.dtype, tuple(answers))

    def _source(
        self, x: Operand, where: Operand | None, keys: Keys
    ) -> tuple[Source, Operand | None]:
        """What the reducer reads, and the condition in it."""
        values: Operand | None = x
        if self.counts_hits:
            where, values = where if is_true(x) else both(where, as_test(as_node(x))), None
        elif type(x) is not ndarray or x.dtype is not self.dtype or self.omits_nan:
            node = x if isinstance(x, Node) else leaf(x)
            node = guarded(node, where) if node.may_fail and where is not None else node
            values = node = node if node.dtype is self.dtype else in_dtype(node, self.dtype)
            where = both(where, apply(np.equal, node, node)) if self.omits_nan else where
        elif where is None and not keys:
            return x, None
        labels = label_of(self.request.groups, keys, where) if keys else None
        return source_of(self.request.joint_shape, where, values, labels), where

    def _initial(self, initial: object) -> Array:
        return initial_in(initial, self.request.dtypes[0]).astype(self.dtype)

    def reduce(
        self, x: Operand, where: Operand | None, initial: object, keys: Keys
    ) -> Sequence[Array]:
        request, outs = self.request, self.allocate()
        source, cond = self._source(x, where, keys)
        start = None if initial is None else self._initial(initial)
        if keys:
            has_empty, has_beyond = reduce_groups(
                source, self.axes, n_labels(request), self.reducer, outs, self.ddof, start
            )
            if has_beyond:
                check_labels(request, keys, cond)
        else:
            has_empty = reduce(source, self.axes, self.reducer, outs, self.ddof, start)
        if has_empty and self.refuses_empty(initial):
            self.check_counts(self.fold(x, where, keys)[0], initial)
        return outs

    def fold(self, x: Operand, where: Operand | None, keys: Keys) -> tuple[Array, ...]:
        request, (source, cond) = self.request, self._source(x, where, keys)
        states = tuple(allocate(self.shape, dtype) for dtype in self.reducer.state_dtypes)
        if keys:
            if fold_groups(source, request.axes, n_labels(request), self.reducer, states):
                check_labels(request, keys, cond)
        else:
            fold(source, request.axes, self.reducer, states)
        return states

    def relocated(
        self, states: tuple[Array, ...], place: Callable[[Array], Array]
    ) -> tuple[Array, ...]:
        states = _aligned_copy(states)
        statistics = [_READ_FROM.get(each, each) for each in self.request.reduction.statistics]
        kept = dict.fromkeys([Statistic.COUNT, *statistics])
        for statistic, array in zip(kept, states, strict=False):
            if statistic in POSITIONS:
                positions = array.reshape(-1).view(np.int64)[1::2]  # each follows its key
                positions[positions >= 0] = place(positions[positions >= 0])
        return states

    def merge(self, parts: Sequence[tuple[Array, ...]]) -> tuple[Array, ...]:
        merged = _aligned_copy(parts[0])
        for part in parts[1:]:
            self.reducer.merge(merged, _aligned_copy(part), 0)
        return merged

    def finish(self, states: tuple[Array, ...], initial: object) -> Sequence[Array]:
        self.check_counts(states[0], initial)
        outs, start = self.allocate(), None if initial is None else self._initial(initial)
        self.reducer.finish(_aligned_copy(states), outs, self.request.ddof, start)
        return outs
