"""Reductions in parts, for data that is never in one place: fold each part, merge, and finish.

The states of a part are arrays with an item for each lane. No step changes those that it is given.
Parts merge in the order of their items. Those of `argmin` and `argmax` are first `shifted`, so that
their positions count from the start of the whole lane.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..._arrays.output import allocate
from ..._expr.nodes import Operand
from ..._kernels.consume.reduce import fold
from ..._kernels.consume.reducers import Reducer
from ..._rules.dtypes import FLOAT64, INT64, canonical
from ..._rules.reduce import Axes, lanes, result_dtype
from ..._rules.spec import Array, DType, Shape
from . import times, truth
from .in_numpy import Lanes, exact_degrees, missing, square_root
from .intake import selected_arrays
from .sources import selected_source
from .statistics import reducer_for, refuse_empty_lanes, statistics_of, widened

States: TypeAlias = tuple[Array, ...]


@dataclass(frozen=True)
class Request:
    """A checked call, without its arrays."""

    op: str
    dtype: DType  # of the values
    result_dtypes: tuple[DType, ...]
    axes: Axes
    keepdims: bool
    nan: str = "propagate"
    ddof: float = 0.0
    initial: Array | None = None

    def shape_of_states(self, x: Operand, where: Operand | None) -> Shape:
        return lanes(x, self.axes, where, self.nan, self.keepdims)[0]


@dataclass(frozen=True)
class OnKernels:
    request: Request
    reducer: Reducer

    def _allocate(self, shape: Shape) -> States:
        return tuple(allocate(shape, dtype) for dtype in self.reducer.state_dtypes)

    def fold(self, x: Operand, where: Operand | None) -> States:
        states = self._allocate(self.request.shape_of_states(x, where))
        source = selected_source(x, where, self.request.nan, self.reducer.dtype)
        fold(source, self.request.axes, self.reducer, states)
        return states

    def shifted(self, states: States, shift: int) -> States:
        moved = self._allocate(states[0].shape)
        fold(np.empty((states[0].size, 0), self.reducer.dtype), (1,), self.reducer, moved)
        self.reducer.merge(moved, _aligned_copy(states), shift)
        return moved

    def merge(self, parts: Sequence[States]) -> States:
        merged = _aligned_copy(parts[0])
        for part in parts[1:]:
            self.reducer.merge(merged, _aligned_copy(part), 0)
        return merged

    def finish(self, states: States) -> tuple[Array, ...]:
        request = self.request
        outs = tuple(allocate(states[0].shape, dtype) for dtype in request.result_dtypes)
        initial = widened(request.initial, self.reducer)
        if self.reducer.finish(_aligned_copy(states), outs, request.ddof, initial):
            refuse_empty_lanes(request.op, outs[0].dtype, request.initial)
        return outs


def _aligned_copy(states: States) -> States:
    """An array that has crossed a network may lie at any address."""
    return tuple(array.copy() for array in states)


def _reduced(lanes: Lanes, statistic: str, shape: Shape, dtype: DType) -> Array:
    out = allocate(shape, dtype)
    lanes.reduce(statistic, out)
    return out


@dataclass(frozen=True)
class InNumPy:
    """One statistic of a dtype that no kernel takes. The first of its states is the counts."""

    request: Request
    statistic: str
    result_dtype: DType

    def fold(self, x: Operand, where: Operand | None) -> States:
        statistic, shape = self.statistic, self.request.shape_of_states(x, where)
        values, mask = selected_arrays(x, where, self.request.nan)
        if statistic in ("mean", "var", "std") and values.dtype.kind not in "mO":
            values = values.astype(np.promote_types(values.dtype, FLOAT64), copy=False)
        lanes, dtype = Lanes(values, mask, self.request.axes), canonical(values.dtype)
        counts = lanes.counts.reshape(shape)
        if statistic == "count":
            return (counts,)
        if statistic in ("argmin", "argmax"):
            positions = _reduced(lanes, statistic, shape, INT64)
            return counts, lanes.take(positions), positions
        if statistic in ("var", "std"):
            variances = _reduced(lanes, "var", shape, result_dtype("var", dtype))
            return counts, _reduced(lanes, "mean", shape, dtype), variances
        if statistic == "mean" and dtype.kind == "m":
            return counts, _reduced(lanes, "exact sum", shape, np.dtype(object))
        statistic = "sum" if statistic == "mean" else statistic
        return counts, _reduced(lanes, statistic, shape, result_dtype(statistic, dtype))

    def shifted(self, states: States, shift: int) -> States:
        counts, extremes, positions = states
        return counts, extremes, np.where(counts > 0, positions + shift, -1)

    def merge(self, parts: Sequence[States]) -> States:
        statistic, shape = self.statistic, parts[0][0].shape
        counts, *stacks = (np.stack(arrays, -1) for arrays in zip(*parts, strict=True))
        total = np.asarray(counts.sum(-1))

        def across(stack: Array) -> Lanes:
            return Lanes(stack, counts > 0, (len(shape),))

        if statistic in ("argmin", "argmax"):
            order = stacks[1].argsort(-1)  # parts interleave in a lane that has several axes
            counts, extremes, positions = (
                np.take_along_axis(stack, order, -1) for stack in (counts, *stacks)
            )
            best = _reduced(across(extremes), statistic, shape, INT64)
            return total, across(extremes).take(best), across(positions).take(best)
        if statistic in ("var", "std"):
            means, variances = (np.where(counts > 0, stack, 0) for stack in stacks)

            def average(stack: Array) -> Array:
                sums = _reduced(across(stack * counts), "sum", shape, stack.dtype)
                return np.asarray(sums / np.maximum(total, 1)[...], stack.dtype)

            with np.errstate(all="ignore"):
                mean = average(means)
                return total, mean, average(variances + abs(means - mean[..., None]) ** 2)
        statistic = "sum" if statistic == "mean" else statistic
        return total, *(_reduced(across(stack), statistic, shape, stack.dtype) for stack in stacks)

    def finish(self, states: States) -> tuple[Array, ...]:
        statistic, ddof, initial = self.statistic, self.request.ddof, self.request.initial
        out = allocate(states[0].shape, self.result_dtype)
        counts, values, results = (array.reshape(-1) for array in (states[0], states[-1], out))
        if statistic in ("min", "max"):
            if not counts.all():
                refuse_empty_lanes(self.request.op, out.dtype, initial)
            Lanes(values[:, None], counts[:, None] > 0, (1,)).reduce(statistic, out, 0.0, initial)
        elif statistic == "mean" and out.dtype.kind == "m":
            sums = np.where(counts > 0, values, np.nan)
            results[:] = times.means_of(sums, np.maximum(counts, 1), out.dtype)
        elif statistic in ("mean", "var", "std"):
            divisors = counts if statistic == "mean" else counts - exact_degrees(ddof)
            known = (counts > 0) & (divisors > 0)
            with np.errstate(all="ignore"):
                totals = values[known] if statistic == "mean" else values[known] * counts[known]
                quotients = totals / divisors[known]
                results[:] = missing(out.dtype)
                results[known] = square_root(quotients) if statistic == "std" else quotients
        else:
            results[:] = values
        return (out,)


@dataclass(frozen=True)
class SideBySide:
    """Several statistics, each with states of its own."""

    members: tuple[InNumPy, ...]

    def fold(self, x: Operand, where: Operand | None) -> Any:
        return tuple(member.fold(x, where) for member in self.members)

    def merge(self, parts: Sequence[Any]) -> Any:
        return tuple(map(InNumPy.merge, self.members, zip(*parts, strict=True)))

    def finish(self, states: Any) -> tuple[Array, ...]:
        return tuple(out for (out,) in map(InNumPy.finish, self.members, states))


@dataclass(frozen=True)
class Truths:
    """`any` or `all`, whose state is its result."""

    request: Request

    def fold(self, x: Any, where: None) -> States:
        request = self.request
        return (np.asarray(getattr(truth, request.op)(x, request.axes, keepdims=request.keepdims)),)

    def merge(self, parts: Sequence[States]) -> States:
        join = np.logical_or if self.request.op == "any" else np.logical_and
        return (np.asarray(functools.reduce(join, [answers for (answers,) in parts])),)

    def finish(self, states: States) -> tuple[Array, ...]:
        return states


def partials_for(request: Request) -> Any:
    if request.op in ("any", "all"):
        return Truths(request)
    if reducer := reducer_for(request.op, request.dtype):
        return OnKernels(request, reducer)
    wanted = zip(statistics_of(request.op), request.result_dtypes, strict=True)
    members = tuple(InNumPy(request, statistic, dtype) for statistic, dtype in wanted)
    return members[0] if len(members) == 1 else SideBySide(members)
