"""A pass: results that are computed together, tile by tile. Which may join it, and running it."""

import math
from functools import lru_cache

import numpy as np

from .._arrays.output import allocate, allocate_in_order
from .._graph.building import inputs_of, is_zeros
from .._graph.folds import ABSENT, Folding
from .._graph.formulas import formula_of
from .._graph.layouts import Layout, layout_of, memory_order
from .._graph.nodes import Node, Primitive, merged, parts_of
from .._kernels.consume import searches
from .._kernels.consume.groups import Tally
from .._kernels.consume.passes import Sink, run_pass
from .._kernels.consume.reduce import Fold
from .._kernels.consume.reducers import Reducer
from .._kernels.consume.values import Store
from .._kernels.engine.statistic_table import Answer
from .._kernels.types import Array, Axes
from .._rules.dtypes import canonical, native
from .sources import hits_of, source_of, values_of

# The number of a program's condition among its outputs. Those of a pass follow it.
_CONDITION = 2
_MOST_ANSWERS = 9  # of a reducer

_reducer = lru_cache(maxsize=256)(Reducer)


def _folding(node: Node) -> Folding:
    assert node.step is not None
    folding: Folding = node.step.parameters
    return folding


def _operands_of(result: Node) -> list[Node]:
    """What a pass computes, for a result that it folds or stores."""
    return [x for x in result.arguments if x is not ABSENT] if result.depth else [result]


class Pass:
    """It begins with one result, a fold or an array to store, and may take in other passes."""

    def __init__(self, result: Node) -> None:
        self.results = [result]
        self.operands = _operands_of(result)
        self.inputs = {each for each in inputs_of(*self.operands) if each.shape}
        self.axes: Axes | None = None  # that its folds reduce
        self.layout: Layout | None = None  # if it can have other results at all
        self.width = 0  # as in a Folding; if it has one, its tiles must stay as they are
        if result.depth:
            folding = _folding(result)
            self.shape, self.axes = folding.space, folding.axes
            self.layout, self.width = folding.layout, folding.width
        else:
            self.shape = result.shape
            if math.prod(self.shape) > 1 and not (result.may_fail or result.needs_numpy):
                self.layout = layout_of(self.shape, result)

    def __repr__(self) -> str:
        return ", ".join(map(formula_of, self.results))

    def may_take(self, other: "Pass") -> bool:
        """Whether one kernel can give the results of both, each with the bits that it has alone."""
        ours, theirs = self.layout, other.layout
        if not (ours and theirs and ours.order == theirs.order and self.shape == other.shape):
            return False
        if len({self.axes, other.axes} - {None}) > 1 or len({self.width, other.width} - {0}) > 1:
            return False
        has_new_seams = self.width and theirs.seams - ours.seams
        return not (has_new_seams or (other.width and ours.seams - theirs.seams))

    def take(self, other: "Pass") -> None:
        assert self.layout and other.layout
        self.results += other.results
        self.operands += other.operands
        self.inputs |= other.inputs
        self.axes, self.width = self.axes or other.axes, self.width or other.width
        self.layout = self.layout._replace(seams=self.layout.seams | other.layout.seams)

    def run(self, stored: dict[Node, Node]) -> list[Array]:
        """An array for each result. It reads the leaves of parts that are `stored` by now."""
        results = merged(self.results, stored) if stored else self.results
        first, *others = results
        if not others and first.primitive == Primitive.MAP:
            return [
                allocate(first.shape, first.dtype, True) if is_zeros(first) else values_of(first)
            ]
        if not others and not first.shape and _operands_of(first) == [first.arguments[1]]:
            return [np.array(searches.count(hits_of(first.arguments[1])))]  # which makes no bits
        return self._run_together(results)

    def _run_together(self, results: list[Node]) -> list[Array]:
        folds = [each for each in results if each.depth]
        stores = [each for each in results if not each.depth]
        masks = dict.fromkeys(each.arguments[1] for each in folds)
        items = dict.fromkeys([*stores, *(x for each in folds for x in each.arguments[::2])])
        # What follows a program's condition is skipped where that has no hit.
        condition = masks.popitem()[0] if len(masks) == 1 and not stores else ABSENT
        masks.pop(ABSENT, None)
        items.pop(ABSENT, None)
        item_at = {node: at for at, node in enumerate(items, _CONDITION + 1)} | {ABSENT: -1}
        mask_at = {node: at for at, node in enumerate(masks, _CONDITION + 1 + len(items))}
        mask_at |= {condition: _CONDITION} | {ABSENT: -1}

        outs = {x: allocate_in_order(x.shape, native(x.dtype), memory_order(x)) for x in stores}
        outs |= {x: allocate(x.shape, x.dtype) for x in folds}
        sinks: list[Sink] = [Store(outs[each], item_at[each]) for each in stores]
        for group in _side_by_side(folds):
            (values, mask, labels), foldings = group[0].arguments, list(map(_folding, group))
            reducer = _reducer(canonical(values.dtype), tuple(x.answer for x in foldings))
            taken = reducer, tuple(outs[each] for each in group), item_at[values], mask_at[mask]
            is_plain = labels is ABSENT
            sinks.append(
                Fold(*taken, foldings[0].ddof) if is_plain else Tally(*taken, item_at[labels])
            )

        cond = None if condition is ABSENT else condition
        source = source_of(self.shape, cond, None, None, (*items, *masks), len(masks))
        width = self.width or max(x.dtype.itemsize for x in parts_of(condition, *items, *masks))
        assert self.layout
        run_pass(source, self.axes or (), tuple(sinks), self.layout.strides(self.shape), width)
        return [outs[each] for each in results]


def _side_by_side(folds: list[Node]) -> list[list[Node]]:
    """Folds of the same items go to one reducer. A count goes with any values, and comes last."""
    groups: dict[object, list[Node]] = {}
    counted_by: dict[object, object] = {}
    for node in sorted(folds, key=lambda node: _folding(node).answer == Answer.COUNT):
        (values, *others), folding = node.arguments, _folding(node)
        lanes = *others, math.prod(node.shape)  # two tallies may differ in their groups
        key: object = lanes, values, folding.ddof
        first_key = counted_by.setdefault(lanes, key)
        groups.setdefault(first_key if folding.answer == Answer.COUNT else key, []).append(node)
    return [
        group[start : start + _MOST_ANSWERS]
        for group in groups.values()
        for start in range(0, len(group), _MOST_ANSWERS)
    ]
