"""The second pass of argwhere and its kin: from a bitmap to coordinates."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint16_t

from ..engine.leaf_table cimport BATCH, DECODE_SLACK, leaves
from ..engine.memory cimport Part, Span, any_item, claim
from ..engine.space cimport Box, Space
from ..engine.views cimport as_items, as_offsets, part
from ..produce.hits cimport BlockJob, Hits, Segment

cnp.import_array()


@cython.final
cdef class Decode(BlockJob):
    cdef Space space
    cdef any_item[::1] out
    cdef int width
    cdef Py_ssize_t n_rows
    cdef Py_ssize_t vector_length  # 0 if `out` has a row for each hit, not a vector for each axis
    cdef Part offsets
    cdef Part coordinates

    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef uint16_t[::1] offsets = as_offsets(claim(scratch, self.offsets))
        cdef uint16_t[::1] coordinates = as_offsets(claim(scratch, self.coordinates))
        cdef Py_ssize_t row = self.segment.hits_before[block]
        cdef Py_ssize_t stop = min(<Py_ssize_t>self.segment.hits_before[block + 1], self.n_rows)
        cdef bint sparse = self.segment.is_sparse(block)
        cdef Py_ssize_t bit = 0, n_hits, first, n
        cdef Box run
        run.size = 0
        while row < stop and self.segment.next_run(self.space, block, &bit, &run):
            n_hits = leaves.decode(self.segment.bits, bit, run.size, sparse, offsets)
            n_hits, first = min(n_hits, stop - row), 0
            while first < n_hits:
                n = min(n_hits - first, <Py_ssize_t>BATCH)
                leaves.unravel(part(offsets, first, n), run.ndim, run.extent, coordinates)
                leaves.write_indices[self.width](
                    coordinates, n, run.ndim, run.start, self.out, row + first, self.vector_length
                )
                first += n
            row += n_hits


def write_indices(Hits hits not None, tuple shape, cnp.ndarray out not None):
    """Fill the integers `out`, of shape (hits.count, len(shape)) and contiguous in either order."""
    cdef Space space = Space.__new__(Space)
    cdef Span memory = Span(out.data, cnp.PyArray_NBYTES(out))
    cdef int width = out.descr.itemsize
    cdef Segment segment
    cdef Decode job
    if not hits.count or not shape:
        return
    if cnp.PyArray_SIZE(out) != hits.count * len(shape) or not cnp.PyArray_ISONESEGMENT(out):
        raise ValueError("out must be contiguous, with an index for each hit and axis")
    space.open_shape(shape, 0)
    for segment in hits.segments:
        job = Decode.__new__(Decode)
        job.space, job.segment, job.width, job.n_rows = space, segment, width, hits.count
        job.out = as_items(memory, hits.count * space.ndim, width)
        job.vector_length = hits.count if cnp.PyArray_IS_F_CONTIGUOUS(out) else 0
        job.offsets = job.reserve(sizeof(uint16_t) * (job.longest_block() + DECODE_SLACK))
        job.coordinates = job.reserve(sizeof(uint16_t) * BATCH * space.ndim)
        job.run_blocks(0.5, space.ndim * width)
