"""Reading, writing and summing diagonals, and keeping a band of each matrix."""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from ..._arrays.output import allocate, apart_from, is_same_view, zeros_come_free
from ..._graph.building import Operand
from ..._graph.casts import cast
from ..._graph.nodes import leaf
from ..._graph.ufuncs import apply
from ..._kernels.consume import searches
from ..._kernels.engine.time_units import changes_unit
from ..._kernels.matrix import bands, copying, traces
from ..._kernels.matrix.diagonals import set_diagonal
from ..._kernels.types import Array, DType, Shape
from ..._rules.diagonals import BATCH_HINT, Band, Diagonal
from ..._rules.dtypes import (
    check_holds,
    has_integer_range,
    integer_range,
    is_integer,
    is_kernel_dtype,
)
from ..._rules.spec import WEAK_TYPES, Result
from ..sources import hits_of, values_of


def _clamped(offset: Any, shape: Shape) -> int:
    """Bring an offset outside the matrix to the nearest such, which C arithmetic can hold."""
    rows, columns = shape[-2], shape[-1]
    clamped: int = -rows if offset < -rows else columns if offset > columns else offset
    return clamped


def _diagonals(x: Array, offset: int, axis1: int = -2, axis2: int = -1) -> Array:
    """A view with the diagonal as its last axis."""
    if offset:  # ndarray.diagonal takes its offset as a C int, and crashes on extreme ones
        corner = [slice(None)] * x.ndim
        corner[axis2 if offset > 0 else axis1] = slice(abs(offset), None)
        x = x[tuple(corner)]
    return x.diagonal(0, axis1, axis2)


def _paired_diagonal(x: Array) -> Array:
    """The view x[i, i] over every index i of the first half of the axes."""
    pairs_left = x.ndim // 2
    while pairs_left:
        x = x.diagonal(0, 0, pairs_left)
        pairs_left -= 1
    return x


def _copy(source: Array, out: Array) -> None:
    if is_kernel_dtype(out.dtype):
        copying.copy(source, out)
        return
    out = out.view()
    out.flags.writeable = True  # ndarray.diagonal makes its views read-only
    np.copyto(out, source, casting="unsafe")


def _copy_out(view: Array, request: Result | Diagonal, out: Array | None) -> Array:
    result = allocate(request.shape, request.dtype) if out is None else out
    _copy(view if out is None else apart_from(out, view), result)
    return result


def _storable(value: Any, dtype: DType) -> Array:
    """The values in a form whose copy cannot fail, as the result is half written by then."""
    if type(value) in WEAK_TYPES:
        return np.array(value, dtype)
    v = values_of(value)
    if v.dtype == dtype:
        return v
    if is_integer(v.dtype) and has_integer_range(dtype):
        if not is_kernel_dtype(v.dtype):
            return _storable(v.astype(np.int8), dtype)
        for test, bound in zip((np.less, np.greater), integer_range(dtype), strict=True):
            if (misfit := searches.find(hits_of(apply(test, leaf(v), bound)), False)) >= 0:
                check_holds(dtype, v.item(misfit))
    elif changes_unit(v.dtype, dtype):
        return values_of(cast(leaf(v), dtype))
    elif v.dtype.kind in "mM" or not (is_kernel_dtype(v.dtype) and is_kernel_dtype(dtype)):
        return v.astype(dtype)
    return v


def _write_with_diagonal(x: Array | None, values: Array, offset: int, out: Array) -> Array:
    """Write x, or else zeros, to a separate `out`, and `values` onto one of its diagonals."""
    if is_kernel_dtype(out.dtype):
        set_diagonal(x, values, offset and _clamped(offset, out.shape), out)
    else:
        _copy(np.zeros((), out.dtype) if x is None else x, out)
        _copy(values, _diagonals(out, offset))
    return out


def trace(request: Diagonal, x: Operand, out: Array | None = None) -> Array | np.generic:
    shape, dtype, offset, axes = request
    diagonals = _diagonals(values_of(x), offset, *axes)
    result = allocate(shape, dtype) if out is None else out
    if out is not None:
        diagonals = apart_from(out, diagonals)
    if not diagonals.size:
        _copy(np.zeros((), dtype), result)
    elif is_kernel_dtype(x.dtype):
        traces.sum_diagonals(diagonals, result)
    else:
        result[...] = diagonals.sum(axis=-1, keepdims=True)[..., 0]
    return result if shape else result[()]


def diag(request: Result, x: Operand, out: Array | None = None) -> Array:
    x = values_of(x)
    if x.ndim == 1:
        return matrix_diag(Diagonal(*request, 0), x, out)
    if out is not None:
        x = apart_from(out, x)
        _copy(np.zeros((), request.dtype), out)
    else:
        try:
            out = allocate(*request, True)
        except MemoryError as error:
            raise MemoryError(f"{error}; {BATCH_HINT}") from None
    _copy(x, _paired_diagonal(out))
    return out


def diag_part(request: Result, x: Operand, out: Array | None = None) -> Array:
    return _copy_out(_paired_diagonal(values_of(x)), request, out)


def matrix_diag(request: Diagonal, v: Operand, out: Array | None = None) -> Array:
    shape, dtype, offset, _ = request
    v = values_of(v)
    if out is not None:
        return _write_with_diagonal(None, apart_from(out, v), offset, out)
    if not zeros_come_free(math.prod(shape) * dtype.itemsize):
        return _write_with_diagonal(None, v, offset, allocate(shape, dtype))
    result = allocate(shape, dtype, True)
    _copy(v, _diagonals(result, offset))
    return result


def matrix_diag_part(request: Diagonal, x: Operand, out: Array | None = None) -> Array:
    return _copy_out(_diagonals(values_of(x), request.offset), request, out)


def matrix_set_diag(
    request: Diagonal, x: Operand, v: Operand | complex, out: Array | None = None
) -> Array:
    shape, dtype, offset, _ = request
    x = values_of(x)
    if dtype.kind in "mM" and type(v) is ndarray and not _diagonals(x, offset).size:
        v = np.zeros((), dtype)  # no time is stored, so none can overflow
    values = _storable(v, dtype)
    if out is None:
        return _write_with_diagonal(x, values, offset, allocate(shape, dtype))
    values = apart_from(out, values)
    if not is_same_view(x, out):
        return _write_with_diagonal(apart_from(out, x), values, offset, out)
    _copy(values, _diagonals(out, offset))
    return out


def _as_item(fill: Operand | complex, dtype: DType) -> Array | None:
    """The fill in the result's dtype, or None if zeros will do."""
    item = allocate((), dtype)  # a copy, since the fill may be a view of what is to be written
    _copy(_storable(fill, dtype), item)
    return item if not is_kernel_dtype(dtype) or any(item.tobytes()) else None


def _keep_band_in_numpy(x: Array, low: int, high: int, fill: Array | None, out: Array) -> None:
    if out.size:
        offsets = np.arange(out.shape[-1]) - np.arange(out.shape[-2])[:, None]
        outside = np.zeros((), x.dtype) if fill is None else fill
        out[...] = np.where((low <= offsets) & (offsets <= high), x, outside)


def keep_band(
    request: Band, x: Operand, fill: Operand | complex | None, out: Array | None = None
) -> Array:
    shape, dtype, lowest, highest = request
    x, item, low, high = values_of(x), None, _clamped(lowest, shape), _clamped(highest, shape)
    if fill is not None:
        keeps_all = 0 in shape or (low <= 1 - shape[-2] and high >= shape[-1] - 1)
        if not (keeps_all and dtype.kind in "mM"):  # a time that is not stored cannot overflow
            item = _as_item(fill, dtype)
    is_zeroed = out is None and item is None and zeros_come_free(x.nbytes)
    result = allocate(shape, dtype, is_zeroed) if out is None else out
    if not is_kernel_dtype(dtype):
        _keep_band_in_numpy(x, low, high, item, result)
    elif out is None:
        bands.copy_inside(x, low, high, item, result, is_zeroed)
    elif not is_same_view(x, out):
        bands.copy_inside(apart_from(out, x), low, high, item, out, False)
    elif abs(out.strides[-1]) > abs(out.strides[-2]):
        bands.fill_outside(out.mT, -high, -low, item)
    else:
        bands.fill_outside(out, low, high, item)
    return result
