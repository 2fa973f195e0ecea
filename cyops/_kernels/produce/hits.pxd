from libc.stdint cimport uint64_t

from .scan cimport Scan
from ..engine.schedule cimport Schedule as Job
from ..engine.space cimport Box, Space


cdef class Segment:
    cdef Py_ssize_t start  # the flat index of bit 0
    cdef Py_ssize_t size
    cdef Py_ssize_t block_size
    cdef Py_ssize_t n_blocks
    cdef uint64_t[::1] bits
    cdef uint64_t[::1] hits_before  # each block, counting earlier segments; then the total

    cdef bint is_sparse(self, Py_ssize_t block) noexcept nogil
    cdef bint next_run(
        self, Space space, Py_ssize_t block, Py_ssize_t* bit, Box* run
    ) noexcept nogil


cdef class Hits:
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t block_size
    cdef list segments
