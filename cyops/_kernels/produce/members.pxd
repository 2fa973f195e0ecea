cimport numpy as cnp
from libc.stdint cimport uint8_t, uint64_t

from ..engine.kinds cimport Kind
from ..engine.memory cimport any_item


cdef class Members:
    cdef readonly cnp.ndarray values
    cdef Kind kind
    cdef const any_item[::1] members  # sorted; or with a table, the least comes first
    cdef const uint8_t[::1] table

    cdef void look_up(self, const any_item[::1] items, uint64_t[::1] words) noexcept nogil
