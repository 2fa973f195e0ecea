"""Keeping a band of each matrix, of which the triangles are two."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from numpy import ndarray

from .._arrays.facts import Use
from .._arrays.output import allocate, apart_from, is_same_view, writable, zeros_come_free
from .._expr.operands import values_for
from .._kernels.matrix import bands as kernels
from .._rules import diagonals as rules
from .._rules.dtypes import is_kernel_dtype
from .._rules.spec import Array, Chunked, DType, Shape
from . import fallbacks as _fallbacks
from .registry import op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _keep_band(x: Array, plan: tuple[Shape, DType, rules.Band], out: Array | None) -> Array:
    shape, dtype, (lowest, highest) = plan
    low, high = rules.clamp_offset(lowest, shape), rules.clamp_offset(highest, shape)
    is_zeroed = out is None and zeros_come_free(x.nbytes)
    result = allocate(shape, dtype, is_zeroed) if out is None else writable(out)
    if not is_kernel_dtype(dtype):
        _fallbacks.copy_band(x, low, high, result)
    elif out is None:
        kernels.copy_inside(x, low, high, result, is_zeroed)
    elif not is_same_view(x, result):
        kernels.copy_inside(apart_from(result, x), low, high, result, False)
    elif abs(result.strides[-1]) > abs(result.strides[-2]):
        kernels.clear_outside(result.mT, -high, -low)
    else:
        kernels.clear_outside(result, low, high)
    return result if out is None else out


@overload
def matrix_band_part(x: Chunked, /, num_lower: SupportsIndex, num_upper: SupportsIndex) -> Any: ...
@overload
def matrix_band_part(
    x: ArrayLike, /, num_lower: SupportsIndex, num_upper: SupportsIndex, *, out: Array | None = None
) -> Array: ...
@op(rules.matrix_band_part, arrays={"x": Use.COPY}, synonyms=("band_part",))
def matrix_band_part(
    x: Any, /, num_lower: SupportsIndex, num_upper: SupportsIndex, *, out: Array | None = None
) -> Any:
    """Keep a band around the main diagonal of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    num_lower, num_upper : int
        How many diagonals to keep below and above the main one. Negative keeps them all.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.

    Returns
    -------
    ndarray with the shape and dtype of `x`

    Examples
    --------
    >>> cyops.matrix_band_part(np.ones((3, 4), int), 0, 1)
    array([[1, 1, 0, 0],
           [0, 1, 1, 0],
           [0, 0, 1, 1]])
    """
    x = x if type(x) is ndarray else values_for(x, Use.COPY)
    return _keep_band(x, rules.matrix_band_part(x, num_lower, num_upper, out), out)


@overload
def triu(x: Chunked, /, k: SupportsIndex = 0) -> Any: ...
@overload
def triu(x: ArrayLike, /, k: SupportsIndex = 0, *, out: Array | None = None) -> Array: ...
@op(rules.triu, arrays={"x": Use.COPY})
def triu(x: Any, /, k: SupportsIndex = 0, *, out: Array | None = None) -> Any:
    """Keep the upper triangle of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
        A vector is repeated as the rows of a square matrix.
    k : int, optional
        The lowest diagonal to keep. Positive is above the main one.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> cyops.triu([[1, 2], [3, 4]])
    array([[1, 2],
           [0, 4]])
    """
    x = x if type(x) is ndarray else values_for(x, Use.COPY)
    return _keep_band(x, rules.triu(x, k, out), out)


@overload
def tril(x: Chunked, /, k: SupportsIndex = 0) -> Any: ...
@overload
def tril(x: ArrayLike, /, k: SupportsIndex = 0, *, out: Array | None = None) -> Array: ...
@op(rules.tril, arrays={"x": Use.COPY})
def tril(x: Any, /, k: SupportsIndex = 0, *, out: Array | None = None) -> Any:
    """Keep the lower triangle of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
        A vector is repeated as the rows of a square matrix.
    k : int, optional
        The highest diagonal to keep. Positive is above the main one.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> cyops.tril([[1, 2], [3, 4]], k=-1)
    array([[0, 0],
           [3, 0]])
    """
    x = x if type(x) is ndarray else values_for(x, Use.COPY)
    return _keep_band(x, rules.tril(x, k, out), out)
