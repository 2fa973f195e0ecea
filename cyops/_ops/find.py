"""Listing and locating the hits of a condition, and runs of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

import numpy as np

from .._graph.nodes import call
from .._plan.run import find as run
from .._rules import find as rules
from .._rules.spec import Use
from .calls import Definition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

ARGWHERE = Definition("argwhere", rules.argwhere, run.argwhere, Use.TRUTH)
NONZERO = Definition("nonzero", rules.nonzero, run.nonzero, Use.TRUTH)
FLATNONZERO = Definition("flatnonzero", rules.flatnonzero, run.flatnonzero, Use.TRUTH)
FIND_FIRST = Definition("find_first", rules.search, run.find_first, Use.TRUTH)
FIND_LAST = Definition("find_last", rules.search, run.find_last, Use.TRUTH)
BOUNDING_BOX = Definition("bounding_box", rules.bounding_box, run.bounding_box, Use.TRUTH)
FIND_RUNS = Definition("find_runs", rules.find_runs, run.find_runs, Use.TRUTH)
LONGEST_RUN = Definition("longest_run", rules.search, run.longest_run, Use.TRUTH)


def argwhere(
    cond: ArrayLike, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> object:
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
    return call(ARGWHERE, (cond,), (dtype, limit))


def nonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> object:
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
    return call(NONZERO, (cond,), (dtype, limit))


def flatnonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = np.int64, limit: SupportsIndex | None = None
) -> object:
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
    return call(FLATNONZERO, (cond,), (dtype, limit))


def find_first(cond: ArrayLike, /, axis: SupportsIndex | None = None) -> object:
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
    return call(FIND_FIRST, (cond,), (axis,))


def find_last(cond: ArrayLike, /, axis: SupportsIndex | None = None) -> object:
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
    return call(FIND_LAST, (cond,), (axis,))


def bounding_box(cond: ArrayLike, /) -> object:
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
    return call(BOUNDING_BOX, (cond,), ())


def find_runs(
    cond: ArrayLike, /, axis: SupportsIndex | None = None, *, min_length: SupportsIndex = 1
) -> object:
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
    return call(FIND_RUNS, (cond,), (axis, min_length))


def longest_run(cond: ArrayLike, /, axis: SupportsIndex | None = None) -> object:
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
    return call(LONGEST_RUN, (cond,), (axis,))
