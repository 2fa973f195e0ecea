# Folds a tile of floats in twice their precision: float32 in a double, and float64 in a Total.
# Tiles join as Totals, so the error does not grow with a lane.
#
# The ways to add doubles each return whether some Total may be huge, for `mend_overflows`.

cdef extern from "<fenv.h>" nogil:
    const int FE_OVERFLOW
    int fetestexcept(int flags)
    int feclearexcept(int flags)

cdef enum:
    SHORT_STACK = 2048  # items
    SHORT_ROW = 256  # of float32 items
    N_JOINED = 256  # the accumulators of short stacks that are joined together

ctypedef struct Partials:
    # Accumulators for each part of some items. Their fields lie apart, as vectors need.
    double* rounded
    double* lost

ctypedef struct Lines:
    # A cache line's worth of items at `first` and every `step` after. Those before `end` count.
    Py_ssize_t first
    Py_ssize_t step
    Py_ssize_t last
    Py_ssize_t end

ctypedef fused inexact_t:
    float
    double
    complex_t

ctypedef fused precise_t:
    double
    complex128


cdef inline void forget_overflow() noexcept nogil:
    if fetestexcept(FE_OVERFLOW):  # testing is far quicker than clearing
        feclearexcept(FE_OVERFLOW)


cdef void mend_overflows(
    const double* items, int n_parts, const uint64_t[::1] bits, Block block, Total* totals,
    bint any_huge,
) noexcept nogil:
    """Add again, singly, the lanes that overflowed or could pass for scaled ones.

    The processor's flag tells an overflow from NaN in the data, which must cost nothing. A complex
    item has two parts.
    """
    cdef Py_ssize_t i, lane, place, _, n = block.stacks * block.columns * n_parts
    cdef bint has_overflowed = fetestexcept(FE_OVERFLOW)
    for i in range(n if has_overflowed or any_huge else 0):
        if not (is_huge(totals[i].lost) or (has_overflowed and not is_finite(totals[i].lost))):
            continue
        lane, totals[i] = i // n_parts, Total(0, 0)
        place = lane // block.columns * block.rows * block.columns + lane % block.columns
        for _ in range(block.rows):
            if selected(bits, place, 1):
                totals[i] = added_safely(totals[i], Total(items[place * n_parts + i % n_parts], 0))
            place += row_step(block)


cdef inline bint add_rows_of(
    int n_rows, const floating[::1] items, Py_ssize_t columns, Py_ssize_t step, Total* totals,
    const char* upcoming,
) noexcept nogil:
    """`n_rows` is a constant. The last burst of columns overlaps the one before."""
    cdef Py_ssize_t burst, first, row, i, column_bytes = n_rows * sizeof(floating)
    cdef int64_t any_huge = 0
    cdef Total total
    for burst in range((columns + 31) // 32):
        first = min(32 * burst, columns - 32)
        if upcoming:
            prefetch_later(upcoming + first * column_bytes, 32 * column_bytes)
        for i in range(first, first + 32):
            total = Total(0, 0)
            for row in range(n_rows):
                if floating is double and row:
                    total = added(total, Total(items[row * step + i], -0.0))  # x + -0.0 is x
                else:
                    total.rounded += items[row * step + i]
            totals[i] = total
            any_huge |= -<int64_t>may_be_huge(total.lost)
    return any_huge != 0


cdef bint add_few_rows(
    const floating[::1] parts, int n_parts, Block block, Total* totals, const char* upcoming
) noexcept nogil:
    cdef Py_ssize_t columns = block.columns * n_parts, step = row_step(block) * n_parts
    if block.rows == 2:
        return add_rows_of(2, parts, columns, step, totals, upcoming)
    if block.rows == 3:
        return add_rows_of(3, parts, columns, step, totals, upcoming)
    return add_rows_of(4, parts, columns, step, totals, upcoming)


cdef inline void add_singles(
    const float[::1] items, const uint64_t[::1] bits, Block block, Total[::1] totals,
    Ahead ahead,
) noexcept nogil:
    cdef float room[ROOM]
    cdef Strip strip = strips_of(items, block, ahead, &room[0])
    cdef const float[::1] group
    cdef float zeros[64]
    cdef double sums[64]
    cdef Py_ssize_t place, i
    clear_group(zeros, sizeof(float))
    while next_strip(&strip, block):
        clear_group(sums, sizeof(double))
        place = strip.first
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &zeros[0], &room[0])
            for i in range(64):
                sums[i] += group[i]
            place += strip.step
        collapse(ADD, &sums[0], strip)
        for i in range(strip.n_lanes):
            totals[strip.lane + i] = Total(sums[i], 0)


cdef inline void add_short_rows(
    const float[::1] items, const uint64_t[::1] bits, Block block, Total[::1] totals,
    const char* upcoming,
) noexcept nogil:
    """A cache line at a time, since joining 64 accumulators costs more than such a lane."""
    cdef float room[ROOM]
    cdef float kept[16]
    cdef const float* line
    cdef double sums[16]
    cdef Py_ssize_t stack, place, end
    pad_last_items(items, &room[0])
    if upcoming == NULL:
        upcoming = <const char*>address(items, 0, 0)
    for stack in range(block.stacks):
        place, end = stack * block.rows, (stack + 1) * block.rows
        clear_group(sums, 2)  # 128 bytes
        while place < end:
            prefetch_later(upcoming + place * sizeof(float), CACHE_LINE)
            line = items_at(items, place, &room[0])
            if bits.shape[0] or end - place < 16:
                select_line(kept, selected(bits, place, end - place), line, sizeof(float))
                line = kept
            add_line(sums, line)
            place += 16
        totals[stack] = Total(sum_of_doubles(sums, 16), 0)


cdef inline bint write_totals(Partials partials, Py_ssize_t n, Total* totals) noexcept nogil:
    cdef int64_t any_huge = 0
    cdef Py_ssize_t i
    for i in range(n):
        totals[i] = Total(partials.rounded[i], partials.lost[i])
        any_huge |= -<int64_t>may_be_huge(partials.lost[i])
    return any_huge != 0


cdef inline void collapse_partials(Partials own, int copies, int width) noexcept nogil:
    """As `collapse`, for copies of `width` accumulators."""
    cdef int gap, n
    while copies > 1:
        gap, n = (copies + 1) // 2 * width, copies // 2 * width
        if copies % 2:  # whole vectors reach the copy in the middle
            memset(&own.rounded[gap + n], 0, CACHE_LINE)
            memset(&own.lost[gap + n], 0, CACHE_LINE)
        add_exactly(own.rounded, own.lost, &own.rounded[gap], &own.lost[gap], n)
        copies -= copies // 2


cdef inline bint add_strips(
    const precise_t[::1] items, const uint64_t[::1] bits, Block block, Total* totals,
    Ahead ahead,
) noexcept nogil:
    cdef precise_t room[ROOM]
    cdef Strip strip = strips_of(items, block, ahead, &room[0])
    cdef const precise_t[::1] group
    cdef precise_t zeros[64]
    cdef double rounded[2 * 64 + 8]
    cdef double lost[2 * 64 + 8]
    cdef int n_parts = sizeof(precise_t) // 8
    cdef Py_ssize_t place
    cdef bint any_huge = False
    clear_group(zeros, sizeof(precise_t))
    while next_strip(&strip, block):
        group = group_at(items, bits, &strip, strip.first, &zeros[0], &room[0])
        copy_group(rounded, &group[0], sizeof(precise_t))
        clear_group(lost, sizeof(precise_t))
        place = strip.first + strip.step
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &zeros[0], &room[0])
            add_exactly(rounded, lost, <double*>&group[0], NULL, 64 * n_parts)
            place += strip.step
        collapse_partials(Partials(&rounded[0], &lost[0]), strip.copies, strip.n_lanes * n_parts)
        any_huge |= write_totals(
            Partials(&rounded[0], &lost[0]), strip.n_lanes * n_parts, totals + strip.lane * n_parts
        )
    return any_huge


cdef inline Partials join_pairs(Partials pairs, Py_ssize_t n, int width) noexcept nogil:
    """Join n accumulators in neighbouring runs of a constant width. The results follow them."""
    cdef Partials out = Partials(pairs.rounded + n, pairs.lost + n)
    cdef Py_ssize_t pair, i, a, b
    cdef Total total
    for pair in range(n // (2 * width)):
        for i in range(width):
            a, b = 2 * pair * width + i, (2 * pair + 1) * width + i
            total = added(
                Total(pairs.rounded[a], pairs.lost[a]), Total(pairs.rounded[b], pairs.lost[b])
            )
            out.rounded[pair * width + i], out.lost[pair * width + i] = total.rounded, total.lost
    return out


cdef bint join_batch(
    Partials batch, Py_ssize_t n, int copies, int width, Total* totals
) noexcept nogil:
    """Taking many stacks at once keeps the vectors full."""
    while copies > 1:
        if width == 1:
            batch = join_pairs(batch, n, 1)
        elif width == 2:
            batch = join_pairs(batch, n, 2)
        elif width == 3:
            batch = join_pairs(batch, n, 3)
        else:
            batch = join_pairs(batch, n, 4)
        n, copies = n // 2, copies // 2
    return write_totals(batch, n, totals)


cdef inline void add_lines(
    const precise_t[::1] items, const uint64_t[::1] bits, Lines lines, const precise_t* room,
    Partials out, const char* upcoming,
) noexcept nogil:
    """The last goes first, as it alone can reach past the end, and adding to 0 loses nothing."""
    cdef double rounded[8]
    cdef double lost[8]
    cdef double kept[8]
    cdef const precise_t* line = items_at(items, lines.last, room)
    cdef Py_ssize_t place = lines.first
    cdef uint64_t word = selected(bits, lines.last, lines.end - lines.last)
    select_line(rounded, word, line, sizeof(precise_t))
    clear_group(lost, 1)  # 64 bytes
    prefetch_later(upcoming + lines.last * sizeof(precise_t), CACHE_LINE)
    while place < lines.last:
        prefetch_later(upcoming + place * sizeof(precise_t), CACHE_LINE)
        line = address(items, place, CACHE_LINE // sizeof(precise_t))
        if bits.shape[0]:
            select_line(kept, word_at(bits, place), line, sizeof(precise_t))
            add_exactly(rounded, lost, kept, NULL, 8)
        else:
            add_exactly(rounded, lost, <const double*>line, NULL, 8)
        place += lines.step
    copy_group(out.rounded, rounded, 1)
    copy_group(out.lost, lost, 1)


cdef inline bint add_short_stacks(
    const precise_t[::1] items, const uint64_t[::1] bits, Block block, Total* totals,
    const char* upcoming,
) noexcept nogil:
    """As in strips, but only a cache line wide, since joining 64 Totals costs more than a stack.

    What a line has beyond its lanes is written over by the next.
    """
    cdef precise_t room[ROOM]
    cdef double rounded[2 * N_JOINED + 8]
    cdef double lost[2 * N_JOINED + 8]
    cdef Partials batch = Partials(&rounded[0], &lost[0]), own
    cdef int n_parts = sizeof(precise_t) // 8, line = 8 // n_parts
    cdef int copies = max(line // block.columns, 1), step = copies * block.columns
    cdef Py_ssize_t size = block.rows * block.columns, last = (size - 1) // step * step
    cdef Py_ssize_t stack, strip, first, n = 0
    cdef bint any_huge = False
    cdef Lines lines
    pad_last_items(items, &room[0])
    if upcoming == NULL:  # then fetching what is at hand costs less than asking each time
        upcoming = <const char*>address(items, 0, 0)
    for stack in range(block.stacks):
        for strip in range((block.columns - 1) // line + 1):
            first = stack * size + strip * line
            lines = Lines(first, step, first + last, (stack + 1) * size)
            own = Partials(&rounded[n + 8 * strip], &lost[n + 8 * strip])
            add_lines(items, bits, lines, &room[0], own, upcoming)
        n += step * n_parts
        if n + step * n_parts > N_JOINED or stack + 1 == block.stacks:
            any_huge |= join_batch(batch, n, copies, block.columns * n_parts, totals)
            totals, n = totals + n // copies, 0
    return any_huge


cdef void fold_doubles(
    const precise_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    any_item[::1] states, Ahead ahead,
) noexcept nogil:
    """The parts of a complex item go to neighbouring Totals."""
    cdef int n_parts = sizeof(precise_t) // 8
    cdef const double[::1] parts = view(<double*>address(items, 0, 0), items.shape[0] * n_parts)
    cdef Total* totals = <Total*>&states[0]
    cdef bint any_huge
    if block.rows == 0:  # each way below starts from a lane's first items
        memset(totals, 0, block.stacks * block.columns * n_parts * sizeof(Total))
        return
    forget_overflow()
    if has_few_rows(block, bits):
        any_huge = add_few_rows(parts, n_parts, block, totals, ahead.start)
    elif block.columns < 64 and block.rows * block.columns < SHORT_STACK:
        any_huge = add_short_stacks(items, bits, block, totals, ahead.start)
    else:
        any_huge = add_strips(items, bits, block, totals, ahead)
    mend_overflows(&parts[0], n_parts, bits, block, totals, any_huge)


cdef void fold_singles(
    const float[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Total[::1] totals, Ahead ahead,
) noexcept nogil:
    if has_few_rows(block, bits):
        add_few_rows(items, 1, block, &totals[0], ahead.start)
    elif block.columns == 1 and block.rows <= SHORT_ROW:
        add_short_rows(items, bits, block, totals, ahead.start)
    else:
        add_singles(items, bits, block, totals, ahead)


cdef void fold_complex64(
    const complex64[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    ComplexTotal[::1] totals, Ahead ahead,
) noexcept nogil:
    cdef complex64 room[ROOM]
    cdef Strip strip = strips_of(items, block, ahead, &room[0])
    cdef const complex64[::1] group
    cdef complex64 zeros[64]
    cdef double sums[2][64]
    cdef Py_ssize_t place, i
    clear_group(zeros, sizeof(complex64))
    while next_strip(&strip, block):
        clear_group(sums, 2 * sizeof(double))
        place = strip.first
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &zeros[0], &room[0])
            for i in range(64):
                sums[0][i] += group[i].re
                sums[1][i] += group[i].im
            place += strip.step
        for i in range(2):
            collapse(ADD, &sums[i][0], strip)
        for i in range(strip.n_lanes):
            totals[strip.lane + i].re = Total(sums[0][i], 0)
            totals[strip.lane + i].im = Total(sums[1][i], 0)


cdef void export_float_sums(const inexact_t* item, Kind kind) noexcept:
    cdef KindStatistics* row = &statistics[kind]
    if inexact_t is float:
        row.total = Statistic(sizeof(Total), <Fold>fold_singles, <Merge>merge_floats)
        row.sum = Reading(&row.total, <Finish>float_sums, FLOAT64)
        row.mean = Reading(&row.total, <Finish>single_means, FLOAT64)
    elif inexact_t is double:
        row.total = Statistic(sizeof(Total), <Fold>fold_doubles[double], <Merge>merge_floats)
        row.sum = Reading(&row.total, <Finish>float_sums, FLOAT64)
        row.mean = Reading(&row.total, <Finish>float_means, FLOAT64)
    else:
        row.total = Statistic(sizeof(ComplexTotal), <Fold>fold_complex64, <Merge>merge_complex)
        if inexact_t is complex128:
            row.total.fold = <Fold>fold_doubles[complex128]
        row.sum = Reading(&row.total, <Finish>complex_sums, COMPLEX128)
        row.mean = Reading(&row.total, <Finish>complex_means, COMPLEX128)
