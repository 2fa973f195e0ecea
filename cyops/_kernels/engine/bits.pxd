# Bit i of a bitmap is bit i % 64 of word i // 64. Every bitmap has one spare word at its end,
# so that word_at may start at any bit.

from libc.stdint cimport uint64_t


cdef extern from * nogil:
    """
    #if defined(__x86_64__) && !defined(__POPCNT__) /* the builtin would be a library call */
    static inline int count_ones(uint64_t word) {
        word -= word >> 1 & 0x5555555555555555;
        word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
        return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
    }
    #else
    #define count_ones __builtin_popcountll
    #endif
    """
    int popcount "count_ones" (uint64_t word)
    int lowest_bit "__builtin_ctzll" (uint64_t word)
    int leading_zeros "__builtin_clzll" (uint64_t word)


cdef inline int highest_bit(uint64_t word) noexcept nogil:
    return 63 - leading_zeros(word)


cdef inline Py_ssize_t words_for(Py_ssize_t n_bits) noexcept nogil:
    return (n_bits + 63) >> 6


cdef inline Py_ssize_t bitmap_bytes(Py_ssize_t n_bits) noexcept nogil:
    return 8 * (words_for(n_bits) + 1)


cdef inline uint64_t low_bits(Py_ssize_t count) noexcept nogil:
    """A word with its lowest `count` bits set; all of them from 64 up."""
    return ((<uint64_t>1) << count) - 1 if count < 64 else ~(<uint64_t>0)


cdef inline uint64_t word_at(const uint64_t[::1] bits, Py_ssize_t start) noexcept nogil:
    """The 64 bits from `start` on."""
    cdef int shift = start & 63
    # Two shifts, because a single one by 64 is undefined.
    return bits[start >> 6] >> shift | bits[(start >> 6) + 1] << 1 << (63 - shift)


cdef inline void clear_tail(uint64_t[::1] bits, Py_ssize_t n_bits) noexcept nogil:
    """Clear what follows bit `n_bits` in its word."""
    bits[n_bits >> 6] &= low_bits(n_bits & 63)


cdef inline void append_bits(
    uint64_t[::1] out, Py_ssize_t start, const uint64_t[::1] bits, Py_ssize_t n
) noexcept nogil:
    """Put n bits after the first `start`, which end within a word. What follows is unspecified."""
    cdef Py_ssize_t i, word = start >> 6
    cdef int shift = start & 63
    cdef uint64_t carried = out[word] & low_bits(shift)
    for i in range(words_for(shift + n)):
        out[word + i] = carried | bits[i] << shift
        carried = bits[i] >> (64 - shift)


cdef inline Py_ssize_t next_unlike(
    const uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t n, uint64_t like
) noexcept nogil:
    """The first of n bits, from `start` on, that differs from those of a word; or else n."""
    while start < n and word_at(bits, start) == like:
        start += 64
    return n if start >= n else min(start + lowest_bit(word_at(bits, start) ^ like), n)


cdef inline bint next_run(
    const uint64_t[::1] bits, Py_ssize_t n, Py_ssize_t* start, Py_ssize_t* stop
) noexcept nogil:
    """Step through the runs of hits among n bits, from a `stop` of 0."""
    start[0] = next_unlike(bits, stop[0], n, 0)
    stop[0] = next_unlike(bits, start[0], n, ~(<uint64_t>0))
    return start[0] < n
