"""The order checks: searches for a pair that is out of order."""

cimport numpy as cnp

from ..engine.leaf_table cimport FIRST, NONE
from ..produce cimport pairs
from .lanes cimport answer_scan
from .searches cimport find_in

cnp.import_array()


cdef pairs.Order order_of(bint strict, bint descending, int nan_rule) noexcept:
    cdef pairs.Order order
    order.strict, order.descending, order.nan_rule = strict, descending, <pairs.NanRule>nan_rule
    return order


def first_break(source, bint strict, bint descending, int nan_rule):
    """The least flat index that is out of order with the one before it, or -1."""
    cdef pairs.Order order = order_of(strict, descending, nan_rule)
    cdef Py_ssize_t pair = find_in(pairs.flat_breaks(source, order), False)
    return pair + (pair >= 0)


def lane_breaks(
    source, bint strict, bint descending, int nan_rule, int axis, cnp.ndarray out not None
):
    """Write each lane's first break to an int64 `out`, or whether it has none to a bool one."""
    cdef pairs.Order order = order_of(strict, descending, nan_rule)
    answer_scan(
        pairs.lane_breaks(source, order), NONE if out.descr.kind == c"b" else FIRST, (axis,), out
    )
