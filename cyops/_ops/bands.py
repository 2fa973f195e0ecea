"""Keeping a band of each matrix, of which the triangles are two."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from numpy import ndarray

from .._arrays.facts import Use
from .._arrays.output import allocate, apart_from, is_same_view, writable, zeros_come_free
from .._expr.operands import values_for
from .._kernels.matrix import bands as kernels
from .._kernels.matrix.copying import copy
from .._rules import diagonals as rules
from .._rules.dtypes import is_kernel_dtype
from .._rules.spec import Array, Chunked, DType, Shape
from . import fallbacks as _fallbacks
from .registry import op
from .storing import storable, take_matrices_and_values

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_ARRAYS = {"x": Use.STORE, "fill": Use.STORE}


def _take(x: Any, fill: Any) -> tuple[Array, Any]:
    return (values_for(x, Use.COPY), None) if fill is None else take_matrices_and_values(x, fill)


def _as_item(fill: Any, dtype: DType, is_stored: bool) -> Array | None:
    """The fill in the result's dtype, or None if zeros will do."""
    if dtype.kind in "mM" and not is_stored:
        return None  # no time is stored, so none can overflow
    item = storable(fill, dtype)
    if item.dtype != dtype:
        source, item = item, allocate((), dtype)
        copy(source, item)
    # A copy, since the fill may be a view of what is about to be written.
    return item.copy() if not is_kernel_dtype(dtype) or any(item.tobytes()) else None


def _keep_band(
    x: Array, plan: tuple[Shape, DType, rules.Band], out: Array | None, fill: Any
) -> Array:
    shape, dtype, (lowest, highest) = plan
    low, high = rules.clamp_offset(lowest, shape), rules.clamp_offset(highest, shape)
    if fill is not None:
        keeps_all = 0 in shape or (low <= 1 - shape[-2] and high >= shape[-1] - 1)
        fill = _as_item(fill, dtype, not keeps_all)
    is_zeroed = out is None and fill is None and zeros_come_free(x.nbytes)
    result = allocate(shape, dtype, is_zeroed) if out is None else writable(out)
    if not is_kernel_dtype(dtype):
        _fallbacks.copy_band(x, low, high, fill, result)
    elif out is None:
        kernels.copy_inside(x, low, high, fill, result, is_zeroed)
    elif not is_same_view(x, result):
        kernels.copy_inside(apart_from(result, x), low, high, fill, result, False)
    elif abs(result.strides[-1]) > abs(result.strides[-2]):
        kernels.fill_outside(result.mT, -high, -low, fill)
    else:
        kernels.fill_outside(result, low, high, fill)
    return result if out is None else out


@overload
def matrix_band_part(
    x: Chunked, /, num_lower: SupportsIndex, num_upper: SupportsIndex, *, fill: Any = None
) -> Any: ...
@overload
def matrix_band_part(
    x: ArrayLike,
    /,
    num_lower: SupportsIndex,
    num_upper: SupportsIndex,
    *,
    out: Array | None = None,
    fill: Any = None,
) -> Array: ...
@op(rules.matrix_band_part, arrays=_ARRAYS, weak=("fill",), synonyms=("band_part",))
def matrix_band_part(
    x: Any,
    /,
    num_lower: SupportsIndex,
    num_upper: SupportsIndex,
    *,
    out: Array | None = None,
    fill: Any = None,
) -> Any:
    """Keep a band around the main diagonal of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    num_lower, num_upper : int
        How many diagonals to keep below and above the main one. Negative keeps them all.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.
    fill : scalar, optional
        What to write in place of the zeros. It casts as `v` does in `matrix_set_diag`.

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
    if type(x) is not ndarray or fill is not None:
        x, fill = _take(x, fill)
    return _keep_band(x, rules.matrix_band_part(x, num_lower, num_upper, out, fill), out, fill)


@overload
def triu(x: Chunked, /, k: SupportsIndex = 0, *, fill: Any = None) -> Any: ...
@overload
def triu(
    x: ArrayLike, /, k: SupportsIndex = 0, *, out: Array | None = None, fill: Any = None
) -> Array: ...
@op(rules.triu, arrays=_ARRAYS, weak=("fill",))
def triu(x: Any, /, k: SupportsIndex = 0, *, out: Array | None = None, fill: Any = None) -> Any:
    """Keep the upper triangle of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
        A vector is repeated as the rows of a square matrix.
    k : int, optional
        The lowest diagonal to keep. Positive is above the main one.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.
    fill : scalar, optional
        What to write in place of the zeros. It casts as `v` does in `matrix_set_diag`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> cyops.triu([[1, 2], [3, 4]])
    array([[1, 2],
           [0, 4]])
    """
    if type(x) is not ndarray or fill is not None:
        x, fill = _take(x, fill)
    return _keep_band(x, rules.triu(x, k, out, fill), out, fill)


@overload
def tril(x: Chunked, /, k: SupportsIndex = 0, *, fill: Any = None) -> Any: ...
@overload
def tril(
    x: ArrayLike, /, k: SupportsIndex = 0, *, out: Array | None = None, fill: Any = None
) -> Array: ...
@op(rules.tril, arrays=_ARRAYS, weak=("fill",))
def tril(x: Any, /, k: SupportsIndex = 0, *, out: Array | None = None, fill: Any = None) -> Any:
    """Keep the lower triangle of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
        A vector is repeated as the rows of a square matrix.
    k : int, optional
        The highest diagonal to keep. Positive is above the main one.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.
    fill : scalar, optional
        What to write in place of the zeros. It casts as `v` does in `matrix_set_diag`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> cyops.tril([[1, 2], [3, 4]], k=-1)
    array([[0, 0],
           [3, 0]])
    >>> cyops.tril([[1.0, 2.0], [3.0, 4.0]], fill=-np.inf)
    array([[  1., -inf],
           [  3.,   4.]])
    """
    if type(x) is not ndarray or fill is not None:
        x, fill = _take(x, fill)
    return _keep_band(x, rules.tril(x, k, out, fill), out, fill)
