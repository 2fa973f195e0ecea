cimport numpy as cnp

from ..engine.leaf_table cimport Block
from ..engine.space cimport Box, Operand
from ..produce.scan cimport Scan, ScanJob

cdef enum:
    # The most work in one task, in bytes moved, which keeps Ctrl-C prompt.
    MAX_SLICE_COST = 1 << 26

cdef enum:  # the groups of axes
    STACKS
    ROWS
    COLUMNS


cdef class LaneJob(ScanJob):
    cdef int first_row_axis
    cdef int first_column_axis
    cdef Py_ssize_t row_tiles  # along a lane
    cdef Py_ssize_t column_tiles
    cdef Py_ssize_t lane_tiles  # across the lanes

    cdef int take_lanes(self, Scan scan, tuple axes) except -1
    cdef Operand* add_answers(self, cnp.ndarray out, int width=*) except NULL
    cdef void group_axes(self) noexcept
    cdef void merge_groups(self) noexcept
    cdef void count_tiles(self) noexcept
    cdef Py_ssize_t bounded_slice(self, Py_ssize_t n_tiles) noexcept
    cdef Block block_of(self, const Py_ssize_t* extent) noexcept nogil
    cdef void tile_at(self, Py_ssize_t lane_tile, Py_ssize_t row_tile, Box* box) noexcept nogil
    cdef void lanes_of(self, Py_ssize_t lane_tile, Box* lanes) noexcept nogil


cdef inline Py_ssize_t staggered(Py_ssize_t n_lanes) noexcept:
    """Round down to an odd multiple of 64, which spreads a tile's rows over the cache's sets."""
    return (n_lanes - 64) // 128 * 128 + 64 if n_lanes > 64 else n_lanes
