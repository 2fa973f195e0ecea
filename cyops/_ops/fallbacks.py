"""NumPy's answers for the dtypes that have no kernel: longdouble, strings, objects, structures."""

from typing import Any

import numpy as np

from .._rules.spec import Array


def order_breaks(lanes: Array, strict: bool, descending: bool, nan: str) -> Array:
    """A mask, true at each item that is out of order with the one before it on the last axis."""
    before, after = lanes[..., :-1], lanes[..., 1:]
    low, high = (after, before) if descending else (before, after)
    is_less = np.less if strict else np.less_equal
    is_number = lanes == lanes  # a StringDType's NaN is not even unequal to itself
    breaks = np.zeros(lanes.shape, bool)
    if is_number.all():
        breaks[..., 1:] = ~is_less(low, high)
        return breaks
    number_before, number_after = is_number[..., :-1], is_number[..., 1:]
    numbers = number_before & number_after
    in_order = np.full(numbers.shape, nan == "pass")
    in_order[numbers] = is_less(low[numbers], high[numbers])
    if nan == "last":
        in_order |= ~number_after & (number_before | (not strict))
    breaks[..., 1:] = ~in_order
    return breaks


def copy(source: Array, out: Array) -> None:
    out = out.view()
    out.flags.writeable = True  # ndarray.diagonal makes its views read-only
    np.copyto(out, source, casting="unsafe")


def copy_band(x: Array, low: int, high: int, fill: Array | None, out: Array) -> None:
    if not out.size:
        return
    rows, columns = out.shape[-2:]
    offsets = np.arange(columns) - np.arange(rows)[:, None]
    outside = np.zeros((), x.dtype) if fill is None else fill
    out[...] = np.where((low <= offsets) & (offsets <= high), x, outside)


def sum_diagonals(diagonals: Array, out: Array) -> None:
    total: Any = diagonals.sum(axis=-1, keepdims=True)
    out[...] = total[..., 0]
