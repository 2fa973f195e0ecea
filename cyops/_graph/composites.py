"""NumPy's functions that are made of ufuncs, in NumPy's own steps.

`call` applies a ufunc, and so these serve for nodes and for the expressions that users hold.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._rules.dtypes import integer_range
from .._rules.spec import WEAK_TYPES, Shaped
from .loops import CLIP

_Result = TypeVar("_Result")


def clip(call: Callable[..., _Result], x: Shaped, low: object, high: object) -> _Result:
    """A bound may be None."""
    if x.dtype.kind in "iu":  # a Python int beyond the dtype limits nothing
        least, greatest = integer_range(x.dtype)
        low = None if type(low) is int and low <= least else low
        high = None if type(high) is int and high >= greatest else high
    if low is None:
        return call(np.positive, x) if high is None else call(np.minimum, x, high)
    return call(np.maximum, x, low) if high is None else call(CLIP, x, low, high)


def isclose(
    call: Callable[..., _Result], x: object, y: Any, rtol: object, atol: object, equal_nan: object
) -> _Result:
    def step(ufunc: np.ufunc, on_scalars: Callable[..., object], *terms: object) -> object:
        """Python's numbers must stay such, to take the dtype of what they meet."""
        are_scalars = all(isinstance(term, int | float | complex | np.generic) for term in terms)
        return on_scalars(*terms) if are_scalars else call(ufunc, *terms)

    with np.errstate(all="ignore"):
        if isinstance(y, int):
            y = float(y)
        elif type(y) not in WEAK_TYPES and y.dtype.kind in "biu":  # abs would wrap the least
            y = step(np.multiply, operator.mul, y, 1.0)
        gap = step(np.absolute, abs, step(np.subtract, operator.sub, x, y))
        share = step(np.multiply, operator.mul, rtol, step(np.absolute, abs, y))
        near = call(np.less_equal, gap, step(np.add, operator.add, atol, share))
        near = call(np.bitwise_and, near, step(np.isfinite, np.isfinite, y))
        close = call(np.bitwise_or, near, step(np.equal, operator.eq, x, y))
    if not equal_nan:
        return close
    both = step(np.bitwise_and, operator.and_, *[step(np.isnan, np.isnan, each) for each in (x, y)])
    return call(np.bitwise_or, close, both)
