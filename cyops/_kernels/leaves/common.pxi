# What every module of leaves starts with.

from cython cimport floating
from libc.math cimport INFINITY, NAN, fabs, fabsf, sqrt
from libc.stdint cimport (
    INT64_MAX,
    INT64_MIN,
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
)
from libc.string cimport memcmp, memcpy, memmove, memset

from ..engine.bits cimport highest_bit, low_bits, lowest_bit, popcount, word_at, words_for
from ..engine.kinds cimport *
from ..engine.leaf_table cimport *
from ..engine.memory cimport CACHE_LINE, Plane, any_item, check_inside, distance
from ..engine.tiling cimport MAX_STREAMS, n_streams


cdef extern from "simd/simd.h" nogil:
    ctypedef uint8_t bit_positions[8]
    const char* TIER
    const int VECTOR_BYTES
    const bint WANTS_DOUBLE_FLAGS
    void copy_group(void* out, const void* items, int width)
    uint64_t signs_to_word(const char* flags, int width)
    uint64_t nonzero_to_word(const char* items)
    ctypedef struct byte_counts:
        pass
    byte_counts no_counts()
    byte_counts add_flags(byte_counts counts, const char* flags, int width)
    Py_ssize_t sum_counts(byte_counts counts)
    void word_to_flags(uint64_t word, int8_t* flags)
    bint can_compress(int width)
    void compress_word(char* out, const char* items, uint64_t word, int width, bit_positions* table)
    uint16_t* list_word(
        uint16_t* out, uint64_t word, uint16_t base, uint16_t table[][8], uint8_t* counts
    )
    void transpose_square(
        char* out, Py_ssize_t out_stride, const char* items, Py_ssize_t stride, int width
    )
    void add_exactly(double* sums, double* lost, const double* items, const double* more, int n)
    void add_line(double* sums, const float* line)
    double sum_of_doubles(const double* group, int size)
    void prefetch "__builtin_prefetch" (const void* address)
    uint16_t swap16 "__builtin_bswap16" (uint16_t value)
    uint32_t swap32 "__builtin_bswap32" (uint32_t value)
    uint64_t swap64 "__builtin_bswap64" (uint64_t value)

cdef extern from "simd/select.h" nogil:
    void select_group(char* out, uint64_t word, const char* items, const char* others, int width)
    void select_line(void* out, uint64_t word, const void* items, int width)
    const bint CAN_STORE_GROUP
    void store_group(char* out, uint64_t word, const char* items, int width)
    void clear_group(void* group, int width)


include "items.pxi"
include "../engine/views.pxi"
include "streams.pxi"
include "predicates.pxi"

tier = TIER.decode()
