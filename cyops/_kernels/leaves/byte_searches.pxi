# Searches plain bools where they lie. With no bits to make, this runs at the speed of the cache.

cdef enum:
    LEAP_BYTES = 256  # how many zeros a search passes over at once


cdef inline uint64_t hits_at(const uint8_t[::1] flags, Py_ssize_t first) noexcept nogil:
    return nonzero_to_word(<const char*>address(flags, first, 64))


cdef inline bint are_zeros(const uint8_t[::1] flags, Py_ssize_t first) noexcept nogil:
    cdef const uint8_t[::1] leap = part(flags, first, LEAP_BYTES)
    cdef uint8_t merged[64]
    cdef Py_ssize_t i
    for i in range(64):
        merged[i] = leap[i] | leap[i + 64] | leap[i + 128] | leap[i + 192]
    return not nonzero_to_word(<const char*>merged)


cdef inline Py_ssize_t past_line(const uint8_t[::1] flags, Py_ssize_t i) noexcept nogil:
    """How far into its cache line an item lies. A load that straddles two costs as much as two."""
    return (<size_t>address(flags, 0, 0) + i) % CACHE_LINE


cdef inline Py_ssize_t first_byte(const uint8_t[::1] flags) noexcept nogil:
    """The index of the first of at least 64 bytes that is not zero, or -1."""
    cdef Py_ssize_t i, n = flags.shape[0]
    cdef uint64_t hits = hits_at(flags, 0)
    if hits:
        return lowest_bit(hits)
    i = 64 - past_line(flags, 0)
    while i + LEAP_BYTES <= n and are_zeros(flags, i):
        i += LEAP_BYTES
    while i < n:
        i = min(i, n - 64)
        hits = hits_at(flags, i)
        if hits:
            return i + lowest_bit(hits)
        i += 64
    return -1


cdef inline Py_ssize_t last_byte(const uint8_t[::1] flags) noexcept nogil:
    """The same from the far end."""
    cdef Py_ssize_t n = flags.shape[0], stop = n - 1 - past_line(flags, n - 1)
    cdef uint64_t hits = hits_at(flags, n - 64)
    if hits:
        return n - 64 + highest_bit(hits)
    while stop >= LEAP_BYTES and are_zeros(flags, stop - LEAP_BYTES):
        stop -= LEAP_BYTES
    while stop > 0:
        stop = max(stop - 64, 0)
        hits = hits_at(flags, stop)
        if hits:
            return stop + highest_bit(hits)
    return -1


cdef inline Py_ssize_t next_hit(
    Question question, const uint8_t[::1] flags, Py_ssize_t passed
) noexcept nogil:
    """How far the next hit lies from the end that the search starts at; the length if none."""
    cdef Py_ssize_t hit, n = flags.shape[0]
    if question == LAST:  # where -1 for none gives the length too
        return n - 1 - last_byte(part(flags, 0, n - passed))
    hit = first_byte(part(flags, passed, n - passed))
    return n if hit < 0 else passed + hit


cdef inline void search_lanes(
    Question question, const uint8_t[::1] flags, int64_t first_row, answer_t[::1] answers
) noexcept nogil:
    """As `fold_lanes`, for lanes of at least MIN_SEARCH_BYTES that lie end to end.

    Each is read only up to its hit, and one search passes over all that have none.
    """
    cdef Py_ssize_t n_lanes = answers.shape[0], rows = flags.shape[0] // n_lanes
    cdef Py_ssize_t n_passed, lane, row, hit = -1
    for n_passed in range(n_lanes):
        if hit < n_passed * rows:
            hit = next_hit(question, flags, n_passed * rows)
        if hit == flags.shape[0]:
            return
        lane, row = n_passed, hit - n_passed * rows
        if row >= rows:
            continue
        if question == LAST:
            lane, row = n_lanes - 1 - lane, rows - 1 - row
        answers[lane] = noting(question, answers[lane], first_row + row)


cdef void search_firsts(
    const uint8_t[::1] flags, int64_t first_row, int64_t[::1] answers
) noexcept nogil:
    search_lanes(FIRST, flags, first_row, answers)


cdef void search_lasts(
    const uint8_t[::1] flags, int64_t first_row, int64_t[::1] answers
) noexcept nogil:
    search_lanes(LAST, flags, first_row, answers)


cdef void search_for_none(
    const uint8_t[::1] flags, int64_t first_row, uint8_t[::1] answers
) noexcept nogil:
    search_lanes(NONE, flags, 0, answers)


cdef void export_byte_searches() noexcept:
    leaves.first_byte, leaves.last_byte = first_byte, last_byte
    leaves.search_lanes[<int>FIRST] = <SearchLanes>search_firsts
    leaves.search_lanes[<int>LAST] = <SearchLanes>search_lasts
    leaves.search_lanes[<int>NONE] = <SearchLanes>search_for_none
