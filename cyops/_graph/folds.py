"""Reductions as nodes, and Python's arithmetic on those that give scalars.

None of them can raise, so it may be computed at any later line.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._kernels.engine.statistic_table import Answer
from .._kernels.types import Array, Axes, DType, Shape
from .._rules.dtypes import FLOAT32, FLOAT64, INT64, canonical
from .._rules.reductions import Statistic, dtype_of
from .building import Term, as_written
from .layouts import Layout, layout_of
from .nodes import Node, Primitive, Step, constant, joined

# A fold's arguments are its values, its mask and its labels. This stands for one that it lacks.
ABSENT = constant(..., np.array(False))

_SPREADS = (Answer.VARIANCE, Answer.DEVIATION)
_POSITIONS = (Answer.ARGMIN, Answer.ARGMAX)
# Shorter lanes, fewer rows, and longer rows that a mask keeps or drops whole have kernels of their
# own.
_LEAST_LANE = 64
_LEAST_ROWS = 5
_MOST_MASKED_ROW = 63
# A larger table would leave too few tasks for the threads.
MOST_GROUPS = 2**14


class Folding(NamedTuple):
    """The parameters of a fold."""

    answer: Answer
    space: Shape  # of its arguments
    axes: Axes
    shape: Shape  # of its result
    ddof: float
    layout: Layout
    # If its bits depend on the tiles, the bytes of an item that those are cut for; or else 0.
    tile_item_bytes: int


class FoldParts(NamedTuple):
    values: Node
    mask: Node
    labels: Node
    folding: Folding

    def is_bare_count(self) -> bool:
        """Of all the hits of one condition."""
        return self.values is ABSENT and self.labels is ABSENT and not self.folding.shape


def fold_of(node: Node) -> FoldParts:
    assert node.step is not None and node.primitive == Primitive.FOLD
    values, mask, labels = node.arguments
    return FoldParts(values, mask, labels, node.step.parameters)


@lru_cache(maxsize=256)
def _fold_step(folding: Folding, dtype: DType, is_by_label: bool) -> Step:
    statistic = Statistic[folding.answer.name]
    name = statistic.value + " by label" * is_by_label
    return Step(name, dtype_of(statistic, dtype), primitive=Primitive.FOLD, parameters=folding)


def _suits(answer: Answer, space: Shape, axes: Axes, layout: Layout) -> bool:
    places = [at for at, axis in enumerate(layout.order) if axis in axes]
    if not places or places[-1] - places[0] >= len(places):  # or a tile's items would be turned
        return False
    n_kept, length = len(layout.order) - len(places), math.prod(space[axis] for axis in axes)
    if list(layout.order) != sorted(layout.order) and (answer in _POSITIONS or n_kept > 1):
        return False  # a fold counts positions, and writes its result, in C order
    return not n_kept or length >= (_LEAST_LANE if places[0] else _LEAST_ROWS)


def fold(
    answer: Answer, values: Node = ABSENT, mask: Node = ABSENT, labels: Node = ABSENT, *,
    axes: Axes | None = None, shape: Shape = (), ddof: float = 0, is_wide: bool = False,
) -> Node | None:  # fmt: skip
    """The node of a reduction, or None if it is not one that can share a pass.

    The arguments broadcast to the first. With labels, all axes are reduced and `shape` has an item
    for each group. A result that `is_wide` is not rounded from float64 to its own dtype.
    """
    given = [each for each in (values, labels, mask) if each is not ABSENT]
    space, dtype = given[0].shape, INT64 if answer == Answer.COUNT else canonical(values.dtype)
    if dtype.kind not in "iu" and dtype not in (FLOAT32, FLOAT64):
        return None
    if not space or 0 in space or any(each.may_fail or each.needs_numpy for each in given):
        return None
    if mask.shape[-1:] != space[-1:] and mask is not ABSENT and space[-1] > _MOST_MASKED_ROW:
        return None
    if labels is not ABSENT and not 0 < math.prod(shape) <= MOST_GROUPS:
        return None
    axes, layout = tuple(range(len(space))) if axes is None else axes, layout_of(space, *given)
    if layout is None or not _suits(answer, space, axes, layout):
        return None
    rounds = answer in _SPREADS or (dtype.kind == "f" and answer in (Answer.SUM, Answer.MEAN))
    # Whole sums of all dtypes have the same tiles, and so can share a pass.
    item_bytes = rounds * (4 if len(axes) == len(space) else max(dtype.itemsize, 4))
    # A tile never joins a reduced axis to a kept one, so no array's gap there matters.
    edges = {b for a, b in pairwise(layout.order) if (a in axes) != (b in axes)}
    layout = layout._replace(seams=layout.seams | edges) if edges else layout
    folding = Folding(answer, space, axes, shape, float(ddof), layout, item_bytes)
    return joined(
        _fold_step(folding, FLOAT64 if is_wide else dtype, labels is not ABSENT),
        (values, mask, labels),
        shape,
    )


def _of_leaves(function: Callable[..., object], *leaves: Node) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(
            function(*[x.array[()] if x.literal is None else x.literal for x in leaves])
        )


@lru_cache(maxsize=256)
def _scalar_step(function: Callable[..., object], dtype: DType) -> Step:
    compute = partial(_of_leaves, function)
    return Step(function.__name__, dtype, compute=compute, primitive=Primitive.SCALAR)


def scalar_step(function: Callable[..., object], *terms: Term) -> Node | None:
    """An operator or a ufunc of scalars, some deferred; or None if their values could matter.

    It is tried on ones, which shows its dtype and any error that its other arguments cause.
    """
    examples = [term.dtype.type(1) if type(term) is Node else term for term in terms]
    try:
        with np.errstate(all="ignore"):
            example = function(*examples)
    except (TypeError, ValueError, ArithmeticError):
        return None
    kinds = "f" if "pow" in function.__name__ else "biuf"  # integers refuse a negative exponent
    if not isinstance(example, np.generic) or example.dtype.kind not in kinds:
        return None
    arguments = tuple(x if isinstance(x, Node) else as_written(x) for x in terms)
    return joined(_scalar_step(function, example.dtype), arguments, ())
