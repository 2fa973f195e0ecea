"""Checking whether values are in order."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy import ndarray

from .._arrays.facts import Use
from .._arrays.output import allocate
from .._expr.operands import ORDER, take_for
from .._expr.sources import values_of, values_source
from .._kernels.consume import order as kernels
from .._kernels.produce import pairs
from .._rules import order as rules
from .._rules.dtypes import BOOL, INT64, is_kernel_dtype, kernel_dtypes_except
from .._rules.spec import ArraySpec, Chunked, DType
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


@lru_cache(maxsize=64)
def _flat_code(dtype: DType, nan: str) -> pairs.NanRule | None:
    """The rule's verdict on a check without an axis: the code of `nan`, if the kernel can run."""
    rules.monotonic(ArraySpec((), dtype), None, nan)
    return _NAN_CODES[nan] if is_kernel_dtype(dtype) else None


def _check(x: Any, axis: Any, strict: bool, descending: bool, nan: Any, answer: DType) -> Any:
    """Give the first break of each lane, or whether it has none if `answer` is bool."""
    is_plain = axis is None and type(x) is ndarray and type(nan) is str
    if is_plain and (code := _flat_code(x.dtype, nan)) is not None:
        first: Any = kernels.first_break(x, strict, descending, code)
        return first < 0 if answer is BOOL else first
    x = x if type(x) is ndarray else take_for(x, ORDER)
    shape, _, axis = rules.monotonic(x, axis, nan)
    if not is_kernel_dtype(x.dtype):
        lanes = values_of(x).ravel() if axis is None else np.moveaxis(values_of(x), axis, -1)
        breaks = _fallbacks.order_breaks(lanes, strict, descending, nan)
        first = find_first(breaks) if axis is None else find_first(breaks, -1)
    elif axis is None:
        first = kernels.first_break(values_source(x), strict, descending, _NAN_CODES[nan])
    else:
        result = allocate(shape, answer)
        kernels.lane_breaks(values_source(x), strict, descending, _NAN_CODES[nan], axis, result)
        return result if shape else result[()]
    return first < 0 if answer is BOOL else first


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
    return _check(x, axis, True, False, nan, BOOL)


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
    return _check(x, axis, False, False, nan, BOOL)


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
    return _check(x, axis, strict, descending, nan, BOOL)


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
    return _check(x, axis, strict, descending, nan, INT64)
