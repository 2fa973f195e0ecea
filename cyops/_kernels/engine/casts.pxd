cimport numpy as cnp
from libc.stdint cimport int64_t

from .dispatch cimport Kind

ctypedef struct Cast:
    Kind source
    Kind target
    # Between time units; see time_units.tick_scale.
    int64_t months
    int64_t numerator
    int64_t denominator


cdef Kind kind_of(cnp.dtype dtype) noexcept
cdef int plan_cast(Cast* cast, cnp.dtype source, cnp.dtype target) except -1
cdef const char* apply_cast(
    const Cast* cast, const char* items, Py_ssize_t n, char* buffer, char* spare
) noexcept nogil


cdef inline bint rescales(const Cast* cast) noexcept nogil:
    return cast.months != 0 or cast.numerator != cast.denominator


cdef inline bint changes_items(const Cast* cast) noexcept nogil:
    return cast.source != cast.target or rescales(cast)
