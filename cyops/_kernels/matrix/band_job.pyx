"""The base of the jobs that write batches of matrices."""

cimport numpy as cnp

from ..engine.tiling cimport TiledSpace

cnp.import_array()

cdef char ZERO_ITEM[16]


cdef class BandJob(TileJob):
    """Writes a batch of matrices tile by tile, treating some of their diagonals apart."""

    cdef int open(self, cnp.ndarray out, Py_ssize_t low, Py_ssize_t high) except -1:
        self.space = TiledSpace.__new__(TiledSpace)
        self.space.open_like(out, 4)
        self.space.group[out.ndim - 2], self.space.group[out.ndim - 1] = 1, 2
        self.out, self.low, self.high = self.space.add(out), low, high
        return 0

    cdef const Operand* add_zeros(self, cnp.ndarray like) except NULL:
        cdef Operand* zeros = self.space.add_unbound(like, None)
        zeros.data = ZERO_ITEM
        return zeros

    cdef void cut_tiles(self, Py_ssize_t n_bytes) noexcept:
        """Keep small matrices whole, whatever the layout."""
        cdef TiledSpace space = self.space
        cdef Py_ssize_t matrix_size
        space.merge_axes()
        matrix_size = space.shape[space.ndim - 2] * space.shape[space.ndim - 1]
        space.begin_tiles(space.items_in(n_bytes))
        if 32 * matrix_size <= space.budget:
            space.widen_run(space.ndim - 2, space.ndim, matrix_size)
        space.finish_tiles()

    cdef Band band_in(self, const Box* box) noexcept nogil:
        """The band as it lies in a tile."""
        cdef Py_ssize_t shift = box.start[box.ndim - 2] - box.start[box.ndim - 1]
        return Band(
            box.extent[box.ndim - 2], box.extent[box.ndim - 1], self.low + shift, self.high + shift
        )
