"""The length of the longest run of hits.

Lanes are cut into pieces, which threads measure in any order. The pieces are then joined in order.
"""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memset

from ..engine.bit_table cimport MAX_PIECE, N_MEASURES, bit_leaves
from ..engine.jobs cimport Job
from ..engine.leaf_table cimport Block
from ..engine.memory cimport Part, Span, claim, subspan
from ..engine.space cimport Box, Operand
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport destination, store
from ..engine.views cimport as_integers, as_offsets, part, view
from ..produce.evaluator cimport condition_of
from ..produce.hits cimport BlockJob, pack_segment
from ..produce.scan cimport SCAN_TILES, Scan
from .lane_job cimport STACKS, LaneJob

cnp.import_array()

cdef enum:
    PIECE_BYTES = 2 * N_MEASURES
    # With fewer columns, vectors of counters would be mostly idle, so tiles are transposed.
    MIN_COLUMNS = 16
    # Counters are loaded and stored once for a tile, which pays over this many rows.
    MIN_ROWS = 4
    # Lanes are cut only as far as it takes to give the threads this many tasks,
    ENOUGH_TASKS = 32
    # and into pieces of at least tile_bytes // this many items, so that joining costs little.
    BYTES_PER_PIECE_ITEM = 256
    # The flattened array is packed this many tile_bytes of bits at a time.
    SEGMENT_TILES = 512


@cython.final
cdef class MeasureLanes(LaneJob):
    cdef const Operand* out
    cdef Py_ssize_t tile_lanes
    cdef Py_ssize_t tiles_per_piece
    cdef Py_ssize_t n_pieces  # in each lane
    cdef Span kept  # the pieces of every task, if a lane has several
    cdef Part pieces
    cdef Part answers

    cdef void arrange(self) noexcept:
        cdef int axis
        self.group_axes()
        if self.block_of(self.scan.shape).columns < MIN_COLUMNS:
            for axis in range(self.first_column_axis, self.scan.ndim):
                self.scan.group[axis] = STACKS
            self.merge_groups()

    cdef void plan(self) noexcept:
        cdef Scan scan = self.scan
        cdef Block whole = self.block_of(scan.shape)
        cdef Py_ssize_t budget = scan.items_in(2 * SCAN_TILES * tile_bytes), rows, n_tiles
        budget = min(budget, tile_bytes // 2 * min(whole.rows, budget))
        scan.begin_tiles(min(budget, MAX_PIECE * min(whole.columns, budget)))
        scan.widen_run(self.first_row_axis, self.first_column_axis, MIN_ROWS)
        scan.finish_tiles()
        self.count_tiles()

        rows = self.block_of(scan.extent).rows
        n_tiles = max(
            (self.row_tiles * self.lane_tiles - 1) // ENOUGH_TASKS + 1,
            tile_bytes // BYTES_PER_PIECE_ITEM // rows,
        )
        self.tiles_per_piece = self.bounded_slice(min(n_tiles, MAX_PIECE // rows))
        self.n_pieces = (self.row_tiles - 1) // self.tiles_per_piece + 1
        self.tile_lanes = scan.tile_size // rows
        self.pieces = self.reserve(self.tile_lanes * PIECE_BYTES)
        self.answers = self.reserve(self.tile_lanes * sizeof(int64_t))

    cdef Span kept_by(self, Py_ssize_t task, const Box* lanes) noexcept nogil:
        return subspan(self.kept, task * self.tile_lanes * PIECE_BYTES, lanes.size * PIECE_BYTES)

    cdef void measure(self, Py_ssize_t task, Span pieces, char* scratch) noexcept nogil:
        cdef Py_ssize_t first = task % self.n_pieces * self.tiles_per_piece
        cdef Py_ssize_t row_tile, n_before = 0
        cdef Block block
        cdef Box box
        memset(pieces.data, 0, pieces.n_bytes)
        for row_tile in range(first, min(first + self.tiles_per_piece, self.row_tiles)):
            self.tile_at(task // self.n_pieces, row_tile, &box)
            block = self.block_of(box.extent)
            bit_leaves.measure_pieces(
                self.scan.bits(&box, scratch), block, n_before, as_offsets(pieces)
            )
            n_before += block.rows

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Block block = self.block_of(self.scan.extent)
        cdef Span pieces, answers
        cdef Box lanes, box
        self.lanes_of(task // self.n_pieces, &lanes)
        if self.n_pieces > 1:
            self.measure(task, self.kept_by(task, &lanes), scratch)
            return
        answers = destination(self.out, &lanes, claim(scratch, self.answers))
        if self.row_tiles == 1 and block.rows < 64 and self.first_column_axis == lanes.ndim:
            self.tile_at(task, 0, &box)
            bit_leaves.longest_in_fields(
                self.scan.bits(&box, scratch), block.rows, as_integers(answers)
            )
        else:
            pieces = subspan(claim(scratch, self.pieces), 0, lanes.size * PIECE_BYTES)
            self.measure(task, pieces, scratch)
            bit_leaves.read_longest(as_offsets(pieces), as_integers(answers))
        store(self.out, &lanes, answers, answers)


@cython.final
cdef class JoinLanes(Job):
    """A task joins the pieces of one tile of lanes."""

    cdef MeasureLanes measured
    cdef Part open_runs
    cdef Part answers

    cdef void work(self, Py_ssize_t lane_tile, char* scratch) noexcept nogil:
        cdef Py_ssize_t piece, n_pieces = self.measured.n_pieces
        cdef Py_ssize_t tile_rows = self.measured.block_of(self.measured.scan.extent).rows
        cdef Span open_runs = claim(scratch, self.open_runs), answers
        cdef Box lanes
        self.measured.lanes_of(lane_tile, &lanes)
        answers = destination(self.measured.out, &lanes, claim(scratch, self.answers))
        memset(answers.data, 0, answers.n_bytes)
        memset(open_runs.data, 0, open_runs.n_bytes)
        for piece in range(n_pieces):
            bit_leaves.join_pieces(
                as_offsets(self.measured.kept_by(lane_tile * n_pieces + piece, &lanes)),
                tile_rows * self.measured.tiles_per_piece,  # the last is shorter, and ends the lane
                as_integers(open_runs),
                as_integers(answers),
            )
        store(self.measured.out, &lanes, answers, answers)


def longest_in_lanes(source, int axis, cnp.ndarray out not None):
    """Write the answer of each lane along an axis to the contiguous int64 `out`."""
    cdef MeasureLanes job = MeasureLanes.__new__(MeasureLanes)
    cdef JoinLanes join
    cdef cnp.ndarray kept
    cdef Py_ssize_t n_tasks
    job.take_lanes(condition_of(source, 1), (axis,))
    job.out = job.add_answers(out, sizeof(int64_t))
    if job.scan.size == 0:
        memset(out.data, 0, cnp.PyArray_NBYTES(out))
        return
    job.arrange()
    job.plan()
    n_tasks = job.lane_tiles * job.n_pieces
    if job.n_pieces == 1:
        job.run_groups(n_tasks, job.tiles_per_piece)
        return
    kept = numpy.empty(n_tasks * job.tile_lanes * N_MEASURES, numpy.uint16)
    job.kept = Span(kept.data, cnp.PyArray_NBYTES(kept))
    job.run_groups(n_tasks, job.tiles_per_piece)
    join = JoinLanes.__new__(JoinLanes)
    join.measured = job
    join.open_runs = join.reserve(job.answers.n_bytes)
    join.answers = join.reserve(job.answers.n_bytes)
    join.run_tasks(job.lane_tiles, 2 * job.n_pieces * job.answers.n_bytes)


@cython.final
cdef class MeasureBlocks(BlockJob):
    """Each block of a bitmap is a piece of its one lane."""

    cdef uint16_t[::1] pieces

    cdef Py_ssize_t length_of(self, Py_ssize_t block) noexcept nogil:
        return min(self.segment.block_size, self.segment.size - block * self.segment.block_size)

    cdef uint16_t[::1] piece_of(self, Py_ssize_t block) noexcept nogil:
        return part(self.pieces, block * N_MEASURES, N_MEASURES)

    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef Py_ssize_t first_word = block * self.segment.block_size >> 6
        bit_leaves.measure_pieces(
            part(self.segment.bits, first_word, self.segment.bits.shape[0] - first_word),
            Block(1, self.length_of(block), 1, 0),
            0,
            self.piece_of(block),
        )


def longest_in_all(source):
    """The answer for the flattened array. A bitmap puts the tiles of any layout in its order."""
    cdef Scan scan = condition_of(source)
    cdef int64_t open_run = 0, longest = 0
    cdef Py_ssize_t block, start = 0
    cdef MeasureBlocks job
    cdef cnp.ndarray pieces
    scan.merge_axes()
    scan.reverse_if_backward()
    while start < scan.size:
        job = MeasureBlocks.__new__(MeasureBlocks)
        job.segment = pack_segment(scan, start, SEGMENT_TILES * tile_bytes, tile_bytes)
        pieces = numpy.zeros(job.segment.n_blocks * N_MEASURES, numpy.uint16)
        job.pieces = as_offsets(Span(pieces.data, cnp.PyArray_NBYTES(pieces)))
        job.run_tasks(job.segment.n_blocks, job.longest_block())
        for block in range(job.segment.n_blocks):
            bit_leaves.join_pieces(
                job.piece_of(block), job.length_of(block), view(&open_run, 1), view(&longest, 1)
            )
        start += job.segment.size
    return longest
