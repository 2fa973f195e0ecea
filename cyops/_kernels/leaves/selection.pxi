# Consumers that choose items by their bits.

cdef inline cell_t choose(int8_t flag, cell_t a, cell_t b) noexcept nogil:
    cdef uint64_t mask = <uint64_t><int64_t>flag
    if cell_t is uint128:
        return uint128((a.low & mask) | (b.low & ~mask), (a.high & mask) | (b.high & ~mask))
    else:
        return (a & <cell_t>mask) | (b & <cell_t>~mask)


cdef inline void blend_word(uint64_t word, Items a, Items b, cell_t* out) noexcept nogil:
    cdef int8_t flags[64]
    cdef Py_ssize_t i
    word_to_flags(word, flags)
    for i in range(64):
        out[i] = choose(flags[i], (<const cell_t*>a.data)[i], (<const cell_t*>b.data)[i])


cdef void blend_cells(
    const uint64_t* words, Items a, Items b, Py_ssize_t n, cell_t* out
) noexcept nogil:
    cdef uint128 padded[3][64]
    cdef Py_ssize_t word
    for word in range(n >> 6):
        blend_word(
            words[word],
            Items(a.data + word * a.step, 0),
            Items(b.data + word * b.step, 0),
            out + 64 * word,
        )
    if n & 63:
        a = last_group(a, n, padded[0])
        b = last_group(b, n, padded[1])
        blend_word(words[n >> 6], a, b, <cell_t*>padded[2])
        memcpy(out + (n & ~63), padded[2], (n & 63) * sizeof(cell_t))


cdef void blend(
    int width, const uint64_t* words, Items a, Items b, Py_ssize_t n, char* out
) noexcept nogil:
    """out[i] is a[i] where bit i is set and b[i] elsewhere. `out` may be either of them."""
    if width == 1:
        blend_cells(words, a, b, n, <uint8_t*>out)
    elif width == 2:
        blend_cells(words, a, b, n, <uint16_t*>out)
    elif width == 4:
        blend_cells(words, a, b, n, <uint32_t*>out)
    elif width == 8:
        blend_cells(words, a, b, n, <uint64_t*>out)
    else:
        blend_cells(words, a, b, n, <uint128*>out)


cdef inline cell_t* compress_group(
    uint64_t word, const cell_t* items, cell_t* out, const cell_t* end
) noexcept nogil:
    """A vector store reaches past its hits, so those near the `end` of the room go singly."""
    cdef cell_t* stop = out + popcount(word)
    if stop == out + 64:
        memcpy(out, items, 64 * sizeof(cell_t))
    elif can_compress(sizeof(cell_t)) and word and <const char*>end - <char*>stop >= 64:
        compress_word(<char*>out, <const char*>items, word, sizeof(cell_t), BYTE_POSITIONS)
    else:
        while word:
            out[0] = items[lowest_bit(word)]
            out += 1
            word &= word - 1
    return stop


cdef Py_ssize_t compress_cells(
    const uint64_t* bits, Py_ssize_t start, Py_ssize_t n, const cell_t* items, cell_t* out
) noexcept nogil:
    cdef Streams streams = streams_over(n, 256 if n >= 2048 else n)
    cdef cell_t* places[4]
    cdef cell_t* ends[4]
    cdef cell_t* place
    cdef uint64_t word
    cdef Py_ssize_t i
    for i in range(4):
        places[i] = ends[i - 1] if i else out
        ends[i] = places[i] + count_bits(
            bits, start + min(i * streams.quarter, n), start + min((i + 1) * streams.quarter, n)
        )
    while next_burst(&streams):
        place = places[streams.index]
        for i in range(streams.start, streams.stop, 64):
            word = word_at(bits, start + i) & low_bits(n - i)
            if word:
                prefetch_run(<const char*>(items + i) + 16 * CACHE_LINE, 64 * sizeof(cell_t))
            place = compress_group(word, items + i, place, ends[streams.index])
        places[streams.index] = place
    return ends[3] - out


cdef Py_ssize_t compress(
    int width, const uint64_t* bits, Py_ssize_t start, Py_ssize_t n, const char* items, char* out
) noexcept nogil:
    """Pack those of n items whose bit, counted from `start`, is set. Returns their number."""
    if width == 1:
        return compress_cells(bits, start, n, <const uint8_t*>items, <uint8_t*>out)
    if width == 2:
        return compress_cells(bits, start, n, <const uint16_t*>items, <uint16_t*>out)
    if width == 4:
        return compress_cells(bits, start, n, <const uint32_t*>items, <uint32_t*>out)
    if width == 8:
        return compress_cells(bits, start, n, <const uint64_t*>items, <uint64_t*>out)
    return compress_cells(bits, start, n, <const uint128*>items, <uint128*>out)


cdef inline void take_sized(
    Py_ssize_t n_bytes,
    const char* source,
    const Py_ssize_t* offsets,
    Py_ssize_t n,
    char* out,
    Py_ssize_t out_stride,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        memcpy(out + i * out_stride, source + offsets[i], n_bytes)


cdef void take(
    Py_ssize_t n_bytes,
    const char* source,
    const Py_ssize_t* offsets,
    Py_ssize_t n,
    char* out,
    Py_ssize_t out_stride,
) noexcept nogil:
    """Copy the run of `n_bytes` at each of n byte offsets."""
    cdef Py_ssize_t i
    if n_bytes == 1:
        take_sized(1, source, offsets, n, out, out_stride)
    elif n_bytes == 2:
        take_sized(2, source, offsets, n, out, out_stride)
    elif n_bytes == 4:
        take_sized(4, source, offsets, n, out, out_stride)
    elif n_bytes == 8:
        take_sized(8, source, offsets, n, out, out_stride)
    else:
        for i in range(n):
            copy_short(out + i * out_stride, source + offsets[i], n_bytes)


cdef void mask_bytes(const char* source, const char* mask, Py_ssize_t n, char* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = source[i] & mask[i]
