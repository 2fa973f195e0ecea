"""A pass: results that are computed together, tile by tile. Which may join it, and running it."""

import math
from functools import lru_cache

import numpy as np

from .._arrays.output import allocate, allocate_in_order
from .._graph.building import inputs_of, is_zeros
from .._graph.folds import ABSENT, FoldParts, fold_of
from .._graph.formulas import formula_of
from .._graph.layouts import Layout, layout_of, memory_order
from .._graph.nodes import Node, Primitive, merged, parts_of
from .._kernels.consume import searches
from .._kernels.consume.groups import Tally
from .._kernels.consume.passes import CONDITION_OUTPUT, MOST_ANSWERS, Sink, run_pass
from .._kernels.consume.reduce import Fold
from .._kernels.consume.reducers import Reducer
from .._kernels.consume.values import Store
from .._kernels.engine.statistic_table import Answer
from .._kernels.types import Array, Axes
from .._rules.dtypes import canonical, native
from .sources import hits_of, source_of, values_of

_reducer = lru_cache(maxsize=256)(Reducer)


class Pass:
    """It begins with one result, a fold or an array to store, and may take in other passes."""

    def __init__(self, result: Node) -> None:
        self.results = [result]
        self.axes: Axes | None = None  # that its folds reduce
        self.layout: Layout | None = None  # if it can have other results at all
        self.tile_item_bytes = 0  # as in a Folding; unless it is 0, its tiles must stay as they are
        if result.depth:
            *arguments, folding = fold_of(result)
            self.operands = [each for each in arguments if each is not ABSENT]
            self.shape, self.axes = folding.space, folding.axes
            self.layout, self.tile_item_bytes = folding.layout, folding.tile_item_bytes
        else:
            self.operands, self.shape = [result], result.shape
            if math.prod(self.shape) > 1 and not (result.may_fail or result.needs_numpy):
                self.layout = layout_of(self.shape, result)
        self.inputs = {each for each in inputs_of(*self.operands) if each.shape}

    def __repr__(self) -> str:
        return ", ".join(map(formula_of, self.results))

    def may_take(self, other: "Pass") -> bool:
        """Whether one kernel can give the results of both, each with the bits that it has alone."""
        ours, theirs = self.layout, other.layout
        if not (ours and theirs and ours.order == theirs.order and self.shape == other.shape):
            return False
        if self.axes and other.axes and self.axes != other.axes:
            return False
        return self._keeps_tiles_beside(other) and other._keeps_tiles_beside(self)

    def _keeps_tiles_beside(self, other: "Pass") -> bool:
        assert self.layout and other.layout
        is_cut_alike = other.tile_item_bytes in (0, self.tile_item_bytes)
        return not self.tile_item_bytes or (
            is_cut_alike and other.layout.seams <= self.layout.seams
        )

    def take(self, other: "Pass") -> None:
        assert self.layout and other.layout
        self.results += other.results
        self.operands += other.operands
        self.inputs |= other.inputs
        self.axes = self.axes or other.axes
        self.tile_item_bytes = self.tile_item_bytes or other.tile_item_bytes
        self.layout = self.layout._replace(seams=self.layout.seams | other.layout.seams)

    def run(self, stored: dict[Node, Node]) -> list[Array]:
        """An array for each result. It reads the leaves of parts that are `stored` by now."""
        results = merged(self.results, stored) if stored else self.results
        first, *others = results
        if not others and first.primitive == Primitive.MAP:
            return [
                allocate(first.shape, first.dtype, True) if is_zeros(first) else values_of(first)
            ]
        if not others and fold_of(first).is_bare_count():
            return [np.array(searches.count(hits_of(fold_of(first).mask)))]  # which makes no bits
        return self._run_together(results)

    def _run_together(self, results: list[Node]) -> list[Array]:
        folds = {each: fold_of(each) for each in results if each.depth}
        stores = [each for each in results if not each.depth]
        masks = dict.fromkeys(each.mask for each in folds.values())
        items = dict.fromkeys([*stores, *(x for f in folds.values() for x in (f.values, f.labels))])
        # What follows a program's condition is skipped where that has no hit.
        condition = masks.popitem()[0] if len(masks) == 1 and not stores else ABSENT
        masks.pop(ABSENT, None)
        items.pop(ABSENT, None)
        item_at = {node: at for at, node in enumerate(items, CONDITION_OUTPUT + 1)} | {ABSENT: -1}
        mask_at = {node: at for at, node in enumerate(masks, CONDITION_OUTPUT + 1 + len(items))}
        mask_at |= {condition: CONDITION_OUTPUT} | {ABSENT: -1}

        outs = {x: allocate_in_order(x.shape, native(x.dtype), memory_order(x)) for x in stores}
        outs |= {x: allocate(x.shape, x.dtype) for x in folds}
        sinks: list[Sink] = [Store(outs[each], item_at[each]) for each in stores]
        for group in _side_by_side(folds):
            values, mask, labels, folding = folds[group[0]]
            answers = tuple(folds[each].folding.answer for each in group)
            reducer = _reducer(canonical(values.dtype), answers)
            taken = reducer, tuple(outs[each] for each in group), item_at[values], mask_at[mask]
            is_plain = labels is ABSENT
            sinks.append(Fold(*taken, folding.ddof) if is_plain else Tally(*taken, item_at[labels]))

        cond = None if condition is ABSENT else condition
        source = source_of(self.shape, cond, None, None, (*items, *masks), len(masks))
        width = self.tile_item_bytes or max(
            each.dtype.itemsize for each in parts_of(condition, *items, *masks)
        )
        assert self.layout
        run_pass(source, self.axes or (), tuple(sinks), self.layout.strides(self.shape), width)
        return [outs[each] for each in results]


def _side_by_side(folds: dict[Node, FoldParts]) -> list[list[Node]]:
    """Folds of the same items go to one reducer. A count goes with any values, and comes last."""
    groups: dict[object, list[Node]] = {}
    counted_by: dict[object, object] = {}
    for node in sorted(folds, key=lambda node: folds[node].folding.answer == Answer.COUNT):
        values, mask, labels, folding = folds[node]
        lanes = mask, labels, math.prod(node.shape)  # two tallies may differ in their groups
        key: object = lanes, values, folding.ddof
        first_key = counted_by.setdefault(lanes, key)
        groups.setdefault(first_key if folding.answer == Answer.COUNT else key, []).append(node)
    return [
        group[start : start + MOST_ANSWERS]
        for group in groups.values()
        for start in range(0, len(group), MOST_ANSWERS)
    ]
