# The leaves that see only bits, for the SIMD tier in use. See leaf_table.pxd for how tables work.

from libc.stdint cimport int64_t, uint16_t, uint64_t

from .leaf_table cimport Block

cdef enum:
    # The most items in a piece of a lane, whose runs are measured in 16 bits.
    MAX_PIECE = 32768
    # How many words of room `find_edges` needs besides one for each that it is asked about.
    EDGE_MARGIN = 2

ctypedef struct Lanes:
    # A bitmap of lanes that lie end to end, and which of their runs count.
    Py_ssize_t length
    Py_ssize_t min_length

# Pieces of some lanes are described by three vectors, which lie one after the other.
cdef enum:
    HEAD  # the length of the run that starts a piece
    TAIL  # of the run that ends it
    BEST  # of its longest
    N_MEASURES

ctypedef struct BitLeaves:
    # leaves/bit_squares.pxi
    void (*transpose_bits)(
        const uint64_t[::1], Py_ssize_t, Py_ssize_t, uint64_t[::1]
    ) noexcept nogil
    # leaves/run_edges.pxi
    void (*find_edges)(
        const uint64_t[::1], Lanes, Py_ssize_t, uint64_t[::1], uint64_t[::1], uint64_t[::1]
    ) noexcept nogil
    # leaves/run_lengths.pxi
    void (*measure_pieces)(const uint64_t[::1], Block, Py_ssize_t, uint16_t[::1]) noexcept nogil
    void (*join_pieces)(const uint16_t[::1], Py_ssize_t, int64_t[::1], int64_t[::1]) noexcept nogil
    void (*read_longest)(const uint16_t[::1], int64_t[::1]) noexcept nogil
    void (*longest_in_fields)(const uint64_t[::1], Py_ssize_t, int64_t[::1]) noexcept nogil

cdef BitLeaves bit_leaves
