from libc.stdint cimport uint64_t

from ..engine.space cimport Box
from ..engine.tiling cimport TiledSpace

cdef enum:
    # A scan that only reads takes tiles this many times the usual size. Nothing need stay in the
    # L1 cache, and the streams of a leaf lie far enough apart for the prefetcher.
    SCAN_TILES = 4


cdef class Scan(TiledSpace):
    # Whether bit i is about the pair of items i and i + 1 along the lanes.
    cdef bint pairs

    cdef Py_ssize_t tile_cost(self) noexcept
    cdef Py_ssize_t words_bytes(self) noexcept nogil
    cdef Py_ssize_t scratch_bytes(self) noexcept nogil
    cdef uint64_t* evaluate(self, const Box* box, char* scratch) noexcept nogil
    cdef Py_ssize_t count(self, const Box* box, char* scratch) noexcept nogil
    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil


cdef Scan condition_scan(object condition, tuple shape, int n_extra_operands=*)
