# Counts the numbers below some ranges and packs those within them, 64 at a time and with no branch
# on a number.

cdef extern from "simd/bounds.h" nogil:
    ctypedef struct float_counts:
        pass
    Py_ssize_t sum_float_counts(float_counts counts, int width)
    uint64_t beyond_word(const char* items, const char* bound, bint above, int width)
    uint64_t within_word(
        const char* items, const uint64_t* chosen, const char* ends, int n_ranges,
        float_counts* counts, int width,
    )
    void prefetch_far "__builtin_prefetch" (const void* address, int writes, int locality)

cdef enum:
    FEW_KEPT = 4  # of 64 items, this many are quicker to move singly


cdef inline uint64_t below(const floating[::1] items, floating bound) noexcept nogil:
    """Which of the first 64 items lie strictly below a bound."""
    return beyond_word(<const char*>address(items, 0, 64), <char*>&bound, False, sizeof(floating))


cdef inline uint64_t above(const floating[::1] items, floating bound) noexcept nogil:
    return beyond_word(<const char*>address(items, 0, 64), <char*>&bound, True, sizeof(floating))


cdef inline Py_ssize_t pack(
    uint64_t word, const floating[::1] items, floating[::1] out, Py_ssize_t place
) noexcept nogil:
    """Append the chosen of 64 items. No store runs ahead of the loads, so the two may overlap."""
    if can_compress(sizeof(floating)):
        compress_word(
            <char*>address(out, place, PACKING_SLACK),
            <const char*>address(items, 0, 64),
            word,
            sizeof(floating),
            BYTE_POSITIONS,
        )
        return place + popcount(word)
    while word:
        out[place] = items[lowest_bit(word)]
        place += 1
        word &= word - 1
    return place


cdef inline Py_ssize_t sift_word(
    const floating[::1] items, const uint64_t* chosen, const floating* ends, int n_cuts,
    float_counts* counts, floating[::1] out, Py_ssize_t place,
) noexcept nogil:
    cdef const char* first = <const char*>address(items, 0, 64)
    cdef uint64_t word = within_word(first, chosen, <char*>ends, n_cuts, counts, sizeof(floating))
    cdef Py_ssize_t i, n = popcount(word)
    if n > FEW_KEPT:
        return pack(word, items, out, place)
    for i in range(FEW_KEPT):  # what goes past the last one is slack
        out[place + i] = items[lowest_bit(word | <uint64_t>1 << 63)]
        word &= word - 1
    return place + n


cdef Census sift(
    const floating[::1] items, const uint64_t[::1] words, Py_ssize_t first_bit, Cut* cuts,
    int n_cuts, floating[::1] out,
) noexcept nogil:
    """Pack the selected items that lie within any cut, ends included. No words means all items.

    Meanwhile it fetches as many items as follow these in memory, which are likely the next tile.
    """
    cdef Py_ssize_t word, i, n = items.shape[0], n_kept = 0, n_chosen = 0
    cdef Streams streams = streams_over(n >> 6, 8 // sizeof(floating))
    cdef float_counts counts[1 + MAX_CUTS]
    cdef floating all_ends[2 * MAX_CUTS]
    cdef floating* ends = all_ends
    cdef floating tail[64]
    cdef const floating* line
    cdef uint64_t chosen
    memset(counts, 0, (1 + n_cuts) * sizeof(float_counts))
    for i in range(n_cuts):
        ends[2 * i], ends[2 * i + 1] = cuts[i].low, cuts[i].high
    while next_burst(&streams):
        for word in range(streams.start, streams.stop):
            line = address(items, 64 * word, 64)
            for i in range(<Py_ssize_t>sizeof(floating)):
                prefetch_far(<const char*>(line + n) + i * CACHE_LINE, 0, 2)
            if words.shape[0] == 0:
                n_chosen += 64
                n_kept = sift_word(view(line, 64), NULL, ends, n_cuts, counts, out, n_kept)
                continue
            chosen = word_at(words, first_bit + 64 * word)
            if chosen:
                n_chosen += popcount(chosen)
                n_kept = sift_word(view(line, 64), &chosen, ends, n_cuts, counts, out, n_kept)
    if n & 63:
        chosen = low_bits(n & 63)
        if words.shape[0]:
            chosen &= word_at(words, first_bit + (n & ~63))
        n_chosen += popcount(chosen)
        memset(tail, 0, sizeof(tail))
        line = <floating*>memcpy(tail, address(items, n & ~63, n & 63), (n & 63) * sizeof(floating))
        n_kept = sift_word(view(line, 64), &chosen, ends, n_cuts, counts, out, n_kept)
    n = sum_float_counts(counts[0], sizeof(floating))
    for i in range(n_cuts):
        cuts[i].n_below = n - sum_float_counts(counts[1 + i], sizeof(floating))
    return Census(n, n_chosen - n, n_kept)


cdef Trimmed trim(
    const floating[::1] items, double low, double high, floating[::1] out
) noexcept nogil:
    """Pack the items strictly between two ends, and count those at each. `out` is as long."""
    cdef Py_ssize_t i, n = items.shape[0], n_kept = 0
    cdef floating least = low, most = high, item
    cdef int32_t n_low = 0, n_high = 0, n_between = 0
    cdef uint64_t word
    for i in range(n):
        n_low += items[i] == least
        n_high += items[i] == most
        n_between += (items[i] > least) & (items[i] < most)
    if n_between == 0:
        return Trimmed(n_low, 0, n_high if least < most else 0)
    for i in range(0, n & ~63, 64):
        word = above(part(items, i, 64), least) & below(part(items, i, 64), most)
        n_kept = pack(word, part(items, i, 64), out, n_kept)
    for i in range(n & ~63, n):
        item = items[i]
        out[n_kept] = item
        n_kept += (item > least) & (item < most)
    return Trimmed(n_low, n_kept, n_high)
