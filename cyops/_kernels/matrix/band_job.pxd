cimport numpy as cnp

from ..engine.jobs cimport TileJob
from ..engine.memory cimport Part
from ..engine.space cimport Box, Operand

ctypedef struct Band:
    # The items of a (rows, columns) matrix with low <= column - row <= high.
    Py_ssize_t rows
    Py_ssize_t columns
    Py_ssize_t low
    Py_ssize_t high


cdef class BandJob(TileJob):
    cdef const Operand* out
    cdef Py_ssize_t low
    cdef Py_ssize_t high
    cdef Part buffer

    cdef int open(self, cnp.ndarray out, Py_ssize_t low, Py_ssize_t high) except -1
    cdef const Operand* add_zeros(self, cnp.ndarray like) except NULL
    cdef void cut_tiles(self, Py_ssize_t n_bytes) noexcept
    cdef Band band_in(self, const Box* box) noexcept nogil
