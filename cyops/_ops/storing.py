"""Takes in values that are to be stored in matrices: a new diagonal, or the fill around a band."""

from typing import Any

import numpy as np
from numpy import ndarray

from .._arrays.facts import Use
from .._expr.casts import cast, changes_unit
from .._expr.lazy import lazy
from .._expr.nodes import leaf
from .._expr.operands import boxed, pair, take
from .._expr.sources import values_of
from .._rules.dtypes import (
    check_holds,
    has_integer_range,
    integer_range,
    is_integer,
    is_kernel_dtype,
)
from .._rules.spec import WEAK_TYPES, Array, DType
from .find import find_first


def take_matrices_and_values(x: Any, v: Any) -> tuple[Array, Any]:
    x, v, facts = pair(Use.STORE, *take(x), *take(v, WEAK_TYPES))
    x, v = boxed(x, facts), boxed(v, facts)
    return values_of(x), v if type(v) in WEAK_TYPES else values_of(v)


def storable(v: Any, dtype: DType) -> Array:
    """The values in a form whose copy cannot fail, as the result is half written by then."""
    if type(v) is not ndarray:
        return np.array(v, dtype)
    if v.dtype == dtype:
        return v
    if is_integer(v.dtype) and has_integer_range(dtype):
        if not is_kernel_dtype(v.dtype):
            return storable(v.astype(np.int8), dtype)
        least, greatest = integer_range(dtype)
        misfit = find_first((lazy(v) < least) | (lazy(v) > greatest))
        if misfit >= 0:
            check_holds(dtype, v.item(misfit))
    elif changes_unit(v.dtype, dtype):
        return values_of(cast(leaf(v), dtype))
    elif v.dtype.kind in "mM" or not (is_kernel_dtype(v.dtype) and is_kernel_dtype(dtype)):
        return v.astype(dtype)
    return v
