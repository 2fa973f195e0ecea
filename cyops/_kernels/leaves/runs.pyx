"""The leaves that find runs of hits. They see only bits, so they need no item types."""

from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from ..engine.bits cimport leading_zeros, low_bits, lowest_bit, word_at, words_for
from ..engine.leaf_table cimport Block
from ..engine.run_table cimport *
from ..engine.views cimport address, part


cdef extern from "simd/simd.h" nogil:
    void word_to_flags(uint64_t word, int8_t* flags)


include "run_edges.pxi"
include "run_lengths.pxi"


def install():
    run_leaves.find_edges = find_edges
    run_leaves.measure_pieces = measure_pieces
    run_leaves.join_pieces = join_pieces
    run_leaves.read_longest = read_longest
    run_leaves.longest_in_fields = longest_in_fields
