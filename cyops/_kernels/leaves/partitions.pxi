# Splits keys about pivots, 64 at a time and with no branch on a key.

cdef enum:
    MAX_FEW = 32
    # From this many keys on, a pivot is worth a sample of nine.
    MANY_KEYS = 512

ctypedef struct Piece:
    # Some keys that are neighbours in rank, as many places that are free, and the ranks to find.
    Py_ssize_t start
    Py_ssize_t spare
    Py_ssize_t n
    Py_ssize_t least_rank
    Py_ssize_t first_wanted
    Py_ssize_t stop_wanted

ctypedef struct Split:
    Py_ssize_t n_less
    Py_ssize_t n_greater

cdef bit_positions SET_BITS[256]


cdef inline uint64_t beyond(
    const key_t[::1] keys, Py_ssize_t first, key_t pivot, bint above
) noexcept nogil:
    """Which of 64 keys lie above a pivot, or else below it."""
    cdef key_t flags[64]
    cdef Py_ssize_t i
    for i in range(64):
        flags[i] = -<key_t>(keys[first + i] > pivot if above else keys[first + i] < pivot)
    return signs_to_word(<const char*>flags, sizeof(key_t))


cdef inline Py_ssize_t pack(
    uint64_t word, const key_t[::1] keys, Py_ssize_t first, key_t[::1] out, Py_ssize_t place
) noexcept nogil:
    """Append the chosen of 64 keys. No store runs ahead of the loads, so `out` may be `keys`."""
    if can_compress(sizeof(key_t)):
        compress_word(
            <char*>address(out, place, 64),
            <const char*>address(keys, first, 64),
            word,
            sizeof(key_t),
            SET_BITS,
        )
        return place + popcount(word)
    while word:
        out[place] = keys[first + lowest_bit(word)]
        place += 1
        word &= word - 1
    return place


cdef Sifted sift(const key_t[::1] keys, int64_t low, int64_t high, key_t[::1] out) noexcept nogil:
    """Keep the keys from low to high, and count those below. `out` is as long, or the same."""
    cdef Py_ssize_t i, n = keys.shape[0], n_below = 0, n_kept = 0
    cdef uint64_t below, above
    cdef key_t key
    for i in range(0, n & ~63, 64):
        below, above = beyond(keys, i, <key_t>low, False), beyond(keys, i, <key_t>high, True)
        n_below += popcount(below)
        n_kept = pack(~(below | above), keys, i, out, n_kept)
    for i in range(n & ~63, n):
        key = keys[i]
        out[n_kept] = key
        n_below += key < low
        n_kept += (key >= low) & (key <= high)
    return Sifted(n_below, n_kept)


cdef inline Split partition(key_t[::1] keys, key_t pivot, key_t[::1] spare) noexcept nogil:
    """Pack the lesser keys in place and the greater ones in `spare`. Ties with the pivot vanish."""
    cdef Py_ssize_t i, n = keys.shape[0], n_less = 0, n_greater = 0
    cdef uint64_t less, greater
    cdef key_t key
    for i in range(0, n & ~63, 64):
        less, greater = beyond(keys, i, pivot, False), beyond(keys, i, pivot, True)
        n_greater = pack(greater, keys, i, spare, n_greater)
        n_less = pack(less, keys, i, keys, n_less)
    for i in range(n & ~63, n):
        key = keys[i]
        keys[n_less] = key
        spare[n_greater] = key
        n_less += key < pivot
        n_greater += key > pivot
    return Split(n_less, n_greater)


cdef inline key_t middle(key_t a, key_t b, key_t c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef inline key_t middle_of_three(const key_t[::1] keys, uint64_t* seed) noexcept nogil:
    cdef Py_ssize_t third = keys.shape[0] // 3
    cdef Py_ssize_t i = <Py_ssize_t>(random_share(seed) * third)
    cdef Py_ssize_t j = <Py_ssize_t>(random_share(seed) * third)
    cdef Py_ssize_t k = <Py_ssize_t>(random_share(seed) * third)
    return middle(keys[i], keys[third + j], keys[2 * third + k])


cdef inline key_t choose_pivot(const key_t[::1] keys, uint64_t* seed) noexcept nogil:
    """The places are random, so no order of the keys is slower than another."""
    cdef key_t pivot = middle_of_three(keys, seed)
    if keys.shape[0] < MANY_KEYS:
        return pivot
    return middle(pivot, middle_of_three(keys, seed), middle_of_three(keys, seed))


cdef inline void select_among_few(
    const key_t[::1] keys, int few, Piece piece, const int64_t[::1] ranks, int64_t[::1] found
) noexcept nogil:
    """The key of rank r is the greatest that has at most r keys below it."""
    cdef key_t padded[MAX_FEW]
    cdef key_t n_below[MAX_FEW]
    cdef key_t rank, best, absent = <key_t>absent_key(sizeof(key_t))
    cdef Py_ssize_t i, j
    for i in range(few):
        padded[i], n_below[i] = absent, 0
    memcpy(padded, address(keys, piece.start, piece.n), piece.n * sizeof(key_t))
    for j in range(piece.n):
        for i in range(few):
            n_below[i] += keys[piece.start + j] < padded[i]
    for j in range(piece.first_wanted, piece.stop_wanted):
        rank, best = <key_t>(ranks[j] - piece.least_rank), ~absent
        for i in range(few):
            best = max(best, padded[i] if n_below[i] <= rank else ~absent)
        found[j] = best


cdef void select(
    key_t[::1] keys, Py_ssize_t start, Py_ssize_t n, const int64_t[::1] ranks, uint64_t seed,
    int64_t[::1] found,
) noexcept nogil:
    """Quickselect rising ranks among n keys from `start` on. It spoils them, and the first n."""
    cdef int few = min(4 * VECTOR_BYTES // <int>sizeof(key_t), <int>MAX_FEW)
    cdef Piece waiting[64]  # the smaller side goes first, so each piece here halves what is left
    cdef Piece piece, lower, upper
    cdef int n_waiting = 1
    cdef Split split
    cdef key_t pivot
    cdef Py_ssize_t i
    waiting[0] = Piece(start, 0, n, 0, 0, ranks.shape[0])
    while n_waiting:
        n_waiting -= 1
        piece = waiting[n_waiting]
        if piece.n <= few:
            select_among_few(keys, few, piece, ranks, found)
            continue
        pivot = choose_pivot(part(keys, piece.start, piece.n), &seed)
        split = partition(part(keys, piece.start, piece.n), pivot, part(keys, piece.spare, piece.n))
        lower = upper = piece
        lower.n, lower.spare = split.n_less, piece.spare + split.n_greater
        upper.n, upper.start, upper.spare = split.n_greater, piece.spare, piece.start + lower.n
        upper.least_rank += piece.n - upper.n
        lower.stop_wanted = upper.first_wanted = piece.first_wanted
        for i in range(piece.first_wanted, piece.stop_wanted):
            lower.stop_wanted += ranks[i] < lower.least_rank + lower.n
            upper.first_wanted += ranks[i] < upper.least_rank
            found[i] = pivot  # which stands for the ranks that are on neither side
        waiting[n_waiting] = lower if lower.n > upper.n else upper
        n_waiting += waiting[n_waiting].first_wanted < waiting[n_waiting].stop_wanted
        waiting[n_waiting] = upper if lower.n > upper.n else lower
        n_waiting += waiting[n_waiting].first_wanted < waiting[n_waiting].stop_wanted


cdef void export_partitions(const key_t* key) noexcept:
    cdef int byte, bit
    for byte in range(256):
        for bit in range(8):
            if byte >> bit & 1:
                SET_BITS[byte][popcount(byte & low_bits(bit))] = bit
    rank_leaves.sift[sizeof(key_t)] = <Sift>sift[key_t]
    rank_leaves.select[sizeof(key_t)] = <Select>select[key_t]
