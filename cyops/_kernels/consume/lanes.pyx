"""Answers a Question about the hits of each lane: how many, the first, the last, or whether none.

A task takes the lanes of one tile through a slice of their length. If that is not all of it, the
slices merge their answers atomically, and a search skips those that cannot better them.
"""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memset

from ..engine.leaf_table cimport COUNT, FIRST, LAST, MIN_SEARCH_BYTES, NONE, Block, leaves
from ..engine.memory cimport Part, Span, any_item, claim, subspan
from ..engine.space cimport Box, Cursor, Operand, advance, resize, rewind
from ..engine.system cimport (
    shared_add,
    shared_load,
    shared_load_byte,
    shared_max,
    shared_min,
    shared_store_byte,
    shared_swap_if,
)
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport destination, in_place, locate, reads_in_place, store
from ..engine.views cimport as_bytes, as_integers, as_items
from ..produce.evaluator cimport condition_of
from .flags cimport flags_of
from .lane_job cimport LaneJob

cnp.import_array()

cdef enum:
    # A tile holds this many tile_bytes of items, so that it can span several long rows.
    LANE_TILES = 8
    # Folding a tile into the answers pays over the first many rows, and fully over the second.
    FEW_ROWS = 4
    MANY_ROWS = 64
    # A slice has at least tile_bytes // this many rows, to make its merge a small part of it.
    BYTES_PER_SLICE_ROW = 128
    # With this many tiles across the lanes, threads have enough to share, and slices grow.
    MANY_LANE_TILES = 16
    SLICE_GROWTH = 4
    # A search first peeks at this many rows, of a lane that is a run or of one that is not, and
    # then at this many times more.
    RUN_PEEK_ROWS = 64
    PEEK_ROWS = 8
    PEEK_GROWTH = 8


cdef inline int no_hits(Question question) noexcept nogil:
    """The byte that fills the answer of a lane without hits."""
    return 0 if question == COUNT else 1 if question == NONE else -1


cdef inline void merge(Question question, char* shared, char* own) noexcept nogil:
    cdef int64_t* cell = <int64_t*>shared
    cdef int64_t* answer = <int64_t*>own
    if question == NONE:
        if not own[0]:
            shared_store_byte(<uint8_t*>shared, False)
        own[0] = shared_load_byte(<uint8_t*>shared)
        return
    if question == COUNT:
        shared_add(cell, answer[0])
    elif question == FIRST:
        shared_min(cell, answer[0])
    else:
        shared_max(cell, answer[0])
    answer[0] = shared_load(cell)


@cython.final
cdef class Answer(LaneJob):
    cdef Question question
    cdef const Operand* out
    cdef const Operand* flags
    cdef Py_ssize_t tiles_per_slice
    cdef Py_ssize_t n_slices
    cdef Part answers
    # For a search in slices: how many slices each tile of lanes needed, or -1 until that is known.
    cdef int64_t[::1] slices_needed
    cdef int64_t n_settled

    cdef void plan(self) noexcept:
        cdef Scan scan = self.scan
        cdef Py_ssize_t most_lanes = tile_bytes // self.out.width
        cdef Block whole = self.block_of(scan.shape)
        cdef Py_ssize_t rows = min(whole.rows, <Py_ssize_t>MANY_ROWS)
        scan.begin_tiles(min(scan.items_in(LANE_TILES * tile_bytes), most_lanes * rows))
        # Whole rows are best, as they are read in place.
        rows = scan.budget // most_lanes
        if whole.columns <= min(scan.budget // FEW_ROWS, FEW_ROWS * most_lanes) or rows < FEW_ROWS:
            rows = FEW_ROWS
        scan.widen_run(self.first_row_axis, self.first_column_axis, rows)
        if scan.pairs:
            scan.overlap_axis = self.first_row_axis
        scan.finish_tiles()
        self.count_tiles()

        rows = self.block_of(scan.extent).rows
        self.tiles_per_slice = self.bounded_slice(
            (tile_bytes // BYTES_PER_SLICE_ROW // rows + 1)
            * (SLICE_GROWTH if self.lane_tiles >= MANY_LANE_TILES else 1)
        )
        self.n_slices = (self.row_tiles - 1) // self.tiles_per_slice + 1
        self.answers = self.reserve(scan.tile_size // rows * self.out.width)
        self.searches = self.expects_hit = self.question != COUNT and self.n_slices > 1

    cdef bint searches_in_place(self, const Box* box) noexcept nogil:
        """Whether each lane of a box is a long run of plain bools."""
        return (
            self.flags != NULL
            and self.first_column_axis == box.ndim
            and self.block_of(box.extent).rows >= MIN_SEARCH_BYTES
            and reads_in_place(self.flags, box)
        )

    cdef void fold(self, const Box* box, Span answers, char* scratch) noexcept nogil:
        cdef Block block = self.block_of(box.extent)
        cdef any_item[::1] lanes = as_items(answers, block.stacks * block.columns, self.out.width)
        cdef bint has_rows = self.first_row_axis < self.first_column_axis
        cdef int64_t first_row = box.start[self.first_row_axis] + self.scan.pairs if has_rows else 0
        if self.searches_in_place(box):
            leaves.search_lanes[<int>self.question](
                as_bytes(in_place(self.flags, box)), first_row, lanes
            )
        else:
            leaves.fold_lanes[<int>self.question](
                self.scan.bits(box, scratch), block, first_row, lanes
            )

    cdef bint are_final(self, Span answers, const Box* box) noexcept nogil:
        """Whether every lane has an answer that nothing in this box or beyond can better."""
        if self.question == NONE:
            return memchr(answers.data, True, answers.n_bytes) == NULL
        cdef const int64_t[::1] rows = as_integers(answers)
        cdef int64_t start = box.start[self.first_row_axis]
        cdef int64_t stop = start + box.extent[self.first_row_axis]
        cdef Py_ssize_t i
        for i in range(rows.shape[0]):
            if rows[i] < 0 or (rows[i] > start if self.question == FIRST else rows[i] < stop):
                return False
        return True

    cdef bint peek(self, Box* box, Span answers, char* scratch) noexcept nogil:
        """Search the near end of a tile's lanes. Returns whether that answered them all."""
        cdef int axis = self.first_row_axis
        if axis == self.first_column_axis or self.searches_in_place(box):
            return False
        cdef Py_ssize_t start = box.start[axis], extent = box.extent[axis]
        cdef Py_ssize_t rows = RUN_PEEK_ROWS if self.first_column_axis == box.ndim else PEEK_ROWS
        cdef bint answered = False
        while PEEK_GROWTH * rows <= extent and not answered:
            resize(box, axis, start + (extent - rows if self.question == LAST else 0), rows)
            self.fold(box, answers, scratch)
            resize(box, axis, start + (0 if self.question == LAST else rows - 1), extent - rows)
            answered = self.are_final(answers, box)
            rows *= PEEK_GROWTH
        resize(box, axis, start, extent)
        return answered

    cdef void exchange(self, const Box* lanes, Span answers) noexcept nogil:
        """Merge answers into the result, and take back what other slices have found."""
        cdef char* first = locate(self.out, lanes)
        cdef int width = self.out.width
        cdef Cursor cursor
        cdef Py_ssize_t i
        rewind(&cursor, lanes.ndim)
        for i in range(lanes.size):
            merge(self.question, first + cursor.a, subspan(answers, i * width, width).data)
            advance(&cursor, lanes.ndim, lanes.extent, self.out.strides, self.out.strides)

    cdef void settle(self, Py_ssize_t lane_tile, int64_t n_slices) noexcept nogil:
        """Note that some lanes need no more slices. Once that holds for all, end the job."""
        cdef int64_t unknown = -1
        cdef uint64_t most = 0
        if not shared_swap_if(&self.slices_needed[lane_tile], &unknown, n_slices):
            return
        if shared_add(&self.n_settled, 1) + 1 == self.lane_tiles:
            for lane_tile in range(self.lane_tiles):
                most = max(most, <uint64_t>shared_load(&self.slices_needed[lane_tile]))
            self.stop_at(min(most, <uint64_t>self.n_slices) * self.lane_tiles)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t lane_tile = task % self.lane_tiles
        cdef Py_ssize_t slice_number = task // self.lane_tiles
        cdef Py_ssize_t step, first_step = slice_number * self.tiles_per_slice
        cdef Span answers = claim(scratch, self.answers)
        cdef Box lanes, box
        if self.searches:
            if <uint64_t>shared_load(&self.slices_needed[lane_tile]) <= <uint64_t>slice_number:
                return
        self.lanes_of(lane_tile, &lanes)
        answers = subspan(answers, 0, lanes.size * self.out.width)
        if self.n_slices == 1:
            answers = destination(self.out, &lanes, answers)
        memset(answers.data, no_hits(self.question), answers.n_bytes)
        if self.searches:
            self.exchange(&lanes, answers)

        for step in range(first_step, min(first_step + self.tiles_per_slice, self.row_tiles)):
            self.tile_at(
                lane_tile, self.row_tiles - 1 - step if self.question == LAST else step, &box
            )
            if self.question != COUNT and (
                self.are_final(answers, &box) or (step == 0 and self.peek(&box, answers, scratch))
            ):
                if self.searches:
                    self.settle(lane_tile, slice_number + 1)
                break
            self.fold(&box, answers, scratch)

        if self.n_slices == 1:
            store(self.out, &lanes, answers, answers)
        else:
            self.exchange(&lanes, answers)


cdef int answer_scan(Scan scan, Question question, tuple axes, cnp.ndarray out) except -1:
    """`out` is C-contiguous, with the scan's shape less `axes`. The scan has room for it."""
    cdef Answer job = Answer.__new__(Answer)
    job.take_lanes(scan, axes)
    job.question, job.out = question, job.add_answers(out)
    if job.out.width != (1 if question == NONE else 8):
        raise TypeError(f"an out of dtype {out.descr} does not suit the question")
    if question in (FIRST, LAST) and len(axes) != 1:
        raise ValueError("a position is along one axis")
    if scan.size == 0 or (scan.pairs and scan.shape[axes[0]] == 1):
        memset(out.data, no_hits(question), cnp.PyArray_NBYTES(out))
        return 0
    if question != COUNT:
        job.flags = flags_of(scan)
    job.group_axes()
    job.plan()
    if job.n_slices > 1:
        memset(out.data, no_hits(question), cnp.PyArray_NBYTES(out))
    if job.searches:
        job.slices_needed = numpy.full(job.lane_tiles, -1, numpy.int64)
    return job.run_groups(job.lane_tiles * job.n_slices, job.tiles_per_slice)


def answer_lanes(source, int question, tuple axes, cnp.ndarray out not None):
    """Write the answer of each lane along `axes`. A position is -1 where there is no hit."""
    if question not in (COUNT, FIRST, LAST, NONE):
        raise ValueError(f"there is no question {question}")
    answer_scan(condition_of(source, 1), <Question>question, axes, out)
