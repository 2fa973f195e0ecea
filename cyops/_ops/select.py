"""Selecting and computing values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from .._graph.nodes import call
from .._kernels.types import Array
from .._plan.run import select as run
from .._plan.run.find import argwhere
from .._rules import find as find_rules
from .._rules import select as rules
from .._rules.spec import Use
from .calls import Definition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class _Absent:
    """The default of where's x and y. None will not do, as that is refused as an operand."""

    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Any = _Absent()

BOOLEAN_MASK = Definition(
    "boolean_mask", rules.boolean_mask, run.boolean_mask, Use.SELECT, Use.TRUTH
)
_WHERE_ALONE = Definition("where", find_rules.argwhere, argwhere, Use.TRUTH)
WHERE = Definition(
    "where", rules.where, run.where, Use.TRUTH, Use.CHOOSE, Use.CHOOSE, synonyms=("Where",)
)
EVALUATE = Definition("evaluate", rules.evaluate, run.evaluate, Use.COPY)


def boolean_mask(x: ArrayLike, cond: ArrayLike, /, axis: SupportsIndex = 0) -> object:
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
    return call(BOOLEAN_MASK, (x, cond), (axis,))


def where(
    cond: ArrayLike, x: ArrayLike = ABSENT, y: ArrayLike = ABSENT, /, *, out: Array | None = None
) -> object:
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
    if y is not ABSENT:
        return call(WHERE, (cond, x, y), (), out)
    if x is not ABSENT:
        raise ValueError("where: give both x and y, or neither")
    if out is not None:
        raise ValueError("where: out needs x and y: the number of hits is not known in advance")
    return call(_WHERE_ALONE, (cond,), (np.int64, None))


def evaluate(expr: ArrayLike, /, *, out: Array | None = None) -> object:
    """Compute the values of an expression, in one pass and with no temporaries.

    Parameters
    ----------
    expr : Lazy, Condition or array_like
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype. It may be one of the
        expression's arrays. An error that depends on a value may leave it partly written.

    Returns
    -------
    ndarray
        A new array, or `out`.

    Examples
    --------
    >>> x = np.array([1.0, 2.0, 3.0])
    >>> cyops.evaluate(2 * cyops.lazy(x) + 1)
    array([3., 5., 7.])
    >>> cyops.evaluate(cyops.lazy(x) - x[::-1], out=x)
    array([-2.,  0.,  2.])
    """
    return call(EVALUATE, (expr,), (), out)
