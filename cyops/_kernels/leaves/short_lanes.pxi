# Sums, means and spreads of short lanes, with each of NumPy's own roundings.
#
# NumPy adds a lane in runs, which are the items that its inner loop gets at once. A run of eight or
# more is dealt out to eight sums, which join in pairs before the last few items follow. An item
# that is not selected ends a run, so the runs of a selection must be shorter than eight.

cdef enum:
    CHUNK = 256  # the lanes that advance together

ctypedef struct Chunk:
    # Some neighbouring lanes of a block.
    Py_ssize_t first
    Py_ssize_t n_lanes
    Py_ssize_t rows
    Py_ssize_t columns


cdef inline void unpack_row(
    const uint64_t[::1] bits, Chunk chunk, Py_ssize_t row, int8_t* flags
) noexcept nogil:
    cdef Py_ssize_t word, first = chunk.first + row * chunk.columns
    for word in range(words_for(chunk.n_lanes)):
        word_to_flags(word_at(bits, first + 64 * word), flags + 64 * word)


cdef inline floating term_of(
    floating item, const floating* centres, Py_ssize_t lane, bint omits_nan
) noexcept nogil:
    """With centres, it is the square of the item's deviation."""
    cdef floating term = (item - centres[lane]) * (item - centres[lane]) if centres else item
    return 0 if omits_nan & is_nan(item) else term


cdef inline void add_row(
    const floating[::1] items, Chunk chunk, Py_ssize_t row, const floating* centres,
    bint omits_nan, bint is_first, floating* sums,
) noexcept nogil:
    cdef const floating[::1] own = part(items, chunk.first + row * chunk.columns, chunk.n_lanes)
    cdef Py_ssize_t i
    for i in range(chunk.n_lanes):
        sums[i] = (0 if is_first else sums[i]) + term_of(own[i], centres, i, omits_nan)


cdef inline void add_run(
    const floating[::1] items, Chunk chunk, Py_ssize_t first, ShortLanes how,
    const floating* centres, floating* sums,
) noexcept nogil:
    cdef floating dealt[8][CHUNK]
    cdef Py_ssize_t row, i, n_dealt = how.run - how.run % 8
    for row in range(n_dealt):
        add_row(items, chunk, first + row, centres, how.omits_nan, row < 8, &dealt[row % 8][0])
    for i in range(chunk.n_lanes if n_dealt else 0):
        sums[i] = ((dealt[0][i] + dealt[1][i]) + (dealt[2][i] + dealt[3][i])) + (
            (dealt[4][i] + dealt[5][i]) + (dealt[6][i] + dealt[7][i])
        )
    for row in range(n_dealt, how.run):
        add_row(items, chunk, first + row, centres, how.omits_nan, row == 0, sums)


cdef inline void add_selected(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, ShortLanes how,
    const floating* centres, floating* sums,
) noexcept nogil:
    cdef floating runs[CHUNK]
    cdef int8_t flags[CHUNK]
    cdef const floating[::1] own
    cdef Py_ssize_t row, i
    cdef bint goes_on
    memset(runs, 0, sizeof(runs))
    memset(sums, 0, chunk.n_lanes * sizeof(floating))
    for row in range(chunk.rows):
        unpack_row(bits, chunk, row, flags)
        own = part(items, chunk.first + row * chunk.columns, chunk.n_lanes)
        goes_on = (row + 1) % how.run
        for i in range(chunk.n_lanes):
            runs[i] += term_of(own[i], centres, i, how.omits_nan) if flags[i] else 0
            sums[i] += 0 if goes_on and flags[i] else runs[i]
            runs[i] = runs[i] if goes_on and flags[i] else 0


cdef void add_lanes(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, ShortLanes how,
    const floating* centres, floating* sums,
) noexcept nogil:
    cdef floating later[CHUNK]
    cdef Py_ssize_t run, i
    if bits.shape[0]:
        add_selected(items, bits, chunk, how, centres, sums)
    elif how.run == 1:
        for run in range(chunk.rows):
            add_row(items, chunk, run, centres, how.omits_nan, run == 0, sums)
    else:
        for run in range(chunk.rows // how.run):
            add_run(items, chunk, run * how.run, how, centres, &later[0] if run else sums)
            for i in range(chunk.n_lanes if run else 0):
                sums[i] += later[i]


cdef inline void count_items(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, bint omits_nan,
    floating* counts,
) noexcept nogil:
    cdef int8_t flags[CHUNK]
    cdef const floating[::1] own
    cdef Py_ssize_t row, i
    for i in range(chunk.n_lanes):
        counts[i], flags[i] = chunk.rows, 1
    for row in range(chunk.rows if omits_nan or bits.shape[0] else 0):
        if bits.shape[0]:
            unpack_row(bits, chunk, row, flags)
        own = part(items, chunk.first + row * chunk.columns, chunk.n_lanes)
        for i in range(chunk.n_lanes):
            counts[i] -= 1 if (flags[i] == 0) | (omits_nan & is_nan(own[i])) else 0


cdef inline void answer_chunk(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, ShortLanes how,
    floating[::1] out,
) noexcept nogil:
    cdef floating counts[CHUNK]
    cdef floating squares[CHUNK]
    cdef Py_ssize_t i
    cdef double degrees
    add_lanes(items, bits, chunk, how, <floating*>NULL, &out[0])
    if not how.divides:
        return
    count_items(items, bits, chunk, how.omits_nan, &counts[0])
    for i in range(chunk.n_lanes):
        out[i] /= counts[i]
    if not how.squares:
        return
    add_lanes(items, bits, chunk, how, &out[0], &squares[0])
    for i in range(chunk.n_lanes):
        degrees = counts[i] - how.ddof
        out[i] = <floating>(squares[i] / degrees if degrees > 0 else NAN)
    for i in range(chunk.n_lanes if how.takes_root else 0):
        out[i] = <floating>sqrt(out[i])  # rounding twice does a root no harm


cdef void answer_short_lanes(
    const floating[::1] items, const uint64_t[::1] bits, Block block, ShortLanes how,
    floating[::1] out,
) noexcept nogil:
    cdef Py_ssize_t stack, column, n
    cdef Chunk chunk
    for stack in range(block.stacks):
        column = 0
        while column < block.columns:
            n = min(block.columns - column, CHUNK)
            chunk = Chunk(stack * block.rows * block.columns + column, n, block.rows, block.columns)
            answer_chunk(items, bits, chunk, how, part(out, stack * block.columns + column, n))
            column += n


cdef void export_short_lanes(const floating* item, Kind kind) noexcept:
    statistics[kind].answer_short_lanes = <AnswerShortLanes>answer_short_lanes[floating]
