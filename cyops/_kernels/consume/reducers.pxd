from libc.stdint cimport uint64_t

from ..engine.kinds cimport Kind
from ..engine.leaf_table cimport Block
from ..engine.memory cimport Span, any_item
from ..engine.statistic_table cimport Ahead, Options, Reading, Statistic

cdef enum:
    MAX_STATISTICS = 6
    MAX_ANSWERS = 9

ctypedef struct States:
    # Of n lanes: their counts, and then an array for each statistic.
    Py_ssize_t n
    Span arrays[1 + MAX_STATISTICS]


cdef class Reducer:
    cdef readonly object dtype
    cdef readonly tuple answers
    cdef Kind kind
    cdef int n_arrays
    cdef int n_answers
    # By array. The counts have no statistic.
    cdef const Statistic* statistics[1 + MAX_STATISTICS]
    cdef int widths[1 + MAX_STATISTICS]
    cdef bint holds_places[1 + MAX_STATISTICS]
    # By answer. The count has no reading.
    cdef const Reading* readings[MAX_ANSWERS]
    cdef int array_of[MAX_ANSWERS]
    cdef bint has_positions
    cdef bint has_only_positions
    cdef Reducer uncounted  # one that keeps no counts, for lanes that are all full; or None

    cdef Py_ssize_t bytes_for(self, Py_ssize_t n_lanes) noexcept nogil
    cdef States lay_out(self, Span memory, Py_ssize_t n_lanes) noexcept nogil
    cdef any_item[::1] array(self, const States* states, int index) noexcept nogil
    cdef void fold_tile(
        self, const States* states, Span items, const uint64_t[::1] bits, Block block,
        Ahead ahead,
    ) noexcept nogil
    cdef void clear(self, const States* states) noexcept nogil
    cdef void merge_into(self, const States* states, const States* others) noexcept nogil
    cdef void shift_positions(self, const States* states, Py_ssize_t shift) noexcept nogil
    cdef bint has_empty_lane(self, const States* states) noexcept nogil
    cdef bint is_settled(self, const States* states) noexcept nogil
    cdef Span read(
        self, const States* states, int answer, Options options, Kind kind, Span out, Span buffer
    ) noexcept nogil
    cdef States states_in(self, tuple arrays) except *
    cdef Options options(self, double ddof, object initial) except *
