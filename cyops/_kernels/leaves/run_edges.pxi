# Marks the first and the last hit of each run. A hit is *linked* if it continues a run, so a run
# of n hits is a first hit and n - 1 links.

cdef inline void cut_links(uint64_t[::1] links, Py_ssize_t origin, Lanes lanes) noexcept nogil:
    """Unlink the first item of each lane. Bit 0 of the links is bit `origin` of the bitmap."""
    cdef Py_ssize_t i, cut = (lanes.length - origin % lanes.length) % lanes.length
    cdef Py_ssize_t drift = 64 % lanes.length
    cdef uint64_t comb = 0
    if lanes.length > 64:
        while cut < 64 * links.shape[0]:
            links[cut >> 6] &= ~((<uint64_t>1) << (cut & 63))
            cut += lanes.length
        return
    for i in range(63 // lanes.length + 1):
        comb |= (<uint64_t>1) << (i * lanes.length)
    for i in range(links.shape[0]):
        links[i] &= ~(comb << cut)
        cut += (lanes.length if cut < drift else 0) - drift


cdef inline void erode(uint64_t[::1] links, Py_ssize_t n) noexcept nogil:
    """Keep the bits that start n set bits in a row, for n below 64. The last word is spoilt."""
    cdef Py_ssize_t i, shift, covered = 1
    while covered < n:
        shift = min(covered, n - covered)
        for i in range(links.shape[0] - 1):
            links[i] &= links[i] >> shift | links[i + 1] << (64 - shift)
        links[links.shape[0] - 1] &= links[links.shape[0] - 1] >> shift
        covered += shift


cdef inline bint reaches(
    const uint64_t[::1] bits, Lanes lanes, Py_ssize_t edge, bint forward
) noexcept nogil:
    """Whether the run that has this edge is long enough, if that takes more than 64 hits."""
    cdef Py_ssize_t i, step, n = lanes.min_length, before = edge % lanes.length
    if (lanes.length - before if forward else before + 1) < n:
        return False
    for i in range(words_for(n)):
        step = min(64 * i, n - 64)
        if ~word_at(bits, edge + step if forward else edge - 63 - step):
            return False
    return True


cdef void drop_short(
    const uint64_t[::1] bits, Lanes lanes, Py_ssize_t first_word, bint forward, uint64_t[::1] edges
) noexcept nogil:
    """The edges are those of runs of 64 hits or more, so a word has one at most."""
    cdef Py_ssize_t i
    for i in range(edges.shape[0]):
        if edges[i]:
            if not reaches(bits, lanes, 64 * (first_word + i) + lowest_bit(edges[i]), forward):
                edges[i] = 0


cdef void find_edges(
    const uint64_t[::1] bits, Lanes lanes, Py_ssize_t first_word, uint64_t[::1] room,
    uint64_t[::1] firsts, uint64_t[::1] lasts,
) noexcept nogil:
    """Mark the edges that lie in some words of a bitmap, which is clear after its last bit."""
    cdef Py_ssize_t i, n = firsts.shape[0], n_links = min(lanes.min_length, 64) - 1
    cdef const uint64_t[::1] hits = part(bits, first_word, n + 1)
    cdef uint64_t[::1] links = part(room, 0, n + 2)  # from the word before to the word after
    cdef uint64_t before = bits[first_word - 1] if first_word else 0
    # No run that ends here reaches back as far as the first bit of `before`.
    links[0] = before & before << 1
    links[1] = hits[0] & (hits[0] << 1 | before >> 63)
    for i in range(1, n + 1):
        links[i + 1] = hits[i] & (hits[i] << 1 | hits[i - 1] >> 63)
    cut_links(links, 64 * (first_word - 1), lanes)
    for i in range(n):
        firsts[i] = hits[i] & ~links[i + 1]
        lasts[i] = hits[i] & ~(links[i + 1] >> 1 | links[i + 2] << 63)
    if not n_links:
        return
    erode(links, n_links)
    for i in range(n):
        firsts[i] &= links[i + 1] >> 1 | links[i + 2] << 63
        lasts[i] &= links[i + 1] << (n_links - 1) | links[i] >> 1 >> (64 - n_links)
    if lanes.min_length > 64:
        drop_short(bits, lanes, first_word, True, firsts)
        drop_short(bits, lanes, first_word, False, lasts)
