from .scan cimport Scan

# What to make of a pair that holds a NaN.
cpdef enum NanRule:
    FAIL
    LAST
    PASS

ctypedef struct Order:
    bint strict
    bint descending
    NanRule nan_rule


cdef Scan flat_breaks(object source, Order order)
cdef Scan lane_breaks(object source, Order order)
