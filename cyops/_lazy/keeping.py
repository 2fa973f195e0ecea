"""An expression has the values that it had when it was written, whatever its arrays hold later."""

import math
import sys
from typing import TypeVar

from .._arrays.output import n_bytes_held
from .._errors import naming
from .._expr.nodes import leaves_of, with_copies
from .._expr.sources import values_of
from .._expr.views import resolved
from .._kernels.graph.nodes import Handle, Node, identity_of, leaf
from .uses import is_used_at_once

_Expression = TypeVar("_Expression", bound=Handle)


def computed(node: Node) -> Node:
    return leaf(values_of(resolved(node)), is_result=True)


def n_bytes_of(node: Node) -> int:
    size: int = math.prod(node.shape) * node.dtype.itemsize
    return size


def kept(node: Node) -> Node:
    """The same values, which no write to an array can change: computed, or else with copies."""
    if not (node.borrows and node.step):
        return node
    node = resolved(node)
    if not (node.over_dask or node.may_fail):
        arrays = {identity_of(each.array): each.array for each in leaves_of(node)}
        if sum(map(n_bytes_held, arrays.values())) >= n_bytes_of(node):
            return computed(node)
    return with_copies(node, {})


def written(result: _Expression) -> _Expression:
    """For the operator or method that the user has called, to give its result."""
    node = result._node
    if node.borrows and node.step and not is_used_at_once(sys._getframe(1).f_back):
        with naming("lazy"):
            result._node = kept(node)
    return result
