"""The second pass of boolean_mask for an expression: computes the blocks that have hits."""

cimport cython
cimport numpy as cnp

from ..engine.casts cimport kind_of
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport Part, Span, claim, subspan
from ..engine.space cimport Box
from ..engine.tiling cimport tile_bytes
from ..engine.views cimport as_items
from ..produce.evaluator cimport Evaluator, values_of
from ..produce.hits cimport BlockJob, Hits, Segment

cnp.import_array()


@cython.final
cdef class Compress(BlockJob):
    cdef Evaluator source
    cdef Span out
    cdef Part room

    cdef void start(self, char* scratch) noexcept nogil:
        self.source.start(scratch)

    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef Py_ssize_t hit = self.segment.hits_before[block]
        cdef Py_ssize_t last_hit = self.segment.hits_before[block + 1]
        cdef Py_ssize_t bit = block * self.segment.block_size
        cdef Py_ssize_t n_left, stop = min(bit + self.segment.block_size, self.segment.size)
        cdef int width = self.source.width
        cdef Span items, out
        cdef Box run
        while hit < last_hit:
            n_left = last_hit - hit
            self.source.flat_box(
                self.segment.start + bit, min(stop - bit, self.source.tile_size), &run
            )
            if leaves.first_bit(self.segment.bits, bit, bit + run.size) >= 0:
                items = self.source.values(&run, scratch, claim(scratch, self.room))
                out = subspan(self.out, hit * width, n_left * width)
                hit += leaves.compress[width](
                    self.segment.bits,
                    bit,
                    as_items(items, run.size, width),
                    as_items(out, n_left, width),
                )
            bit += run.size


def compress(Hits hits not None, source, cnp.ndarray out not None):
    """Write the values at the hits of a mask over the same shape, found without a limit."""
    cdef Evaluator scan = values_of(source)
    cdef Segment segment
    cdef Compress job
    if kind_of(out.descr) != scan.kind or not cnp.PyArray_ISCARRAY(out):
        raise TypeError("out must be contiguous, with the dtype of the values")
    if cnp.PyArray_SIZE(out) != hits.count:
        raise ValueError(f"out must have an item for each of {hits.count} hits")
    scan.merge_axes()
    for segment in hits.segments:
        job = Compress.__new__(Compress)
        job.source, job.segment, job.out = scan, segment, Span(out.data, cnp.PyArray_NBYTES(out))
        scan.tile_size = min(scan.items_in(2 * tile_bytes), job.longest_block())
        scan.reserve(job)
        job.room = job.reserve(scan.tile_size * scan.width)
        job.run_blocks(<double>scan.tile_cost() / scan.tile_size, scan.width)
        scan.raise_failure()
