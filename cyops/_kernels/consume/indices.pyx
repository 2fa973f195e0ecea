"""The second pass of argwhere and its kin: from a bitmap to coordinates."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from ..engine.casts cimport kind_of
from ..engine.dispatch cimport *
from ..produce.hits cimport Hits, Segment
from ..engine.schedule cimport Schedule as Job, whole_lines
from ..engine.space cimport Box, Space

cnp.import_array()

ctypedef fused index_t:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t


@cython.final
cdef class Decode(Job):
    cdef Space space
    cdef Segment segment
    cdef Plane out
    cdef int width
    cdef Py_ssize_t n_rows
    cdef Py_ssize_t offsets_bytes

    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef uint16_t* offsets = <uint16_t*>scratch
        cdef uint16_t* coordinates = <uint16_t*>(scratch + self.offsets_bytes)
        cdef Py_ssize_t row = self.segment.hits_before[block]
        cdef Py_ssize_t stop = min(<Py_ssize_t>self.segment.hits_before[block + 1], self.n_rows)
        cdef bint sparse = self.segment.is_sparse(block)
        cdef Py_ssize_t bit = 0, n_hits, batch, first, n
        cdef Plane out = self.out
        cdef Box run
        run.size = 0
        while row < stop and self.segment.next_run(self.space, block, &bit, &run):
            n_hits = leaves.decode(&self.segment.bits[0], bit, run.size, sparse, offsets)
            n_hits = min(n_hits, stop - row)
            for batch in range((n_hits + BATCH - 1) // BATCH):
                first = batch * BATCH
                n = min(n_hits - first, <Py_ssize_t>BATCH)
                leaves.unravel(offsets + first, n, run.ndim, run.extent, coordinates)
                out.data = self.out.data + (row + first) * out.row_stride
                leaves.write_indices(self.width, out, n, run.ndim, coordinates, run.start)
            row += n_hits


cdef int decode_into(Hits hits, tuple shape, index_t[:, :] out) except -1:
    cdef Space space = Space.__new__(Space)
    cdef Segment segment
    cdef Decode job
    cdef Py_ssize_t n_hits
    space.open_shape(shape, 0)
    for segment in hits.segments:
        job = Decode.__new__(Decode)
        job.space, job.segment = space, segment
        job.out = Plane(<char*>&out[0, 0], out.strides[0], out.strides[1])
        job.width, job.n_rows = sizeof(index_t), out.shape[0]
        job.n_tasks = segment.n_blocks
        n_hits = segment.hits_before[segment.n_blocks] - segment.hits_before[0]
        job.task_bytes = (
            segment.size // 2 + n_hits * space.ndim * sizeof(index_t)
        ) // segment.n_blocks
        job.offsets_bytes = whole_lines(2 * (min(segment.block_size, segment.size) + DECODE_SLACK))
        job.scratch_bytes = job.offsets_bytes + 2 * BATCH * space.ndim
        job.run()
    return 0


def write_indices(Hits hits not None, tuple shape, cnp.ndarray out not None):
    """Fill `out`, of shape (hits.count, len(shape)) and contiguous in either order."""
    # Cython's own dispatch on a fused memoryview would double the cost of a small call.
    cdef Kind kind = kind_of(out.descr)
    if not hits.count or not shape:
        return
    if kind == INT64:
        decode_into[int64_t](hits, shape, out)
    elif kind == INT32:
        decode_into[int32_t](hits, shape, out)
    elif kind == INT16:
        decode_into[int16_t](hits, shape, out)
    elif kind == INT8:
        decode_into[int8_t](hits, shape, out)
    elif kind == UINT64:
        decode_into[uint64_t](hits, shape, out)
    elif kind == UINT32:
        decode_into[uint32_t](hits, shape, out)
    elif kind == UINT16:
        decode_into[uint16_t](hits, shape, out)
    else:
        decode_into[uint8_t](hits, shape, out)
