"""New arrays of one value, and copies. In fused code they cost nothing until they are needed."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .._errors import Declined
from .._graph.building import copy_of
from .._graph.nodes import Node, leaf
from .._kernels.types import Array
from .._plan.costs import FRESH, Measure
from .._rules.dtypes import canonical, is_kernel_dtype
from .given import Given, Option, check_c_order, if_allowed, repeats_items
from .records import MOVES, Record

_MOST_ITEMS = 2**40  # so that NumPy's error for an impossible size comes from its own line


def _model(a: Given) -> Node:
    """An array whose copy is in C order, whatever the `order=`."""
    if type(a) is not Node or repeats_items(a):
        raise Declined("only fused code defers it, for an array that is not broadcast")
    check_c_order(a)
    return a


def _checked(node: Node) -> Node:
    dtype = node.dtype
    if not (is_kernel_dtype(dtype) and dtype.char == canonical(dtype).char and dtype.isnative):
        raise Declined(f"no kernel gives dtype {dtype}")
    if dtype.kind not in "biufc" or dtype.metadata or not node.shape or 0 in node.shape:
        raise Declined("only an array of some numbers is deferred")
    return copy_of(node)


def _filled(make: Callable[[tuple[()]], Array], shape: Option) -> Node:
    """NumPy makes one item, and so decides the dtype and what a fill becomes."""
    extents = shape if type(shape) is tuple else (shape,)
    if not all(type(n) is int and n > 0 for n in extents) or math.prod(extents) > _MOST_ITEMS:
        raise Declined("its shape is no tuple of lengths")
    if (item := if_allowed(make, ())).ndim:
        raise Declined("its dtype has axes")
    return _checked(leaf(if_allowed(np.broadcast_to, item, extents)))


def _plain(make: Callable[..., Array], /, shape: Option, dtype: Option = None) -> Node:
    return _filled(partial(make, dtype=dtype), shape)


def _like(make: Callable[..., Array], /, a: Given, dtype: Option = None) -> Node:
    return _plain(make, _model(a).shape, _model(a).dtype if dtype is None else dtype)


def _full(shape: Option, fill_value: Given, dtype: Option = None) -> Node:
    if not isinstance(fill_value, int | float | np.generic):
        raise Declined("its fill is no real scalar")
    return _filled(partial(np.full, fill_value=fill_value, dtype=dtype), shape)


def _full_like(a: Given, fill_value: Given, dtype: Option = None) -> Node:
    return _full(_model(a).shape, fill_value, _model(a).dtype if dtype is None else dtype)


def _copy(a: Given) -> Node:
    return _checked(_model(a))


_new = partial(Record, keeps_subclass=True, follows_order=False)
_of_shape = partial(_new, pays_from=FRESH._replace(measures=Measure.SHAPE))
_of_array = partial(_new, pays_from=FRESH, n_deferrable=1)

RECORDS: dict[object, Record] = {
    np.zeros: _of_shape(partial(_plain, np.zeros)),
    np.ones: _of_shape(partial(_plain, np.ones)),
    np.full: _of_shape(_full),
    np.zeros_like: _of_array(partial(_like, np.zeros)),
    np.ones_like: _of_array(partial(_like, np.ones)),
    np.full_like: _of_array(_full_like),
    **dict.fromkeys((np.copy, "copy"), _of_array(_copy, MOVES)),
}
