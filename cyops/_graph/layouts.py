"""How a graph's arrays lie in memory, which decides the order of its result and of its tiles."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._arrays.output import allocate_in_order
from .._kernels.engine.space import identity_of
from .._kernels.types import Array, Axes, Shape
from .._rules.dtypes import BOOL
from .building import Operand, inputs_of
from .nodes import Node


def _corner(node: Node) -> Array:
    """A small array with the order in memory of a node's values."""
    if node.step is not None:
        return allocate_in_order(tuple(min(n, 2) for n in node.shape), BOOL, memory_order(node))
    corner: Array = node.array[(*[slice(2)] * node.ndim, ...)]
    return corner


def order_beside(nodes: Sequence[Node]) -> Axes | None:
    """The axes from slowest to fastest in a ufunc's result for these operands. None for C's."""
    corners = list(map(_corner, nodes[:31]))
    dtypes: list[type[bool] | None] = [None] * len(corners) + [bool]
    result = np.nditer([*corners, None], ["zerosize_ok", "refs_ok"], op_dtypes=dtypes).operands[-1]
    if result.flags.c_contiguous:
        return None
    # An axis of length 1 keeps its place, so that equal orders compare equal.
    long = [axis for axis, extent in enumerate(result.shape) if extent > 1]
    ordered = iter(sorted(long, key=lambda axis: -result.strides[axis]))
    return tuple(next(ordered) if axis in long else axis for axis in range(result.ndim))


def memory_order(x: Operand) -> Axes | None:
    """That of the values of a graph that keeps its arrays' order."""
    if not (isinstance(x, Node) and x.keeps_order):
        return None
    distinct = {each if each.step else identity_of(each.array): each for each in inputs_of(x)}
    order = order_beside(list(distinct.values()))
    return order if order and len(order) == x.ndim else None


class Layout(NamedTuple):
    """What the tiles of a pass follow from, beside its shape."""

    order: Axes  # the axes longer than 1, from slowest to fastest
    seams: frozenset[int]  # the axes that some array does not join to the next slower one

    def strides(self, shape: Shape) -> tuple[int, ...]:
        """In items, of an array that lies so."""
        strides, stride = [0] * len(shape), 1
        for axis in reversed(self.order):
            strides[axis], stride = stride, stride * shape[axis] + (axis in self.seams)
        return tuple(strides)


_OF_A_VECTOR = Layout((0,), frozenset())


def _spread_strides(own: Shape, strides: tuple[int, ...] | None, ndim: int) -> list[int]:
    """Those of an array that is broadcast to more axes. Without any, it is in C order."""
    strides = strides or Layout(tuple(range(len(own))), frozenset()).strides(own)
    return [0] * (ndim - len(own)) + [s * (n > 1) for n, s in zip(own, strides, strict=True)]


@lru_cache(maxsize=256)
def _layout(
    shape: Shape, order: Axes | None, arrays: frozenset[tuple[Shape, tuple[int, ...] | None]]
) -> Layout | None:
    long = tuple(axis for axis in order or range(len(shape)) if shape[axis] > 1)
    seams = set()
    for strides in (_spread_strides(own, given, len(shape)) for own, given in arrays):
        steps = [abs(strides[axis]) for axis in long if strides[axis]]
        if any(outer < inner for outer, inner in pairwise(steps)):
            return None
        seams |= {b for a, b in pairwise(long) if strides[a] != strides[b] * shape[b]}
    return Layout(long, frozenset(seams))


def layout_of(shape: Shape, *nodes: Node) -> Layout | None:
    """That of a kernel which reads these graphs; or None if their arrays differ in order."""
    if len(shape) == 1:
        return _OF_A_VECTOR
    arrays = [(x.shape, None if x.step else x.array.strides) for x in inputs_of(*nodes) if x.shape]
    order = next(filter(None, map(memory_order, nodes)), None)
    return _layout(shape, order, frozenset(arrays))
