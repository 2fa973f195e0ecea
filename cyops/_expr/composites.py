"""NumPy's functions that are made of ufuncs, in NumPy's own steps. `x` is an expression."""

from typing import Any

import numpy as np

from .._rules.dtypes import integer_range
from .._rules.spec import WEAK_TYPES
from .loops import CLIP


def clip(x: Any, low: Any, high: Any) -> Any:
    """Each bound is None, a scalar or an expression."""
    if x.dtype.kind in "iu":  # a Python int beyond the dtype limits nothing
        least, greatest = integer_range(x.dtype)
        low = None if type(low) is int and low <= least else low
        high = None if type(high) is int and high >= greatest else high
    if low is None:
        return np.positive(x) if high is None else np.minimum(x, high)
    return np.maximum(x, low) if high is None else CLIP(x, low, high)


def isclose(x: Any, y: Any, rtol: Any, atol: Any, equal_nan: bool) -> Any:
    """`y` and the tolerances are scalars or expressions."""
    if isinstance(y, int):
        y = float(y)
    elif type(y) not in WEAK_TYPES and y.dtype.kind != "m":
        dtype = np.result_type(y.dtype, 1.0)  # as the abs of the least integer would wrap
        y = y if y.dtype == dtype else y.astype(dtype)
    with np.errstate(all="ignore"):
        close = (abs(x - y) <= atol + rtol * abs(y)) & np.isfinite(y) | (x == y)
    return close | (np.isnan(x) & np.isnan(y)) if equal_nan else close
