cimport numpy as cnp

from .kinds cimport Kind
from .leaf_table cimport TickScale
from .memory cimport Span

ctypedef struct Cast:
    Kind source
    Kind target
    TickScale scale  # between time units


cdef Kind kind_of(cnp.dtype dtype) except -1
cdef int plan_cast(Cast* cast, cnp.dtype source, cnp.dtype target) except -1
cdef Kind step_towards(Kind kind, Kind target) noexcept nogil
cdef Span convert(const Cast* step, Span items, Py_ssize_t n, Span out) noexcept nogil
cdef Span apply_cast(
    const Cast* cast, Span items, Py_ssize_t n, Span buffer, Span spare
) noexcept nogil


cdef inline Cast plain_cast(Kind source, Kind target) noexcept nogil:
    return Cast(source, target, TickScale(0, 1, 1))


cdef inline bint rescales(const Cast* cast) noexcept nogil:
    return cast.scale.months != 0 or cast.scale.numerator != cast.scale.denominator


cdef inline bint changes_items(const Cast* cast) noexcept nogil:
    return cast.source != cast.target or rescales(cast)
