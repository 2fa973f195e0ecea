cimport cython
from libc.stdint cimport uint64_t

from ..engine.jobs cimport Job, TileJob
from ..engine.space cimport Box
from ..engine.tiling cimport TiledSpace

cdef enum:
    # A scan that only reads takes tiles this many times the usual size. Nothing need stay in the
    # L1 cache, and the streams of a leaf lie far enough apart for the prefetcher.
    SCAN_TILES = 4


cdef class Scan(TiledSpace):
    # Whether bit i is about the pair of items i and i + 1 along the lanes.
    cdef bint pairs

    cdef void reserve(self, Job job) noexcept
    cdef void start(self, char* scratch) noexcept nogil
    cdef int raise_failure(self) except -1
    cdef uint64_t[::1] bits(self, const Box* box, char* scratch) noexcept nogil
    cdef Py_ssize_t count(self, const Box* box, char* scratch) noexcept nogil
    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil


@cython.no_gc
cdef class ScanJob(TileJob):
    cdef Scan scan

    cdef int consume(self, Scan scan) except -1
