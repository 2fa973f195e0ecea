"""The leaves that see only bits, and so need no item types."""

from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from ..engine.bit_table cimport *
from ..engine.bits cimport leading_zeros, low_bits, lowest_bit, word_at, words_for
from ..engine.leaf_table cimport Block
from ..engine.views cimport address, part, view


cdef extern from "simd/simd.h" nogil:
    const char* TIER
    void word_to_flags(uint64_t word, int8_t* flags)


include "bit_squares.pxi"
include "run_edges.pxi"
include "run_lengths.pxi"

tier = TIER.decode()


def install():
    bit_leaves.transpose_bits = transpose_bits
    bit_leaves.find_edges = find_edges
    bit_leaves.measure_pieces = measure_pieces
    bit_leaves.join_pieces = join_pieces
    bit_leaves.read_longest = read_longest
    bit_leaves.longest_in_fields = longest_in_fields
