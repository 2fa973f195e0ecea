"""Reading, writing and summing diagonals."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
from numpy import ndarray

from .._arrays.facts import Use
from .._arrays.output import allocate, apart_from, is_same_view, writable, zeros_come_free
from .._expr.operands import values_for
from .._kernels.matrix import copying, traces
from .._kernels.matrix.diagonals import set_diagonal
from .._rules import diagonals as rules
from .._rules.dtypes import (
    is_kernel_dtype,
    kernel_dtypes_except,
)
from .._rules.spec import WEAK_TYPES, Array, Chunked, DType, Shape
from . import fallbacks as _fallbacks
from .registry import op
from .storing import storable, take_matrices_and_values

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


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
    else:
        _fallbacks.copy(source, out)


def _copy_out(view: Array, shape: Shape, dtype: DType, out: Array | None) -> Array:
    if out is None:
        out = allocate(shape, dtype)
        _copy(view, out)
    else:
        result = writable(out)
        _copy(apart_from(result, view), result)
    return out


def _write_with_diagonal(x: Array | None, values: Array, offset: int, out: Array) -> None:
    """Write x, or else zeros, to a separate `out`, and `values` onto one of its diagonals."""
    if not is_kernel_dtype(out.dtype):
        _fallbacks.copy(np.zeros((), out.dtype) if x is None else x, out)
        _fallbacks.copy(values, _diagonals(out, offset))
        return
    set_diagonal(x, values, offset and rules.clamp_offset(offset, out.shape), out)


def _new_matrices(v: Array, offset: int, shape: Shape, dtype: DType) -> Array:
    if zeros_come_free(math.prod(shape) * dtype.itemsize):
        result = allocate(shape, dtype, True)
        _copy(v, _diagonals(result, offset))
    else:
        result = allocate(shape, dtype)
        _write_with_diagonal(None, v, offset, result)
    return result


@overload
def trace(
    x: Chunked,
    /,
    offset: SupportsIndex = 0,
    *,
    axis1: SupportsIndex = -2,
    axis2: SupportsIndex = -1,
) -> Any: ...
@overload
def trace(
    x: ArrayLike,
    /,
    offset: SupportsIndex = 0,
    *,
    axis1: SupportsIndex = -2,
    axis2: SupportsIndex = -1,
    out: Array | None = None,
) -> Array: ...
@op(rules.trace, arrays={"x": Use.REDUCE}, dtypes=kernel_dtypes_except("datetime"))
def trace(
    x: Any,
    /,
    offset: SupportsIndex = 0,
    *,
    axis1: SupportsIndex = -2,
    axis2: SupportsIndex = -1,
    out: Array | None = None,
) -> Any:
    """Sum a diagonal of each matrix. The matrices are the last two axes, as in np.linalg.trace.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    offset : int, optional
        Positive is above the main diagonal. One outside the matrix gives 0.
    axis1, axis2 : int, optional
        The axes of the rows and of the columns.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape (...), or a NumPy scalar for one matrix
        Bool and signed integers sum as int64, unsigned ones as uint64. Floats and complex numbers
        keep their dtype, but are summed in double precision and rounded once.

    Examples
    --------
    >>> cyops.trace(np.arange(8).reshape(2, 2, 2))
    array([ 3, 11])
    >>> cyops.trace([[1, 2], [3, 4]], offset=1)
    np.int64(2)
    """
    x = x if type(x) is ndarray else values_for(x, Use.REDUCE)
    shape, dtype, offset, axis1, axis2 = rules.trace(x, offset, axis1, axis2, out)
    diagonals = _diagonals(x, offset, axis1, axis2)
    result = allocate(shape, dtype) if out is None else writable(out)
    if out is not None:
        diagonals = apart_from(result, diagonals)
    if not diagonals.size:
        _copy(np.zeros((), dtype), result)
    elif is_kernel_dtype(x.dtype):
        traces.sum_diagonals(diagonals, result)
    else:
        _fallbacks.sum_diagonals(diagonals, result)
    if out is not None:
        return out
    return result if shape else result[()]


@overload
def diag(x: Chunked, /) -> Any: ...
@overload
def diag(x: ArrayLike, /, *, out: Array | None = None) -> Array: ...
@op(rules.diag, arrays={"x": Use.COPY}, synonyms=("MatrixDiag",))
def diag(x: Any, /, *, out: Array | None = None) -> Any:
    """Build the array with ``result[i, i] = x[i]`` for every index ``i`` of `x`, and else zeros.

    Unlike np.diag, it always builds. `matrix_diag_part` reads a matrix's diagonal.

    Parameters
    ----------
    x : array_like of shape S
        With at most 3 axes. A scalar counts as shape (1,).
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape S + S

    Examples
    --------
    >>> cyops.diag([1, 2])
    array([[1, 0],
           [0, 2]])
    >>> cyops.diag(np.ones((2, 3))).shape
    (2, 3, 2, 3)
    """
    x = x if type(x) is ndarray else values_for(x, Use.COPY)
    shape, dtype = rules.diag(x, out)
    if out is not None:
        result = writable(out)
        x = apart_from(result, x)
        _copy(np.zeros((), dtype), result)
        _copy(x, _paired_diagonal(result))
        return out
    if x.ndim == 1:
        return _new_matrices(x, 0, shape, dtype)
    try:
        result = allocate(shape, dtype, True)
    except MemoryError as error:
        raise MemoryError(f"{error}; {rules.BATCH_HINT}") from None
    _copy(x, _paired_diagonal(result))
    return result


@overload
def diag_part(x: Chunked, /) -> Any: ...
@overload
def diag_part(x: ArrayLike, /, *, out: Array | None = None) -> Array: ...
@op(rules.diag_part, arrays={"x": Use.COPY}, synonyms=("DiagPart",))
def diag_part(x: Any, /, *, out: Array | None = None) -> Any:
    """Give ``x[i, i]`` for every index ``i`` of half the shape: the inverse of `diag`.

    Parameters
    ----------
    x : array_like of shape S + S
        With 2, 4 or 6 axes.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape S

    Examples
    --------
    >>> cyops.diag_part(cyops.diag([[1, 2], [3, 4]]))
    array([[1, 2],
           [3, 4]])
    """
    x = x if type(x) is ndarray else values_for(x, Use.COPY)
    shape, dtype = rules.diag_part(x, out)
    return _copy_out(_paired_diagonal(x), shape, dtype, out)


@overload
def matrix_diag(v: Chunked, /, offset: SupportsIndex = 0) -> Any: ...
@overload
def matrix_diag(
    v: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> Array: ...
@op(rules.matrix_diag, arrays={"v": Use.COPY})
def matrix_diag(v: Any, /, offset: SupportsIndex = 0, *, out: Array | None = None) -> Any:
    """Build a square matrix around each vector of a batch.

    Parameters
    ----------
    v : array_like of shape (..., n)
    offset : int, optional
        The diagonal to fill. Positive is above the main one.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape (..., n + abs(offset), n + abs(offset))

    Examples
    --------
    >>> cyops.matrix_diag([1, 2], offset=1)
    array([[0, 1, 0],
           [0, 0, 2],
           [0, 0, 0]])
    """
    v = v if type(v) is ndarray else values_for(v, Use.COPY)
    shape, dtype, offset = rules.matrix_diag(v, offset, out)
    if out is None:
        return _new_matrices(v, offset, shape, dtype)
    result = writable(out)
    _write_with_diagonal(None, apart_from(result, v), offset, result)
    return out


@overload
def matrix_diag_part(x: Chunked, /, offset: SupportsIndex = 0) -> Any: ...
@overload
def matrix_diag_part(
    x: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> Array: ...
@op(rules.matrix_diag_part, arrays={"x": Use.COPY})
def matrix_diag_part(x: Any, /, offset: SupportsIndex = 0, *, out: Array | None = None) -> Any:
    """Copy a diagonal out of each matrix.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    offset : int, optional
        Positive is above the main diagonal. One outside the matrix names an empty diagonal.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape (..., d)

    Examples
    --------
    >>> cyops.matrix_diag_part(np.arange(12).reshape(2, 2, 3), offset=1)
    array([[ 1,  5],
           [ 7, 11]])
    """
    x = x if type(x) is ndarray else values_for(x, Use.COPY)
    shape, dtype, offset = rules.matrix_diag_part(x, offset, out)
    return _copy_out(_diagonals(x, offset), shape, dtype, out)


@overload
def matrix_set_diag(x: Chunked, v: ArrayLike, /, offset: SupportsIndex = 0) -> Any: ...
@overload
def matrix_set_diag(x: ArrayLike, v: Chunked, /, offset: SupportsIndex = ...) -> Any: ...
@overload
def matrix_set_diag(
    x: ArrayLike, v: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> Array: ...
@op(
    rules.matrix_set_diag,
    arrays={"x": Use.STORE, "v": Use.STORE},
    synonyms=("MatrixSetDiag",),
    weak=("v",),
)
def matrix_set_diag(
    x: Any, v: Any, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> Any:
    """Replace a diagonal of each matrix.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    v : array_like
        It broadcasts to the diagonals' shape, (..., d), and casts within its kind or upward.
        Integers go into any integer or bool dtype that holds their values.
    offset : int, optional
        Positive is above the main diagonal.
    out : ndarray, optional
        Where to write the result. ``out=x`` touches only the diagonal.

    Returns
    -------
    ndarray with the shape and dtype of `x`

    Examples
    --------
    >>> cyops.matrix_set_diag(np.ones((2, 3), int), [7, 8])
    array([[7, 1, 1],
           [1, 8, 1]])
    """
    if type(x) is not ndarray or (type(v) is not ndarray and type(v) not in WEAK_TYPES):
        x, v = take_matrices_and_values(x, v)
    shape, dtype, offset = rules.matrix_set_diag(x, v, offset, out)
    if dtype.kind in "mM" and type(v) is ndarray and not _diagonals(x, offset).size:
        v = np.zeros((), dtype)  # no time is stored, so none can overflow
    values = storable(v, dtype)
    if out is None:
        result = allocate(shape, dtype)
        _write_with_diagonal(x, values, offset, result)
        return result
    result = writable(out)
    values = apart_from(result, values)
    if is_same_view(x, result):
        _copy(values, _diagonals(result, offset))
    else:
        _write_with_diagonal(apart_from(result, x), values, offset, result)
    return out
