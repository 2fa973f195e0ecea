"""Consumers with one answer for each lane: its count, its first or last hit, or if it has none.

The axes are put in memory order and sorted into three groups, so that a tile is a block of
(stacks, rows, columns) whose lanes run down the rows. A task takes the lanes of one tile through
a slice of their length; if that is not all of it, slices merge their answers atomically.
"""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memset

from ..engine.dispatch cimport COUNT, FIRST, LAST, NONE, leaves
from ..produce.scan cimport condition_scan
from ..engine.schedule cimport Schedule as Job, whole_lines
from ..engine.tiling cimport tile_bytes
from ..engine.space cimport Box, Cursor, Operand, advance, product, resize, rewind
from ..engine.system cimport (
    shared_add,
    shared_load,
    shared_load_byte,
    shared_max,
    shared_min,
    shared_store_byte,
    shared_swap_if,
)
from ..engine.transfer cimport destination, locate, store

cnp.import_array()

cdef enum:  # the groups of axes
    STACKS
    ROWS
    COLUMNS


cdef inline int no_hits(int reduction) noexcept nogil:
    """The byte that fills the answer of a lane without hits."""
    return 0 if reduction == COUNT else 1 if reduction == NONE else -1


cdef inline void merge(int reduction, char* shared, char* own) noexcept nogil:
    cdef int64_t* cell = <int64_t*>shared
    cdef int64_t* answer = <int64_t*>own
    if reduction == NONE:
        if not own[0]:
            shared_store_byte(<uint8_t*>shared, False)
        own[0] = shared_load_byte(<uint8_t*>shared)
        return
    if reduction == COUNT:
        shared_add(cell, answer[0])
    elif reduction == FIRST:
        shared_min(cell, answer[0])
    else:
        shared_max(cell, answer[0])
    answer[0] = shared_load(cell)


@cython.final
cdef class Reduce(Job):
    cdef Scan scan
    cdef int reduction
    cdef const Operand* out
    cdef int first_row_axis
    cdef int first_column_axis
    cdef Py_ssize_t row_tiles
    cdef Py_ssize_t column_tiles
    cdef Py_ssize_t lane_tiles
    cdef Py_ssize_t tiles_per_slice
    cdef Py_ssize_t answers_bytes
    # For a search in slices: how many slices each tile of lanes needed, or -1 until that is known.
    cdef int64_t[::1] slices_needed
    cdef int64_t n_settled

    cdef void arrange_axes(self) noexcept:
        cdef Scan scan = self.scan
        cdef int axis = scan.ndim - 1
        scan.sort_by_memory()
        while axis >= 0 and scan.group[axis] == STACKS:
            scan.group[axis] = COLUMNS
            axis -= 1
        scan.sort_by_group()
        scan.merge_axes()
        self.first_row_axis = scan.first_of_group(ROWS)
        self.first_column_axis = scan.first_of_group(COLUMNS)

    cdef Py_ssize_t rows_in(self, const Py_ssize_t* extent) noexcept nogil:
        return product(extent, self.first_row_axis, self.first_column_axis)

    cdef void plan(self) noexcept:
        cdef Scan scan = self.scan
        cdef Py_ssize_t most_lanes = tile_bytes // self.out.width
        cdef Py_ssize_t columns = product(scan.shape, self.first_column_axis, scan.ndim)
        cdef Py_ssize_t rows = min(self.rows_in(scan.shape), 64)
        scan.begin_tiles(min(scan.items_in(8 * tile_bytes), most_lanes * rows))
        # Folding pays only over several rows. Whole rows are best, as they are read in place.
        rows = 4 if columns <= min(scan.budget // 4, 4 * most_lanes) else scan.budget // most_lanes
        scan.widen_run(self.first_row_axis, self.first_column_axis, max(rows, 4))
        if scan.pairs:
            scan.overlap_axis = self.first_row_axis
        scan.finish_tiles()

        rows = self.rows_in(scan.extent)
        self.row_tiles = self.rows_in(scan.counts)
        self.column_tiles = product(scan.counts, self.first_column_axis, scan.ndim)
        self.lane_tiles = scan.n_tiles // self.row_tiles
        # A slice is long enough to make its atomic merge a small part of it.
        self.tiles_per_slice = (tile_bytes // 128 // rows + 1) * (4 if self.lane_tiles >= 16 else 1)
        self.tiles_per_slice = min(self.tiles_per_slice, self.row_tiles)
        self.n_tasks = self.lane_tiles * ((self.row_tiles - 1) // self.tiles_per_slice + 1)
        self.task_bytes = self.tiles_per_slice * scan.tile_cost()
        self.answers_bytes = whole_lines(scan.tile_size // rows * self.out.width)
        self.scratch_bytes = self.answers_bytes + scan.scratch_bytes()
        self.searches = self.reduction != COUNT and self.n_tasks > self.lane_tiles

    cdef void tile(self, Py_ssize_t lanes, Py_ssize_t step, Box* box) noexcept nogil:
        """The tile that is `step` along some lanes, from the end at which a search starts."""
        cdef Py_ssize_t row = self.row_tiles - 1 - step if self.reduction == LAST else step
        cdef Py_ssize_t stack = lanes // self.column_tiles
        self.scan.tile(
            (stack * self.row_tiles + row) * self.column_tiles + lanes % self.column_tiles, box
        )

    cdef void fold(self, const Box* box, char* answers, char* scratch) noexcept nogil:
        leaves.fold_lanes(
            self.reduction,
            self.scan.evaluate(box, scratch),
            product(box.extent, 0, self.first_row_axis),
            self.rows_in(box.extent),
            product(box.extent, self.first_column_axis, box.ndim),
            0 if self.reduction == COUNT else box.start[self.first_row_axis] + self.scan.pairs,
            answers,
        )

    cdef bint are_final(self, const char* answers, Py_ssize_t n, const Box* box) noexcept nogil:
        """Whether every lane has an answer that nothing in this box or beyond can better."""
        cdef int64_t start = box.start[self.first_row_axis]
        cdef int64_t stop = start + box.extent[self.first_row_axis]
        cdef int64_t row
        cdef Py_ssize_t i
        if self.reduction == NONE:
            return memchr(answers, True, n) == NULL
        for i in range(n):
            row = (<const int64_t*>answers)[i]
            if row < 0 or (row > start if self.reduction == FIRST else row < stop):
                return False
        return True

    cdef bint peek(self, Box* box, char* answers, Py_ssize_t n, char* scratch) noexcept nogil:
        """Search the near end of a tile's lanes. Returns whether that answered them all."""
        cdef int axis = self.first_row_axis
        cdef Py_ssize_t start = box.start[axis], extent = box.extent[axis]
        cdef Py_ssize_t rows = 64 if self.first_column_axis == box.ndim else 8
        cdef bint answered = False
        while 8 * rows <= extent and not answered:
            resize(box, axis, start + (extent - rows if self.reduction == LAST else 0), rows)
            self.fold(box, answers, scratch)
            resize(box, axis, start + (0 if self.reduction == LAST else rows - 1), extent - rows)
            answered = self.are_final(answers, n, box)
            rows *= 8
        resize(box, axis, start, extent)
        return answered

    cdef void exchange(self, const Box* lanes, char* answers) noexcept nogil:
        """Merge answers into the result, and take back what other slices have found."""
        cdef char* first = locate(self.out, lanes)
        cdef Cursor cursor
        cdef Py_ssize_t i
        rewind(&cursor, lanes.ndim)
        for i in range(lanes.size):
            merge(self.reduction, first + cursor.a, answers + i * self.out.width)
            advance(&cursor, lanes.ndim, lanes.extent, self.out.strides, self.out.strides)

    cdef void settle(self, Py_ssize_t lanes, int64_t n_slices) noexcept nogil:
        """Note that some lanes need no more slices. Once that holds for all, end the job."""
        cdef int64_t unknown = -1
        cdef uint64_t most = 0
        if not shared_swap_if(&self.slices_needed[lanes], &unknown, n_slices):
            return
        if shared_add(&self.n_settled, 1) + 1 == self.lane_tiles:
            for lanes in range(self.lane_tiles):
                most = max(most, <uint64_t>shared_load(&self.slices_needed[lanes]))
            self.stop_at(min(most, <uint64_t>(self.n_tasks // self.lane_tiles)) * self.lane_tiles)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t lane_tile = task % self.lane_tiles
        cdef Py_ssize_t slice_number = task // self.lane_tiles
        cdef Py_ssize_t first_step = slice_number * self.tiles_per_slice
        cdef bint is_slice = self.n_tasks > self.lane_tiles
        cdef char* answers
        cdef Box lanes, box
        cdef Py_ssize_t step
        cdef int axis
        if self.searches:
            if <uint64_t>shared_load(&self.slices_needed[lane_tile]) <= <uint64_t>slice_number:
                return
        self.tile(lane_tile, first_step, &lanes)
        for axis in range(self.first_row_axis, self.first_column_axis):
            resize(&lanes, axis, 0, 1)
        answers = scratch if is_slice else destination(self.out, &lanes, scratch)
        scratch += self.answers_bytes
        memset(answers, no_hits(self.reduction), lanes.size * self.out.width)
        if self.searches:
            self.exchange(&lanes, answers)

        for step in range(first_step, min(first_step + self.tiles_per_slice, self.row_tiles)):
            self.tile(lane_tile, step, &box)
            if self.reduction != COUNT and (
                self.are_final(answers, lanes.size, &box)
                or (step == 0 and self.peek(&box, answers, lanes.size, scratch))
            ):
                if self.searches:
                    self.settle(lane_tile, slice_number + 1)
                break
            self.fold(&box, answers, scratch)

        if is_slice:
            self.exchange(&lanes, answers)
        else:
            store(self.out, &lanes, answers)


cdef int reduce_scan(Scan scan, int reduction, tuple axes, cnp.ndarray out) except -1:
    """`out` is C-contiguous, with the scan's shape less `axes`. The scan has room for it."""
    cdef Reduce job = Reduce.__new__(Reduce)
    cdef int widest = scan.widest
    cdef Operand* result = scan.add_unbound(out, None)
    cdef Py_ssize_t n_bytes = result.width
    cdef int axis
    scan.widest = widest
    result.passive = True
    for axis in axes:
        scan.group[axis] = ROWS
    for axis in range(scan.ndim - 1, -1, -1):
        if scan.group[axis] != ROWS:
            result.strides[axis] = n_bytes
            n_bytes *= scan.shape[axis]
    if scan.size == 0 or (scan.pairs and scan.shape[axes[0]] == 1):
        memset(result.data, no_hits(reduction), n_bytes)
        return 0
    job.scan, job.reduction, job.out = scan, reduction, result
    job.arrange_axes()
    job.plan()
    if job.n_tasks > job.lane_tiles:
        memset(result.data, no_hits(reduction), n_bytes)
    if job.searches:
        job.slices_needed = numpy.full(job.lane_tiles, -1, numpy.int64)
    return job.run()


def reduce(condition, tuple shape, int reduction, tuple axes, cnp.ndarray out not None):
    """Write each lane's COUNT, or the position of its FIRST or LAST hit (-1 for none)."""
    reduce_scan(condition_scan(condition, shape, 1), reduction, axes, out)
