"""Sums, means and spreads."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Unpack, overload

import numpy as np
from numpy import ndarray

from ..._arrays.facts import Use
from ..._rules import reduce as rules
from ..._rules.spec import Chunked
from ..registry import op
from .intake import Axes, InMemory, NanOption, Options, take_operands
from .statistics import ON_KERNELS, compute

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Float = TypeVar("Float", bound=np.floating[Any])
Whole: TypeAlias = "NDArray[np.integer[Any] | np.bool_]"

_ARRAYS = {"x": Use.REDUCE, "where": Use.TRUTH}


@overload
def sum(x: NDArray[Float], /, axis: None = None, **options: Unpack[InMemory]) -> Float: ...
@overload
def sum(x: Whole, /, axis: None = None, **options: Unpack[InMemory]) -> np.integer[Any]: ...
@overload
def sum(x: ArrayLike | Chunked, /, axis: Axes | None = ..., **options: Unpack[Options]) -> Any: ...
@op(partial(rules.plain, "sum"), arrays=_ARRAYS, dtypes=ON_KERNELS["sum"])
def sum(
    x: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
) -> Any:
    """Add up the selected items.

    Integers and times add exactly, wrapping at 64 bits. Floats add in double precision, and the
    result is rounded once.

    Parameters
    ----------
    x : array_like or Lazy
    axis : int or tuple of int, optional
        The axes to reduce; all of them by default.
    where : array_like of bool or Condition, optional
        The items to take. It and `x` broadcast with each other.
    nan : {"propagate", "omit"}, optional
        Whether NaN and NaT decide the result, or are left out.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    NumPy scalar or ndarray
        In NumPy's dtype. It is 0 for an empty lane.

    Examples
    --------
    >>> x = np.array([[1, 7, 2], [3, 4, 9]])
    >>> cyops.sum(x, axis=1, where=cyops.lazy(x) > 2)
    array([ 7, 16])
    """
    if type(x) is not ndarray or where is not None:
        x, where, _ = take_operands(x, where, Use.REDUCE)
    return compute("sum", x, axis, where, nan, keepdims)


@overload
def mean(x: NDArray[Float], /, axis: None = None, **options: Unpack[InMemory]) -> Float: ...
@overload
def mean(x: Whole, /, axis: None = None, **options: Unpack[InMemory]) -> np.float64: ...
@overload
def mean(x: ArrayLike | Chunked, /, axis: Axes | None = ..., **options: Unpack[Options]) -> Any: ...
@op(partial(rules.plain, "mean"), arrays=_ARRAYS, dtypes=ON_KERNELS["mean"])
def mean(
    x: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
) -> Any:
    """Average the selected items. An empty lane gives NaN, and integers do not wrap.

    The parameters and the kind of result are those of `sum`.

    Examples
    --------
    >>> cyops.mean([[1.0, np.nan], [3.0, 8.0]], axis=0, nan="omit")
    array([2., 8.])
    """
    if type(x) is not ndarray or where is not None:
        x, where, _ = take_operands(x, where, Use.REDUCE)
    return compute("mean", x, axis, where, nan, keepdims)


@overload
def var(
    x: NDArray[Float], /, axis: None = None, *, ddof: float = ..., **options: Unpack[InMemory]
) -> Float: ...
@overload
def var(
    x: Whole, /, axis: None = None, *, ddof: float = ..., **options: Unpack[InMemory]
) -> np.float64: ...
@overload
def var(
    x: ArrayLike | Chunked,
    /,
    axis: Axes | None = ...,
    *,
    ddof: float = ...,
    **options: Unpack[Options],
) -> Any: ...
@op(partial(rules.spread, "var"), arrays=_ARRAYS, dtypes=ON_KERNELS["var"])
def var(
    x: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    ddof: float = 0,
) -> Any:
    """Give the variance of the selected items, from one pass.

    It is never negative, is exactly 0 for equal items, and stays accurate far from zero.

    Parameters
    ----------
    x : array_like or Lazy
    axis : int or tuple of int, optional
        The axes to reduce; all of them by default.
    where : array_like of bool or Condition, optional
        The items to take. It and `x` broadcast with each other.
    nan : {"propagate", "omit"}, optional
        Whether NaN and NaT decide the result, or are left out.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.
    ddof : float, optional
        The divisor is the number of items less this.

    Returns
    -------
    NumPy scalar or ndarray
        In NumPy's dtype. It is NaN for a lane that is empty or has no more than `ddof` items.

    Examples
    --------
    >>> cyops.var([1, 2, 3, 99], where=[True, True, True, False], ddof=1)
    np.float64(1.0)
    """
    if type(x) is not ndarray or where is not None:
        x, where, _ = take_operands(x, where, Use.REDUCE)
    return compute("var", x, axis, where, nan, keepdims, rules.degrees(ddof))


@overload
def std(
    x: NDArray[Float], /, axis: None = None, *, ddof: float = ..., **options: Unpack[InMemory]
) -> Float: ...
@overload
def std(
    x: Whole, /, axis: None = None, *, ddof: float = ..., **options: Unpack[InMemory]
) -> np.float64: ...
@overload
def std(
    x: ArrayLike | Chunked,
    /,
    axis: Axes | None = ...,
    *,
    ddof: float = ...,
    **options: Unpack[Options],
) -> Any: ...
@op(partial(rules.spread, "std"), arrays=_ARRAYS, dtypes=ON_KERNELS["std"])
def std(
    x: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    ddof: float = 0,
) -> Any:
    """Give the standard deviation of the selected items, from one pass.

    The parameters and the kind of result are those of `var`.

    Examples
    --------
    >>> cyops.std([[1, 5], [4, 4]], axis=1)
    array([2., 0.])
    """
    if type(x) is not ndarray or where is not None:
        x, where, _ = take_operands(x, where, Use.REDUCE)
    return compute("std", x, axis, where, nan, keepdims, rules.degrees(ddof))
