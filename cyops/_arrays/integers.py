"""Integers that share a float array with other columns or items, and so may have been rounded."""

import numpy as np

from .._kernels.types import Array
from .._rules.spec import Scalar, Shaped

# Every integer below this size is a float64.
EXACT_LIMIT = 2**53


def large_items(array: Array) -> Array:
    """The finite numbers that float64 may not tell from the integers next to them."""
    values = array.real
    if values.dtype.kind not in "iuf" or (values.dtype.kind != "f" and values.itemsize < 8):
        return np.empty(0)
    with np.errstate(over="ignore"):  # the limit is infinite in float16
        large = np.asarray(values[(values >= EXACT_LIMIT) | (values <= -EXACT_LIMIT)])
    return np.asarray(large[np.isfinite(large)])


def changed_by_float64(integers: Array) -> Array:
    """Those that no float64 equals."""
    floats = integers.astype(np.float64)
    too_large = floats >= float(np.iinfo(integers.dtype).max)
    restored = np.where(too_large, 0, floats).astype(integers.dtype)
    return np.asarray(integers[restored != integers])


def _large_floats(value: Shaped | Scalar, only_changed: bool) -> Array | None:
    """The large values of an operand, as floats. None if they are not known."""
    if isinstance(value, int | float | complex | np.generic):
        value = np.asarray(value)
    if value.dtype.kind not in ("iuO" if only_changed else "iufcO"):
        return np.empty(0)
    if value.dtype.kind in "iu" and value.dtype.itemsize < 8:
        return np.empty(0)
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.kind == "O":
        numbers = [item for item in value.flat if isinstance(item, int | float)]
        return np.array([item for item in numbers if EXACT_LIMIT <= abs(item) < 2**1023], float)
    large = large_items(value)
    return (changed_by_float64(large) if only_changed else large).astype(np.float64)


def may_tie(floats: Shaped | Scalar, rounded: bool, other: Shaped | Scalar) -> bool:
    """Whether comparing `other` with integers that are held as `floats` could go wrong.

    Rounding keeps the order, so it can only make a tie of two numbers that differ.
    """
    theirs = _large_floats(other, only_changed=not rounded)
    if theirs is None:
        return True
    if not theirs.size:
        return False
    ours = _large_floats(floats, only_changed=False)
    return ours is None or bool(np.isin(ours, theirs).any())
