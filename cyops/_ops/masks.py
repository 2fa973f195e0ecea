"""Finding, counting and selecting by a condition."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy import ndarray

from .._arrays.intake import as_array, as_array_or_number
from .._arrays.output import allocate, same_or_apart_from, writable
from .._expr.conditions import Condition, as_condition, program_of, source_of
from .._kernels.consume import lanes, searches
from .._kernels.consume.extract import extract
from .._kernels.consume.indices import write_indices
from .._kernels.consume.values import write_values
from .._kernels.engine.leaf_table import Question
from .._kernels.matrix.copying import copy
from .._kernels.produce.hits import Hits
from .._rules import masks as rules
from .._rules.dtypes import is_kernel_dtype
from .._rules.masks import ABSENT
from .._rules.spec import Array, DType
from .registry import op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


def _find_hits(cond: Condition | Array, limit: int | None, hit_bytes: int) -> Hits:
    most = sys.maxsize if limit is None or limit > sys.maxsize else limit
    return Hits(source_of(program_of(cond), cond.shape), most, hit_bytes)


def _coordinates(cond: Condition | Array, dtype: DType, limit: int | None) -> Array:
    shape = cond.shape
    hits = _find_hits(cond, limit, len(shape) * dtype.itemsize)
    result = allocate((hits.count, len(shape)), dtype)
    write_indices(hits, shape, result)
    return result


@op(rules.argwhere)
def argwhere(
    cond: ArrayLike, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> Array:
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
    cond = as_condition(cond)
    _, dtype, limit = rules.argwhere(cond, dtype, limit)
    return _coordinates(cond, dtype, limit)


@op(rules.nonzero)
def nonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> tuple[Array, ...]:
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
    cond = as_condition(cond)
    shapes, dtype, limit = rules.nonzero(cond, dtype, limit)
    hits = _find_hits(cond, limit, len(shapes) * dtype.itemsize)
    vectors = allocate((len(shapes), hits.count), dtype)
    write_indices(hits, cond.shape, vectors.T)
    return tuple(map(vectors.__getitem__, range(len(shapes))))


@op(rules.flatnonzero)
def flatnonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> Array:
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
    cond = as_condition(cond)
    _, dtype, limit = rules.flatnonzero(cond, dtype, limit)
    hits = _find_hits(cond, limit, dtype.itemsize)
    result = allocate((hits.count,), dtype)
    write_indices(hits, (math.prod(cond.shape),), result[:, None])
    return result


@op(rules.count_nonzero)
def count_nonzero(
    cond: ArrayLike,
    /,
    axis: SupportsIndex | tuple[SupportsIndex, ...] | None = None,
    *,
    keepdims: bool = False,
) -> Any:
    """Count the hits.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int or tuple of int, optional
        The axes to count along; all of them by default.
    keepdims : bool, optional
        Keep the counted axes, with length 1.

    Returns
    -------
    int, or int64 ndarray if `axis` or `keepdims` is given

    Examples
    --------
    >>> x = np.array([[0, 7, 0], [3, 0, 9]])
    >>> cyops.count_nonzero(x)
    3
    >>> cyops.count_nonzero(cyops.lazy(x) > 5, axis=0)
    array([0, 1, 1])
    """
    cond = as_condition(cond)
    shape, dtype, axes = rules.count_nonzero(cond, axis, keepdims)
    if axes is None:
        total = searches.count(source_of(program_of(cond), cond.shape))
        return np.full(shape, total, dtype) if shape else total
    result = allocate(shape, dtype)
    lanes.answer_lanes(source_of(program_of(cond), cond.shape), Question.COUNT, axes, result)
    return result if shape else result[()]


def _find(cond: Condition | Array, axis: SupportsIndex | None, last: bool) -> Any:
    shape, dtype, axis = rules.find(cond, axis)
    if axis is None:
        return searches.find(source_of(program_of(cond), cond.shape), last)
    result = allocate(shape, dtype)
    lanes.answer_lanes(
        source_of(program_of(cond), cond.shape),
        Question.LAST if last else Question.FIRST,
        (axis,),
        result,
    )
    return result if shape else result[()]


@op(rules.find)
def find_first(cond: ArrayLike, /, axis: SupportsIndex | None = None) -> Any:
    """Give the index of the first hit, or -1. The scan stops there.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int, optional
        Search each lane along this axis, rather than the flattened array.

    Returns
    -------
    int, or int64 ndarray if `axis` is given

    Examples
    --------
    >>> x = np.array([[0, 7, 0], [3, 0, 9]])
    >>> cyops.find_first(cyops.lazy(x) > 8)
    5
    >>> cyops.find_first(cyops.lazy(x) > 5, axis=0)
    array([-1,  0,  1])
    """
    return _find(as_condition(cond), axis, False)


@op(rules.find)
def find_last(cond: ArrayLike, /, axis: SupportsIndex | None = None) -> Any:
    """Give the index of the last hit, or -1. The scan runs backwards and stops there.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int, optional
        Search each lane along this axis, rather than the flattened array.

    Returns
    -------
    int, or int64 ndarray if `axis` is given

    Examples
    --------
    >>> cyops.find_last([[0, 7, 0], [3, 0, 9]], axis=1)
    array([1, 2])
    """
    return _find(as_condition(cond), axis, True)


@op(rules.bounding_box)
def bounding_box(cond: ArrayLike, /) -> tuple[slice, ...]:
    """Give the smallest box around all hits.

    Parameters
    ----------
    cond : array_like or Condition

    Returns
    -------
    tuple of slice
        One for each axis, ready to index with. All are ``slice(0, 0)`` if there are no hits.

    Examples
    --------
    >>> cyops.bounding_box([[0, 0, 0], [0, 7, 0], [0, 0, 9]])
    (slice(1, 3, None), slice(1, 3, None))
    """
    cond = as_condition(cond)
    shape, dtype = rules.bounding_box(cond)
    if not cond.ndim:
        return ()
    bounds = allocate(shape, dtype)
    searches.bound(source_of(program_of(cond), cond.shape), bounds)
    return tuple([slice(start, stop) for start, stop in bounds.tolist()])


@op(rules.boolean_mask)
def boolean_mask(x: ArrayLike, cond: ArrayLike, /, axis: SupportsIndex = 0) -> Array:
    """Select the parts of an array at the hits, as ``x[cond]`` does.

    Parameters
    ----------
    x : array_like
    cond : bool array_like or Condition
        Its shape must equal that of `x` from `axis` on, for as many axes as it has.
    axis : int, optional
        The first axis of `x` that `cond` covers.

    Returns
    -------
    ndarray
        `x` with the covered axes replaced by one that runs over the hits.

    Examples
    --------
    >>> depth = np.array([1.5, np.nan, 2.5, np.inf])
    >>> cyops.boolean_mask(depth, cyops.lazy(depth).isfinite())
    array([1.5, 2.5])
    >>> cyops.boolean_mask([[1, 2, 3], [4, 5, 6]], [True, False, True], axis=1)
    array([[1, 3],
           [4, 6]])
    """
    x, cond = as_array(x), as_condition(cond)
    shape, dtype, first = rules.boolean_mask(x, cond, axis)
    if not is_kernel_dtype(dtype):
        return np.ascontiguousarray(x[(slice(None),) * first + (np.asarray(cond),)], dtype)
    inner = shape[first + 1 :]
    hits = _find_hits(cond, None, x.size and math.prod(inner) * dtype.itemsize)
    result = allocate((*shape[:first], hits.count, *inner), dtype)
    if result.size:
        extract(hits, x, first, first + cond.ndim, result)
        if dtype is not x.dtype:
            copy(result.view(x.dtype), result)  # into native byte order
    return result


def _safe_program(cond: Condition | Array, out: Array) -> Any:
    """The condition's program, over copies of the operands that writing `out` would spoil."""
    program = program_of(cond)
    if isinstance(program, ndarray):
        return same_or_apart_from(out, program)
    operands = {id(each): each for step in program for each in step[1:3] if each is not None}
    safe = {key: same_or_apart_from(out, each) for key, each in operands.items()}
    return [(code, safe.get(id(a)), safe.get(id(b)), dtype) for code, a, b, dtype in program]


@op(rules.where, synonyms=("Where",), weak=("x", "y"))
def where(
    cond: ArrayLike, x: ArrayLike = ABSENT, y: ArrayLike = ABSENT, /, *, out: Array | None = None
) -> Array:
    """Choose from `x` at the hits and from `y` elsewhere. Given `cond` alone, do `argwhere`.

    Unlike ``np.where(cond)``, which is `nonzero`, the one-argument form gives rows of coordinates.

    Parameters
    ----------
    cond : array_like or Condition
    x, y : array_like, optional
        They broadcast with `cond` and promote as in NumPy, but a Python int that the result's
        dtype cannot hold is an OverflowError.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> x = np.array([3.0, -1.0, 4.0])
    >>> cyops.where(cyops.lazy(x) > 0, x, 0)
    array([3., 0., 4.])
    >>> cyops.where([[False, True], [True, False]])
    array([[0, 1],
           [1, 0]])
    """
    cond = as_condition(cond)
    if x is ABSENT or y is ABSENT:
        _, dtype = rules.where(cond, x, y, out)
        return _coordinates(cond, dtype, None)
    hit, miss = as_array_or_number(x), as_array_or_number(y)
    shape, dtype = rules.where(cond, hit, miss, out)
    hit = hit if type(hit) is ndarray else np.array(hit, dtype)
    miss = miss if type(miss) is ndarray else np.array(miss, dtype)
    result = allocate(shape, dtype) if out is None else writable(out)
    if not (is_kernel_dtype(hit.dtype) and is_kernel_dtype(miss.dtype)):
        result[...] = np.where(np.asarray(cond), hit, miss)
    elif out is None:
        write_values(source_of(program_of(cond), shape, (hit, miss, dtype)), result)
    else:
        hit, miss = same_or_apart_from(result, hit), same_or_apart_from(result, miss)
        write_values(source_of(_safe_program(cond, result), shape, (hit, miss, dtype)), result)
    return result if out is None else out
