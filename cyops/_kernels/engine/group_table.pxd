# The leaves of the reductions by label, for the SIMD tier in use. See leaf_table.pxd for how
# tables work.
#
# A table is words, and has a record for each group of each lane. An item's slot is the word at
# which its record starts. A record holds an accumulator for each statistic, side by side, so that
# an item costs one cache miss however many there are.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from .kinds cimport MAX_WIDTH, N_KINDS
from .memory cimport any_item

cdef enum:
    # Neighbours with one label would wait for each other's additions, so they take turns among
    # this many copies of a table.
    COPIES = 4

ctypedef struct LabelRange:
    int32_t least
    int32_t greatest

ctypedef struct Steps:
    # In words of a table.
    uint32_t label
    uint32_t copy

ctypedef struct Run:
    # Neighbouring items with one slot. They start where the run before stops.
    uint32_t slot
    uint32_t stop

ctypedef struct Stretch:
    # A record of where a group's items are to be held.
    int64_t next
    int64_t stop

# (slots, items, their positions in the lane, table)
ctypedef void (*Scatter)(
    const uint32_t[::1], const any_item[::1], const int64_t[::1], uint64_t[::1]
) noexcept nogil
# (runs, their number, items, table)
ctypedef void (*AddRuns)(const Run*, Py_ssize_t, const any_item[::1], uint64_t[::1]) noexcept nogil
# (table, the words in a record, the statistic's states)
ctypedef void (*ReadStates)(const uint64_t[::1], Py_ssize_t, any_item[::1]) noexcept nogil

ctypedef struct Accumulator:
    int n_words
    uint64_t empty  # its first word before any item; the others are 0
    Scatter scatter
    AddRuns add_runs  # NULL if `scatter` is as quick
    ReadStates read_states
    ReadStates read_counts  # NULL if it keeps none

ctypedef struct KindAccumulators:
    # As in KindStatistics.
    Accumulator total
    Accumulator spread
    Accumulator least
    Accumulator greatest
    Accumulator least_place
    Accumulator greatest_place

ctypedef LabelRange (*CopyLabels)(const any_item[::1], int32_t[::1]) noexcept nogil
ctypedef void (*Ramp)(any_item[::1], Py_ssize_t, int64_t) noexcept nogil
ctypedef void (*Hold)(
    const uint32_t[::1], const any_item[::1], uint64_t[::1], any_item[::1]
) noexcept nogil
ctypedef Py_ssize_t (*CountKeys)(const any_item[::1], uint64_t, uint64_t[::1]) noexcept nogil

ctypedef struct GroupLeaves:
    # leaves/slots.pxi
    CopyLabels copy_labels[N_KINDS]
    void (*mark_between)(const int32_t[::1], LabelRange, uint64_t[::1]) noexcept nogil
    void (*find_slots)(uint32_t[::1], int32_t, Steps, const uint32_t[::1]) noexcept nogil
    bint (*comes_in_runs)(const uint32_t[::1], int) noexcept nogil
    Py_ssize_t (*list_runs)(const uint32_t[::1], const uint64_t[::1], uint64_t[::1]) noexcept nogil
    void (*fetch_bytes)(const char*, Py_ssize_t) noexcept nogil
    void (*fetch_records)(const uint32_t[::1], const uint64_t[::1]) noexcept nogil
    Ramp ramp[MAX_WIDTH + 1]
    Hold hold[MAX_WIDTH + 1]
    # leaves/hashing.pxi, by the width of an item
    CountKeys count_keys[MAX_WIDTH + 1]
    # leaves/accumulators.pxi
    Accumulator count
    KindAccumulators accumulators[N_KINDS]

cdef GroupLeaves group_leaves
