"""Lists the runs of hits, from a private bitmap in which the lanes lie end to end.

The n-th first hit and the n-th last hit belong to the same run. So each block of the bitmap lists
the edges that lie in it, and no run needs joining across blocks.
"""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint16_t, uint64_t

from ..engine.bit_table cimport EDGE_MARGIN, Lanes, bit_leaves
from ..engine.bits cimport bitmap_bytes, words_for
from ..engine.leaf_table cimport BATCH, DECODE_SLACK, leaves
from ..engine.memory cimport Part, Span, any_item, claim
from ..engine.space cimport Box, Space
from ..engine.tiling cimport tile_bytes
from ..engine.views cimport as_integers, as_items, as_offsets, as_words, part
from ..produce.evaluator cimport condition_of
from ..produce.hits cimport BlockJob, Segment, is_sparse, pack_segment
from ..produce.scan cimport Scan

cnp.import_array()

cdef enum:  # the edges of a run
    FIRST_HIT
    LAST_HIT
    N_EDGES


cdef class EdgeJob(BlockJob):
    cdef Lanes lanes
    cdef int64_t[::1] edges_before  # each block, of each kind; then their totals
    cdef Part room
    cdef Part edges[N_EDGES]

    cdef void take(self, Runs runs) noexcept:
        cdef int edge
        self.segment, self.lanes, self.edges_before = runs.segment, runs.lanes, runs.edges_before
        self.room = self.reserve(8 * (words_for(self.longest_block()) + EDGE_MARGIN))
        for edge in range(N_EDGES):
            self.edges[edge] = self.reserve(bitmap_bytes(self.longest_block()))

    cdef uint64_t[::1] marks(self, int edge, char* scratch) noexcept nogil:
        return as_words(claim(scratch, self.edges[edge]))

    cdef Py_ssize_t mark_edges(self, Py_ssize_t block, char* scratch) noexcept nogil:
        """Fill the `marks` of a block, and return its size."""
        cdef Py_ssize_t start = block * self.segment.block_size
        cdef Py_ssize_t size = min(self.segment.block_size, self.segment.size - start)
        bit_leaves.find_edges(
            self.segment.bits,
            self.lanes,
            start >> 6,
            as_words(claim(scratch, self.room)),
            part(self.marks(FIRST_HIT, scratch), 0, words_for(size)),
            part(self.marks(LAST_HIT, scratch), 0, words_for(size)),
        )
        return size


@cython.final
cdef class CountEdges(EdgeJob):
    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef Py_ssize_t size = self.mark_edges(block, scratch)
        cdef int edge
        for edge in range(N_EDGES):
            self.edges_before[N_EDGES * (block + 1) + edge] = leaves.count_bits(
                self.marks(edge, scratch), 0, size
            )


@cython.final
cdef class ListEdges(EdgeJob):
    cdef Space space
    cdef any_item[::1] out
    cdef Py_ssize_t n_runs
    cdef Part offsets
    cdef Part coordinates

    cdef void write(
        self, int edge, uint16_t[::1] offsets, const Box* box, Py_ssize_t place, char* scratch
    ) noexcept nogil:
        """A first hit gives all of its coordinates, and a last hit only the stop."""
        cdef uint16_t[::1] coordinates = as_offsets(claim(scratch, self.coordinates))
        cdef Py_ssize_t n = offsets.shape[0], last_axis = box.ndim - 1
        cdef Py_ssize_t past_start = box.start[last_axis] + 1
        leaves.unravel(offsets, box.ndim, box.extent, coordinates)
        if edge == FIRST_HIT:
            leaves.write_indices[8](
                coordinates, n, box.ndim, box.start, self.out, place, self.n_runs
            )
        else:
            coordinates = part(coordinates, last_axis * BATCH, n)
            place += box.ndim * self.n_runs
            leaves.write_indices[8](coordinates, n, 1, &past_start, self.out, place, self.n_runs)

    cdef void list_edges(self, int edge, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef uint16_t[::1] offsets = as_offsets(claim(scratch, self.offsets))
        cdef Py_ssize_t place = self.edges_before[N_EDGES * block + edge]
        cdef Py_ssize_t stop = self.edges_before[N_EDGES * (block + 1) + edge]
        cdef Py_ssize_t bit = 0, block_size = self.segment.block_size, n_found, first, n
        cdef bint sparse = is_sparse(stop - place, block_size)
        cdef Box box
        box.size = 0
        while place < stop and self.segment.next_run(self.space, block, &bit, &box):
            n_found = leaves.decode(
                self.marks(edge, scratch), bit - block * block_size, box.size, sparse, offsets
            )
            first = 0
            while first < n_found:
                n = min(n_found - first, <Py_ssize_t>BATCH)
                self.write(edge, part(offsets, first, n), &box, place + first, scratch)
                first += n
            place += n_found

    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef const int64_t[::1] counts = part(self.edges_before, N_EDGES * block, 2 * N_EDGES)
        if counts[FIRST_HIT] + counts[LAST_HIT] < counts[N_EDGES] + counts[N_EDGES + LAST_HIT]:
            self.mark_edges(block, scratch)
            self.list_edges(FIRST_HIT, block, scratch)
            self.list_edges(LAST_HIT, block, scratch)


cdef class Runs:
    """The runs of at least `min_length` hits along an axis, or in the flattened array if None."""

    cdef readonly Py_ssize_t count
    cdef Space space  # with the lanes along its last axis
    cdef Segment segment
    cdef Lanes lanes
    cdef cnp.ndarray counts
    cdef int64_t[::1] edges_before

    def __cinit__(self, source, axis, Py_ssize_t min_length):
        cdef Scan scan = condition_of(source)
        cdef int moved
        self.space = Space.__new__(Space)
        if axis is None:
            self.space.open(1, &scan.size, 0)
        elif 0 <= axis < scan.ndim:
            for moved in range(axis, scan.ndim - 1):
                scan.swap_axes(moved)
            self.space.open(scan.ndim, scan.shape, 0)
        else:
            raise ValueError(f"a space of {scan.ndim} axes has no axis {axis}")
        self.lanes = Lanes(self.space.shape[self.space.ndim - 1], max(min_length, 1))
        if scan.size and min_length <= self.lanes.length:
            scan.merge_axes()
            self.segment = pack_segment(scan, 0, scan.size, tile_bytes)
            self.count_edges()

    cdef int count_edges(self) except -1:
        cdef CountEdges job = CountEdges.__new__(CountEdges)
        cdef Py_ssize_t i, n = N_EDGES * (self.segment.n_blocks + 1)
        self.counts = numpy.zeros(n, numpy.int64)
        self.edges_before = as_integers(Span(self.counts.data, 8 * n))
        job.take(self)
        job.run_tasks(self.segment.n_blocks, job.longest_block() // 2)
        for i in range(N_EDGES, n):
            self.edges_before[i] += self.edges_before[i - N_EDGES]
        self.count = self.edges_before[n - 1]
        return 0

    def write(self, cnp.ndarray out not None):
        """Fill int64 rows: the runs' indices on each other axis, their starts, and their stops."""
        cdef Py_ssize_t n_indices = self.count * (self.space.ndim + 1)
        cdef ListEdges job = ListEdges.__new__(ListEdges)
        if cnp.PyArray_NBYTES(out) != 8 * n_indices or not cnp.PyArray_ISCARRAY(out):
            raise ValueError(f"out must be contiguous, with {n_indices} int64")
        if not self.count:
            return
        job.take(self)
        job.space, job.n_runs = self.space, self.count
        job.out = as_items(Span(out.data, 8 * n_indices), n_indices, 8)
        job.offsets = job.reserve(sizeof(uint16_t) * (job.longest_block() + DECODE_SLACK))
        job.coordinates = job.reserve(sizeof(uint16_t) * BATCH * self.space.ndim)
        job.run_tasks(
            self.segment.n_blocks, job.longest_block() + 8 * n_indices // self.segment.n_blocks
        )
