# Word operations on bitmaps, and consumers of the bits in a range [start, stop).

cdef void combine(
    int operation, uint64_t* words, const uint64_t* others, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t i
    if operation == NOT:
        for i in range(n_words):
            words[i] = ~words[i]
    elif operation == AND:
        for i in range(n_words):
            words[i] &= others[i]
    elif operation == OR:
        for i in range(n_words):
            words[i] |= others[i]
    else:
        for i in range(n_words):
            words[i] ^= others[i]


cdef Py_ssize_t count_bits(const uint64_t* bits, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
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


cdef inline bint are_empty(const uint64_t* words) noexcept nogil:
    cdef uint64_t merged = 0
    cdef Py_ssize_t i
    for i in range(LEAP):
        merged |= words[i]
    return merged == 0


cdef Py_ssize_t first_bit(const uint64_t* bits, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """How far the first set bit is from `start`, or -1."""
    cdef Py_ssize_t i = start >> 6
    cdef Py_ssize_t last = (stop - 1) >> 6
    cdef uint64_t word = bits[i] & ~low_bits(start & 63)
    while word == 0 and i + LEAP < last and are_empty(bits + i + 1):
        i += LEAP
    while word == 0 and i < last:
        i += 1
        word = bits[i]
    if word == 0 or 64 * i + lowest_bit(word) >= stop:
        return -1
    return 64 * i + lowest_bit(word) - start


cdef Py_ssize_t last_bit(const uint64_t* bits, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """How far the last set bit is from `start`, or -1."""
    cdef Py_ssize_t i = stop >> 6
    cdef Py_ssize_t first = start >> 6
    cdef uint64_t word = bits[i] & low_bits(stop & 63)
    while word == 0 and i - LEAP > first and are_empty(bits + i - LEAP):
        i -= LEAP
    while word == 0 and i > first:
        i -= 1
        word = bits[i]
    if word == 0:
        return -1
    return max(64 * i + highest_bit(word) - start, -1)
