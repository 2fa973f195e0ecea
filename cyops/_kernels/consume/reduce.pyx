"""The sink that reduces the selected values of each lane."""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from ..engine.bits cimport bitmap_bytes, next_run
from ..engine.jobs cimport Job
from ..engine.kinds cimport INT64, MAX_WIDTH, UINT64, has_nan, width_of
from ..engine.leaf_table cimport Block, leaves, stack_length
from ..engine.memory cimport CACHE_LINE, MAX_AXES, Part, Span, claim, subspan
from ..engine.space cimport Box, Operand, packed_strides, resize
from ..engine.statistic_table cimport Ahead, Options
from ..engine.system cimport shared_store
from ..engine.transfer cimport copy_strided, destination, locate, reads_in_place, store
from ..engine.views cimport address, as_integers, as_words
from ..produce.evaluator cimport RUN_ITEMS, values_of
from ..produce.program cimport CONDITION, VALUES, Instruction
from .lane_job cimport ROWS
from .passes cimport PassJob, Sink, Slice
from .reducers cimport MAX_ANSWERS, Reducer, States

cnp.import_array()

ctypedef struct Progress:
    # Of a thread, in its slice.
    States states
    bint is_new  # so that the states are not set yet


@cython.final
@cython.no_gc
cdef class Fold(Sink):
    """Writes each of a reducer's answers to its contiguous `out`. A count alone needs no values."""

    cdef Reducer reducer
    cdef Options options
    # The arrays to write: one for each answer, or else for each array of states.
    cdef tuple arrays
    cdef const Operand* outs[MAX_ANSWERS]
    cdef bint finishes
    cdef bint selects_rows  # whether the condition keeps or drops each row of a matrix as a whole
    cdef bint may_settle  # whether later tiles hold only later positions, and so may go unread
    cdef int64_t has_empty_lane
    cdef Py_ssize_t states_bytes  # of a tile's lanes
    cdef cnp.ndarray tracks
    cdef Part progress
    cdef Part kept_rows
    cdef Part fresh_states
    cdef Part running_states
    cdef Part answers
    cdef Part buffer

    def __init__(self, Reducer reducer not None, tuple outs not None, values, mask, double ddof):
        self.begin(reducer, outs, values, mask, True)
        self.options = reducer.options(ddof, None)

    cdef int begin(
        self, Reducer reducer, tuple outs, int values, int mask, bint finishes
    ) except -1:
        if finishes and len(outs) != reducer.n_answers:
            raise ValueError(f"there must be an out for each of {reducer.n_answers} answers")
        self.reducer, self.arrays, self.finishes = reducer, outs, finishes
        self.values, self.mask, self.n_operands = values, mask, len(outs)
        self.has_positions = reducer.has_positions
        return 0

    cdef int attach(self, PassJob job, tuple axes) except -1:
        cdef const Instruction* values = job.source.giver(self.values)
        cdef const Instruction* mask = job.source.giver(self.mask)
        cdef int index, kind = values.kind if values != NULL and values.width else -1
        # A reducer for uint64 may take the bits of int64.
        cdef bint suits = self.reducer.kind == kind or self.reducer.kind == UINT64 and kind == INT64
        if not suits and self.reducer.n_arrays > 1:
            raise TypeError(f"the reducer is for {self.reducer.dtype}, and the values are not")
        if mask != NULL and mask.width:
            raise TypeError("the mask of a fold must be bits")
        for index, array in enumerate(self.arrays):
            if self.finishes:
                self.outs[index] = job.add_answers(<cnp.ndarray?>array)
            else:
                self.outs[index] = job.add_answers(array.reshape(-1).view("u1"), array.itemsize)
        if self.finishes and self.reducer.uncounted is not None and job.scan.size and mask == NULL:
            self.reducer = self.reducer.uncounted
        self.n_walks = self.reducer.n_arrays - 1
        self.lane_bytes = self.reducer.bytes_for(CACHE_LINE) // CACHE_LINE
        return 0

    cdef int prepare(self, PassJob job) except -1:
        self.states_bytes = self.reducer.bytes_for(job.most_lanes)
        self.selects_rows = (
            not job.width  # packing rows changes the order of additions
            and job.scan.ndim == 2
            and job.scan.group[0] == ROWS
            and not self.has_positions
            and job.source.selects_rows()
        )
        self.may_settle = self.finishes and job.first_column_axis - job.first_row_axis == 1
        # A search starts on one thread. That suits one lane, which a single NaN settles.
        self.may_end_early = self.reducer.has_only_positions and has_nan(self.reducer.kind)
        self.may_end_early &= job.most_lanes == job.lane_tiles == 1
        if job.n_tracks:
            self.tracks = numpy.empty(job.n_tracks * job.lane_tiles * self.states_bytes, "u1")
        return 0

    cdef void reserve(self, PassJob job, Job holder) noexcept:
        self.progress = holder.reserve(sizeof(Progress))
        self.kept_rows = holder.reserve(bitmap_bytes(job.scan.extent[0]) * self.selects_rows)
        self.fresh_states = holder.reserve(self.states_bytes if job.row_tiles > 1 else 0)
        self.running_states = holder.reserve(0 if job.n_tracks else self.states_bytes)
        self.answers = holder.reserve(job.most_lanes * MAX_WIDTH if holder is job else 0)
        self.buffer = holder.reserve(2 * self.answers.n_bytes)

    cdef States track(
        self, PassJob job, Py_ssize_t number, Py_ssize_t lane_tile, Py_ssize_t n, char* scratch
    ) noexcept nogil:
        """The states of n lanes."""
        if not job.n_tracks:
            return self.reducer.lay_out(claim(scratch, self.running_states), n)
        cdef Py_ssize_t start = (lane_tile * job.n_tracks + number) * self.states_bytes
        cdef Span tracks = Span(self.tracks.data, job.n_tracks * job.lane_tiles * self.states_bytes)
        return self.reducer.lay_out(subspan(tracks, start, self.states_bytes), n)

    cdef void open(self, PassJob job, Slice part, char* scratch) noexcept nogil:
        cdef Progress* progress = <Progress*>claim(scratch, self.progress).data
        cdef Box lanes
        job.lanes_of(part.lane_tile, &lanes)
        progress.states = self.track(job, part.track, part.lane_tile, lanes.size, scratch)
        progress.is_new = part.is_first

    cdef Ahead ahead(self, PassJob job, const Box* tile) noexcept nogil:
        """A walk takes about half as long as fetching its items. If a program runs too, that
        fetches the rest.
        """
        cdef const char* start = job.source.items_after(self.fetched, tile)
        if start == NULL:
            return Ahead(NULL, 0)
        cdef int width = self.fetched.width, most = 64 if job.source.operand_of(self.values) else 32
        cdef int pace = max(64 * width // (self.n_parts * width_of(self.reducer.kind)), 1)
        return Ahead(start + tile.size * width * self.first_part // self.n_parts, min(pace, most))

    cdef void fold_items(
        self, PassJob job, const Box* tile, Span items, const uint64_t[::1] bits, Block block,
        Ahead ahead, char* scratch,
    ) noexcept nogil:
        cdef Progress* progress = <Progress*>claim(scratch, self.progress).data
        cdef States fresh = progress.states
        if not progress.is_new:
            fresh = self.reducer.lay_out(claim(scratch, self.fresh_states), fresh.n)
        self.reducer.fold_tile(&fresh, items, bits, block, ahead)
        if self.has_positions:
            self.place_in_lane(job, &fresh, tile)
        if not progress.is_new:
            self.reducer.merge_into(&progress.states, &fresh)
        progress.is_new = False

    cdef void take(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        cdef const uint64_t[::1] bits = job.source.last_mask(self.mask, scratch)
        if bits.shape[0] == 0 or leaves.first_bit(bits, 0, tile.size) >= 0:
            self.fold_items(
                job, tile, job.source.last_items(self.values, tile, scratch), bits,
                job.block_of(tile.extent), self.ahead(job, tile), scratch,
            )

    cdef void place_in_lane(
        self, PassJob job, const States* states, const Box* tile
    ) noexcept nogil:
        """Turn positions among a tile's rows into positions in the whole lane."""
        cdef int64_t[::1] places
        cdef Py_ssize_t i
        cdef int index
        if job.first_column_axis - job.first_row_axis == 1:
            self.reducer.shift_positions(states, tile.start[job.first_row_axis])
            return
        # The rows are the last axes here, so a row's number is that of an item in the first lane.
        cdef Py_ssize_t length = job.block_of(job.scan.shape).rows
        for index in range(self.reducer.n_arrays):
            if self.reducer.holds_places[index]:
                places = as_integers(states.arrays[index])
                for i in range(1, places.shape[0], 2):
                    if places[i] >= 0:
                        places[i] = job.scan.flat_index(tile, places[i]) % length

    cdef Py_ssize_t choose_rows(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        """Note which rows are selected, from their first items, and count them."""
        cdef Span kept = subspan(claim(scratch, self.kept_rows), 0, bitmap_bytes(tile.extent[0]))
        cdef Box column
        column.ndim, column.start[1], column.extent[1] = 2, tile.start[1], 1
        resize(&column, 0, tile.start[0], tile.extent[0])
        memcpy(kept.data, address(job.source.bits(&column, scratch), 0, 0), kept.n_bytes)
        return leaves.count_bits(as_words(kept), 0, column.size)

    cdef void fold_kept_rows(
        self, PassJob job, const Box* tile, Py_ssize_t n_kept, char* scratch
    ) noexcept nogil:
        """Pack those rows, so that the others are neither read nor passed over."""
        cdef const uint64_t[::1] kept = as_words(claim(scratch, self.kept_rows))
        cdef Span room = claim(scratch, job.rooms), place, items = room
        cdef Py_ssize_t start = 0, stop = 0, used = 0
        cdef Box rows
        rows.ndim, rows.start[1], rows.extent[1] = 2, tile.start[1], tile.extent[1]
        while next_run(kept, tile.extent[0], &start, &stop):
            resize(&rows, 0, tile.start[0] + start, stop - start)
            place = subspan(room, used, rows.size * job.source.width)
            items, used = job.source.values(&rows, scratch, place), used + place.n_bytes
            if stop - start < n_kept:
                if items.data != place.data:
                    memcpy(place.data, items.data, place.n_bytes)
                items = room
        rows.extent[0] = n_kept
        cdef Block block = job.block_of(rows.extent)
        self.fold_items(job, tile, items, as_words(Span(NULL, 0)), block, Ahead(NULL, 0), scratch)

    cdef Py_ssize_t gap_between_rows(
        self, PassJob job, const Box* tile, Block block
    ) noexcept nogil:
        """How many items part the rows of a tile that can be folded where it lies, or else 0.

        A bare operand has no condition, whose bits would have no gaps.
        """
        cdef const Operand* x = job.source.bare_operand()
        cdef int axis = job.first_row_axis
        cdef bint is_matrix = block.stacks == 1 and axis + 1 == job.first_column_axis
        if x == NULL or not is_matrix or block.columns % 64:
            return 0
        cdef Box row = tile[0]
        resize(&row, axis, tile.start[axis], 1)
        if x.strides[axis] % x.width or not reads_in_place(x, &row):
            return 0
        return max(x.strides[axis] // x.width - block.columns, 0)

    cdef bint take_directly(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        cdef Py_ssize_t n_kept
        if self.selects_rows:
            n_kept = self.choose_rows(job, tile, scratch)
            if n_kept * RUN_ITEMS <= tile.size:
                if n_kept:
                    self.fold_kept_rows(job, tile, n_kept, scratch)
                return True
        cdef Block block = job.block_of(tile.extent)
        cdef const Operand* x = job.source.bare_operand()
        block.gap = self.gap_between_rows(job, tile, block)
        if x == NULL or not (block.gap or reads_in_place(x, tile)):
            return False
        self.fold_items(
            job, tile, Span(locate(x, tile), block.stacks * stack_length(block) * x.width),
            as_words(Span(NULL, 0)), block, self.ahead(job, tile), scratch,
        )
        return True

    cdef bint is_settled(self, char* scratch) noexcept nogil:
        cdef Progress* progress = <Progress*>claim(scratch, self.progress).data
        return self.may_settle and not progress.is_new and self.reducer.is_settled(&progress.states)

    cdef void close(self, char* scratch) noexcept nogil:
        cdef Progress* progress = <Progress*>claim(scratch, self.progress).data
        if progress.is_new:
            self.reducer.clear(&progress.states)

    cdef void finish(self, PassJob job, Py_ssize_t lane_tile, char* scratch) noexcept nogil:
        cdef States states, others
        cdef Py_ssize_t number
        cdef Box lanes
        job.lanes_of(lane_tile, &lanes)
        states = self.track(job, 0, lane_tile, lanes.size, scratch)
        for number in range(1, job.n_tracks):
            others = self.track(job, number, lane_tile, lanes.size, scratch)
            self.reducer.merge_into(&states, &others)
        if not self.finishes:
            self.write_states(&lanes, &states)
            return
        self.write_answers(&lanes, &states, scratch)
        if job.source.giver(self.mask) != NULL and self.reducer.has_empty_lane(&states):
            shared_store(&self.has_empty_lane, True)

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


cdef PassJob pass_for(source, tuple axes, Fold sink):
    cdef PassJob job = PassJob.__new__(PassJob)
    job.take_sinks(values_of(source, sink.n_operands), axes, (sink,))
    return job


cdef void clear(Reducer reducer, tuple arrays) except *:
    cdef States states = reducer.states_in(arrays)
    if states.n:
        reducer.clear(&states)


def reduce(
    source, tuple axes not None, Reducer reducer not None, tuple outs not None, double ddof, initial
):
    """Write each answer to its contiguous `out`. Returns whether any lane is empty."""
    cdef Fold sink = Fold.__new__(Fold)
    sink.begin(reducer, outs, VALUES, CONDITION, True)
    cdef PassJob job = pass_for(source, axes, sink)
    sink.options = reducer.options(ddof, initial)
    if job.scan.size == 0:
        states = tuple([numpy.empty(outs[0].size, dtype) for dtype in reducer.state_dtypes])
        clear(reducer, states)
        return reducer.finish(states, outs, ddof, initial)
    job.run_sinks(axes)
    return sink.has_empty_lane != 0


def fold(source, tuple axes not None, Reducer reducer not None, tuple states not None):
    """Write each lane's states, for the reducer to merge with those of other parts, and finish."""
    cdef Fold sink = Fold.__new__(Fold)
    reducer.states_in(states)
    sink.begin(reducer, states, VALUES, CONDITION, False)
    cdef PassJob job = pass_for(source, axes, sink)
    if job.scan.size == 0:
        clear(reducer, states)
    else:
        job.run_sinks(axes)
