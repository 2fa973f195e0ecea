"""The edges of bins, which a tile's items can be placed among.

A multiplication puts each item in a cell of an even grid. However that rounds, it keeps the order,
so only the edges in the same cell remain to be compared with the item, and the bin is exact.
"""

import numpy

cimport cython
cimport numpy as cnp
from libc.float cimport FLT_MAX
from libc.stdint cimport INT32_MAX

from ..engine.casts cimport kind_of
from ..engine.kinds cimport FLOAT32
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport Span
from ..engine.views cimport as_items

cnp.import_array()

cdef enum:
    MAX_CELLS = 1 << 22  # float32 counts this far exactly
    # Uneven bins get this many cells each, so that few edges share one.
    CELLS_PER_BIN = 8


cdef any_item[::1] items_of(cnp.ndarray vector):
    return as_items(Span(vector.data, vector.nbytes), len(vector), vector.itemsize)


@cython.final
cdef class Edges:
    """Takes a vector of the bins' starts, which do not decrease, and the last item that counts."""

    def __cinit__(self, cnp.ndarray starts not None, last):
        self.kind = kind_of(starts.descr)
        if leaves.find_cells[self.kind] == NULL or not cnp.PyArray_ISNOTSWAPPED(starts):
            raise TypeError(f"edges cannot have dtype {starts.descr}")
        if last.dtype != starts.descr or last.ndim:
            raise TypeError(f"the last edge must be one item of dtype {starts.descr}")
        if starts.ndim != 1 or not 0 < len(starts) < INT32_MAX:
            raise ValueError("starts must be a vector with at least one edge, and under 2**31")
        self.values = numpy.append(starts, last)
        self.items = items_of(self.values)
        starts = self.values[: len(starts)]
        finite = starts[numpy.isfinite(starts)]
        cdef Py_ssize_t n = len(starts)
        cdef double low = 0, high = 0
        if len(finite):
            low, high = finite.item(0), finite.item(-1)
        cdef double half_bin = (high - low) / max(2 * (n - 1), 1)
        cells = self.lay_grid(low - half_bin, high + half_bin, n)
        self.firsts, self.window = numpy.empty(0, numpy.int32), 1
        if (cells != numpy.arange(n)).any():
            cells = self.lay_grid(low, high, CELLS_PER_BIN * n)
            counts = numpy.bincount(cells, minlength=self.grid.n_cells)
            self.window = counts.max()
            self.firsts = (counts.cumsum() - counts).clip(0, n - self.window).astype(numpy.int32)

    def __reduce__(self):
        starts, last = numpy.split(self.values, [-1])
        return Edges, (starts, last.reshape(()))

    cdef cnp.ndarray lay_grid(self, double low, double high, Py_ssize_t n_cells):
        """Returns the cell of each start."""
        cdef cnp.ndarray cells = numpy.empty(len(self.values) - 1, numpy.int32)
        n_cells = min(n_cells, <Py_ssize_t>MAX_CELLS)
        self.grid = Grid(low, n_cells / (high - low), n_cells)
        if not 0 < self.grid.scale < FLT_MAX or (self.kind == FLOAT32 and low < -FLT_MAX):
            self.grid = Grid(0, 0, 1)
        starts = self.values[: len(cells)]
        leaves.find_cells[self.kind](items_of(starts), self.grid, items_of(cells))
        return cells

    cdef void find_bins(self, const any_item[::1] items, any_item[::1] bins) noexcept nogil:
        leaves.find_cells[self.kind](items, self.grid, bins)
        leaves.settle_bins[self.kind](items, self.items, self.firsts, self.window, bins)
