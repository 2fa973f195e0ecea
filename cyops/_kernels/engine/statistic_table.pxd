# The leaves of the reductions, for the SIMD tier in use. See leaf_table.pxd for how tables work.
#
# A statistic keeps a small state for each lane. `fold` makes the states of a tile, `merge` joins
# those of two parts of the same lanes, and an answer's `finish` reads the result off. Folding no
# rows gives the state of an empty lane. All of them also see how many items each lane has,
# except that sums and extremes may get no counts if no lane is empty.

from libc.stdint cimport int64_t, uint64_t

from .kinds cimport N_KINDS, Kind
from .leaf_table cimport Block
from .memory cimport any_item

cdef enum:
    # The most items that one accumulator takes in a tile. It bounds the error of a sum of float32,
    # at this many roundings of a double, and lets narrow integers add in 32 bits.
    MAX_ADDITIONS = 512

ctypedef struct Options:
    double ddof
    const void* initial  # an item that takes part in every extreme, or NULL

ctypedef struct Place:
    # The state of a position. The greater key wins, and then the lesser position.
    int64_t key
    int64_t position  # -1 for none

ctypedef struct Ahead:
    # Memory for a fold to prefetch, and how much: 64 is as many bytes as its items have. With a
    # pace of 0 it is NULL.
    const char* start
    int pace

# (items, the bits that select them or no words for all, their block, counts, states, and what to
# prefetch)
ctypedef void (*Fold)(
    const any_item[::1], const uint64_t[::1], Block, const int64_t[::1], any_item[::1], Ahead
) noexcept nogil
# (states, their counts, other states, their counts)
ctypedef void (*Merge)(
    any_item[::1], const int64_t[::1], const any_item[::1], const int64_t[::1]
) noexcept nogil
ctypedef void (*Finish)(
    const any_item[::1], const int64_t[::1], Options, any_item[::1]
) noexcept nogil

ctypedef struct ShortLanes:
    # What to make of lanes that are added as in NumPy: a sum, mean, variance or deviation.
    int run  # how many items NumPy's inner loop gets at once
    bint in_halves  # whether NumPy would store each result in float16
    bint in_pairs  # whether neighbouring columns are the parts of complex items
    bint omits_nan
    bint divides
    bint squares
    bint takes_root
    double ddof

# (items, the bits that select them or no words for all, their block, what to make of them, an
# answer for each lane, and what to prefetch)
ctypedef void (*AnswerShortLanes)(
    const any_item[::1], const uint64_t[::1], Block, ShortLanes, any_item[::1], const char*
) noexcept nogil

ctypedef struct Statistic:
    int state_bytes
    Fold fold
    Merge merge

ctypedef struct Reading:
    # How an answer comes from a statistic, which is NULL if the kind has no such answer.
    const Statistic* statistic
    Finish finish
    Kind kind  # of what `finish` writes

ctypedef struct KindStatistics:
    Statistic total
    Statistic spread
    Statistic least
    Statistic greatest
    Statistic least_place
    Statistic greatest_place
    Reading sum
    Reading mean
    Reading variance
    Reading deviation
    Reading min
    Reading max
    Reading argmin
    Reading argmax
    AnswerShortLanes answer_short_lanes

cdef KindStatistics statistics[N_KINDS]
