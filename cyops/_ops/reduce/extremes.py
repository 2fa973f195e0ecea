"""The least and greatest items, and their positions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, Unpack, overload

import numpy as np
from numpy import ndarray

from ..._arrays.facts import Use, box
from ..._expr.operands import take_for
from ..._rules import reduce as rules
from ..._rules.spec import Chunked
from ..registry import op
from .intake import Axes, InMemory, NanOption, Options, take_initial, take_operands
from .statistics import ON_KERNELS, compute

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Item = TypeVar("Item", bound=np.generic)

_FOR_VALUES = {"x": Use.EXTREME, "where": Use.TRUTH}
_FOR_POSITIONS = {"x": Use.ORDER, "where": Use.TRUTH}


def _extreme(
    name: str, x: Any, axis: Any, where: Any, nan: str, keepdims: bool, initial: Any
) -> Any:
    facts = None
    if type(x) is not ndarray or where is not None:
        x, where, facts = take_operands(x, where, Use.EXTREME)
    if initial is not None:
        initial = take_initial(initial, x, facts, rules.result_dtype(name, x.dtype))
    result = compute(name, x, axis, where, nan, keepdims, 0.0, initial)
    return box(np.asarray(result), facts)[()] if facts is not None and facts.boxed else result


def _position(name: str, x: Any, axis: Any, where: Any, nan: str, keepdims: bool) -> Any:
    if where is not None:
        x, where, _ = take_operands(x, where, Use.ORDER)
    elif type(x) is not ndarray:
        x = take_for(x, Use.ORDER)
    return compute(name, x, axis, where, nan, keepdims)


@overload
def min(
    x: NDArray[Item], /, axis: None = None, *, initial: Any = ..., **options: Unpack[InMemory]
) -> Item: ...
@overload
def min(
    x: ArrayLike | Chunked,
    /,
    axis: Axes | None = ...,
    *,
    initial: Any = ...,
    **options: Unpack[Options],
) -> Any: ...
@op(partial(rules.extreme, "min"), arrays=_FOR_VALUES, dtypes=ON_KERNELS["min"])
def min(
    x: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    initial: Any = None,
) -> Any:
    """Give the least of the selected items.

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
    initial : scalar, optional
        A value that takes part in every lane, in the dtype of `x`.

    Returns
    -------
    NumPy scalar or ndarray
        Without `initial`, an empty lane gives NaN or NaT. If the dtype has neither, that is a
        `ValueError`.

    Examples
    --------
    >>> x = np.array([[1, 7, 2], [3, 4, 9]])
    >>> cyops.min(x, axis=0, where=cyops.lazy(x) > 3, initial=99)
    array([99,  4,  9])
    """
    return _extreme("min", x, axis, where, nan, keepdims, initial)


@overload
def max(
    x: NDArray[Item], /, axis: None = None, *, initial: Any = ..., **options: Unpack[InMemory]
) -> Item: ...
@overload
def max(
    x: ArrayLike | Chunked,
    /,
    axis: Axes | None = ...,
    *,
    initial: Any = ...,
    **options: Unpack[Options],
) -> Any: ...
@op(partial(rules.extreme, "max"), arrays=_FOR_VALUES, dtypes=ON_KERNELS["max"])
def max(
    x: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    initial: Any = None,
) -> Any:
    """Give the greatest of the selected items.

    The parameters and the kind of result are those of `min`.

    Examples
    --------
    >>> cyops.max([4, np.nan, 6]), cyops.max([4, np.nan, 6], nan="omit")
    (np.float64(nan), np.float64(6.0))
    """
    return _extreme("max", x, axis, where, nan, keepdims, initial)


@overload
def argmin(x: Chunked, /, axis: SupportsIndex | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def argmin(x: ArrayLike, /, axis: None = None, **options: Unpack[InMemory]) -> np.int64: ...
@overload
def argmin(
    x: ArrayLike | Chunked, /, axis: SupportsIndex | None = ..., **options: Unpack[Options]
) -> Any: ...
@op(partial(rules.plain, "argmin"), arrays=_FOR_POSITIONS, dtypes=ON_KERNELS["argmin"])
def argmin(
    x: Any,
    /,
    axis: SupportsIndex | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
) -> Any:
    """Give the first position of the least selected item.

    Parameters
    ----------
    x : array_like or Lazy
    axis : int, optional
        Search each lane along this axis, rather than the flattened array.
    where : array_like of bool or Condition, optional
        The items to take. It and `x` broadcast with each other.
    nan : {"propagate", "omit"}, optional
        Whether NaN and NaT decide the result, or are left out.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    int64 scalar or ndarray
        Positions count the items that were left out, so they index `x`. An empty lane gives -1.

    Examples
    --------
    >>> x = np.array([[1, 7, 2], [3, 4, 9]])
    >>> cyops.argmin(x, axis=0, where=cyops.lazy(x) > 3)
    array([-1,  1,  1])
    """
    return _position("argmin", x, axis, where, nan, keepdims)


@overload
def argmax(x: Chunked, /, axis: SupportsIndex | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def argmax(x: ArrayLike, /, axis: None = None, **options: Unpack[InMemory]) -> np.int64: ...
@overload
def argmax(
    x: ArrayLike | Chunked, /, axis: SupportsIndex | None = ..., **options: Unpack[Options]
) -> Any: ...
@op(partial(rules.plain, "argmax"), arrays=_FOR_POSITIONS, dtypes=ON_KERNELS["argmax"])
def argmax(
    x: Any,
    /,
    axis: SupportsIndex | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
) -> Any:
    """Give the first position of the greatest selected item.

    The parameters and the kind of result are those of `argmin`.

    Examples
    --------
    >>> cyops.argmax([4, np.nan, 6], nan="omit")
    np.int64(2)
    """
    return _position("argmax", x, axis, where, nan, keepdims)
