# The boundary between the drivers, which are compiled once, and the leaves, which are compiled
# once for each SIMD tier. A leaf works on one cache-sized tile, so the indirect call is free.
#
# All typed memoryviews are the same C struct. So each specialisation of a fused leaf has the
# signature given here, and a driver picks one by indexing with a Kind or a width in bytes.
# Where a leaf takes two inputs, one of a single item stands for a scalar.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from .kinds cimport MAX_WIDTH, N_KINDS
from .memory cimport Plane, any_item

cdef enum:
    # Hits are turned into coordinates this many at a time, to stay in the L1 cache.
    BATCH = 512
    # How many offsets past the last hit `decode` may write.
    DECODE_SLACK = 64
    # The fewest bytes that a ByteSearch takes, and in a lane of `search_lanes`.
    MIN_SEARCH_BYTES = 64

cdef enum Predicate:
    NONZERO
    IS_NAN
    IS_INF
    IS_FINITE
    LESS
    LESS_EQUAL
    EQUAL

cdef enum Connective:
    NOT
    AND
    AND_NOT
    OR
    XOR

# What a link of a chain does to the running result.
cdef enum Action:
    NO_ACTION
    # With an operand.
    TAKE
    PLUS
    MINUS
    SUBTRACT_FROM
    TIMES
    OVER
    DIVIDE_INTO
    # Of two equal items these give the operand, or else keep the result. That tells 0 from -0.
    MAXIMUM
    MINIMUM
    KEEP_MAXIMUM
    KEEP_MINIMUM
    # Without.
    SQUARE
    NEGATE
    ABSOLUTE
    ROOT
    # These leave it alone.
    PUT  # stores it
    FETCH  # prefetches the items, which will be read soon

# What to tell of each lane's hits.
cpdef enum Question:
    COUNT
    FIRST
    LAST
    NONE  # whether there is no hit; the one answer that is a bool, not an int64

ctypedef struct Block:
    # A tile's items or bits in C order, with a lane running down the rows of each column.
    Py_ssize_t stacks
    Py_ssize_t rows
    Py_ssize_t columns
    # The items between rows that are read in place. If there are any, the block is one stack, its
    # rows are whole groups of 64, and no bits go with it.
    Py_ssize_t gap

ctypedef struct Link:
    Action action
    bint is_scalar
    char* items
    uint64_t scalar  # its bytes, copied, since the chain may overwrite them

ctypedef struct TimeSum:
    bint subtracts
    bint overflows_to_nat  # or else it wraps

ctypedef struct TickScale:
    # From one time unit to another; see time_units.tick_scale.
    int64_t months
    int64_t numerator
    int64_t denominator

ctypedef struct Grid:
    # Equal cells over a range of numbers. The first and the last take in all beyond them.
    double low
    double scale  # cells to a unit
    int32_t n_cells

ctypedef void (*Test)(
    Predicate, const any_item[::1], const any_item[::1], Py_ssize_t, uint64_t[::1]
) noexcept nogil
ctypedef Py_ssize_t (*CountTruths)(
    Predicate, const any_item[::1], const any_item[::1], Py_ssize_t
) noexcept nogil
ctypedef Py_ssize_t (*BitQuery)(const uint64_t[::1], Py_ssize_t, Py_ssize_t) noexcept nogil
ctypedef Py_ssize_t (*ByteSearch)(const uint8_t[::1]) noexcept nogil
ctypedef void (*SearchLanes)(const uint8_t[::1], int64_t, any_item[::1]) noexcept nogil
ctypedef void (*FoldLanes)(const uint64_t[::1], Block, int64_t, any_item[::1]) noexcept nogil
ctypedef void (*WriteIndices)(
    const uint16_t[::1], Py_ssize_t, int, const Py_ssize_t*, any_item[::1], Py_ssize_t, Py_ssize_t
) noexcept nogil
ctypedef void (*Blend)(
    const uint64_t[::1], const any_item[::1], const any_item[::1], any_item[::1]
) noexcept nogil
ctypedef void (*StoreHits)(
    const uint64_t[::1], Py_ssize_t, const any_item[::1], char*, Py_ssize_t
) noexcept nogil
ctypedef void (*Expand)(const uint64_t[::1], const any_item[::1], any_item[::1]) noexcept nogil
ctypedef Py_ssize_t (*Compress)(
    const uint64_t[::1], Py_ssize_t, const any_item[::1], any_item[::1]
) noexcept nogil
ctypedef void (*CopyPlane)(void*, Plane, Plane, Py_ssize_t, Py_ssize_t) noexcept nogil
ctypedef void (*SwapBytes)(const char*, any_item[::1]) noexcept nogil
ctypedef void (*Convert)(const any_item[::1], any_item[::1]) noexcept nogil
ctypedef void (*RunChain)(void*, const Link*, int, Py_ssize_t) noexcept nogil
ctypedef void (*AddTimes)(
    TimeSum, const any_item[::1], const any_item[::1], any_item[::1]
) noexcept nogil
ctypedef void (*CompareTimes)(
    const any_item[::1], TickScale, const any_item[::1], TickScale, any_item[::1]
) noexcept nogil
ctypedef void (*Rescale)(const any_item[::1], TickScale, any_item[::1]) noexcept nogil
ctypedef void (*LookUp)(
    const any_item[::1], const any_item[::1], const uint8_t[::1], uint64_t[::1]
) noexcept nogil
ctypedef void (*FindCells)(const any_item[::1], Grid, any_item[::1]) noexcept nogil
ctypedef void (*SettleBins)(
    const any_item[::1], const any_item[::1], const int32_t[::1], int32_t, any_item[::1]
) noexcept nogil
ctypedef void (*ReadEntries)(const any_item[::1], const any_item[::1], any_item[::1]) noexcept nogil
ctypedef void (*AddRows)(const any_item[:, :], uint64_t[::1]) noexcept nogil

ctypedef struct Leaves:
    # leaves/comparisons.pxi
    Test test[N_KINDS]
    CountTruths count_truths[N_KINDS]
    # leaves/bitmaps.pxi
    void (*combine)(
        Connective, const uint64_t[::1], const uint64_t[::1], Py_ssize_t, uint64_t[::1]
    ) noexcept nogil
    BitQuery count_bits
    BitQuery first_bit
    BitQuery last_bit
    void (*unpack)(const uint64_t[::1], uint8_t[::1]) noexcept nogil
    # leaves/lanes.pxi, by Question
    FoldLanes fold_lanes[4]
    # leaves/byte_searches.pxi
    ByteSearch first_byte
    ByteSearch last_byte
    SearchLanes search_lanes[4]  # by Question, but for COUNT
    # leaves/indices.pxi
    Py_ssize_t (*decode)(
        const uint64_t[::1], Py_ssize_t, Py_ssize_t, bint, uint16_t[::1]
    ) noexcept nogil
    void (*unravel)(uint16_t[::1], int, const Py_ssize_t*, uint16_t[::1]) noexcept nogil
    WriteIndices write_indices[MAX_WIDTH + 1]
    # leaves/selection.pxi
    Blend blend[MAX_WIDTH + 1]
    StoreHits store_hits[MAX_WIDTH + 1]
    Compress compress[MAX_WIDTH + 1]
    Expand expand[MAX_WIDTH + 1]
    void (*mask_bytes)(const uint8_t[::1], const uint8_t[::1], uint8_t[::1]) noexcept nogil
    # leaves/moves.pxi
    CopyPlane copy_plane[MAX_WIDTH + 1]
    SwapBytes swap_bytes[MAX_WIDTH + 1]
    void (*take)(Py_ssize_t, const char*, const int64_t[::1], char*, Py_ssize_t) noexcept nogil
    # leaves/conversions.pxi, by source and target; NULL where that takes several steps
    Convert convert[N_KINDS][N_KINDS]
    # leaves/chains.pxi
    RunChain run_chain[MAX_WIDTH + 1]
    # leaves/times.pxi
    AddTimes add_times
    CompareTimes compare_times
    Rescale rescale
    # leaves/membership.pxi
    LookUp look_up[N_KINDS]
    # leaves/bins.pxi
    FindCells find_cells[N_KINDS]
    SettleBins settle_bins[N_KINDS]
    # leaves/entries.pxi, by the kind of the indices and the width of an entry
    ReadEntries read_entries[N_KINDS][MAX_WIDTH + 1]
    # leaves/traces.pxi
    AddRows add_rows[N_KINDS]

cdef Leaves leaves


cdef inline Py_ssize_t row_step(Block block) noexcept nogil:
    return block.columns + block.gap


cdef inline Py_ssize_t stack_length(Block block) noexcept nogil:
    """From a stack's first item to past its last."""
    return block.rows * row_step(block) - block.gap
