# Sums, means and spreads of short lanes, with each of NumPy's own roundings.
#
# NumPy adds a lane in runs, which are the items that its inner loop gets at once. A run of eight or
# more is dealt out to eight sums, which join in pairs before the last few items follow.

cdef enum:
    CHUNK = 128  # the lanes that advance together


cdef inline void add_row(
    const floating[::1] row, const floating* centres, bint omits_nan, floating* sums
) noexcept nogil:
    """With centres, it adds the squares of the deviations from them."""
    cdef Py_ssize_t i
    cdef floating term
    for i in range(row.shape[0]):
        term = (row[i] - centres[i]) * (row[i] - centres[i]) if centres else row[i]
        sums[i] += 0 if omits_nan & is_nan(row[i]) else term


cdef void add_in_runs(
    const floating[::1] items, Block block, Py_ssize_t n, ShortLanes how, const floating* centres,
    floating* sums,
) noexcept nogil:
    """Of the first n columns."""
    cdef floating partial[8][CHUNK]
    cdef Py_ssize_t first = 0, row, i, n_dealt = how.run - how.run % 8
    memset(sums, 0, n * sizeof(floating))
    if how.run == 1 or how.run == block.rows < 8:
        for row in range(block.rows):
            add_row(part(items, row * block.columns, n), centres, how.omits_nan, sums)
        return
    while first < block.rows:
        memset(partial, 0, (8 if n_dealt else 1) * sizeof(partial[0]))
        for row in range(how.run):
            add_row(
                part(items, (first + row) * block.columns, n), centres, how.omits_nan,
                &partial[row % 8 if row < n_dealt else 0][0],
            )
            for i in range(n if row + 1 == n_dealt else 0):
                partial[0][i] = (
                    ((partial[0][i] + partial[1][i]) + (partial[2][i] + partial[3][i]))
                    + ((partial[4][i] + partial[5][i]) + (partial[6][i] + partial[7][i]))
                )
        for i in range(n):
            sums[i] += partial[0][i]
        first += how.run


cdef inline void answer_chunk(
    const floating[::1] items, Block block, ShortLanes how, floating[::1] out
) noexcept nogil:
    cdef floating counts[CHUNK]
    cdef floating squares[CHUNK]
    cdef Py_ssize_t row, i, n = out.shape[0]
    cdef double degrees
    add_in_runs(items, block, n, how, <floating*>NULL, &out[0])
    if not how.divides:
        return
    for i in range(n):
        counts[i] = block.rows
    for row in range(block.rows if how.omits_nan else 0):
        for i in range(n):
            counts[i] -= is_nan(items[row * block.columns + i])
    for i in range(n):
        out[i] /= counts[i]
    if not how.squares:
        return
    add_in_runs(items, block, n, how, &out[0], &squares[0])
    for i in range(n):
        degrees = counts[i] - how.ddof
        out[i] = <floating>(squares[i] / degrees if degrees > 0 else NAN)
    for i in range(n if how.takes_root else 0):
        out[i] = <floating>sqrt(out[i])  # rounding twice does a root no harm


cdef void answer_short_lanes(
    const floating[::1] items, Block block, ShortLanes how, floating[::1] out
) noexcept nogil:
    cdef Py_ssize_t stack, chunk, column, first
    for stack in range(block.stacks):
        for chunk in range((block.columns - 1) // CHUNK + 1):
            column = chunk * CHUNK
            first = stack * block.rows * block.columns + column
            answer_chunk(
                part(items, first, items.shape[0] - first), block, how,
                part(out, stack * block.columns + column, min(block.columns - column, CHUNK)),
            )


cdef void export_short_lanes(const floating* item, Kind kind) noexcept:
    statistics[kind].answer_short_lanes = <AnswerShortLanes>answer_short_lanes[floating]
