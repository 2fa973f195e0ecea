"""Counting and locating the hits of a condition."""

from __future__ import annotations

from itertools import starmap
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy import empty, ndarray

from .._arrays.output import allocate
from .._expr.nodes import Operand
from .._expr.operands import TRUTH, take_for, truth_source
from .._expr.sources import condition_source
from .._kernels.consume import searches
from .._kernels.consume.lanes import answer_lanes
from .._kernels.engine.leaf_table import Question
from .._rules import find as rules
from .._rules.dtypes import INT64, KERNEL_TYPES
from .._rules.spec import Chunked, Shape
from .registry import COND, op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...]
_COUNT, _FIRST, _LAST = Question.COUNT, Question.FIRST, Question.LAST


def _answer_lanes(cond: Operand, question: Question, axes: tuple[int, ...], shape: Shape) -> Any:
    result = allocate(shape, INT64)
    answer_lanes(condition_source(cond), question, axes, result)
    return result if shape else result[()]


@overload
def count_nonzero(cond: Chunked, /, axis: Axes | None = ..., *, keepdims: bool = ...) -> Any: ...
@overload
def count_nonzero(
    cond: ArrayLike, /, axis: None = None, *, keepdims: Literal[False] = False
) -> int: ...
@overload
def count_nonzero(cond: ArrayLike, /, axis: Axes, *, keepdims: bool = ...) -> NDArray[np.int64]: ...
@overload
def count_nonzero(cond: ArrayLike, /, axis: Axes | None = ..., *, keepdims: bool = ...) -> Any: ...
@op(rules.count_nonzero, arrays=COND)
def count_nonzero(cond: Any, /, axis: Axes | None = None, *, keepdims: bool = False) -> Any:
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
    if axis is None and not keepdims:
        is_ready = type(cond) is ndarray and cond.dtype.type in KERNEL_TYPES
        return searches.count(cond if is_ready else truth_source(cond))
    cond = cond if type(cond) is ndarray else take_for(cond, TRUTH)
    shape, dtype, axes = rules.count_nonzero(cond, axis, keepdims)
    if axes is not None:
        return _answer_lanes(cond, _COUNT, axes, shape)
    total = searches.count(condition_source(cond))
    return np.full(shape, total, dtype) if shape else total


def _find_along(cond: Any, axis: SupportsIndex, question: Question) -> Any:
    cond = cond if type(cond) is ndarray else take_for(cond, TRUTH)
    shape, _, index = rules.find(cond, axis)
    assert index is not None
    return _answer_lanes(cond, question, (index,), shape)


@overload
def find_first(cond: Chunked, /, axis: SupportsIndex | None = ...) -> Any: ...
@overload
def find_first(cond: ArrayLike, /, axis: None = None) -> int: ...
@overload
def find_first(cond: ArrayLike, /, axis: SupportsIndex) -> NDArray[np.int64]: ...
@op(rules.find, arrays=COND)
def find_first(cond: Any, /, axis: SupportsIndex | None = None) -> Any:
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
    if axis is not None:
        return _find_along(cond, axis, _FIRST)
    is_ready = type(cond) is ndarray and cond.dtype.type in KERNEL_TYPES
    return searches.find(cond if is_ready else truth_source(cond), False)


@overload
def find_last(cond: Chunked, /, axis: SupportsIndex | None = ...) -> Any: ...
@overload
def find_last(cond: ArrayLike, /, axis: None = None) -> int: ...
@overload
def find_last(cond: ArrayLike, /, axis: SupportsIndex) -> NDArray[np.int64]: ...
@op(rules.find, arrays=COND)
def find_last(cond: Any, /, axis: SupportsIndex | None = None) -> Any:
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
    if axis is not None:
        return _find_along(cond, axis, _LAST)
    is_ready = type(cond) is ndarray and cond.dtype.type in KERNEL_TYPES
    return searches.find(cond if is_ready else truth_source(cond), True)


@overload
def bounding_box(cond: Chunked, /) -> Any: ...
@overload
def bounding_box(cond: ArrayLike, /) -> tuple[slice, ...]: ...
@op(rules.bounding_box, arrays=COND)
def bounding_box(cond: Any, /) -> Any:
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
    cond = cond if type(cond) is ndarray else take_for(cond, TRUTH)
    if not (ndim := cond.ndim):
        return ()
    bounds = empty((ndim, 2), INT64)
    searches.bound(condition_source(cond), bounds)
    return tuple(starmap(slice, bounds.tolist()))
