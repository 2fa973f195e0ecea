# From bits to offsets to coordinates. A box has at most 2**15 items, so an offset into it and
# each of its coordinates fit 16 bits, which puts the most of them in a vector.

cdef enum:
    MAX_WORDS = 512  # of one box
    MAX_GROUPS = 8  # of 64 words


cdef inline Py_ssize_t decode_dense(
    uint64_t word, uint16_t base, uint16_t[::1] offsets, Py_ssize_t n
) noexcept nogil:
    """Append to the n offsets so far, and return their new number."""
    cdef uint16_t* out = address(offsets, n, popcount(word) + 8)
    return n + (list_word(out, word, base, BYTE_OFFSETS, BYTE_COUNTS) - out)


cdef inline Py_ssize_t decode_sparse(
    uint64_t word, uint16_t base, uint16_t[::1] offsets, Py_ssize_t n
) noexcept nogil:
    """Write offsets three at a time, so that the loop nearly always runs just once."""
    cdef Py_ssize_t i, stop = n + popcount(word)
    while True:
        for i in range(3):
            offsets[n + i] = base + lowest_bit(word | (<uint64_t>1) << 63)
            word &= word - 1
        if not word:
            return stop
        n += 3


cdef Py_ssize_t decode(
    const uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t n, bint sparse, uint16_t[::1] offsets
) noexcept nogil:
    """List the set bits among the n from `start`, relative to it. Returns their number."""
    cdef uint64_t room[MAX_WORDS]
    cdef uint64_t occupied[MAX_GROUPS]
    cdef Py_ssize_t n_words = n >> 6, n_hits = 0
    cdef uint64_t[::1] words = part(bits, start >> 6, n_words)
    cdef Py_ssize_t group, i
    cdef uint64_t pending
    if start & 63:
        words = part(view(&room[0], MAX_WORDS), 0, n_words)
        for i in range(n_words):
            words[i] = word_at(part(bits, (start >> 6) + i, 2), start & 63)
    # A bit for each word that has hits spares a branch that sparse masks would mispredict.
    test[uint64_t](NONZERO, words, words, n_words, view(&occupied[0], MAX_GROUPS))
    for group in range(words_for(n_words)):
        pending = occupied[group] & low_bits(n_words - 64 * group)
        while pending:
            i = 64 * group + lowest_bit(pending)
            pending &= pending - 1
            if sparse:
                n_hits = decode_sparse(words[i], 64 * i, offsets, n_hits)
            else:
                n_hits = decode_dense(words[i], 64 * i, offsets, n_hits)
    if n & 63:
        pending = word_at(bits, start + 64 * n_words) & low_bits(n & 63)
        n_hits = decode_dense(pending, n & ~63, offsets, n_hits)
    return n_hits


cdef void unravel(
    uint16_t[::1] offsets, int ndim, const Py_ssize_t* extent, uint16_t[::1] coordinates
) noexcept nogil:
    """Turn offsets into a box, which are used up, into coordinates[axis * BATCH + i]."""
    cdef Py_ssize_t i, n = offsets.shape[0]
    cdef uint16_t divisor, reciprocal, quotient
    cdef uint16_t[::1] column
    cdef int axis, shift
    for axis in range(ndim - 1, 0, -1):
        column = part(coordinates, axis * BATCH, n)
        divisor = <uint16_t>extent[axis]
        if divisor == 1:
            memset(address(column, 0, n), 0, n * sizeof(uint16_t))
            continue
        # Multiplying by the reciprocal, rounded up to 16 bits, divides 15-bit numbers exactly.
        shift = highest_bit(divisor - 1)
        reciprocal = <uint16_t>((((<uint32_t>1) << (16 + shift)) + divisor - 1) // divisor)
        for i in range(n):
            quotient = <uint16_t>(<uint32_t>offsets[i] * reciprocal >> 16)
            quotient >>= shift & 15
            column[i] = offsets[i] - quotient * divisor
            offsets[i] = quotient
    memcpy(address(coordinates, 0, n), address(offsets, 0, n), n * sizeof(uint16_t))


cdef inline void write_rows(
    const uint16_t[::1] coordinates, Py_ssize_t n, int ndim, const Py_ssize_t* origin,
    unsigned_t[::1] out,
) noexcept nogil:
    """Write `ndim` indices a hit. It is a constant of at most 4, so the loops vectorise."""
    cdef unsigned_t first[4]
    cdef Py_ssize_t i, axis
    for axis in range(ndim):
        first[axis] = <unsigned_t>origin[axis]
    for i in range(n):
        for axis in range(ndim):
            out[i * ndim + axis] = first[axis] + coordinates[axis * BATCH + i]


cdef void write_indices(
    const uint16_t[::1] coordinates, Py_ssize_t n, int ndim, const Py_ssize_t* origin,
    unsigned_t[::1] out, Py_ssize_t first_hit, Py_ssize_t vector_length,
) noexcept nogil:
    """Write origin + coordinates for n hits.

    `out` has a vector for each axis, or a row for each hit if `vector_length` is 0.
    """
    cdef Py_ssize_t i, axis
    cdef unsigned_t[::1] rows
    if vector_length:
        for axis in range(ndim):
            rows = part(out, axis * vector_length + first_hit, n)
            write_rows(part(coordinates, axis * BATCH, n), n, 1, origin + axis, rows)
        return
    rows = part(out, first_hit * ndim, n * ndim)
    if ndim == 2:
        write_rows(coordinates, n, 2, origin, rows)
    elif ndim == 3:
        write_rows(coordinates, n, 3, origin, rows)
    elif ndim == 4:
        write_rows(coordinates, n, 4, origin, rows)
    else:
        for axis in range(ndim):
            for i in range(n):
                rows[i * ndim + axis] = <unsigned_t>origin[axis] + coordinates[axis * BATCH + i]


cdef void export_indices(const unsigned_t* index) noexcept:
    leaves.decode, leaves.unravel = decode, unravel
    leaves.write_indices[sizeof(unsigned_t)] = <WriteIndices>write_indices[unsigned_t]
