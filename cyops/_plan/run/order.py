"""Checking whether values are in order."""

import numpy as np

from ..._arrays.output import allocate
from ..._graph.building import Operand
from ..._kernels.consume.order import first_break, lane_breaks
from ..._kernels.produce.pairs import NanRule
from ..._kernels.types import Array
from ..._rules.dtypes import BOOL, INT64
from ..._rules.find import Search
from ..._rules.order import Ordering
from ..sources import items_of, values_of
from .find import Found, find_first

_NAN_RULES = {"fail": NanRule.FAIL, "last": NanRule.LAST, "pass": NanRule.PASS}


def _breaks_in_numpy(lanes: Array, strict: bool, descending: bool, nan: str) -> Array:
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


def check_order(request: Ordering, x: Operand) -> Found | np.bool_:
    """The first break of each lane, or whether it has none if the result is bool."""
    shape, dtype, axis, strict, descending, nan, on_kernels = request
    if not on_kernels:
        lanes = values_of(x).ravel() if axis is None else np.moveaxis(values_of(x), axis, -1)
        search = Search(shape, INT64, None if axis is None else lanes.ndim - 1)
        first = find_first(search, _breaks_in_numpy(lanes, strict, descending, nan))
    elif axis is None:
        first = first_break(items_of(x), strict, descending, _NAN_RULES[nan])
    else:
        result = allocate(shape, dtype)
        lane_breaks(items_of(x), strict, descending, _NAN_RULES[nan], axis, result)
        return result if shape else result[()]
    return first < 0 if dtype == BOOL else first
