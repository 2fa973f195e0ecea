"""Parts of an expression: the same expression of views of its arrays, or a copy of some rows."""

from functools import partial
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from .._arrays.output import allocate
from .._kernels.consume.take import take_rows
from .._rules.dtypes import INT64, is_kernel_dtype
from .._rules.spec import Array, Shape
from .nodes import Node, numpy_leaf
from .recipes import map_arrays

_BASIC_TYPES = (slice, NoneType, EllipsisType, int, np.integer)


def is_basic(key: tuple[Any, ...]) -> bool:
    """Whether NumPy would answer with a view or a single element."""
    return all(isinstance(part, _BASIC_TYPES) and type(part) is not bool for part in key)


def _spelled_out(key: tuple[Any, ...], ndim: int) -> tuple[Any, ...]:
    """The key with an integer or a slice for every axis."""
    at = key.index(...) if ... in key else len(key)
    named = sum(part is not None and part is not ... for part in key)
    return (*key[:at], *[slice(None)] * (ndim - named), *key[at + 1 :])


def _part_of(key: tuple[Any, ...], shape: Shape, array: Any) -> Any:
    """Index an array that broadcasts to the shape, so that its part broadcasts to the part."""
    if array.shape == shape:
        return array[(*key, ...)]
    own = []
    axis = -len(shape)
    for part in key:
        if axis >= -array.ndim:
            is_repeated = part is not None and array.shape[axis] == 1 != shape[axis]
            own.append((slice(None) if type(part) is slice else 0) if is_repeated else part)
        axis += part is not None
    return array[(*own, ...)]


def index(node: Node, key: tuple[Any, ...]) -> Node:
    """`key` is basic, and the node's extents are known."""
    if node.step is None and not node.form.over_dask:
        return numpy_leaf(node.operands[0][key if ... in key else (*key, ...)])
    np.ndarray(node.shape, bool, b"\0", 0, (0,) * node.ndim)[key]  # raises NumPy's errors
    return map_arrays(node, partial(_part_of, _spelled_out(key, node.ndim), node.shape))


def rows_of(x: Array, rows: Any) -> Any:
    """x[rows], on all cores if they are a vector of indices and each row is a run of memory."""
    is_vector = type(rows) is np.ndarray and rows.ndim == 1 and rows.dtype == INT64
    if not (is_vector and rows.size and rows.flags.c_contiguous and rows.flags.aligned):
        return x[rows]
    if not (x.ndim and x.size and is_kernel_dtype(x.dtype) and x[0, ...].flags.c_contiguous):
        return x[rows]
    out = allocate((len(rows), *x.shape[1:]), x.dtype)
    return out if take_rows(x, rows, out) else x[rows]  # NumPy names the index that is outside


def transpose(node: Node) -> Node:
    return map_arrays(node, lambda array: array[(*[None] * (node.ndim - array.ndim), ...)].T)
