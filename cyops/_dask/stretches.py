"""The stretches of the flattened array that lie in one block."""

import math

from .._graph.building import as_node
from .._graph.casts import cast
from .._graph.choices import as_test
from .._graph.nodes import Node
from .._kernels.types import Array
from .._plan.sources import values_of
from .._rules.dtypes import BOOL
from .blockwise import Aligned
from .tokens import Operand


def last_cut_axis(cond: Operand) -> int:
    """The axis from which on a block's items are neighbours in the flattened array."""
    chunks = Aligned([cond]).chunks
    return max((axis for axis, sizes in enumerate(chunks) if len(sizes) > 1), default=0)


def mask_in(cond: Node | Array) -> Array:
    node = as_test(as_node(cond))
    return values_of(node if node.dtype == BOOL else cast(node, BOOL))


def stretches_of(cond: Node | Array, first_axis: int) -> Array:
    """A block's mask, with each stretch as a lane along its last axis."""
    shape = cond.shape
    return mask_in(cond).reshape(*shape[:first_axis], math.prod(shape[first_axis:]))
