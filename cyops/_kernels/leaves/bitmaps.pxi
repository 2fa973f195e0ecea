# Word operations on bitmaps, and consumers of the bits in a range [start, stop).

cdef void combine(
    Connective connective, const uint64_t[::1] a, const uint64_t[::1] b, Py_ssize_t n_bits,
    uint64_t[::1] out,
) noexcept nogil:
    """NOT takes `a` twice. `out` may be either input."""
    cdef Py_ssize_t i
    if connective == NOT:
        for i in range(words_for(n_bits)):
            out[i] = ~a[i]
    elif connective == AND:
        for i in range(words_for(n_bits)):
            out[i] = a[i] & b[i]
    elif connective == AND_NOT:
        for i in range(words_for(n_bits)):
            out[i] = a[i] & ~b[i]
    elif connective == OR:
        for i in range(words_for(n_bits)):
            out[i] = a[i] | b[i]
    else:
        for i in range(words_for(n_bits)):
            out[i] = a[i] ^ b[i]


cdef inline Py_ssize_t count_bits(
    const uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t i = start >> 6
    cdef Py_ssize_t last = stop >> 6
    cdef Py_ssize_t total = popcount(bits[last] & low_bits(stop & 63))
    while i + 4 <= last:
        total += popcount(bits[i]) + popcount(bits[i + 1])
        total += popcount(bits[i + 2]) + popcount(bits[i + 3])
        i += 4
    for i in range(i, last):
        total += popcount(bits[i])
    return total - popcount(bits[start >> 6] & low_bits(start & 63))


cdef enum:
    LEAP = 16  # how many empty words a search passes over at once


cdef inline bint are_empty(const uint64_t[::1] words, Py_ssize_t first) noexcept nogil:
    cdef uint64_t merged = 0
    cdef Py_ssize_t i
    for i in range(LEAP):
        merged |= words[first + i]
    return merged == 0


cdef inline Py_ssize_t first_bit(
    const uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """How far the first set bit is from `start`, or -1."""
    cdef Py_ssize_t i = start >> 6
    cdef Py_ssize_t last = (stop - 1) >> 6
    cdef uint64_t word = bits[i] & ~low_bits(start & 63)
    while word == 0 and i + LEAP < last and are_empty(bits, i + 1):
        i += LEAP
    while word == 0 and i < last:
        i += 1
        word = bits[i]
    if word == 0 or 64 * i + lowest_bit(word) >= stop:
        return -1
    return 64 * i + lowest_bit(word) - start


cdef inline Py_ssize_t last_bit(
    const uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """How far the last set bit is from `start`, or -1."""
    cdef Py_ssize_t i = stop >> 6
    cdef Py_ssize_t first = start >> 6
    cdef uint64_t word = bits[i] & low_bits(stop & 63)
    while word == 0 and i - LEAP > first and are_empty(bits, i - LEAP):
        i -= LEAP
    while word == 0 and i > first:
        i -= 1
        word = bits[i]
    if word == 0:
        return -1
    return max(64 * i + highest_bit(word) - start, -1)


cdef void unpack(const uint64_t[::1] bits, uint8_t[::1] out) noexcept nogil:
    """Write each bit as a bool."""
    cdef Py_ssize_t word, i, n = out.shape[0]
    cdef int8_t flags[64]
    for word in range(n >> 6):
        word_to_flags(bits[word], flags)
        for i in range(64):
            out[64 * word + i] = flags[i] & 1
    for i in range(n & ~63, n):
        out[i] = bits[i >> 6] >> (i & 63) & 1


cdef void export_bitmaps() noexcept:
    leaves.combine, leaves.unpack = combine, unpack
    leaves.count_bits, leaves.first_bit, leaves.last_bit = count_bits, first_bit, last_bit
