cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t

from ..engine.jobs cimport Job
from ..engine.space cimport Box, Space
from .scan cimport Scan

cdef enum:
    # With fewer hits than one in this many, going to each beats going through everything.
    SPARSE_RATIO = 24


cdef inline bint is_sparse(Py_ssize_t n_hits, Py_ssize_t size) noexcept nogil:
    return n_hits * SPARSE_RATIO < size


@cython.no_gc
cdef class Segment:
    cdef Py_ssize_t start  # the flat index of bit 0
    cdef Py_ssize_t size
    cdef Py_ssize_t block_size
    cdef Py_ssize_t n_blocks
    cdef cnp.ndarray memory
    cdef uint64_t[::1] bits
    cdef uint64_t[::1] hits_before  # each block, counting earlier segments; then the total

    cdef bint is_sparse(self, Py_ssize_t block) noexcept nogil
    cdef bint next_run(
        self, Space space, Py_ssize_t block, Py_ssize_t* bit, Box* run
    ) noexcept nogil


@cython.no_gc
cdef class BlockJob(Job):
    cdef Segment segment

    cdef Py_ssize_t longest_block(self) noexcept
    cdef int run_blocks(
        self, double item_bytes, Py_ssize_t hit_bytes, Py_ssize_t tasks_per_block=*
    ) except -1


@cython.no_gc
cdef class Hits:
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t block_size
    cdef list segments


cdef Segment pack_segment(Scan scan, Py_ssize_t start, Py_ssize_t most, Py_ssize_t block_size)
