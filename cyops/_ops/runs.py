"""Runs: stretches of consecutive hits."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
from numpy import ndarray

from .._arrays.facts import Use
from .._arrays.output import allocate
from .._expr.operands import take_for
from .._expr.sources import condition_source
from .._kernels.consume.longest import longest_in_all, longest_in_lanes
from .._kernels.consume.runs import Runs
from .._rules import find as find_rules
from .._rules import runs as rules
from .._rules.spec import Chunked
from .registry import COND, op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


@overload
def find_runs(
    cond: Chunked, /, axis: SupportsIndex | None = ..., *, min_length: SupportsIndex = ...
) -> tuple[Any, ...]: ...
@overload
def find_runs(
    cond: ArrayLike, /, axis: SupportsIndex | None = ..., *, min_length: SupportsIndex = ...
) -> tuple[NDArray[np.int64], ...]: ...
@op(rules.find_runs, arrays=COND)
def find_runs(
    cond: Any, /, axis: SupportsIndex | None = None, *, min_length: SupportsIndex = 1
) -> tuple[Any, ...]:
    """Give the start and the stop of each run of consecutive hits.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int, optional
        Find the runs of each lane along this axis, rather than of the flattened array.
    min_length : int, optional
        Leave out the runs that are shorter than this.

    Returns
    -------
    tuple of int64 ndarray
        ``(starts, stops)``, where each stop is just past its run. With `axis`, an index vector for
        each other axis comes first, and the runs are listed lane by lane in C order.

    Examples
    --------
    >>> rain = np.array([0, 0, 3, 0, 5, 2, 0, 0, 0])
    >>> cyops.find_runs(cyops.lazy(rain) < 1, min_length=2)
    (array([0, 6]), array([2, 9]))
    >>> cyops.find_runs([[0, 1, 1], [1, 0, 1]], axis=1)
    (array([0, 1, 1]), array([1, 0, 2]), array([3, 1, 3]))
    """
    cond = cond if type(cond) is ndarray else take_for(cond, Use.TRUTH)
    shapes, dtype, axis, least = rules.find_runs(cond, axis, min_length)
    runs = Runs(condition_source(cond), axis, min(least, sys.maxsize))
    vectors = allocate((len(shapes), runs.count), dtype)
    runs.write(vectors)
    return tuple([vectors[row] for row in range(len(shapes))])


@overload
def longest_run(cond: Chunked, /, axis: SupportsIndex | None = ...) -> Any: ...
@overload
def longest_run(cond: ArrayLike, /, axis: None = None) -> int: ...
@overload
def longest_run(cond: ArrayLike, /, axis: SupportsIndex) -> NDArray[np.int64]: ...
@op(find_rules.find, arrays=COND)
def longest_run(cond: Any, /, axis: SupportsIndex | None = None) -> Any:
    """Give the length of the longest run of consecutive hits, or 0 if there are no hits.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int, optional
        Answer for each lane along this axis, rather than for the flattened array.

    Returns
    -------
    int, or int64 ndarray if `axis` is given

    Examples
    --------
    >>> rain = np.array([[0, 0, 3], [0, 5, 0], [0, 2, 0]])
    >>> cyops.longest_run(cyops.lazy(rain) < 1, axis=0)
    array([3, 1, 2])
    """
    cond = cond if type(cond) is ndarray else take_for(cond, Use.TRUTH)
    shape, dtype, axis = find_rules.find(cond, axis)
    if axis is None:
        return longest_in_all(condition_source(cond))
    result = allocate(shape, dtype)
    longest_in_lanes(condition_source(cond), axis, result)
    return result if shape else result[()]
