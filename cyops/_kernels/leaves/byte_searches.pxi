# Searches plain bools where they lie. With no bits to make, this runs at the speed of the cache.

cdef enum:
    LEAP = 256  # how many zeros a search passes over at once


cdef inline uint64_t hits_at(const uint8_t[::1] flags, Py_ssize_t first) noexcept nogil:
    return nonzero_to_word(<const char*>address(flags, first, 64))


cdef inline bint are_zeros(const uint8_t[::1] flags, Py_ssize_t first) noexcept nogil:
    cdef const uint8_t[::1] leap = part(flags, first, LEAP)
    cdef uint8_t merged[64]
    cdef Py_ssize_t i
    for i in range(64):
        merged[i] = leap[i] | leap[i + 64] | leap[i + 128] | leap[i + 192]
    return not nonzero_to_word(<const char*>merged)


cdef inline Py_ssize_t past_line(const uint8_t[::1] flags, Py_ssize_t i) noexcept nogil:
    """How far into its cache line an item lies. A load that straddles two costs as much as two."""
    return (<size_t>address(flags, 0, 0) + i) % CACHE_LINE


cdef Py_ssize_t first_byte(const uint8_t[::1] flags) noexcept nogil:
    """The index of the first of at least 64 bytes that is not zero, or -1."""
    cdef Py_ssize_t i, n = flags.shape[0]
    cdef uint64_t hits = hits_at(flags, 0)
    if hits:
        return lowest_bit(hits)
    i = 64 - past_line(flags, 0)
    while i + LEAP <= n and are_zeros(flags, i):
        i += LEAP
    while i < n:
        i = min(i, n - 64)
        hits = hits_at(flags, i)
        if hits:
            return i + lowest_bit(hits)
        i += 64
    return -1


cdef Py_ssize_t last_byte(const uint8_t[::1] flags) noexcept nogil:
    """The same from the far end."""
    cdef Py_ssize_t n = flags.shape[0], stop = n - 1 - past_line(flags, n - 1)
    cdef uint64_t hits = hits_at(flags, n - 64)
    if hits:
        return n - 64 + highest_bit(hits)
    while stop >= LEAP and are_zeros(flags, stop - LEAP):
        stop -= LEAP
    while stop > 0:
        stop = max(stop - 64, 0)
        hits = hits_at(flags, stop)
        if hits:
            return stop + highest_bit(hits)
    return -1
