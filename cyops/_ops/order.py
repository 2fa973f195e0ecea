"""Checking whether values are in order."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, SupportsIndex, TypeAlias

from .._graph.nodes import call
from .._plan.run.order import check_order
from .._rules import order as rules
from .._rules.dtypes import kernel_dtypes_except
from .._rules.spec import Use
from .calls import Definition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

NanRule: TypeAlias = Literal["fail", "last", "pass"]


def _define(name: str, rule: Callable[..., object] = rules.is_sorted) -> Definition:
    return Definition(name, rule, check_order, Use.ORDER, dtypes=kernel_dtypes_except("complex"))


IS_STRICTLY_INCREASING = _define("is_strictly_increasing")
IS_NON_DECREASING = _define("is_non_decreasing")
IS_SORTED = _define("is_sorted")
FIRST_UNSORTED = _define("first_unsorted", rules.first_unsorted)


def is_strictly_increasing(
    x: ArrayLike, /, axis: SupportsIndex | None = None, *, nan: NanRule = "fail"
) -> object:
    """Tell whether every element is below the next.

    Parameters
    ----------
    x, axis, nan
        As for `is_sorted`.

    Returns
    -------
    bool, or bool ndarray if `axis` is given

    Examples
    --------
    >>> cyops.is_strictly_increasing([1, 2, 2])
    False
    >>> cyops.is_strictly_increasing([[1, 2], [4, 3]], axis=1)
    array([ True, False])
    """
    return call(IS_STRICTLY_INCREASING, (x,), (axis, True, False, nan))


def is_non_decreasing(
    x: ArrayLike, /, axis: SupportsIndex | None = None, *, nan: NanRule = "fail"
) -> object:
    """Tell whether no element is above the next.

    Parameters
    ----------
    x, axis, nan
        As for `is_sorted`.

    Returns
    -------
    bool, or bool ndarray if `axis` is given

    Examples
    --------
    >>> cyops.is_non_decreasing([1, 2, 2])
    True
    >>> cyops.is_non_decreasing([5, np.nan, 1], nan="pass")
    True
    """
    return call(IS_NON_DECREASING, (x,), (axis, False, False, nan))


def is_sorted(
    x: ArrayLike,
    /,
    axis: SupportsIndex | None = None,
    *,
    strict: bool = False,
    descending: bool = False,
    nan: NanRule = "fail",
) -> object:
    """Tell whether the elements are in order. The scan stops at the first that is not.

    Parameters
    ----------
    x : array_like
        Not complex. Fewer than two elements are always in order.
    axis : int, optional
        Check each lane along this axis, rather than the flattened array.
    strict : bool, optional
        Count equal neighbours as out of order.
    descending : bool, optional
        Expect the values to fall.
    nan : {"fail", "last", "pass"}, optional
        A pair that holds a NaN or NaT is out of order ("fail"), in order ("pass"), or in order
        if the second is NaN ("last", as np.sort leaves them; two NaNs tie).

    Returns
    -------
    bool, or bool ndarray if `axis` is given

    Examples
    --------
    >>> cyops.is_sorted([9, 4, 4], descending=True)
    True
    >>> cyops.is_sorted([1, 2, np.nan]), cyops.is_sorted([1, 2, np.nan], nan="last")
    (False, True)
    """
    return call(IS_SORTED, (x,), (axis, strict, descending, nan))


def first_unsorted(
    x: ArrayLike,
    /,
    axis: SupportsIndex | None = None,
    *,
    strict: bool = False,
    descending: bool = False,
    nan: NanRule = "fail",
) -> object:
    """Give the least ``i`` for which ``x[i - 1], x[i]`` is out of order, or -1.

    Parameters
    ----------
    x, axis, strict, descending, nan
        As for `is_sorted`.

    Returns
    -------
    int, or int64 ndarray if `axis` is given

    Examples
    --------
    >>> cyops.first_unsorted([2, 9, 4, 1])
    2
    >>> cyops.first_unsorted([[1, 2, 3], [1, 1, 2]], axis=1, strict=True)
    array([-1,  1])
    """
    return call(FIRST_UNSORTED, (x,), (axis, strict, descending, nan))
