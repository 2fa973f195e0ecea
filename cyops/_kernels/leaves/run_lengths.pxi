# Measures pieces of lanes, and joins each piece to what came before it.

ctypedef struct Piece:
    Py_ssize_t head
    Py_ssize_t tail
    Py_ssize_t best

cdef uint8_t LONGEST_IN_BYTE[256]


cdef inline Py_ssize_t longest_in(uint64_t word) noexcept nogil:
    """A binary search without branches for the longest run, which counts as 63 at most."""
    cdef uint64_t starts[6]  # of 1, 2, 4, ... hits in a row
    cdef uint64_t longer, found = ~(<uint64_t>0)
    cdef Py_ssize_t length = 0, holds
    cdef int power
    starts[0] = word
    for power in range(5):
        starts[power + 1] = starts[power] & starts[power] >> (1 << power)
    for power in range(5, -1, -1):
        longer = found & starts[power] >> length
        holds = longer != 0
        found = longer | (found & <uint64_t>(holds - 1))
        length += holds << power
    return length


cdef void measure_bytes() noexcept nogil:
    cdef int byte
    for byte in range(256):
        LONGEST_IN_BYTE[byte] = longest_in(byte)


measure_bytes()


cdef inline Py_ssize_t longest_within_words(
    const uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t n
) noexcept nogil:
    cdef const uint64_t[::1] words = part(bits, start >> 6, (n >> 6) + 1)
    cdef Py_ssize_t i, longest = 0
    cdef int shift = start & 63
    for i in range(n >> 6):  # word_at, in a form that vectorises
        longest = max(longest, longest_in(words[i] >> shift | words[i + 1] << 1 << (63 - shift)))
    if n & 63:
        longest = max(longest, longest_in(word_at(bits, start + (n & ~63)) & low_bits(n & 63)))
    return longest


cdef inline Piece extend(
    Piece piece, Py_ssize_t n_before, const uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t n
) noexcept nogil:
    """A piece of `n_before` items, with the n from bit `start` on added to it."""
    cdef Py_ssize_t i, width, reached
    cdef uint64_t word, gaps
    for i in range(words_for(n)):
        width = min(n - 64 * i, 64)
        word = word_at(bits, start + 64 * i) & low_bits(width)
        gaps = word ^ low_bits(width)
        if not gaps:
            piece.tail += width
            continue
        reached = piece.tail + lowest_bit(gaps)
        if piece.tail == n_before + 64 * i:
            piece.head = reached
        piece.best = max(piece.best, reached)
        piece.tail = leading_zeros(gaps) - (64 - width)
    if piece.tail == n_before + n:
        piece.head = piece.tail
    piece.best = max(piece.best, piece.tail)
    if piece.best < 62:  # else no run between two gaps of a word can be longer
        piece.best = max(piece.best, longest_within_words(bits, start, n))
    return piece


cdef inline void measure_along(
    const uint64_t[::1] bits, Block block, Py_ssize_t n_before, uint16_t[::1] heads,
    uint16_t[::1] tails, uint16_t[::1] bests,
) noexcept nogil:
    """One column, so that each lane is a stretch of the bitmap."""
    cdef Py_ssize_t lane
    cdef Piece piece
    for lane in range(block.stacks):
        piece = Piece(heads[lane], tails[lane], bests[lane])
        piece = extend(piece, n_before, bits, lane * block.rows, block.rows)
        heads[lane], tails[lane], bests[lane] = piece.head, piece.tail, piece.best


cdef inline void copy_strip(uint16_t* out, const uint16_t* source, Py_ssize_t n) noexcept nogil:
    if n == 64:  # a constant size needs no call
        memcpy(out, source, 64 * sizeof(uint16_t))
    else:
        memcpy(out, source, n * sizeof(uint16_t))


cdef inline void measure_strip(
    const uint64_t[::1] bits, Py_ssize_t start, Block block, Py_ssize_t n_before,
    uint16_t[::1] heads, uint16_t[::1] tails, uint16_t[::1] bests,
) noexcept nogil:
    """Go down up to 64 neighbouring columns at once, with a counter for each."""
    cdef uint16_t head[64]
    cdef uint16_t tail[64]
    cdef uint16_t best[64]
    cdef int8_t flags[64]
    cdef Py_ssize_t row, lane, n = heads.shape[0]
    cdef uint16_t n_seen = <uint16_t>n_before
    copy_strip(head, address(heads, 0, n), n)
    copy_strip(tail, address(tails, 0, n), n)
    copy_strip(best, address(bests, 0, n), n)
    for row in range(block.rows):
        word_to_flags(word_at(bits, start + row * block.columns), flags)
        n_seen += 1
        for lane in range(64):
            tail[lane] = (tail[lane] + 1) & <int16_t>flags[lane]
            head[lane] += tail[lane] == n_seen
            best[lane] = max(best[lane], tail[lane])
    copy_strip(address(heads, 0, n), head, n)
    copy_strip(address(tails, 0, n), tail, n)
    copy_strip(address(bests, 0, n), best, n)


cdef inline uint16_t[::1] measure(const uint16_t[::1] pieces, int which) noexcept nogil:
    cdef Py_ssize_t n_lanes = pieces.shape[0] // N_MEASURES
    return part(pieces, which * n_lanes, n_lanes)


cdef void measure_pieces(
    const uint64_t[::1] bits, Block block, Py_ssize_t n_before, uint16_t[::1] pieces
) noexcept nogil:
    """Add a tile's rows to pieces that have `n_before` items so far. New pieces are zeros."""
    cdef uint16_t[::1] heads = measure(pieces, HEAD), tails = measure(pieces, TAIL)
    cdef uint16_t[::1] bests = measure(pieces, BEST)
    cdef Py_ssize_t stack, column, lane, n
    if block.columns == 1:
        measure_along(bits, block, n_before, heads, tails, bests)
        return
    for stack in range(block.stacks):
        for column in range(0, block.columns, 64):
            lane, n = stack * block.columns + column, min(block.columns - column, 64)
            measure_strip(
                bits,
                stack * block.rows * block.columns + column,
                block,
                n_before,
                part(heads, lane, n),
                part(tails, lane, n),
                part(bests, lane, n),
            )


cdef void join_pieces(
    const uint16_t[::1] pieces, Py_ssize_t length, int64_t[::1] open_runs, int64_t[::1] longest
) noexcept nogil:
    """Append pieces of one length to lanes that so far end in `open_runs` hits."""
    cdef const uint16_t[::1] heads = measure(pieces, HEAD), tails = measure(pieces, TAIL)
    cdef const uint16_t[::1] bests = measure(pieces, BEST)
    cdef Py_ssize_t lane
    cdef int64_t joined, tail
    for lane in range(longest.shape[0]):
        joined, tail = open_runs[lane] + heads[lane], tails[lane]
        longest[lane] = max(longest[lane], joined, <int64_t>bests[lane])
        open_runs[lane] = joined if tail == length else tail


cdef void read_longest(const uint16_t[::1] pieces, int64_t[::1] longest) noexcept nogil:
    """The answers of lanes that are one piece."""
    cdef const uint16_t[::1] bests = measure(pieces, BEST)
    cdef Py_ssize_t lane
    for lane in range(longest.shape[0]):
        longest[lane] = bests[lane]


cdef void longest_in_fields(
    const uint64_t[::1] bits, Py_ssize_t width, int64_t[::1] longest
) noexcept nogil:
    """The answers of whole lanes of fewer than 64 items, which lie end to end."""
    cdef Py_ssize_t group, lane, n = longest.shape[0], done = 0
    cdef uint64_t word, field = low_bits(width)
    if width <= 8:
        done = n & ~7
        for group in range(n >> 3):
            word = word_at(bits, 8 * group * width)
            for lane in range(8):
                longest[8 * group + lane] = LONGEST_IN_BYTE[word & field]
                word >>= width
    for lane in range(done, n):
        longest[lane] = word_at(bits, lane * width) & field
    for lane in range(done, n):  # apart from the loop above, so that it vectorises
        longest[lane] = longest_in(longest[lane])
