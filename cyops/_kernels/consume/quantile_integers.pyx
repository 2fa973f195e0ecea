"""Quantiles that lie between two large int64 of opposite signs, whose lowest bits then matter.

The two are the greatest negative item of their lane, and the least of the others. Read as unsigned,
those are its maximum and its minimum, which one more pass finds exactly.
"""

import numpy

cimport numpy as cnp
from libc.math cimport INFINITY, floor, fma
from libc.stdint cimport int64_t, uint64_t

from ..engine.statistic_table import Answer
from .reducers import Reducer

cnp.import_array()

cdef uint64_t LOW_BITS = 0x7FF  # a double holds all the others


cdef double point_between(uint64_t negative, uint64_t other, double share) noexcept:
    """The high parts cancel before anything is rounded."""
    cdef uint64_t gap = other - negative
    cdef double start = <double><int64_t>(negative & ~LOW_BITS)
    cdef double high = fma(<double>(gap & ~LOW_BITS), share, start)
    return high + fma(<double>(gap & LOW_BITS), share, <double>(negative & LOW_BITS))


cdef bint has_infinity(const double* answers, Py_ssize_t n) noexcept:
    cdef Py_ssize_t i
    for i in range(n):
        if answers[i] == INFINITY:
            return True
    return False


def fill_in_cancelled(reduce, q, cnp.ndarray out not None):
    """Replace each infinity in the float64 planes that `write_quantiles` has written.

    `reduce` is the kernel that has the same lanes, with its arguments before the reducer given.
    """
    if out.descr.num != cnp.NPY_DOUBLE or not cnp.PyArray_ISCARRAY(out):
        raise ValueError("out must be contiguous, and hold float64")
    if not has_infinity(<double*>out.data, cnp.PyArray_SIZE(out)):
        return
    cdef double[:, ::1] planes = out.reshape(len(q), -1)
    cdef const double[:] shares = q
    cdef uint64_t[:, ::1] ends = numpy.empty((3, planes.shape[1]), numpy.uint64)
    cdef Py_ssize_t plane, lane
    cdef double place
    reducer = Reducer(numpy.dtype(numpy.uint64), (Answer.MAX, Answer.MIN, Answer.COUNT))
    reduce(reducer, tuple(numpy.asarray(ends)), 0, None)
    for plane in range(planes.shape[0]):
        for lane in range(planes.shape[1]):
            if planes[plane, lane] == INFINITY:
                place = shares[plane] * (ends[2, lane] - 1)
                planes[plane, lane] = point_between(
                    ends[0, lane], ends[1, lane], place - floor(place)
                )
