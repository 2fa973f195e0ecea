"""Writes matrices with a new diagonal."""

cimport cython
cimport numpy as cnp

from ..engine.memory cimport Span, claim
from ..engine.space cimport Box, Operand, resize
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport converts, copy_box
from .band_job cimport Band, BandJob

cnp.import_array()


@cython.final
cdef class SetDiagonal(BandJob):
    """Writes the diagonal while its tile is still in the cache."""

    cdef const Operand* x
    # These two are indexed by the row alone.
    cdef Operand* values
    cdef Operand* diagonal

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Span buffer = claim(scratch, self.buffer)
        cdef Band band = self.band_in(tile)
        cdef Py_ssize_t first, stop
        cdef Box box = tile[0]
        copy_box(self.x, self.out, tile, buffer)
        first, stop = max(-band.low, 0), min(band.columns - band.low, band.rows)
        if first < stop:
            resize(&box, box.ndim - 2, box.start[box.ndim - 2] + first, stop - first)
            resize(&box, box.ndim - 1, 0, 1)
            copy_box(self.values, self.diagonal, &box, buffer)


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
    if converts(job.x, job.out) or converts(job.values, job.out):
        job.buffer = job.reserve(job.space.buffer_bytes())
    job.run_tiles()
