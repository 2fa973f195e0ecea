"""Reduces the selected values of each lane, in one pass.

Short lanes are folded and finished by one task. Long ones are cut into slices, which are dealt out
to a few tracks of states; the tracks then merge in order. All of that follows from the data alone,
so a result has the same bits for any number of threads.
"""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from ..engine.bits cimport bitmap_bytes, next_run
from ..engine.jobs cimport Job
from ..engine.kinds cimport INT64, MAX_WIDTH, UINT64, has_nan
from ..engine.leaf_table cimport Block, leaves, stack_length
from ..engine.memory cimport CACHE_LINE, MAX_AXES, Part, Span, claim, subspan
from ..engine.space cimport Box, Operand, packed_strides, resize
from ..engine.statistic_table cimport MAX_ADDITIONS, Options
from ..engine.system cimport shared_load, shared_min, shared_store
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport copy_strided, destination, locate, reads_in_place, store
from ..engine.views cimport address, as_integers, as_words
from ..produce.evaluator cimport RUN_ITEMS, Evaluator, values_of
from ..produce.scan cimport ScanJob
from .lane_job cimport COLUMNS, ROWS, STACKS, LaneJob, staggered
from .reducers cimport MAX_ANSWERS, Reducer, States

cnp.import_array()

cdef enum:
    # In units of tile_bytes: a tile of narrow rows, and one of wide rows, which must have several.
    NARROW_TILES = 2
    WIDE_TILES = 8
    # Likewise, the states of a tile's lanes: usually, and if that lets it take whole rows.
    STATE_TILES = 2
    WHOLE_ROW_STATE_TILES = 8
    # Lanes shorter than this are turned sideways, so that a vector holds an item of many.
    SHORT_LANE = 48
    # Tracks make up this many tasks, within this many tile_bytes of states.
    ENOUGH_TASKS = 64
    TRACK_TILES = 32
    LEAST_SLICE_TILES = 2


@cython.final
cdef class Reduction(LaneJob):
    cdef Evaluator source
    cdef Reducer reducer
    cdef Options options
    # The arrays to write: one for each answer, or else for each array of states.
    cdef const Operand* outs[MAX_ANSWERS]
    cdef bint finishes
    cdef bint is_sideways
    cdef bint selects_rows  # whether the condition keeps or drops each row of a matrix as a whole
    cdef bint may_settle  # whether later tiles hold only later positions, and so may go unread
    cdef int64_t settling_slice  # the first after which nothing can change, or -1
    cdef int64_t has_empty_lane
    cdef Py_ssize_t most_lanes  # in a tile
    cdef Py_ssize_t states_bytes  # of that many
    cdef Py_ssize_t tiles_per_slice
    cdef Py_ssize_t n_slices
    cdef Py_ssize_t n_tracks  # 0 if there is one slice
    cdef Span tracks
    cdef Part room
    cdef Part kept_rows
    cdef Part fresh_states
    cdef Part running_states
    cdef Part answers
    cdef Part buffer

    cdef void arrange(self, Py_ssize_t n_reduced_axes) noexcept:
        cdef Block whole
        cdef int axis
        if self.reducer.has_positions and n_reduced_axes > 1:
            self.merge_groups()  # the first of equal extremes is the first in logical order
            return
        self.group_axes()
        whole = self.block_of(self.scan.shape)
        self.is_sideways = whole.stacks > 1 and whole.rows * whole.columns < SHORT_LANE
        if self.is_sideways:
            for axis in range(self.scan.ndim):
                if self.scan.group[axis] == STACKS:
                    self.scan.group[axis] = COLUMNS
            self.merge_groups()

    cdef void cut_tiles(self) noexcept:
        cdef Block tile, whole = self.block_of(self.scan.shape)
        cdef Py_ssize_t lane_bytes = self.reducer.bytes_for(CACHE_LINE) // CACHE_LINE
        cdef Py_ssize_t most_lanes = max(STATE_TILES * tile_bytes // lane_bytes, 1)
        cdef Py_ssize_t budget = self.scan.items_in(
            tile_bytes * (NARROW_TILES if whole.columns < 64 else WIDE_TILES)
        )
        if whole.columns * lane_bytes <= WHOLE_ROW_STATE_TILES * tile_bytes:
            most_lanes = max(most_lanes, whole.columns)
        elif self.is_sideways:
            most_lanes = staggered(min(most_lanes, max(budget // whole.rows, 1)))
        budget = min(budget, most_lanes * min(whole.rows, budget))
        while True:
            self.scan.begin_tiles(budget)
            self.scan.widen_run(
                self.first_row_axis,
                self.first_column_axis,
                max(budget // min(most_lanes, whole.columns), 1),
            )
            self.scan.finish_tiles()
            tile = self.block_of(self.scan.extent)
            if tile.rows <= MAX_ADDITIONS * max(64 // tile.columns, 1):
                break
            budget //= 2
        self.count_tiles()
        self.most_lanes = tile.stacks * tile.columns
        self.states_bytes = self.reducer.bytes_for(self.most_lanes)

    cdef void cut_slices(self) noexcept:
        cdef Py_ssize_t wanted = (ENOUGH_TASKS - 1) // self.lane_tiles + 1
        cdef Py_ssize_t affordable = TRACK_TILES * tile_bytes // self.states_bytes
        cdef Py_ssize_t n_tracks = max(min(wanted, affordable // self.lane_tiles), 1)
        self.tiles_per_slice = self.bounded_slice(
            max((self.row_tiles - 1) // n_tracks + 1, <Py_ssize_t>LEAST_SLICE_TILES)
        )
        self.n_slices = (self.row_tiles - 1) // self.tiles_per_slice + 1
        self.n_tracks = min(n_tracks, self.n_slices) if self.n_slices > 1 else 0

    cdef void reserve_for_folding(self, Job job) noexcept:
        self.room = job.reserve(self.scan.tile_size * self.source.width)
        self.kept_rows = job.reserve(bitmap_bytes(self.scan.extent[0]) if self.selects_rows else 0)
        self.fresh_states = job.reserve(self.states_bytes if self.row_tiles > 1 else 0)

    cdef States track(self, Py_ssize_t number, Py_ssize_t lane_tile, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t start = (lane_tile * self.n_tracks + number) * self.states_bytes
        return self.reducer.lay_out(subspan(self.tracks, start, self.states_bytes), n)

    cdef void place_in_lane(self, const States* states, const Box* tile) noexcept nogil:
        """Turn positions among a tile's rows into positions in the whole lane."""
        cdef int64_t[::1] places
        cdef Py_ssize_t i
        cdef int index
        if self.first_column_axis - self.first_row_axis == 1:
            self.reducer.shift_positions(states, tile.start[self.first_row_axis])
            return
        # The rows are the last axes here, so a row's number is that of an item in the first lane.
        cdef Py_ssize_t length = self.block_of(self.scan.shape).rows
        for index in range(self.reducer.n_arrays):
            if self.reducer.holds_places[index]:
                places = as_integers(states.arrays[index])
                for i in range(1, places.shape[0], 2):
                    if places[i] >= 0:
                        places[i] = self.scan.flat_index(tile, places[i]) % length

    cdef Py_ssize_t choose_rows(self, const Box* tile, char* scratch) noexcept nogil:
        """Note which rows are selected, from their first items, and count them."""
        cdef Span kept = subspan(claim(scratch, self.kept_rows), 0, bitmap_bytes(tile.extent[0]))
        cdef Box column
        column.ndim, column.start[1], column.extent[1] = 2, tile.start[1], 1
        resize(&column, 0, tile.start[0], tile.extent[0])
        memcpy(kept.data, address(self.source.bits(&column, scratch), 0, 0), kept.n_bytes)
        return leaves.count_bits(as_words(kept), 0, column.size)

    cdef bint fold_kept_rows(
        self, const Box* tile, Py_ssize_t n_kept, const States* states, char* scratch
    ) noexcept nogil:
        """Pack those rows, so that the others are neither read nor passed over."""
        cdef const uint64_t[::1] kept = as_words(claim(scratch, self.kept_rows))
        cdef Span room = claim(scratch, self.room), place, items = room
        cdef Py_ssize_t start = 0, stop = 0, used = 0
        cdef Box rows
        rows.ndim, rows.start[1], rows.extent[1] = 2, tile.start[1], tile.extent[1]
        while next_run(kept, tile.extent[0], &start, &stop):
            resize(&rows, 0, tile.start[0] + start, stop - start)
            place = subspan(room, used, rows.size * self.source.width)
            items, used = self.source.values(&rows, scratch, place), used + place.n_bytes
            if stop - start < n_kept:
                if items.data != place.data:
                    memcpy(place.data, items.data, place.n_bytes)
                items = room
        rows.extent[0] = n_kept
        self.reducer.fold_tile(
            states, items, as_words(Span(NULL, 0)), self.block_of(rows.extent), NULL
        )
        return True

    cdef Py_ssize_t gap_between_rows(self, const Box* tile, Block block) noexcept nogil:
        """How many items part the rows of a tile that can be folded where it lies, or else 0.

        A bare operand has no condition, whose bits would have no gaps.
        """
        cdef const Operand* x = self.source.bare_operand()
        cdef int axis = self.first_row_axis
        cdef bint is_matrix = block.stacks == 1 and axis + 1 == self.first_column_axis
        if x == NULL or not is_matrix or block.columns % 64:
            return 0
        cdef Box row = tile[0]
        resize(&row, axis, tile.start[axis], 1)
        if x.strides[axis] % x.width or not reads_in_place(x, &row):
            return 0
        return max(x.strides[axis] // x.width - block.columns, 0)

    cdef bint fold_tile(self, const Box* tile, const States* states, char* scratch) noexcept nogil:
        """Returns False, and leaves the states alone, if nothing in the tile is selected."""
        cdef const uint64_t[::1] bits = as_words(Span(NULL, 0))
        cdef Py_ssize_t n_kept
        if self.selects_rows:
            n_kept = self.choose_rows(tile, scratch)
            if n_kept * RUN_ITEMS <= tile.size:
                return n_kept and self.fold_kept_rows(tile, n_kept, states, scratch)
        cdef Block block = self.block_of(tile.extent)
        cdef Span items
        block.gap = self.gap_between_rows(tile, block)
        if block.gap:
            items.data = locate(self.source.bare_operand(), tile)
            items.n_bytes = stack_length(block) * self.source.width
        else:
            items = self.source.values(tile, scratch, claim(scratch, self.room))
        if self.source.program.condition >= 0:
            bits = self.source.last_bits(scratch)
            if leaves.first_bit(bits, 0, tile.size) < 0:
                return False
        self.reducer.fold_tile(states, items, bits, block, self.source.values_after(tile))
        if self.reducer.has_positions:
            self.place_in_lane(states, tile)
        return True

    cdef void fold_slice(
        self, Py_ssize_t lane_tile, Py_ssize_t number, const States* states, bint is_new,
        char* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t row_tile, first = number * self.tiles_per_slice
        cdef States fresh
        cdef Box tile
        for row_tile in range(first, min(first + self.tiles_per_slice, self.row_tiles)):
            if <uint64_t>number > <uint64_t>shared_load(&self.settling_slice):
                break
            if self.may_settle and row_tile > first and not is_new:
                if self.reducer.is_settled(states):
                    if self.lane_tiles == 1:
                        shared_min(&self.settling_slice, number)
                    break
            self.tile_at(lane_tile, row_tile, &tile)
            if is_new:
                is_new = not self.fold_tile(&tile, states, scratch)
                continue
            fresh = self.reducer.lay_out(claim(scratch, self.fresh_states), states.n)
            if self.fold_tile(&tile, &fresh, scratch):
                self.reducer.merge_into(states, &fresh)
        if is_new:
            self.reducer.clear(states)

    cdef void write_answers(
        self, const Box* lanes, const States* states, char* scratch
    ) noexcept nogil:
        cdef Span items, buffer = claim(scratch, self.buffer)
        cdef const Operand* out
        cdef int answer
        for answer in range(self.reducer.n_answers):
            out = self.outs[answer]
            items = destination(out, lanes, claim(scratch, self.answers))
            self.reducer.read(states, answer, self.options, out.cast.source, items, buffer)
            store(out, lanes, items, items)
        if self.source.program.condition >= 0 and self.reducer.has_empty_lane(states):
            shared_store(&self.has_empty_lane, True)

    cdef void write_states(self, const Box* lanes, const States* states) noexcept nogil:
        """A state is wider than any item, so it goes a field at a time."""
        cdef Py_ssize_t strides[MAX_AXES]
        cdef int index, width, field, _
        cdef const char* source
        cdef char* out
        for index in range(self.reducer.n_arrays):
            width, field = self.reducer.widths[index], min(self.reducer.widths[index], 8)
            source, out = states.arrays[index].data, locate(self.outs[index], lanes)
            packed_strides(lanes.extent, lanes.ndim, width, strides)
            for _ in range(width // field):
                copy_strided(lanes, field, out, self.outs[index].strides, source, strides)
                source, out = source + field, out + field

    cdef void work(self, Py_ssize_t lane_tile, char* scratch) noexcept nogil:
        cdef States states, others
        cdef Py_ssize_t number
        cdef Box lanes
        self.lanes_of(lane_tile, &lanes)
        if self.n_tracks:
            states = self.track(0, lane_tile, lanes.size)
            for number in range(1, self.n_tracks):
                others = self.track(number, lane_tile, lanes.size)
                self.reducer.merge_into(&states, &others)
        else:
            states = self.reducer.lay_out(claim(scratch, self.running_states), lanes.size)
            self.fold_slice(lane_tile, 0, &states, True, scratch)
        if self.finishes:
            self.write_answers(&lanes, &states, scratch)
        else:
            self.write_states(&lanes, &states)

    cdef int run_all(self, Py_ssize_t n_reduced_axes) except -1:
        cdef cnp.ndarray memory
        cdef Round round
        self.arrange(n_reduced_axes)
        self.cut_tiles()
        self.cut_slices()
        self.selects_rows = (
            self.scan.ndim == 2
            and self.scan.group[0] == ROWS
            and not self.reducer.has_positions
            and self.source.selects_rows()
        )
        self.may_settle = self.finishes and self.first_column_axis - self.first_row_axis == 1
        self.settling_slice = -1
        self.answers = self.reserve(self.most_lanes * MAX_WIDTH)
        self.buffer = self.reserve(2 * self.most_lanes * MAX_WIDTH)
        if not self.n_tracks:
            self.reserve_for_folding(self)
            self.running_states = self.reserve(self.states_bytes)
            return self.run_groups(self.lane_tiles, self.row_tiles)
        memory = numpy.empty(self.n_tracks * self.lane_tiles * self.states_bytes, numpy.uint8)
        self.tracks = Span(memory.data, len(memory))
        # A search starts on one thread. That suits one lane, which a single NaN settles.
        cdef bint may_end_early = self.reducer.has_only_positions and has_nan(self.reducer.kind)
        may_end_early &= self.most_lanes == self.lane_tiles == 1
        for first in range(0, self.n_slices, self.n_tracks):
            round = Round.__new__(Round)
            round.reduction, round.scan, round.first_slice = self, self.scan, first
            round.searches = may_end_early
            self.reserve_for_folding(round)
            n_tasks = self.lane_tiles * min(self.n_tracks, self.n_slices - round.first_slice)
            round.run_groups(n_tasks, self.tiles_per_slice)
            if self.settling_slice >= 0:
                break
        return self.run_groups(self.lane_tiles, 1)


@cython.final
cdef class Round(ScanJob):
    """Folds one more slice into each track."""

    cdef Reduction reduction
    cdef Py_ssize_t first_slice

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t lane_tile = task % self.reduction.lane_tiles
        cdef Py_ssize_t track = task // self.reduction.lane_tiles
        cdef States states
        cdef Box lanes
        self.reduction.lanes_of(lane_tile, &lanes)
        states = self.reduction.track(track, lane_tile, lanes.size)
        self.reduction.fold_slice(
            lane_tile, self.first_slice + track, &states, self.first_slice == 0, scratch
        )


cdef Reduction prepare(source, tuple axes, Reducer reducer, tuple outs):
    cdef Reduction job = Reduction.__new__(Reduction)
    job.source, job.reducer = values_of(source, len(outs)), reducer
    # A reducer for uint64 may take the bits of int64.
    if job.source.kind != reducer.kind and (job.source.kind != INT64 or reducer.kind != UINT64):
        raise TypeError(f"the reducer is for {reducer.dtype}, and the values are not")
    job.take_lanes(job.source, axes)
    return job


cdef void clear(Reducer reducer, tuple arrays) except *:
    cdef States states = reducer.states_in(arrays)
    if states.n:
        reducer.clear(&states)


def reduce(
    source, tuple axes not None, Reducer reducer not None, tuple outs not None, double ddof, initial
):
    """Write each answer to its contiguous `out`. Returns whether any lane is empty."""
    cdef Reduction job = prepare(source, axes, reducer, outs)
    cdef int answer
    if len(outs) != reducer.n_answers:
        raise ValueError(f"there must be an out for each of {reducer.n_answers} answers")
    job.options, job.finishes = reducer.options(ddof, initial), True
    for answer in range(reducer.n_answers):
        job.outs[answer] = job.add_answers(<cnp.ndarray?>outs[answer])
    if job.scan.size == 0:
        states = tuple([numpy.empty(outs[0].size, dtype) for dtype in reducer.state_dtypes])
        clear(reducer, states)
        return reducer.finish(states, outs, ddof, initial)
    if reducer.uncounted is not None and job.source.program.condition < 0:
        job.reducer = reducer.uncounted
    job.run_all(len(axes))
    return job.has_empty_lane != 0


def fold(source, tuple axes not None, Reducer reducer not None, tuple states not None):
    """Write each lane's states, for the reducer to merge with those of other parts, and finish."""
    cdef Reduction job = prepare(source, axes, reducer, states)
    cdef int index
    reducer.states_in(states)
    for index, array in enumerate(states):
        job.outs[index] = job.add_answers(array.reshape(-1).view(numpy.uint8), array.itemsize)
    if job.scan.size == 0:
        clear(reducer, states)
    else:
        job.run_all(len(axes))
