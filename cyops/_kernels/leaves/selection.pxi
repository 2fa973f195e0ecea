# Consumers that choose items by their bits.

cdef inline void blend_stepped(
    const uint64_t[::1] words, const cell_t[::1] a, int a_step, const cell_t[::1] b, int b_step,
    cell_t[::1] out,
) noexcept nogil:
    cdef Py_ssize_t word, first, i, n = out.shape[0]
    cdef bint keeps_a = a_step and &a[0] == &out[0], keeps_b = b_step and &b[0] == &out[0]
    # A scalar stands in as a group of its copies.
    cdef cell_t a_copies[64]
    cdef cell_t b_copies[64]
    for i in range(64):
        a_copies[i], b_copies[i] = a[0], b[0]
    for word in range(n >> 6):
        first = 64 * word
        if (keeps_b and words[word] == 0) or (keeps_a and ~words[word] == 0):
            continue
        if b_step and sizeof(cell_t) >= 8 and words[word] == 0:  # spares many lines of `a`
            memcpy(address(out, first, 64), address(b, first, 64), sizeof(b_copies))
            continue
        select_group(
            <char*>address(out, first, 64),
            words[word],
            <const char*>address(a, first, 64) if a_step else <const char*>a_copies,
            <const char*>address(b, first, 64) if b_step else <const char*>b_copies,
            sizeof(cell_t),
        )
    for i in range(n & ~63, n):
        if words[i >> 6] >> (i & 63) & 1:
            out[i] = a[i] if a_step else a_copies[0]
        else:
            out[i] = b[i] if b_step else b_copies[0]


cdef void blend(
    const uint64_t[::1] words, const cell_t[::1] a, const cell_t[::1] b, cell_t[::1] out
) noexcept nogil:
    """out[i] is a[i] where bit i is set and b[i] elsewhere. `out` may be either of them."""
    if a.shape[0] > 1 and b.shape[0] > 1:
        blend_stepped(words, a, 1, b, 1, out)
    elif a.shape[0] > 1:
        blend_stepped(words, a, 1, b, 0, out)
    elif b.shape[0] > 1:
        blend_stepped(words, a, 0, b, 1, out)
    else:
        blend_stepped(words, a, 0, b, 0, out)


cdef void store_hits(
    const uint64_t[::1] bits, Py_ssize_t start, const cell_t[::1] items, char* out,
    Py_ssize_t stride,
) noexcept nogil:
    """Write the items whose bit, counted from `start`, is set. Another thread may own the rest."""
    cdef Py_ssize_t first, i, n = items.shape[0]
    cdef bint is_packed = stride == sizeof(cell_t)
    cdef int few = sizeof(cell_t)  # as many hits as a group has vectors
    cdef uint64_t word
    for first in range(0, n, 64):
        word = word_at(bits, start + first) & low_bits(n - first)
        if is_packed and ~word == 0:
            memmove(out + first * stride, address(items, first, 64), 64 * sizeof(cell_t))
        elif CAN_STORE_GROUP and is_packed and n - first >= 64 and popcount(word) > few:
            store_group(
                out + first * stride, word, <const char*>address(items, first, 64), sizeof(cell_t)
            )
        else:
            while word:
                i, word = first + lowest_bit(word), word & (word - 1)
                memmove(out + i * stride, &items[i], sizeof(cell_t))


cdef inline Py_ssize_t compress_group(
    uint64_t word, const cell_t[::1] items, Py_ssize_t first, cell_t[::1] out, Py_ssize_t place,
    Py_ssize_t end,
) noexcept nogil:
    """A vector store reaches past its hits, so those near the `end` of the room go singly."""
    cdef Py_ssize_t n_hits = popcount(word), stop = place + n_hits
    cdef Py_ssize_t reach = CACHE_LINE // sizeof(cell_t)
    if n_hits == 64:
        memcpy(address(out, place, 64), address(items, first, 64), 64 * sizeof(cell_t))
    elif can_compress(sizeof(cell_t)) and word and end - stop >= reach:
        compress_word(
            <char*>address(out, place, n_hits + reach),
            <const char*>address(items, first, 64),
            word,
            sizeof(cell_t),
            BYTE_POSITIONS,
        )
    else:
        while word:
            out[place] = items[first + lowest_bit(word)]
            place += 1
            word &= word - 1
    return stop


cdef Py_ssize_t compress(
    const uint64_t[::1] bits, Py_ssize_t start, const cell_t[::1] items, cell_t[::1] out
) noexcept nogil:
    """Pack the items whose bit, counted from `start`, is set. Returns their number."""
    cdef Py_ssize_t i, place, n = items.shape[0]
    cdef Streams streams = streams_over(n, 256 if n >= 2048 else n)
    cdef Py_ssize_t places[MAX_STREAMS]
    cdef Py_ssize_t ends[MAX_STREAMS]
    cdef uint64_t word
    for i in range(n_streams):
        places[i] = ends[i - 1] if i else 0
        ends[i] = places[i] + leaves.count_bits(
            bits, start + min(i * streams.part, n), start + min((i + 1) * streams.part, n)
        )
    while next_burst(&streams):
        place = places[streams.index]
        for i in range(streams.start, streams.stop, 64):
            word = word_at(bits, start + i) & low_bits(n - i)
            if word:
                prefetch_run(<const char*>&items[i] + 16 * CACHE_LINE, 64 * sizeof(cell_t))
            place = compress_group(word, items, i, out, place, ends[streams.index])
        places[streams.index] = place
    return ends[n_streams - 1]


cdef void expand(
    const uint64_t[::1] bits, const cell_t[::1] items, cell_t[::1] out
) noexcept nogil:
    """Put packed items back where the bits are set, and zeros elsewhere."""
    cdef Py_ssize_t first, place = 0, n = out.shape[0]
    cdef uint64_t word
    memset(address(out, 0, n), 0, n * sizeof(cell_t))
    for first in range(0, n, 64):
        word = bits[first >> 6] & low_bits(n - first)
        while word:
            out[first + lowest_bit(word)] = items[place]
            place, word = place + 1, word & (word - 1)


cdef void mask_bytes(
    const uint8_t[::1] source, const uint8_t[::1] mask, uint8_t[::1] out
) noexcept nogil:
    """The mask repeats."""
    cdef Py_ssize_t i, start = 0
    while start < out.shape[0]:
        for i in range(min(mask.shape[0], out.shape[0] - start)):
            out[start + i] = source[start + i] & mask[i]
        start += mask.shape[0]


cdef void export_selection(const cell_t* cell) noexcept:
    leaves.mask_bytes = mask_bytes
    leaves.blend[sizeof(cell_t)] = <Blend>blend[cell_t]
    leaves.store_hits[sizeof(cell_t)] = <StoreHits>store_hits[cell_t]
    leaves.compress[sizeof(cell_t)] = <Compress>compress[cell_t]
    leaves.expand[sizeof(cell_t)] = <Expand>expand[cell_t]
