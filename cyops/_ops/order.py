"""Checking whether values are in order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy import ndarray

from .._arrays.facts import Use
from .._arrays.output import allocate
from .._expr.nodes import Operand
from .._expr.operands import ORDER, take_for
from .._expr.sources import values_of, values_source
from .._kernels.consume import order as kernels
from .._kernels.produce import pairs
from .._rules import order as rules
from .._rules.dtypes import BOOL, is_kernel_dtype, kernel_dtypes_except
from .._rules.spec import Chunked, DType, Shape
from . import fallbacks as _fallbacks
from .find import find_first
from .registry import op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

NanRule: TypeAlias = Literal["fail", "last", "pass"]

_NAN_CODES = {
    "fail": pairs.NanRule.FAIL,
    "last": pairs.NanRule.LAST,
    "pass": pairs.NanRule.PASS,
}
_RANKED = {"x": Use.ORDER}
_ORDERED_DTYPES = kernel_dtypes_except("complex")


def _check(
    x: Operand, plan: tuple[Shape, DType, int | None], strict: bool, descending: bool, nan: str
) -> Any:
    """Give the first break of each lane, or whether it has none if the plan's dtype is bool."""
    shape, dtype, axis = plan
    if not is_kernel_dtype(x.dtype):
        lanes = values_of(x).ravel() if axis is None else np.moveaxis(values_of(x), axis, -1)
        breaks = _fallbacks.order_breaks(lanes, strict, descending, nan)
        first: Any = find_first(breaks) if axis is None else find_first(breaks, -1)
        return first < 0 if dtype is BOOL else first
    source = x if type(x) is ndarray else values_source(x)
    if axis is None:
        first = kernels.first_break(source, strict, descending, _NAN_CODES[nan])
        return first < 0 if dtype is BOOL else first
    result = allocate(shape, dtype)
    kernels.lane_breaks(source, strict, descending, _NAN_CODES[nan], axis, result)
    return result if shape else result[()]


@overload
def is_strictly_increasing(
    x: Chunked, /, axis: SupportsIndex | None = ..., *, nan: NanRule = ...
) -> Any: ...
@overload
def is_strictly_increasing(x: ArrayLike, /, axis: None = None, *, nan: NanRule = ...) -> bool: ...
@overload
def is_strictly_increasing(
    x: ArrayLike, /, axis: SupportsIndex, *, nan: NanRule = ...
) -> NDArray[np.bool_]: ...
@op(rules.monotonic, arrays=_RANKED, dtypes=_ORDERED_DTYPES)
def is_strictly_increasing(
    x: Any, /, axis: SupportsIndex | None = None, *, nan: NanRule = "fail"
) -> Any:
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
    x = x if type(x) is ndarray else take_for(x, ORDER)
    return _check(x, rules.monotonic(x, axis, nan), True, False, nan)


@overload
def is_non_decreasing(
    x: Chunked, /, axis: SupportsIndex | None = ..., *, nan: NanRule = ...
) -> Any: ...
@overload
def is_non_decreasing(x: ArrayLike, /, axis: None = None, *, nan: NanRule = ...) -> bool: ...
@overload
def is_non_decreasing(
    x: ArrayLike, /, axis: SupportsIndex, *, nan: NanRule = ...
) -> NDArray[np.bool_]: ...
@op(rules.monotonic, arrays=_RANKED, dtypes=_ORDERED_DTYPES)
def is_non_decreasing(
    x: Any, /, axis: SupportsIndex | None = None, *, nan: NanRule = "fail"
) -> Any:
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
    x = x if type(x) is ndarray else take_for(x, ORDER)
    return _check(x, rules.monotonic(x, axis, nan), False, False, nan)


@overload
def is_sorted(
    x: Chunked,
    /,
    axis: SupportsIndex | None = ...,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> Any: ...
@overload
def is_sorted(
    x: ArrayLike,
    /,
    axis: None = None,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> bool: ...
@overload
def is_sorted(
    x: ArrayLike,
    /,
    axis: SupportsIndex,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> NDArray[np.bool_]: ...
@op(rules.is_sorted, arrays=_RANKED, dtypes=_ORDERED_DTYPES)
def is_sorted(
    x: Any,
    /,
    axis: SupportsIndex | None = None,
    *,
    strict: bool = False,
    descending: bool = False,
    nan: NanRule = "fail",
) -> Any:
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
    x = x if type(x) is ndarray else take_for(x, ORDER)
    return _check(x, rules.monotonic(x, axis, nan), strict, descending, nan)


@overload
def first_unsorted(
    x: Chunked,
    /,
    axis: SupportsIndex | None = ...,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> Any: ...
@overload
def first_unsorted(
    x: ArrayLike,
    /,
    axis: None = None,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> int: ...
@overload
def first_unsorted(
    x: ArrayLike,
    /,
    axis: SupportsIndex,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> NDArray[np.int64]: ...
@op(rules.first_unsorted, arrays=_RANKED, dtypes=_ORDERED_DTYPES)
def first_unsorted(
    x: Any,
    /,
    axis: SupportsIndex | None = None,
    *,
    strict: bool = False,
    descending: bool = False,
    nan: NanRule = "fail",
) -> Any:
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
    x = x if type(x) is ndarray else take_for(x, ORDER)
    plan = rules.first_unsorted(x, axis, strict, descending, nan)
    return _check(x, plan, strict, descending, nan)
