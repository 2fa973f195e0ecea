cimport numpy as cnp
from libc.stdint cimport int32_t

from ..engine.kinds cimport Kind
from ..engine.leaf_table cimport Grid
from ..engine.memory cimport any_item


cdef class Edges:
    cdef readonly cnp.ndarray values  # the starts, and then the last edge
    cdef Kind kind
    cdef const any_item[::1] items
    cdef Grid grid
    # For each cell, the first of the `window` starts that its items must be compared with. It is
    # empty if each cell holds just the start of its own number.
    cdef const int32_t[::1] firsts
    cdef int32_t window

    cdef cnp.ndarray lay_grid(self, double low, double high, Py_ssize_t n_cells)
    cdef void find_bins(self, const any_item[::1] items, any_item[::1] bins) noexcept nogil
