# From bits to offsets to coordinates. A box has at most 2**15 items, so an offset into it and
# each of its coordinates fit 16 bits, which puts the most of them in a vector.

cdef enum:
    MAX_WORDS = 512  # of one box
    MAX_GROUPS = 8  # of 64 words

# The positions of the set bits of each byte, as compress_word and list_word want them.
cdef bit_positions BYTE_POSITIONS[256]
cdef uint16_t BYTE_OFFSETS[256][8]
cdef uint8_t BYTE_COUNTS[256]


cdef void list_set_bits() noexcept nogil:
    cdef int byte, bit
    for byte in range(256):
        for bit in range(8):
            if byte >> bit & 1:
                BYTE_POSITIONS[byte][BYTE_COUNTS[byte]] = bit
                BYTE_OFFSETS[byte][BYTE_COUNTS[byte]] = bit - BYTE_COUNTS[byte]
                BYTE_COUNTS[byte] += 1


list_set_bits()


cdef inline uint16_t* decode_dense(uint64_t word, uint16_t base, uint16_t* out) noexcept nogil:
    return list_word(out, word, base, BYTE_OFFSETS, BYTE_COUNTS)


cdef inline uint16_t* decode_sparse(uint64_t word, uint16_t base, uint16_t* out) noexcept nogil:
    """Write offsets three at a time, so that the loop nearly always runs just once."""
    cdef uint16_t* stop = out + popcount(word)
    cdef int i
    while True:
        for i in range(3):
            out[i] = base + lowest_bit(word | (<uint64_t>1) << 63)
            word &= word - 1
        if not word:
            return stop
        out += 3


cdef Py_ssize_t decode(
    const uint64_t* bits, Py_ssize_t start, Py_ssize_t n, bint sparse, uint16_t* offsets
) noexcept nogil:
    """List the set bits among the n from `start`, relative to it. Returns their number."""
    cdef uint64_t shifted[MAX_WORDS]
    cdef uint64_t occupied[MAX_GROUPS]
    cdef const uint64_t* words = bits + (start >> 6)
    cdef uint16_t* out = offsets
    cdef Py_ssize_t n_words = n >> 6
    cdef Py_ssize_t group, i
    cdef uint64_t pending
    if start & 63:
        for i in range(n_words):
            shifted[i] = word_at(words + i, start & 63)
        words = shifted
    # A bit for each word that has hits spares a branch that sparse masks would mispredict.
    cdef Items items = Items(<const char*>words, 64 * sizeof(uint64_t))
    test(NONZERO, UINT64, items, items, n_words, occupied)
    for group in range(words_for(n_words)):
        pending = occupied[group] & low_bits(n_words - 64 * group)
        while pending:
            i = 64 * group + lowest_bit(pending)
            pending &= pending - 1
            if sparse:
                out = decode_sparse(words[i], 64 * i, out)
            else:
                out = decode_dense(words[i], 64 * i, out)
    if n & 63:
        out = decode_dense(word_at(bits, start + 64 * n_words) & low_bits(n & 63), n & ~63, out)
    return out - offsets


cdef void unravel(
    uint16_t* offsets, Py_ssize_t n, int ndim, const Py_ssize_t* extent, uint16_t* coordinates
) noexcept nogil:
    """Turn n offsets into a box, which are used up, into coordinates[axis * BATCH + i]."""
    cdef uint16_t* column
    cdef uint16_t divisor, reciprocal, quotient
    cdef int axis, shift
    cdef Py_ssize_t i
    for axis in range(ndim - 1, 0, -1):
        column = coordinates + axis * BATCH
        divisor = <uint16_t>extent[axis]
        if divisor == 1:
            memset(column, 0, n * sizeof(uint16_t))
            continue
        # Multiplying by the reciprocal, rounded up to 16 bits, divides 15-bit numbers exactly.
        shift = highest_bit(divisor - 1)
        reciprocal = <uint16_t>((((<uint32_t>1) << (16 + shift)) + divisor - 1) // divisor)
        for i in range(n):
            quotient = <uint16_t>(<uint32_t>offsets[i] * reciprocal >> 16)
            quotient >>= shift & 15
            column[i] = offsets[i] - quotient * divisor
            offsets[i] = quotient
    memcpy(coordinates, offsets, n * sizeof(uint16_t))


cdef inline void write_rows(
    unsigned_t* out, Py_ssize_t n, int ndim, const uint16_t* coordinates, const Py_ssize_t* origin
) noexcept nogil:
    """Write `ndim` indices a hit. It is a constant of at most 4, so the loops vectorise."""
    cdef unsigned_t first[4]
    cdef Py_ssize_t i, axis
    for axis in range(ndim):
        first[axis] = <unsigned_t>origin[axis]
    for i in range(n):
        for axis in range(ndim):
            out[i * ndim + axis] = first[axis] + coordinates[axis * BATCH + i]


cdef void write_typed_indices(
    unsigned_t* out,
    Plane layout,
    Py_ssize_t n,
    int ndim,
    const uint16_t* coordinates,
    const Py_ssize_t* origin,
) noexcept nogil:
    cdef Py_ssize_t i, axis
    cdef unsigned_t first
    if layout.row_stride == sizeof(unsigned_t):
        for axis in range(ndim):
            out = <unsigned_t*>(layout.data + axis * layout.column_stride)
            write_rows(out, n, 1, coordinates + axis * BATCH, origin + axis)
    elif ndim == 2:
        write_rows(out, n, 2, coordinates, origin)
    elif ndim == 3:
        write_rows(out, n, 3, coordinates, origin)
    elif ndim == 4:
        write_rows(out, n, 4, coordinates, origin)
    else:
        for axis in range(ndim):
            first = <unsigned_t>origin[axis]
            for i in range(n):
                out[i * ndim + axis] = first + coordinates[axis * BATCH + i]


cdef void write_indices(
    int width,
    Plane out,
    Py_ssize_t n,
    int ndim,
    const uint16_t* coordinates,
    const Py_ssize_t* origin,
) noexcept nogil:
    """Write origin + coordinates to the (n, ndim) plane `out`, which is in C or Fortran order."""
    if width == 1:
        write_typed_indices(<uint8_t*>out.data, out, n, ndim, coordinates, origin)
    elif width == 2:
        write_typed_indices(<uint16_t*>out.data, out, n, ndim, coordinates, origin)
    elif width == 4:
        write_typed_indices(<uint32_t*>out.data, out, n, ndim, coordinates, origin)
    else:
        write_typed_indices(<uint64_t*>out.data, out, n, ndim, coordinates, origin)
