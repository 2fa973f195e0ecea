# Sums, means and spreads of short lanes, with each of NumPy's own roundings.
#
# NumPy adds a lane in runs, which are the items that its inner loop gets at once. An item that is
# not selected ends a run. A run is dealt out to eight sums, or four complex ones, as far as it goes
# round. Those join in pairs, and then the last few items follow.

cdef enum:
    CHUNK = 256  # the lanes that advance together

cdef double ZEROS[CHUNK]  # no sum is -0.0, so adding these changes none

ctypedef struct Chunk:
    # Some neighbouring lanes of a block.
    Py_ssize_t first
    Py_ssize_t n_lanes
    Py_ssize_t rows
    Py_ssize_t columns
    const char* upcoming  # its share of the next tile, or NULL

ctypedef struct Rows:
    Py_ssize_t first
    Py_ssize_t stop
    Py_ssize_t step


cdef inline void unpack_row(
    const uint64_t[::1] bits, Chunk chunk, Py_ssize_t row, bint in_pairs, int8_t* flags
) noexcept nogil:
    cdef int8_t of_pairs[CHUNK >> 1]
    cdef int8_t* unpacked = &of_pairs[0] if in_pairs else flags
    cdef Py_ssize_t word, i, first = (chunk.first + row * chunk.columns) >> in_pairs
    for word in range(words_for(chunk.n_lanes >> in_pairs)):
        word_to_flags(word_at(bits, first + 64 * word), unpacked + 64 * word)
    for i in range(32 * words_for(chunk.n_lanes) if in_pairs else 0):
        flags[2 * i] = flags[2 * i + 1] = of_pairs[i]


cdef inline float nearest_half(float value) noexcept nogil:
    """Adding 2**13 times its power of two leaves 11 bits. Beyond 2**16, the product overflows."""
    cdef uint32_t power = min(max(bits_of(value) & 0x7F800000, 113 << 23), 143 << 23)
    cdef float shift = float_from(power + (13 << 23))
    cdef float size = ((fabsf(value) + shift) - shift) * <float>(2.0 ** 112) * <float>(2.0 ** -112)
    return float_from(bits_of(size) | bits_of(value) ^ bits_of(fabsf(value)))


cdef inline void round_to_halves(floating* values, Chunk chunk, ShortLanes how) noexcept nogil:
    """If they are halves. NumPy too computes those in float32, and rounds each result."""
    cdef Py_ssize_t i
    if floating is float:
        for i in range(chunk.n_lanes if how.in_halves else 0):
            values[i] = nearest_half(values[i])


cdef void make_terms(
    const floating* items, Chunk chunk, const floating* centres, ShortLanes how, floating* terms
) noexcept nogil:
    cdef floating term
    cdef Py_ssize_t i
    for i in range(chunk.n_lanes):
        term = items[i] - centres[i] if centres else items[i]
        term = 0 if how.omits_nan & is_nan(items[i]) else term
        terms[i] = term * term if centres and not how.in_halves else term
    if centres and how.in_halves:
        round_to_halves(terms, chunk, how)
        for i in range(chunk.n_lanes):
            terms[i] *= terms[i]
        round_to_halves(terms, chunk, how)


cdef inline const floating* terms_of(
    const floating[::1] items, Chunk chunk, Py_ssize_t row, const floating* centres, ShortLanes how,
    floating* room,
) noexcept nogil:
    """What a row adds. With centres, that is the square of each item's deviation."""
    cdef const floating* own = address(items, chunk.first + row * chunk.columns, chunk.n_lanes)
    cdef Py_ssize_t n_bytes = chunk.n_lanes * sizeof(floating)
    if chunk.upcoming and centres == NULL:
        prefetch_later(chunk.upcoming + row * n_bytes, n_bytes)
    if centres == NULL and not how.omits_nan:
        return own
    make_terms(own, chunk, centres, how, room)
    return room


cdef void add_rows(
    const floating[::1] items, Chunk chunk, Rows rows, const floating* centres, ShortLanes how,
    const floating* start, floating* sums,
) noexcept nogil:
    """Add them in turn to `start`, four in each pass."""
    cdef floating rooms[4][CHUNK]
    cdef const floating* terms[4]
    cdef Py_ssize_t i, row = rows.first
    while row < rows.stop:
        for i in range(4):
            terms[i] = <floating*>ZEROS
            if row < rows.stop:
                terms[i] = terms_of(items, chunk, row, centres, how, &rooms[i][0])
            row += rows.step
        for i in range(chunk.n_lanes):
            sums[i] = start[i] + terms[0][i] + terms[1][i] + terms[2][i] + terms[3][i]
        start = sums


cdef inline int ways_of(ShortLanes how) noexcept nogil:
    return 4 if how.in_pairs else 8


cdef inline floating join_dealt(const floating* dealt, int first, int n_ways) noexcept nogil:
    """A lane's sums lie a chunk apart, in a ring that starts at `first`."""
    cdef floating sums[8]
    cdef floating total
    cdef int way
    for way in range(8):
        sums[way] = dealt[(first + way) % n_ways * CHUNK]
    total = (sums[0] + sums[1]) + (sums[2] + sums[3])
    return total + ((sums[4] + sums[5]) + (sums[6] + sums[7]) if n_ways == 8 else 0)


cdef inline void add_run(
    const floating[::1] items, Chunk chunk, Py_ssize_t first, ShortLanes how,
    const floating* centres, floating* sums,
) noexcept nogil:
    cdef floating dealt[8][CHUNK]
    cdef const floating* start = <floating*>ZEROS
    cdef int way, n_ways = ways_of(how)
    cdef Py_ssize_t i, rest = first + how.run // n_ways * n_ways
    cdef Rows rows
    if rest > first:
        for way in range(n_ways):
            rows = Rows(first + way, rest, n_ways)
            add_rows(items, chunk, rows, centres, how, start, &dealt[way][0])
        for i in range(chunk.n_lanes):
            sums[i] = join_dealt(&dealt[0][i], 0, n_ways)
        start = sums
    add_rows(items, chunk, Rows(rest, first + how.run, 1), centres, how, start, sums)


cdef inline void add_selected(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, ShortLanes how,
    const floating* centres, floating* out,
) noexcept nogil:
    """A run's items are added in turn. Whenever it has gone round, its dealt sums take over."""
    cdef floating room[CHUNK]
    cdef floating sums[CHUNK]
    cdef floating runs[CHUNK]
    cdef floating dealt[8][CHUNK]
    cdef int8_t flags[CHUNK]
    cdef int8_t lengths[CHUNK]
    cdef int8_t n_ways = ways_of(how)
    cdef const floating* terms
    cdef floating* way
    cdef floating joined
    # Whole words of lanes, since the compiler would take the last few singly, with branches.
    cdef Py_ssize_t row, i, n = 64 * words_for(chunk.n_lanes)
    cdef bint goes_on
    for i in range(n):
        room[i] = sums[i] = runs[i] = 0
    for row in range(chunk.rows):
        unpack_row(bits, chunk, row, how.in_pairs, flags)
        terms, goes_on = terms_of(items, chunk, row, centres, how, &room[0]), row % how.run
        if n > chunk.n_lanes:
            terms = <floating*>memmove(room, terms, chunk.n_lanes * sizeof(floating))
        for i in range(n):
            sums[i] += 0 if goes_on and flags[i] else runs[i]
            runs[i] = (runs[i] if goes_on else 0) + terms[i] if flags[i] else 0
        round_to_halves(&sums[0], chunk, how)
        way = &dealt[row % n_ways][0]
        for i in range(n if how.run >= n_ways else 0):
            lengths[i] = ((lengths[i] if goes_on else 0) + 1) & flags[i]
        for i in range(n if how.run >= n_ways else 0):  # GCC would vectorise no loop that did both
            way[i] = (way[i] if lengths[i] > n_ways else 0) + terms[i]
        for i in range(n if row % how.run + 1 >= n_ways else 0):
            joined = join_dealt(&dealt[0][i], row + 1, n_ways)
            runs[i] = joined if (lengths[i] > 0) & (lengths[i] & (n_ways - 1) == 0) else runs[i]
    for i in range(chunk.n_lanes):
        out[i] = sums[i] + runs[i]
    round_to_halves(out, chunk, how)


cdef void add_lanes(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, ShortLanes how,
    const floating* centres, floating* sums,
) noexcept nogil:
    cdef floating later[CHUNK]
    cdef const floating* start = <floating*>ZEROS
    cdef Py_ssize_t i, row = 0, step = how.run if how.run > 1 or how.in_halves else chunk.rows
    if bits.shape[0]:
        add_selected(items, bits, chunk, how, centres, sums)
        return
    while row < chunk.rows:
        if how.run == 1:
            add_rows(items, chunk, Rows(row, row + step, 1), centres, how, start, sums)
        else:
            add_run(items, chunk, row, how, centres, &later[0] if row else sums)
            for i in range(chunk.n_lanes if row else 0):
                sums[i] += later[i]
        round_to_halves(sums, chunk, how)
        row, start = row + step, sums


cdef inline void count_items(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, ShortLanes how,
    int8_t* counts,
) noexcept nogil:
    cdef int8_t flags[CHUNK]
    cdef const floating[::1] own
    cdef Py_ssize_t row, i
    memset(counts, chunk.rows, CHUNK)
    for row in range(chunk.rows if how.omits_nan or bits.shape[0] else 0):
        own = part(items, chunk.first + row * chunk.columns, chunk.n_lanes)
        memset(flags, -1, CHUNK)
        if bits.shape[0]:
            unpack_row(bits, chunk, row, how.in_pairs, flags)
        for i in range(chunk.n_lanes if how.omits_nan else 0):
            flags[i] &= -<int8_t>(not is_nan(own[i]))
        for i in range(CHUNK):
            counts[i] -= flags[i] == 0


cdef inline void divide_pairs(
    const floating* sums, const int8_t* counts, floating[::1] out
) noexcept nogil:
    """NumPy divides by a complex128, which spreads what is not finite to both parts."""
    cdef double re, im, share
    cdef Py_ssize_t i
    for i in range(out.shape[0] // 2):
        re, im, share = sums[2 * i], sums[2 * i + 1], 1 / <double>counts[2 * i]
        out[2 * i] = <floating>((re + im * 0) * share)
        out[2 * i + 1] = <floating>((im - re * 0) * share)


cdef inline void answer_chunk(
    const floating[::1] items, const uint64_t[::1] bits, Chunk chunk, ShortLanes how,
    floating[::1] out,
) noexcept nogil:
    cdef floating sums[CHUNK]
    cdef int8_t counts[CHUNK]
    cdef Py_ssize_t i
    cdef double degrees
    prefetch_run(<char*>&out[0], chunk.n_lanes * sizeof(floating))
    add_lanes(items, bits, chunk, how, <floating*>NULL, &sums[0] if how.divides else &out[0])
    if not how.divides:
        return
    count_items(items, bits, chunk, how, &counts[0])
    if how.in_pairs:
        divide_pairs(&sums[0], &counts[0], out)
        return
    for i in range(chunk.n_lanes):
        out[i] = sums[i] / counts[i]
    if not how.squares:
        return
    round_to_halves(&out[0], chunk, how)
    add_lanes(items, bits, chunk, how, &out[0], &sums[0])
    for i in range(chunk.n_lanes):
        degrees = counts[i] - how.ddof
        out[i] = <floating>(sums[i] / degrees if degrees > 0 else NAN)
    round_to_halves(&out[0], chunk, how)
    for i in range(chunk.n_lanes if how.takes_root else 0):
        out[i] = <floating>sqrt(out[i])  # rounding twice does a root no harm


cdef void answer_short_lanes(
    const floating[::1] items, const uint64_t[::1] bits, Block block, ShortLanes how,
    floating[::1] out, const char* upcoming,
) noexcept nogil:
    cdef Py_ssize_t stack, column, first, n
    cdef Chunk chunk
    for stack in range(block.stacks):
        column = 0
        while column < block.columns:
            n = min(block.columns - column, CHUNK)
            first = stack * block.rows * block.columns + column
            chunk = Chunk(first, n, block.rows, block.columns, upcoming)
            answer_chunk(items, bits, chunk, how, part(out, stack * block.columns + column, n))
            column += n
            if upcoming:
                upcoming += n * block.rows * sizeof(floating)


cdef void export_short_lanes(const floating* item, Kind kind) noexcept:
    statistics[kind].answer_short_lanes = <AnswerShortLanes>answer_short_lanes[floating]
