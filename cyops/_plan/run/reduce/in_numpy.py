"""Sums, spreads and extremes of the dtypes that no reducer takes.

Each statistic has states of its own, of which the first is the counts.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ...._arrays.output import allocate
from ...._graph.building import Operand
from ...._kernels.types import Array, DType, Shape
from ...._rules.dtypes import FLOAT64, INT64, canonical
from ...._rules.reduction_options import initial_in
from ...._rules.reductions import EXTREMES, POSITIONS, SPREADS, Statistic, dtype_of
from . import times
from .lanes import Lanes, missing
from .route import Keys, Route

_States: TypeAlias = tuple[Array, ...]  # of one statistic

_SUM, _MEAN, _VARIANCE = Statistic.SUM, Statistic.MEAN, Statistic.VARIANCE


def _mend_equal_items(statistic: Statistic, rows: Array, found: Array) -> None:
    """Their mean is that item, and their variance 0, however NumPy's sum has rounded."""
    likely = np.flatnonzero((rows[:, 0] == rows[:, -1]) & np.isfinite(rows[:, 0]))
    equal = likely[(rows[likely] == rows[likely, :1]).all(1)]
    found[equal] = rows[equal, 0] if statistic is _MEAN else 0


def _along(
    lanes: Lanes, statistic: Statistic, shape: Shape, dtype: DType, **options: Array
) -> Array:
    out = allocate(shape, dtype)
    results = out.reshape(-1)
    nothing = np.zeros((), dtype) if statistic is _SUM else options.get("initial", missing(dtype))
    results[:] = -1 if statistic in POSITIONS else nothing
    options = {name: value[()] for name, value in options.items()}
    for chosen, rows in lanes.packed():
        if dtype.kind == "O" and rows.dtype.kind == "m":
            found = times.exact_sums(rows)
        else:
            found = getattr(np, statistic.value)(rows, axis=1, **options)
        if statistic in (_MEAN, _VARIANCE) and rows.dtype.kind in "fc":
            _mend_equal_items(statistic, rows, found)
        if statistic in POSITIONS and lanes.mask is not None:
            found = lanes.mask[chosen].nonzero()[1].reshape(rows.shape)[np.arange(len(rows)), found]
        results[chosen] = found
    return out


def _fold(statistic: Statistic, lanes: Lanes, shape: Shape) -> _States:
    counts, dtype = lanes.counts.reshape(shape), canonical(lanes.values.dtype)
    if statistic is Statistic.COUNT:
        return (counts,)
    if statistic in POSITIONS:
        positions = _along(lanes, statistic, shape, INT64)
        return counts, lanes.take(positions), positions
    if statistic in SPREADS:
        variances = _along(lanes, _VARIANCE, shape, dtype_of(_VARIANCE, dtype))
        return counts, _along(lanes, _MEAN, shape, dtype), variances
    if statistic is _MEAN and dtype.kind in "fc":
        return counts, _along(lanes, _MEAN, shape, dtype)
    if statistic is _MEAN and dtype.kind == "m":
        return counts, _along(lanes, _SUM, shape, np.dtype(object))
    statistic = _SUM if statistic is _MEAN else statistic
    return counts, _along(lanes, statistic, shape, dtype_of(statistic, dtype))


def _merge(statistic: Statistic, parts: Sequence[_States]) -> _States:
    shape = parts[0][0].shape
    counts, *stacks = (np.stack(arrays, -1) for arrays in zip(*parts, strict=True))
    total = np.asarray(counts.sum(-1))

    def across(stack: Array) -> Lanes:
        return Lanes(stack, counts > 0, (len(shape),))

    def average(stack: Array) -> Array:
        sums = _along(across(stack * counts), _SUM, shape, stack.dtype)
        means = np.asarray(sums / np.maximum(total, 1)[...], stack.dtype)
        first = np.take_along_axis(stack, counts.argmax(-1)[..., None], -1)
        are_equal = ((stack == first) | (counts == 0)).all(-1)
        return np.where(are_equal, first[..., 0], means) if stack.dtype.kind in "fc" else means

    if statistic in POSITIONS:
        order = stacks[1].argsort(-1)  # parts interleave in a lane that has several axes
        counts, extremes, positions = (np.take_along_axis(x, order, -1) for x in (counts, *stacks))
        best = _along(across(extremes), statistic, shape, INT64)
        return total, across(extremes).take(best), across(positions).take(best)
    if statistic in SPREADS:
        means, variances = (np.where(counts > 0, stack, 0) for stack in stacks)
        mean = average(means)
        return total, mean, average(variances + abs(means - mean[..., None]) ** 2)
    if statistic is _MEAN and stacks[0].dtype.kind in "fc":
        return total, average(np.where(counts > 0, stacks[0], 0))
    statistic = _SUM if statistic is _MEAN else statistic
    return total, *(_along(across(stack), statistic, shape, stack.dtype) for stack in stacks)


def _finish(
    statistic: Statistic, states: _States, ddof: float, initial: object, out: Array
) -> None:
    counts, values, results = (array.reshape(-1) for array in (states[0], states[-1], out))
    if statistic in EXTREMES:
        options = {} if initial is None else {"initial": initial_in(initial, out.dtype)}
        lanes = Lanes(values[:, None], counts[:, None] > 0, (1,))
        out[...] = _along(lanes, statistic, out.shape, out.dtype, **options)
    elif statistic is _MEAN and out.dtype.kind == "m":
        sums = np.where(counts > 0, values, np.nan)
        results[:] = times.means_of(sums, np.maximum(counts, 1), out.dtype)
    elif statistic in SPREADS or (statistic is _MEAN and out.dtype.kind not in "fc"):
        # An integer keeps a variance of fractions exact.
        lost = (
            0 if statistic is _MEAN else int(ddof) if abs(ddof) < 2**53 and not ddof % 1 else ddof
        )
        known = (counts > 0) & (counts > lost)
        found = values[known]
        if statistic is _MEAN or lost:
            found = (found if statistic is _MEAN else found * counts[known]) / (
                counts[known] - lost
            )
        if statistic is Statistic.DEVIATION:  # NumPy takes the root of an object, not of many
            found = np.frompyfunc(np.sqrt, 1, 1)(found) if found.dtype == object else np.sqrt(found)
        results[:] = missing(out.dtype)
        results[known] = found
    else:
        results[:] = np.where(counts > 0, values, np.nan) if statistic is _MEAN else values


class InNumPy(Route):
    def reduce(
        self, x: Operand, where: Operand | None, initial: object, keys: Keys
    ) -> Sequence[Array]:
        return self.finish(self._states(x, where, widens=False), initial)

    def fold(self, x: Operand, where: Operand | None, keys: Keys) -> list[_States]:
        return self._states(x, where, widens=True)  # or each merge would lose digits

    def _states(self, x: Operand, where: Operand | None, widens: bool) -> list[_States]:
        values, mask = self.selected_arrays(x, where, self.request.omits_nan)
        states = []
        for statistic in self.request.reduction.statistics:
            is_widened = widens and statistic in (_MEAN, *SPREADS) and values.dtype.kind not in "mO"
            dtype = np.promote_types(values.dtype, FLOAT64) if is_widened else values.dtype
            lanes = Lanes(values.astype(dtype, copy=False), mask, self.request.axes)
            with np.errstate(all="ignore"):
                states.append(_fold(statistic, lanes, self.shape))
        return states

    def relocated(self, states: list[_States], place: Callable[[Array], Array]) -> list[_States]:
        return [
            (*own[:2], np.where(own[0] > 0, place(own[2]), -1)) if statistic in POSITIONS else own
            for statistic, own in zip(self.request.reduction.statistics, states, strict=True)
        ]

    def merge(self, parts: Sequence[list[_States]]) -> list[_States]:
        with np.errstate(all="ignore"):
            return list(map(_merge, self.request.reduction.statistics, zip(*parts, strict=True)))

    def finish(self, states: list[_States], initial: object) -> Sequence[Array]:
        self.check_counts(states[0][0], initial)
        outs = self.allocate()
        with np.errstate(all="ignore"):
            for statistic, own, out in zip(
                self.request.reduction.statistics, states, outs, strict=True
            ):
                _finish(statistic, own, self.request.ddof, initial, out)
        return outs
