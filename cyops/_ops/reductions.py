"""The reductions: what describes each, and its public function."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, SupportsIndex, TypeAlias

from .._graph.nodes import call_reduction
from .._rules.dtypes import KERNEL_DTYPES, kernel_dtypes_except
from .._rules.reductions import Reduction, Statistic
from .._rules.spec import Use
from .reduction_calls import ReductionDefinition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

AxisLike: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...]
NanOption: TypeAlias = Literal["propagate", "omit"]
Keys: TypeAlias = "ArrayLike | tuple[ArrayLike, ...] | None"
Groups: TypeAlias = SupportsIndex | tuple[SupportsIndex | None, ...] | None


class Summary(NamedTuple):
    """What `describe` gives. Each field is a NumPy scalar, or an array with an item for each lane.

    Examples
    --------
    >>> cyops.describe([2, 4, 9]).mean
    np.float64(5.0)
    """

    # Dask arrays too, which a union would make every user tell apart.
    count: Any
    sum: Any
    mean: Any
    std: Any
    min: Any
    max: Any


Summary.__module__ = "cyops"


_REAL = kernel_dtypes_except("complex", "datetime", "timedelta")
_NUMBERS = kernel_dtypes_except("datetime", "timedelta")
_ORDERED = kernel_dtypes_except("complex")
_SUMMARY = tuple(map(Statistic, Summary._fields))


def _define(
    statistic: Statistic, use: Use, dtypes: tuple[str, ...], needs_items: bool = False
) -> ReductionDefinition:
    return ReductionDefinition(
        Reduction(statistic.value, (statistic,), use, dtypes, needs_items=needs_items)
    )


SUM = _define(Statistic.SUM, Use.REDUCE, kernel_dtypes_except("datetime"))
MEAN = _define(Statistic.MEAN, Use.REDUCE, _NUMBERS)
VAR = _define(Statistic.VARIANCE, Use.REDUCE, _REAL)
STD = _define(Statistic.DEVIATION, Use.REDUCE, _REAL)
MIN = _define(Statistic.MIN, Use.EXTREME, _ORDERED, needs_items=True)
MAX = _define(Statistic.MAX, Use.EXTREME, _ORDERED, needs_items=True)
ARGMIN = _define(Statistic.ARGMIN, Use.ORDER, _ORDERED)
ARGMAX = _define(Statistic.ARGMAX, Use.ORDER, _ORDERED)
MEDIAN = _define(Statistic.MEDIAN, Use.EXTREME, _REAL)
QUANTILE = _define(Statistic.QUANTILE, Use.EXTREME, _REAL)
COUNT_NONZERO = _define(Statistic.HITS, Use.TRUTH, KERNEL_DTYPES)
ANY = _define(Statistic.ANY, Use.TRUTH, KERNEL_DTYPES)
ALL = _define(Statistic.ALL, Use.TRUTH, KERNEL_DTYPES)
DESCRIBE = ReductionDefinition(
    Reduction("describe", _SUMMARY, Use.EXTREME, _REAL, combine=Summary, is_real_only=True)
)


def sum(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Add up the selected items.

    Integers and times add exactly, wrapping at 64 bits. A sum of floats is right to about one
    unit in its last place.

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
    by : array_like of int or bool, or a tuple of them, optional
        Labels, which broadcast with `x`. Each gives an axis with a result for label 0, 1 and so
        on, where the first reduced axis stood. An item with a negative label is left out.
    groups : int or tuple of int, optional
        The lengths of those axes; by default, as many as the labels need.

    Returns
    -------
    NumPy scalar or ndarray
        In NumPy's dtype. It is 0 for an empty lane.

    Examples
    --------
    >>> x = np.array([[1, 7, 2], [3, 4, 9]])
    >>> cyops.sum(x, axis=1, where=cyops.lazy(x) > 2)
    array([ 7, 16])
    >>> cyops.sum([1, 7, 2, 4], by=[0, 2, 0, -1])
    array([3, 0, 7])
    """
    return call_reduction(
        SUM, x, where, axis=axis, nan=nan, keepdims=keepdims, by=by, groups=groups
    )


def mean(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Average the selected items. An empty lane gives NaN, and integers do not wrap.

    The parameters and the kind of result are those of `sum`.

    Examples
    --------
    >>> cyops.mean([[1.0, np.nan], [3.0, 8.0]], axis=0, nan="omit")
    array([2., 8.])
    """
    return call_reduction(
        MEAN, x, where, axis=axis, nan=nan, keepdims=keepdims, by=by, groups=groups
    )


def var(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    ddof: float = 0,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the variance of the selected items, from one pass.

    It is never negative, is exactly 0 for equal items, and stays accurate far from zero.

    Parameters
    ----------
    x : array_like or Lazy
    axis, where, nan, keepdims, by, groups
        As for `sum`.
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
    return call_reduction(
        VAR, x, where, axis=axis, nan=nan, keepdims=keepdims, ddof=ddof, by=by, groups=groups
    )


def std(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    ddof: float = 0,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the standard deviation of the selected items, from one pass.

    The parameters and the kind of result are those of `var`.

    Examples
    --------
    >>> cyops.std([[1, 5], [4, 4]], axis=1)
    array([2., 0.])
    """
    return call_reduction(
        STD, x, where, axis=axis, nan=nan, keepdims=keepdims, ddof=ddof, by=by, groups=groups
    )


def min(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the least of the selected items.

    Parameters
    ----------
    x : array_like or Lazy
    axis, where, nan, keepdims, by, groups
        As for `sum`.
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
    return call_reduction(
        MIN, x, where, initial, axis=axis, nan=nan, keepdims=keepdims, by=by, groups=groups
    )


def max(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the greatest of the selected items.

    The parameters and the kind of result are those of `min`.

    Examples
    --------
    >>> cyops.max([4, np.nan, 6]), cyops.max([4, np.nan, 6], nan="omit")
    (np.float64(nan), np.float64(6.0))
    """
    return call_reduction(
        MAX, x, where, initial, axis=axis, nan=nan, keepdims=keepdims, by=by, groups=groups
    )


def argmin(
    x: ArrayLike,
    /,
    axis: SupportsIndex | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the first position of the least selected item.

    Parameters
    ----------
    x : array_like or Lazy
    axis : int, optional
        Search each lane along this axis, rather than the flattened array.
    where, nan, keepdims, by, groups
        As for `sum`.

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
    return call_reduction(
        ARGMIN, x, where, axis=axis, nan=nan, keepdims=keepdims, by=by, groups=groups
    )


def argmax(
    x: ArrayLike,
    /,
    axis: SupportsIndex | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the first position of the greatest selected item.

    The parameters and the kind of result are those of `argmin`.

    Examples
    --------
    >>> cyops.argmax([4, np.nan, 6], nan="omit")
    np.int64(2)
    """
    return call_reduction(
        ARGMAX, x, where, axis=axis, nan=nan, keepdims=keepdims, by=by, groups=groups
    )


def describe(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    ddof: float = 0,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the count, sum, mean, standard deviation, minimum and maximum of the selected items.

    The parameters are those of `var`, and `x` holds bools, integers or floats.

    Returns
    -------
    Summary
        The count is int64, and the rest is what the op of that name gives. Where a lane of
        integers or bools is empty, `min` and `max` are 0.

    Examples
    --------
    >>> x = np.array([[1.0, 5.0, np.nan], [2.0, 2.0, 2.0]])
    >>> summary = cyops.describe(x, axis=1, nan="omit")
    >>> summary.count, summary.std
    (array([2, 3]), array([2., 0.]))
    """
    return call_reduction(
        DESCRIBE, x, where, axis=axis, nan=nan, keepdims=keepdims, ddof=ddof, by=by, groups=groups
    )


def median(
    x: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the middle one of the selected items, or the mean of the middle two.

    The answer is exact, and `x` is neither changed nor copied.

    Parameters
    ----------
    x : array_like or Lazy
    axis, where, nan, keepdims, by, groups
        As for `sum`.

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
    return call_reduction(
        MEDIAN, x, where, axis=axis, nan=nan, keepdims=keepdims, by=by, groups=groups
    )


def quantile(
    x: ArrayLike,
    q: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    where: ArrayLike | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Give the value that a share `q` of the selected items lies below.

    It interpolates linearly between the two nearest items, as `np.quantile` does by default.

    Parameters
    ----------
    x : array_like or Lazy
    q : float or sequence of float
        Within [0, 1], in any order. Several share their passes over `x`.
    axis, where, nan, keepdims, by, groups
        As for `sum`.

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
    return call_reduction(
        QUANTILE, x, where, axis=axis, nan=nan, keepdims=keepdims, q=q, by=by, groups=groups
    )


def count_nonzero(
    cond: ArrayLike,
    /,
    axis: AxisLike | None = None,
    *,
    keepdims: bool = False,
    by: Keys = None,
    groups: Groups = None,
) -> object:
    """Count the hits.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int or tuple of int, optional
        The axes to count along; all of them by default.
    keepdims : bool, optional
        Keep the counted axes, with length 1.
    by, groups
        As for `sum`.

    Returns
    -------
    int, or int64 ndarray if `axis`, `keepdims` or `by` is given

    Examples
    --------
    >>> x = np.array([[0, 7, 0], [3, 0, 9]])
    >>> cyops.count_nonzero(x)
    3
    >>> cyops.count_nonzero(cyops.lazy(x) > 5, axis=0)
    array([0, 1, 1])
    """
    return call_reduction(COUNT_NONZERO, cond, axis=axis, keepdims=keepdims, by=by, groups=groups)


def any(cond: ArrayLike, /, axis: AxisLike | None = None, *, keepdims: bool = False) -> object:
    """Tell whether there is a hit. The scan stops at the first.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int or tuple of int, optional
        The axes to reduce; all of them by default.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    NumPy bool or ndarray
        It is False for an empty lane.

    Examples
    --------
    >>> cyops.any(cyops.lazy([[1, 7], [3, 4]]) > 5, axis=1)
    array([ True, False])
    """
    return call_reduction(ANY, cond, axis=axis, keepdims=keepdims)


def all(cond: ArrayLike, /, axis: AxisLike | None = None, *, keepdims: bool = False) -> object:
    """Tell whether every item is a hit, as in an empty lane. The scan stops at the first miss.

    The parameters and the kind of result are those of `any`.

    Examples
    --------
    >>> cyops.all(cyops.lazy([[1, 7], [3, 4]]) > 2, axis=0)
    array([False,  True])
    """
    return call_reduction(ALL, cond, axis=axis, keepdims=keepdims)
