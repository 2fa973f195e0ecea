"""Exact medians and quantiles."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

import numpy as np
from numpy import ndarray

from .._arrays.facts import Use, box
from .._arrays.output import allocate
from .._expr.nodes import Operand
from .._expr.sources import values_source
from .._kernels.consume.quantiles import write_quantiles
from .._rules import quantiles as rules
from .._rules.dtypes import FLOAT64, is_kernel_dtype, kernel_dtypes_except
from .._rules.spec import Array, Chunked, DType, Shape
from .reduce import times
from .reduce.in_numpy import Lanes, missing
from .reduce.intake import Axes, InMemory, NanOption, Options, selected_arrays, take_operands
from .registry import op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Float = TypeVar("Float", bound=np.floating[Any])

_ARRAYS = {"x": Use.EXTREME, "where": Use.TRUTH}
_ON_KERNELS = kernel_dtypes_except("complex", "datetime", "timedelta")


class _Groups(Lanes):
    def groups(self) -> Iterator[tuple[Array, Array]]:
        for count in np.unique(self.counts[self.counts > 0]):
            chosen = self.counts == count
            rows = self._values[chosen]
            yield (
                chosen,
                rows if self._mask is None else rows[self._mask[chosen]].reshape(-1, count),
            )


def _by_sorting(rows: Array, q: Array) -> Array:
    """For floats. NumPy's own quantile overflows between large ones, and fails at infinity."""
    rows = np.sort(rows.astype(np.longdouble if rows.itemsize > 8 else FLOAT64), axis=1).T
    share, rank = np.modf(q * (len(rows) - 1))
    low, high = rows[rank.astype(int)], rows[rank.astype(int) + (share > 0)]
    share = share[:, None].astype(rows.dtype)
    between = low + (high - low) * share
    between = np.where(np.isfinite(between), between, low * (1 - share) + high * share)
    return np.asarray(np.where(share > 0, between, low))


def _write_in_numpy(lanes: _Groups, q: Array | None, planes: Array) -> None:
    planes[...] = missing(planes.dtype)
    for chosen, rows in lanes.groups():
        if rows.dtype.kind in "mM":
            found = times.medians(rows)[None] if q is None else times.quantiles(rows, q)
        elif rows.dtype.kind == "O":
            found = np.median(rows, 1)[None] if q is None else np.quantile(rows, q, 1)
        else:
            found = _by_sorting(rows, np.array([0.5]) if q is None else q)
        found[:, (rows != rows).any(1)] = missing(planes.dtype)
        planes[:, chosen] = found


def compute(
    x: Operand,
    where: Operand | None,
    nan: str,
    shape: Shape,
    dtype: DType,
    axes: tuple[int, ...],
    q: Array | None,
) -> Array:
    """Take what the rules give. Without a q, the result is the median."""
    result = allocate(shape, dtype)
    if not result.size:
        return result
    q = None if q is None else q.ravel()
    planes = result.reshape(1 if q is None else len(q), -1)
    if is_kernel_dtype(x.dtype) and x.dtype.kind not in "mM":
        write_quantiles(values_source(x, where), axes, q, nan == "omit", planes)
    else:
        with np.errstate(all="ignore"):
            _write_in_numpy(_Groups(*selected_arrays(x, where, nan), axes), q, planes)
    return result


@overload
def median(x: NDArray[Float], /, axis: None = None, **options: Unpack[InMemory]) -> Float: ...
@overload
def median(
    x: ArrayLike | Chunked, /, axis: Axes | None = ..., **options: Unpack[Options]
) -> Any: ...
@op(rules.median, arrays=_ARRAYS, dtypes=_ON_KERNELS)
def median(
    x: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
) -> Any:
    """Give the middle one of the selected items, or the mean of the middle two.

    The answer is exact, and `x` is neither changed nor copied.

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
        Floats keep their dtype, and bools and integers give float64. An empty lane gives NaN.

    Examples
    --------
    >>> x = cyops.lazy([1.0, 2.0, np.nan, 4.0, 90.0])
    >>> centre = cyops.median(x, nan="omit")
    >>> centre, cyops.median(abs(x - centre), nan="omit")
    (np.float64(3.0), np.float64(1.5))
    """
    if type(x) is not ndarray or where is not None:
        x, where, _ = take_operands(x, where, Use.EXTREME)
    result = compute(x, where, nan, *rules.median(x, axis, where, nan, keepdims))
    return result if result.shape else result[()]


@overload
def quantile(
    x: NDArray[Float], q: float, /, axis: None = None, **options: Unpack[InMemory]
) -> Float: ...
@overload
def quantile(
    x: ArrayLike | Chunked, q: ArrayLike, /, axis: Axes | None = ..., **options: Unpack[Options]
) -> Any: ...
@op(rules.quantile, arrays=_ARRAYS, dtypes=_ON_KERNELS)
def quantile(
    x: Any,
    q: Any,
    /,
    axis: Axes | None = None,
    *,
    where: Any = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
) -> Any:
    """Give the value that a share `q` of the selected items lies below.

    It interpolates linearly between the two nearest items, as `np.quantile` does by default.

    Parameters
    ----------
    x : array_like or Lazy
    q : float or sequence of float
        Within [0, 1], in any order. Several share their passes over `x`.
    axis, where, nan, keepdims
        As for `median`.

    Returns
    -------
    NumPy scalar or ndarray
        As for `median`. A vector `q` adds a first axis.

    Examples
    --------
    >>> x = np.array([[1, 2, 3, 99], [10, 20, 30, 40]])
    >>> cyops.quantile(x, [0.25, 1], axis=1, where=cyops.lazy(x) != 99)
    array([[ 1.5, 17.5],
           [ 3. , 40. ]])
    """
    facts = None
    if type(x) is not ndarray or where is not None:
        x, where, facts = take_operands(x, where, Use.EXTREME)
    result = box(compute(x, where, nan, *rules.quantile(x, q, axis, where, nan, keepdims)), facts)
    return result if result.shape else result[()]
