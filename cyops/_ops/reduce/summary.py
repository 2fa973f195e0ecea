"""Six statistics from one pass."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ..._arrays.facts import Use
from ..._rules import reduce as rules
from ..._rules.spec import Chunked
from ..registry import op
from .intake import Axes, NanOption, take_operands
from .statistics import ON_KERNELS, compute

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Summary(NamedTuple):
    """What `describe` gives. Each field is a NumPy scalar, or an array with an item for each lane.

    Examples
    --------
    >>> cyops.describe([2, 4, 9]).mean
    np.float64(5.0)
    """

    count: Any
    sum: Any
    mean: Any
    std: Any
    min: Any
    max: Any


Summary.__module__ = "cyops"


@op(rules.describe, arrays={"x": Use.EXTREME, "where": Use.TRUTH}, dtypes=ON_KERNELS["describe"])
def describe(
    x: ArrayLike | Chunked,
    /,
    axis: Axes | None = None,
    *,
    where: ArrayLike | Chunked | None = None,
    nan: NanOption = "propagate",
    keepdims: bool = False,
    ddof: float = 0,
) -> Summary:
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
    values, cond, _ = take_operands(x, where, Use.EXTREME)
    results = compute("describe", values, axis, cond, nan, keepdims, rules.degrees(ddof))
    return Summary._make(results)
