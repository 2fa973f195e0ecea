"""A pass runs a program once over each tile, and hands its outputs to any number of sinks.

Short lanes are taken and finished by one task. Long ones are cut into slices, which are dealt out
to a few tracks; a sink keeps a state for each track, and merges those in order. All of that follows
from the data alone, so a result has the same bits for any number of threads.
"""

import numpy

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from ..engine.bits cimport bitmap_bytes
from ..engine.leaf_table cimport Block
from ..engine.memory cimport CACHE_LINE, Span, claim, subspan
from ..engine.schedule cimport whole_lines
from ..engine.space cimport Operand
from ..engine.statistic_table cimport MAX_ADDITIONS
from ..engine.system cimport shared_load, shared_min
from ..engine.tiling cimport tile_bytes
from ..produce.evaluator cimport outputs_of
from ..produce.program cimport CONDITION, Instruction
from ..produce.scan cimport ScanJob
from .lane_job cimport COLUMNS, MAX_SLICE_COST, STACKS, staggered
from .reducers cimport MAX_ANSWERS

cdef extern from *:
    PyObject* item_of "PyTuple_GET_ITEM" (PyObject* items, Py_ssize_t at) nogil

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
    # What a planned pass is cut for, whatever its sinks: a lane's state, and an item's cost.
    USUAL_LANE_BYTES = 24
    USUAL_ITEM_COST = 64
    MOST_STREAMS = 4  # that the sinks prefetch

cdef object NO_BYTES = numpy.empty(0, numpy.uint8)

# For the planner: the number of the condition, which a pass's outputs follow; a reducer's limit.
CONDITION_OUTPUT = CONDITION
MOST_ANSWERS = MAX_ANSWERS


cdef class Sink:
    """The methods stand in the order in which a pass calls them.

    A sink must not keep the job, since the garbage collector would not see that cycle.
    """

    cdef int attach(self, PassJob job, tuple axes) except -1:
        """Check the outputs, and add its arrays to the space before any axis has moved."""
        return 0

    cdef int prepare(self, PassJob job) except -1:
        """Allocate what the tracks keep, once the tiles are cut."""
        return 0

    cdef void reserve(self, PassJob job, Job holder) noexcept:
        """Take scratch from the job that is about to run."""

    cdef void open(self, PassJob job, Slice part, char* scratch) noexcept nogil:
        """Begin a slice."""

    cdef bint take_directly(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        """A pass's only sink may read a tile in a way of its own. Returns whether it did."""
        return False

    cdef void make_room(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        """Offer a better place for an output than scratch."""

    cdef void take(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        """Take the outputs of a tile, which are still in the cache."""

    cdef bint is_settled(self, char* scratch) noexcept nogil:
        """Whether no later tile can change its lanes."""
        return False

    cdef void close(self, char* scratch) noexcept nogil:
        """End a slice."""

    cdef void finish(self, PassJob job, Py_ssize_t lane_tile, char* scratch) noexcept nogil:
        """Write the results of some lanes, all of whose slices are done."""

    cdef int conclude(self) except -1:
        """Do what is left after the pass."""
        return 0


cdef inline PyObject* sink_of(PassJob job, Py_ssize_t at) noexcept nogil:
    return item_of(<PyObject*>job.sinks, at)


@cython.final
@cython.no_gc
cdef class PassJob(LaneJob):
    cdef int take_sinks(self, Evaluator source, tuple axes, tuple sinks) except -1:
        self.source, self.sinks, self.n_sinks = source, sinks, len(sinks)
        self.take_lanes(source, axes)
        for sink in sinks:
            (<Sink?>sink).attach(self, axes)
        return 0

    cdef void arrange(self, Py_ssize_t n_reduced_axes) noexcept:
        cdef Block whole
        cdef int axis
        if not self.width and (<Sink>sink_of(self, 0)).has_positions and n_reduced_axes > 1:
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

    cdef Py_ssize_t lane_bytes(self) noexcept:
        return USUAL_LANE_BYTES if self.width else (<Sink>sink_of(self, 0)).lane_bytes

    cdef void cut_tiles(self) noexcept:
        cdef Block tile, whole = self.block_of(self.scan.shape)
        cdef Py_ssize_t lane_bytes = self.lane_bytes()
        cdef Py_ssize_t most_lanes = max(STATE_TILES * tile_bytes // lane_bytes, 1)
        cdef Py_ssize_t n_bytes = tile_bytes * (NARROW_TILES if whole.columns < 64 else WIDE_TILES)
        cdef Py_ssize_t budget = self.scan.items_in(n_bytes)
        if self.width:
            budget = n_bytes // self.width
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

    cdef void cut_slices(self) noexcept:
        cdef Py_ssize_t wanted = (ENOUGH_TASKS - 1) // self.lane_tiles + 1
        cdef Py_ssize_t state_bytes = whole_lines(self.most_lanes * self.lane_bytes())
        cdef Py_ssize_t affordable = TRACK_TILES * tile_bytes // state_bytes
        cdef Py_ssize_t n_tracks = max(min(wanted, affordable // self.lane_tiles), 1)
        cdef Py_ssize_t n_tiles = (self.row_tiles - 1) // n_tracks + 1
        n_tiles = max(n_tiles, <Py_ssize_t>LEAST_SLICE_TILES)
        if self.width:
            n_tiles = min(n_tiles, MAX_SLICE_COST // (USUAL_ITEM_COST * self.scan.tile_size))
            self.tiles_per_slice = min(n_tiles, self.row_tiles)
        else:
            self.tiles_per_slice = self.bounded_slice(n_tiles)
        self.n_slices = (self.row_tiles - 1) // self.tiles_per_slice + 1
        self.n_tracks = min(n_tracks, self.n_slices) if self.n_slices > 1 else 0

    cdef void share_prefetching(self) noexcept:
        """Deal the operands out to the sinks, so that the memory stays busy while those compute."""
        cdef int n_streams = 0, n_walkers = 0, stream, at
        cdef const Operand* streams[MOST_STREAMS]
        cdef int n_parts[MOST_STREAMS]
        cdef const Operand* operand
        cdef Sink sink
        cdef Box tile
        self.scan.tile(0, &tile)
        for at in range(self.source.program.n_opens):
            operand = self.source.inputs[at].operand
            if n_streams < MOST_STREAMS and self.source.items_after(operand, &tile) != NULL:
                streams[n_streams], n_parts[n_streams] = operand, 0
                n_streams += 1
        for sink in self.sinks if n_streams else ():
            if sink.n_walks:
                stream = n_walkers % n_streams
                for at in range(n_streams if self.n_sinks == 1 else 0):
                    stream = at if streams[at] == self.source.operand_of(sink.values) else stream
                sink.fetched, sink.first_part = streams[stream], n_parts[stream]
                n_parts[stream] += sink.n_walks
                n_walkers += 1
        for sink in self.sinks:
            for stream in range(n_streams):
                if sink.fetched == streams[stream]:
                    sink.n_parts = n_parts[stream]

    cdef Py_ssize_t room_bytes(self, int output) noexcept nogil:
        """With a gap, since some of NumPy's loops take two arrays that touch to overlap."""
        cdef const Instruction* giver = self.source.giver(output)
        cdef Py_ssize_t n = self.scan.tile_size
        if giver == NULL or giver.output != output or output == CONDITION:
            return 0
        return whole_lines(n * giver.width if giver.width else bitmap_bytes(n)) + CACHE_LINE

    cdef void reserve_for(self, Job holder) noexcept:
        cdef Py_ssize_t n_bytes = 0
        cdef int output
        for output in range(self.source.program.n_outputs):
            n_bytes += self.room_bytes(output)
        self.rooms = holder.reserve(n_bytes)
        for sink in self.sinks:
            (<Sink>sink).reserve(self, holder)

    cdef void offer_rooms(self, char* scratch) noexcept nogil:
        cdef Span rooms = claim(scratch, self.rooms)
        cdef Py_ssize_t n_bytes, used = 0
        cdef int output
        for output in range(self.source.program.n_outputs):
            n_bytes = self.room_bytes(output)
            if n_bytes:
                self.source.offer(output, subspan(rooms, used, n_bytes), scratch)
                used += n_bytes

    cdef void feed(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Py_ssize_t at
        if self.n_sinks == 1 and (<Sink>sink_of(self, 0)).take_directly(self, tile, scratch):
            return
        self.offer_rooms(scratch)
        for at in range(self.n_sinks):
            (<Sink>sink_of(self, at)).make_room(self, tile, scratch)
        self.source.run(tile, scratch)
        for at in range(self.n_sinks):
            (<Sink>sink_of(self, at)).take(self, tile, scratch)

    cdef void feed_slice(self, Slice part, Py_ssize_t number, char* scratch) noexcept nogil:
        cdef Py_ssize_t at, row_tile, first = number * self.tiles_per_slice
        cdef Box tile
        for at in range(self.n_sinks):
            (<Sink>sink_of(self, at)).open(self, part, scratch)
        for row_tile in range(first, min(first + self.tiles_per_slice, self.row_tiles)):
            if <uint64_t>number > <uint64_t>shared_load(&self.settling_slice):
                break
            if self.n_sinks == 1 and row_tile > first:
                if (<Sink>sink_of(self, 0)).is_settled(scratch):
                    if self.lane_tiles == 1:
                        shared_min(&self.settling_slice, number)
                    break
            self.tile_at(part.lane_tile, row_tile, &tile)
            self.feed(&tile, scratch)
        for at in range(self.n_sinks):
            (<Sink>sink_of(self, at)).close(scratch)

    cdef void work(self, Py_ssize_t lane_tile, char* scratch) noexcept nogil:
        cdef Py_ssize_t at
        if not self.n_tracks:
            self.feed_slice(Slice(lane_tile, 0, True), 0, scratch)
        for at in range(self.n_sinks):
            (<Sink>sink_of(self, at)).finish(self, lane_tile, scratch)

    cdef int run_sinks(self, tuple axes) except -1:
        """Over a space that is not empty."""
        cdef Round round
        if axes or not self.width:
            self.arrange(len(axes))
            self.cut_tiles()
        else:  # only stores, which need no lanes
            self.group_axes()
            self.scan.cut_tiles(NARROW_TILES * tile_bytes)
            self.count_tiles()
            self.most_lanes = 1
        self.cut_slices()
        if self.scan.n_tiles > 1:
            self.share_prefetching()
        self.settling_slice, self.tracks_per_task = -1, 1
        for sink in self.sinks:
            (<Sink>sink).prepare(self)
        for first in range(0, self.n_slices if self.n_tracks else 0, max(self.n_tracks, 1)):
            round = Round.__new__(Round)
            round.job, round.scan, round.first_slice = self, self.scan, first
            round.n_tracks = min(self.n_tracks, self.n_slices - round.first_slice)
            round.searches = self.n_sinks == 1 and (<Sink>sink_of(self, 0)).may_end_early
            self.reserve_for(round)
            round.run_groups(
                self.lane_tiles * ((round.n_tracks - 1) // self.tracks_per_task + 1),
                self.tracks_per_task * self.tiles_per_slice,
            )
            if self.settling_slice >= 0:
                break
        self.reserve_for(self)
        self.run_groups(self.lane_tiles, 1 if self.n_tracks else self.row_tiles)
        for sink in self.sinks:
            (<Sink>sink).conclude()
        return 0


@cython.final
cdef class Round(ScanJob):
    """Takes one more slice into each track."""

    cdef PassJob job
    cdef Py_ssize_t first_slice
    cdef Py_ssize_t n_tracks

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t track, first = task // self.job.lane_tiles * self.job.tracks_per_task
        cdef Slice part = Slice(task % self.job.lane_tiles, 0, self.first_slice == 0)
        for track in range(first, min(first + self.job.tracks_per_task, self.n_tracks)):
            part.track = track
            self.job.feed_slice(part, self.first_slice + track, scratch)


def run_pass(source, tuple axes not None, tuple sinks not None, tuple strides not None, int width):
    """Feed sinks whose lanes run along `axes`, over a space that is not empty.

    Its tiles are those of an array of `width` bytes an item and these `strides`, in items. So if
    no operand has another order or more gaps, no sink's bits depend on the others.
    """
    cdef PassJob job = PassJob.__new__(PassJob)
    cdef Evaluator scan = outputs_of(source, 1 + sum([(<Sink?>x).n_operands for x in sinks]))
    cdef Operand* pattern = scan.add_unbound(NO_BYTES, None)
    cdef int axis
    if not (sinks and scan.size and 1 <= width <= 16 and len(strides) == scan.ndim):
        raise ValueError("a pass needs sinks, items, their width and a stride for each axis")
    for axis in range(scan.ndim):
        pattern.strides[axis] = strides[axis]
    job.width = width
    job.take_sinks(scan, axes, sinks)
    job.run_sinks(axes)
