from .space cimport Box, Operand, Space

cdef enum:
    MAX_STREAMS = 4

cdef Py_ssize_t tile_bytes
cdef int n_streams


cdef class TiledSpace(Space):
    # The part of the space that the tiles cover.
    cdef Py_ssize_t* region_start
    cdef Py_ssize_t* region_extent
    cdef Py_ssize_t budget  # the most items that a tile may have
    cdef Py_ssize_t* extent  # of a whole tile; those at the far edges are smaller
    cdef Py_ssize_t tile_size
    cdef Py_ssize_t* counts  # of tiles along each axis
    cdef Py_ssize_t n_tiles
    cdef int overlap_axis  # neighbours along it share one index; -1 for none

    cdef int open(self, int ndim, const Py_ssize_t* shape, Py_ssize_t capacity) except -1
    cdef Py_ssize_t items_in(self, Py_ssize_t n_bytes) noexcept
    cdef void begin_tiles(self, Py_ssize_t budget, const Box* region=*) noexcept
    cdef bint widen(self, int axis, Py_ssize_t extent) noexcept
    cdef void widen_run(self, int first, int stop, Py_ssize_t n_items) noexcept
    cdef void widen_in_memory(self, const Operand* operand, Py_ssize_t n_items) noexcept
    cdef void finish_tiles(self) noexcept
    cdef void cut_tiles(self, Py_ssize_t n_bytes) noexcept
    cdef void tile(self, Py_ssize_t index, Box* box) noexcept nogil
    cdef bint is_whole_tile(self, const Box* box) noexcept nogil
    cdef Py_ssize_t tile_cost(self) noexcept
    cdef Py_ssize_t buffer_bytes(self) noexcept
