"""Listing the hits of a condition."""

from __future__ import annotations

from itertools import islice
from math import prod
from sys import maxsize
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
from numpy import int64, ndarray

from .._arrays.output import allocate
from .._expr.nodes import Operand
from .._expr.operands import TRUTH, take_for
from .._expr.sources import condition_source
from .._kernels.consume.indices import write_indices
from .._kernels.produce.hits import Hits
from .._rules import find as rules
from .._rules.dtypes import INT64, KERNEL_TYPES
from .._rules.spec import Array, Chunked, DType
from .registry import COND, op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


def _find_hits(cond: Operand, limit: int | None, hit_bytes: int) -> Hits:
    most = maxsize if limit is None or limit > maxsize else limit
    is_ready = type(cond) is ndarray and cond.dtype.type in KERNEL_TYPES
    return Hits(cond if is_ready else condition_source(cond), most, hit_bytes)  # type: ignore[arg-type]


def coordinates(cond: Operand, dtype: DType, limit: int | None) -> Array:
    shape = cond.shape
    hits = _find_hits(cond, limit, len(shape) * dtype.itemsize)
    result = allocate((hits.count, len(shape)), dtype)
    write_indices(hits, shape, result)
    return result


@overload
def argwhere(
    cond: Chunked, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Any: ...
@overload
def argwhere(
    cond: ArrayLike, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Array: ...
@op(rules.argwhere, arrays=COND)
def argwhere(
    cond: Any, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> Any:
    """Give the coordinates of the hits, one row each, in C order.

    Parameters
    ----------
    cond : array_like or Condition
        An array is true where it is nonzero.
    dtype : integer dtype, optional
        It must hold the largest index that the shape allows.
    limit : int, optional
        Give only the first this many hits, and stop scanning once they are found.

    Returns
    -------
    ndarray of shape (count, cond.ndim)

    Examples
    --------
    >>> x = np.array([[0, 7, 0], [3, 0, 9]])
    >>> cyops.argwhere(x)
    array([[0, 1],
           [1, 0],
           [1, 2]])
    >>> cyops.argwhere(cyops.lazy(x) > 5, limit=1)
    array([[0, 1]])
    """
    cond = cond if type(cond) is ndarray else take_for(cond, TRUTH)
    if dtype is int64 and limit is None:  # which the rule always allows
        return coordinates(cond, INT64, None)
    _, dtype, limit = rules.argwhere(cond, dtype, limit)
    return coordinates(cond, dtype, limit)


@overload
def nonzero(
    cond: Chunked, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Any: ...
@overload
def nonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> tuple[Array, ...]: ...
@op(rules.nonzero, arrays=COND)
def nonzero(
    cond: Any, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> Any:
    """Give the indices of the hits, one contiguous vector for each axis.

    Parameters
    ----------
    cond : array_like or Condition
        With at least one axis.
    dtype, limit
        As for `argwhere`.

    Returns
    -------
    tuple of ndarray

    Examples
    --------
    >>> cyops.nonzero([[0, 7, 0], [3, 0, 9]])
    (array([0, 1, 1]), array([1, 0, 2]))
    """
    cond = cond if type(cond) is ndarray else take_for(cond, TRUTH)
    shapes, dtype, limit = rules.nonzero(cond, dtype, limit)
    ndim = len(shapes)
    hits = _find_hits(cond, limit, ndim * dtype.itemsize)
    vectors = allocate((ndim, hits.count), dtype)
    write_indices(hits, cond.shape, vectors.T)
    return tuple(islice(vectors, ndim))  # an array's iterator ends with a slow IndexError


@overload
def flatnonzero(
    cond: Chunked, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Any: ...
@overload
def flatnonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Array: ...
@op(rules.flatnonzero, arrays=COND)
def flatnonzero(
    cond: Any, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> Any:
    """Give the indices of the hits in the flattened array.

    Parameters
    ----------
    cond : array_like or Condition
    dtype, limit
        As for `argwhere`.

    Returns
    -------
    ndarray of shape (count,)

    Examples
    --------
    >>> cyops.flatnonzero([[0, 7, 0], [3, 0, 9]])
    array([1, 3, 5])
    """
    cond = cond if type(cond) is ndarray else take_for(cond, TRUTH)
    _, dtype, limit = rules.flatnonzero(cond, dtype, limit)
    hits = _find_hits(cond, limit, dtype.itemsize)
    result = allocate((hits.count,), dtype)
    write_indices(hits, (prod(cond.shape),), result[:, None])
    return result
