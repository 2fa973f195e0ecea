cimport cython
from libc.stdint cimport int64_t

from ..engine.jobs cimport Job
from ..engine.memory cimport Part
from ..engine.space cimport Box, Operand
from ..produce.evaluator cimport Evaluator
from .lane_job cimport LaneJob

ctypedef struct Slice:
    # Some neighbouring tiles along the lanes, which one task takes in their order.
    Py_ssize_t lane_tile
    Py_ssize_t track
    bint is_first  # of its track


cdef class PassJob


cdef class Sink:
    # The program's outputs that it takes. One that it does not is -1.
    cdef int values
    cdef int mask
    cdef int labels
    cdef int n_operands  # that `attach` adds
    cdef Py_ssize_t lane_bytes  # that it keeps for each lane
    cdef bint has_positions
    cdef bint may_end_early
    cdef int n_walks  # over a tile's values, during which it can prefetch
    # What it is to prefetch: an operand's next tile, from this part on, and one part in each walk.
    cdef const Operand* fetched
    cdef int first_part
    cdef int n_parts

    cdef int attach(self, PassJob job, tuple axes) except -1
    cdef int prepare(self, PassJob job) except -1
    cdef void reserve(self, PassJob job, Job holder) noexcept
    cdef void open(self, PassJob job, Slice part, char* scratch) noexcept nogil
    cdef void make_room(self, PassJob job, const Box* tile, char* scratch) noexcept nogil
    cdef void take(self, PassJob job, const Box* tile, char* scratch) noexcept nogil
    cdef bint take_directly(self, PassJob job, const Box* tile, char* scratch) noexcept nogil
    cdef bint is_settled(self, char* scratch) noexcept nogil
    cdef void close(self, char* scratch) noexcept nogil
    cdef void finish(self, PassJob job, Py_ssize_t lane_tile, char* scratch) noexcept nogil
    cdef int conclude(self) except -1


@cython.final
@cython.no_gc
cdef class PassJob(LaneJob):
    cdef Evaluator source
    cdef tuple sinks
    cdef Py_ssize_t n_sinks
    cdef int width  # the bytes of an item that tiles are cut for, or 0 to suit the one sink
    cdef bint is_sideways
    cdef Py_ssize_t most_lanes  # in a tile
    cdef Py_ssize_t tiles_per_slice
    cdef Py_ssize_t n_slices
    cdef Py_ssize_t n_tracks  # 0 if there is one slice
    cdef Py_ssize_t tracks_per_task
    cdef int64_t settling_slice  # the first after which nothing can change, or -1
    cdef Part rooms

    cdef int take_sinks(self, Evaluator source, tuple axes, tuple sinks) except -1
    cdef void arrange(self, Py_ssize_t n_reduced_axes) noexcept
    cdef Py_ssize_t lane_bytes(self) noexcept
    cdef void cut_tiles(self) noexcept
    cdef void cut_slices(self) noexcept
    cdef void share_prefetching(self) noexcept
    cdef Py_ssize_t room_bytes(self, int output) noexcept nogil
    cdef void reserve_for(self, Job holder) noexcept
    cdef void offer_rooms(self, char* scratch) noexcept nogil
    cdef void feed(self, const Box* tile, char* scratch) noexcept nogil
    cdef void feed_slice(self, Slice part, Py_ssize_t number, char* scratch) noexcept nogil
    cdef int run_sinks(self, tuple axes) except -1
