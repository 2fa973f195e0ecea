"""Tiles over batches of matrices, and the op that writes them with a new diagonal."""

cimport cython
cimport numpy as cnp

from ..engine.tiling cimport tile_bytes
from ..engine.space cimport resize
from ..engine.transfer cimport converts, copy_box

cnp.import_array()

cdef char ZERO_ITEM[16]


cdef class BandJob(Job):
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
        self.n_tasks = space.n_tiles
        self.task_bytes = 2 * space.tile_size * space.widest

    cdef Band band_in(self, const Box* box) noexcept nogil:
        """The band as it lies in a tile."""
        cdef Py_ssize_t shift = box.start[box.ndim - 2] - box.start[box.ndim - 1]
        return Band(
            box.extent[box.ndim - 2], box.extent[box.ndim - 1], self.low + shift, self.high + shift
        )


@cython.final
cdef class SetDiagonal(BandJob):
    """Writes the diagonal while its tile is still in the cache."""

    cdef const Operand* x
    # These two are indexed by the row alone.
    cdef Operand* values
    cdef Operand* diagonal

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t first, stop
        cdef Band band
        cdef Box box
        self.space.tile(task, &box)
        copy_box(self.x, self.out, &box, scratch, self.scratch_bytes)
        band = self.band_in(&box)
        first, stop = max(-band.low, 0), min(band.columns - band.low, band.rows)
        if first < stop:
            resize(&box, box.ndim - 2, box.start[box.ndim - 2] + first, stop - first)
            resize(&box, box.ndim - 1, 0, 1)
            copy_box(self.values, self.diagonal, &box, scratch, self.scratch_bytes)


def set_diagonal(
    cnp.ndarray x, cnp.ndarray values not None, Py_ssize_t offset, cnp.ndarray out not None
):
    """Write x to a separate `out`, with `values` on one diagonal. Both inputs broadcast.

    An x of None stands for zeros. The offset is no further out than the matrix is large.
    """
    cdef SetDiagonal job = SetDiagonal.__new__(SetDiagonal)
    cdef int row_axis = out.ndim - 2
    cdef int axis
    job.open(out, offset, offset)
    if job.space.size == 0:
        return
    job.x = job.add_zeros(out) if x is None else job.space.add(x)
    job.values = job.space.add_unbound(values, out.descr)
    for axis in range(values.ndim):
        if values.shape[axis] > 1:
            job.values.strides[row_axis + 1 - values.ndim + axis] = values.strides[axis]
    job.values.data += min(offset, 0) * job.values.strides[row_axis]
    job.diagonal = job.space.add(out)
    job.diagonal.data += offset * job.out.strides[row_axis + 1]
    job.diagonal.strides[row_axis] += job.out.strides[row_axis + 1]
    job.diagonal.strides[row_axis + 1] = 0
    job.values.passive = job.diagonal.passive = True
    job.cut_tiles(2 * tile_bytes)
    if converts(job.x) or converts(job.values):
        job.scratch_bytes = job.space.buffer_bytes()
    job.run()
