"""Selecting and computing values."""

import math
import sys
from typing import Any

import numpy as np
from numpy import ndarray

from ..._arrays.output import allocate
from ..._graph.building import Operand, Term, as_node
from ..._graph.choices import choose, mask_of
from ..._graph.nodes import Node, leaf
from ..._graph.ufuncs import apply
from ..._graph.views import with_trailing_axes
from ..._kernels.consume import searches
from ..._kernels.consume.compress import compress
from ..._kernels.consume.extract import extract
from ..._kernels.consume.take import take_rows
from ..._kernels.consume.values import write_values
from ..._kernels.engine.time_units import changes_unit
from ..._kernels.matrix.copying import copy
from ..._kernels.produce.hits import Hits
from ..._kernels.types import Array, DType
from ..._rules.dtypes import INT64, is_kernel_dtype
from ..._rules.select import Masking
from ..._rules.spec import WEAK_TYPES, Result
from ..sources import guarded, hits_of, items_of, source_of, sparse_flags, values_of, write


def _compress(request: Masking, x: Node, cond: Operand) -> Array:
    """Spread the condition over all axes of x. Its hits in C order are then the result's items."""
    outer, inner = request.shape[: request.axis], request.shape[request.axis + 1 :]
    items_per_hit = math.prod(outer + inner)
    if not items_per_hit:
        return allocate((*outer, searches.count(hits_of(cond)), *inner), request.dtype)
    hits = Hits(source_of(x.shape, cond), sys.maxsize, x.dtype.itemsize)
    result = allocate((*outer, hits.count // items_per_hit, *inner), request.dtype)
    compress(hits, items_of(x), result.reshape(-1))
    return result


def boolean_mask(request: Masking, x: Operand, cond: Operand) -> Array:
    shape, dtype, first, trailing = request
    if isinstance(x, Node):
        spread = with_trailing_axes(as_node(cond), trailing) if trailing else cond
        x = guarded(x, spread)
        if is_kernel_dtype(dtype):
            return _compress(request, x, spread)
    if isinstance(x, Node) or not is_kernel_dtype(dtype):
        key: tuple[slice | Array, ...] = (*[slice(None)] * first, values_of(cond))
        return np.ascontiguousarray(values_of(x)[key], dtype)
    inner = shape[first + 1 :]
    hits = Hits(hits_of(cond), sys.maxsize, x.size and math.prod(inner) * dtype.itemsize)
    result = allocate((*shape[:first], hits.count, *inner), dtype)
    if result.size:
        extract(hits, x, first, x.ndim - trailing, result)
        if not x.dtype.isnative:
            copy(result.view(x.dtype), result)
    return result


def rows_of(x: Array, rows: Any) -> Any:
    """x[rows], on all cores if they are a vector of indices and each row is a run of memory."""
    is_vector = type(rows) is ndarray and rows.ndim == 1 and rows.dtype == INT64
    if not (is_vector and rows.size and rows.flags.c_contiguous and rows.flags.aligned):
        return x[rows]
    if not (x.ndim and x.size and is_kernel_dtype(x.dtype) and x[0, ...].flags.c_contiguous):
        return x[rows]
    out = allocate((len(rows), *x.shape[1:]), x.dtype)
    return out if take_rows(x, rows, out) else x[rows]  # NumPy names the index that is outside


def _branch(operand: Operand | complex, dtype: DType) -> Term:
    """A single time in another unit goes as a scalar, which is converted only once."""
    if type(operand) is not ndarray:
        return operand  # type: ignore[return-value]
    is_scalar = not operand.shape and changes_unit(operand.dtype, dtype)
    return operand.flat[0] if is_scalar else leaf(operand)


def choice(dtype: DType, cond: Operand, x: Operand | complex, y: Operand | complex) -> Node:
    """The node of `where`, for a request that its rule has made."""
    test, hit, miss = as_node(cond), _branch(x, dtype), _branch(y, dtype)
    if getattr(hit, "needs_numpy", False) or getattr(miss, "needs_numpy", False):
        fails = apply(
            np.logical_not, test if test.dtype.kind == "b" else leaf(mask_of(values_of(test)))
        )
        hit = guarded(hit, test) if isinstance(hit, Node) else hit
        miss = guarded(miss, fails) if isinstance(miss, Node) else miss
    return choose(dtype, test, hit, miss)


def where(request: Result, cond: Operand, x: Any, y: Any, out: Array | None = None) -> Array:
    shape, dtype = request
    result = allocate(shape, dtype) if out is None else out
    if not is_kernel_dtype(dtype):
        x, y = (np.array(each, dtype) if type(each) in WEAK_TYPES else each for each in (x, y))
        mask = mask_of(values_of(cond))
        x, y = guarded(as_node(x), mask), guarded(as_node(y), np.logical_not(mask))
        result[...] = np.where(mask, values_of(x), values_of(y))
        return result
    node = choice(dtype, cond, x, y)
    if out is None:
        write_values(source_of(shape, None, node), result)
        return result
    if node.may_fail:
        searches.count(hits_of(node))  # raises while out is still untouched
    write(node, out, sparse_flags(cond, out) if y is out else None)
    return out


def evaluate(request: Result, expr: Operand, out: Array | None = None) -> Array:
    if out is None:
        out = allocate(*request)
        if is_kernel_dtype(out.dtype):
            write_values(items_of(expr), out)
            return out
    write(expr, out)
    return out
