"""What the arguments of one of NumPy's reductions ask for, and reducing that now or later."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._errors import Declined
from .._graph.building import Operand, as_node
from .._graph.casts import in_dtype
from .._graph.folds import ABSENT, fold, scalar_step
from .._graph.layouts import memory_order, order_beside
from .._graph.loops import time_sums_may_fail
from .._graph.nodes import Node, call_reduction
from .._graph.selections import Selection
from .._graph.ufuncs import apply
from .._graph.views import index, with_trailing_axes
from .._kernels.engine.statistic_table import Answer
from .._kernels.types import DType
from .._ops import reductions as ops
from .._ops.calls import Definition
from .._plan.costs import LONG_ROW
from .._plan.executor import compute, run_now
from .._plan.sources import values_of
from .._rules.arguments import axes_among
from .._rules.dtypes import BOOL
from .given import (
    Given,
    Option,
    Reply,
    as_array,
    as_axis,
    as_flag,
    as_mask,
    if_allowed,
    run_anew,
    run_op,
    step,
)
from .short_lanes import LONGEST, reduce_as_numpy

_SUMS: dict[Definition, Answer] = {
    ops.SUM: Answer.SUM,
    ops.MEAN: Answer.MEAN,
    ops.VAR: Answer.VARIANCE,
    ops.STD: Answer.DEVIATION,
}
# NumPy gives positions in C order, and other results in that of the array.
_POSITIONS: dict[Definition, Answer] = {ops.ARGMIN: Answer.ARGMIN, ops.ARGMAX: Answer.ARGMAX}
_ANSWERS = _SUMS | _POSITIONS | {ops.MIN: Answer.MIN, ops.MAX: Answer.MAX}


def of_results(ufunc: np.ufunc, *terms: Any) -> Node:
    """A ufunc of deferred reductions of one shape, and of numbers."""
    node = apply(ufunc, *terms) if terms[0].shape else scalar_step(ufunc, *terms)
    assert node is not None
    return node


def rounded(result: Any, dtype: DType | None) -> Any:
    if dtype is None or result.dtype == dtype:
        return result
    with np.errstate(all="ignore"):
        return result.astype(dtype)


class Lanes(NamedTuple):
    x: Operand
    where: Operand | None
    axis: Option
    keepdims: bool
    nan: str
    is_fused: bool = False
    # Of a selection, whose lanes have only the items that `where` keeps: at least how many.
    least_length: int = 0

    def _axes(self) -> tuple[int, ...]:
        return if_allowed(axes_among, self.axis, self.x.ndim)

    def _length(self) -> int:
        return math.prod(self.x.shape[at] for at in self._axes())

    def is_short(self) -> bool:
        """Whether a float sum of them must have NumPy's bits."""
        return (
            self.is_fused
            and 0 not in self.x.shape
            and (self.least_length or self._length()) <= LONGEST
        )

    def check_long(self, what: str) -> None:
        if self.is_short():
            raise Declined(f"only NumPy has its own bits for a few items with {what}")

    def _needs_numpys_bits(self, op: Definition) -> bool:
        """Sums of integers are exact, and NumPy's float64 holds those of 32 narrow ones."""
        dtype = self.x.dtype
        if op not in _SUMS or dtype.kind in "mM":
            return False
        is_exact = dtype.kind in "biu" and (
            op is ops.SUM or (op is ops.MEAN and dtype.itemsize < 8)
        )
        return not is_exact and self.is_short()

    def deferred(self, op: Definition, ddof: Option = 0) -> Node | None:
        """The reduction as a node, if fused code asks and it can share a pass. It cannot raise."""
        if not self.is_fused or self._needs_numpys_bits(op):
            return None
        x, axes = as_node(self.x), self._axes()
        kept = [at for at in range(x.ndim) if self.keepdims or at not in axes]
        shape = tuple(1 if at in axes else x.shape[at] for at in kept)
        mask = ABSENT if self.where is None else as_node(self.where)
        folded = partial(fold, axes=axes, shape=shape)

        def within(cond: Node) -> Node:
            return cond if mask is ABSENT else apply(np.bitwise_and, mask, cond)

        if op is ops.COUNT_NONZERO or (x.dtype.kind == "b" and op in (ops.SUM, ops.MEAN)):
            hits = folded(Answer.COUNT, mask=within(in_dtype(x, BOOL)))
            if hits is None or op is not ops.MEAN:
                return hits
            if mask is ABSENT:
                return of_results(np.divide, hits, self._length())
            count = folded(Answer.COUNT, mask=mask) if mask.shape == x.shape else None
            return count and of_results(np.divide, hits, count)
        if self.nan == "omit" and x.dtype.kind == "f":
            mask = within(apply(np.equal, x, x))
        return folded(_ANSWERS[op], x, mask, ddof=ddof)

    def reduce(
        self, op: Definition, ddof: Option = 0, q: object = None, initial: object = None
    ) -> Any:
        """The reduction's result, at once."""
        x, where, axis, keepdims, nan, is_fused, least_length = self
        order = None if axis is None or q is not None or op in _POSITIONS else memory_order(x)
        if order and where is not None and order != order_beside([as_node(x), as_node(where)]):
            raise Declined("its mask has another order in memory")
        if is_fused and op is ops.SUM and x.dtype.kind == "m" and time_sums_may_fail():
            raise Declined("NumPy raises if a sum of times overflows on its way")
        if not (is_fused and self._needs_numpys_bits(op)):
            return call_reduction(
                op, x, where, initial, axis=axis, nan=nan, keepdims=keepdims, ddof=ddof, q=q,
                order=order, anew=run_anew, run=run_op if is_fused else None,
            )  # fmt: skip
        if least_length:
            raise Declined("so few items are copied, to be added as NumPy would")
        add = partial(reduce_as_numpy, _SUMS[op], self._axes(), keepdims, nan == "omit", ddof)
        return run_now(op.name, add, as_node(x), where)

    def result(self, op: Definition, ddof: Option = 0, dtype: DType | None = None) -> Reply:
        """The reduction's node if it can be deferred, or else its result, rounded to any dtype."""
        node = self.deferred(op, ddof) if self.is_fused else None
        if node and (dtype is None or node.dtype == dtype):
            return node
        return self.reduce(op, ddof) if dtype is None else rounded(self.reduce(op, ddof), dtype)

    def cast(self, dtype: DType) -> "Lanes":
        return self._replace(x=in_dtype(as_node(self.x), dtype))


def together(*asked: tuple[Lanes, Definition], ddof: float = 0) -> list[Any]:
    """The results of several reductions, at once, and from one pass if they can share it."""
    nodes = [node for lanes, op in asked if (node := lanes.deferred(op, ddof))]
    if len(nodes) == len(asked):
        return compute(*nodes)
    return [lanes.reduce(op, ddof) for lanes, op in asked]


def _even_rows(a: Selection) -> slice | None:
    """Long rows at equal distances, such as a range or a month of each year, need no mask."""
    if a.values.depth or a.cond.ndim != 1 or math.prod(a.values.shape[1:]) < LONG_ROW:
        return None
    hits = np.flatnonzero(values_of(a.cond))
    gaps = np.diff(hits)
    is_even = len(gaps) and (gaps == gaps[0]).all()
    return slice(hits[0], hits[-1] + 1, gaps[0]) if is_even else None


def lanes_of(
    a: Given,
    axis: Option = None,
    keepdims: Option = False,
    where: Given = True,
    nan: str = "propagate",
) -> Lanes:
    x: Operand
    mask: Operand | None
    least_length = 0
    if type(a) is Selection:
        x, covered = a.values, a.cond.ndim
        if not (axis is None or (type(axis) is int and axis == 0)) or keepdims or where is not True:
            raise Declined("a selection is reduced in place only whole, or along axis 0")
        mask = with_trailing_axes(a.cond, x.ndim - covered)
        axis = axis if axis is None else tuple(range(covered))
        if rows := _even_rows(a):
            x, mask = index(x, (rows,)), None
        elif not (
            least_length := a.sample.least_hits * (1 if axis else math.prod(x.shape[covered:]))
        ):
            raise Declined("the selection may be empty")
    else:
        x = as_array(a, True)
        mask = None if where is True else as_mask(where, x.shape, True)
    if nan == "omit" and x.dtype.kind in "mM":
        raise Declined("of NumPy's nan forms, only some skip NaT")
    if axis is not None and not x.shape:
        raise Declined("only some of NumPy's reductions allow an axis of a scalar")
    axis = axis if axis is None else as_axis(axis)
    # A small expression's reduction feels each call that these two lines spare.
    keepdims, is_fused = keepdims is not False and as_flag(keepdims), type(a) in (Node, Selection)
    return tuple.__new__(Lanes, (x, mask, axis, keepdims, nan, is_fused, least_length))


def within_mask(lanes: Lanes, outside: bool = False) -> Lanes:
    """For an op on hits, which has no `where`: what is left out becomes true or false."""
    if lanes.where is None:
        return lanes
    cond, mask = in_dtype(as_node(lanes.x), BOOL), as_node(lanes.where)
    if outside:
        return lanes._replace(x=step(np.bitwise_or, step(np.invert, mask), cond), where=None)
    return lanes._replace(x=step(np.bitwise_and, mask, cond), where=None)
