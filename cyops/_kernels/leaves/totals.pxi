# Sums and means. Integers add exactly. Floats add in twice their precision within a tile: float32
# in a double, and float64 in a Total. Tiles join as Totals, so the error does not grow with a lane.

cdef extern from "<fenv.h>" nogil:
    const int FE_OVERFLOW
    int fetestexcept(int flags)
    int feclearexcept(int flags)

cdef enum:
    SHORT_STACK = 2048  # items
    N_JOINED = 256  # the accumulators of short stacks that are joined together

ctypedef struct Total:
    # A sum of finite items that is too large for a double may yet come back, or give a mean. Then
    # both fields are over 2**64, and they have changed places.
    double rounded
    double lost

ctypedef struct Partials:
    # Accumulators for each part of some items. Their fields lie apart, as vectors need.
    double* rounded
    double* lost

ctypedef struct ComplexTotal:
    Total re
    Total im

ctypedef struct Tally:
    # An integer of 128 bits. For times, `low` wraps, and `high` counts the NaTs.
    uint64_t low
    int64_t high

ctypedef fused whole_t:
    integer_t
    time64

ctypedef fused precise_t:
    double
    complex128

ctypedef fused summed_t:
    ordered_t
    complex_t


cdef inline Total added(Total a, Total b) noexcept nogil:
    """Knuth's two-sum, which finds the rounding error of an addition exactly."""
    cdef double rounded = a.rounded + b.rounded
    cdef double part_of_b = rounded - a.rounded
    cdef double error = (a.rounded - (rounded - part_of_b)) + (b.rounded - part_of_b)
    return Total(rounded, a.lost + b.lost + error)


cdef inline Total normalised(Total total) noexcept nogil:
    """The same sum, with as little as can be in `lost`. Beside a true infinity, that is NaN."""
    return added(Total(total.rounded, 0), Total(total.lost if is_finite(total.lost) else 0, 0))


cdef inline bint may_be_huge(double value) noexcept nogil:
    return fabs(value) >= 2.0 ** 959


cdef inline bint is_huge(double value) noexcept nogil:
    """Whether it is finite, and as large as a scaled sum is. No two smaller ones overflow."""
    return may_be_huge(value) & is_finite(value)


cdef inline bint is_scaled(Total total) noexcept nogil:
    return is_huge(total.lost) & (fabs(total.lost) > fabs(total.rounded))


cdef inline Total in_order(Total total) noexcept nogil:
    """Normalised, and still over 2**64 if it is scaled."""
    return Total(total.lost, total.rounded) if is_scaled(total) else normalised(total)


cdef inline double factor_of(Total total) noexcept nogil:
    return 2.0 ** 64 if is_scaled(total) else 1


cdef inline double value_of(Total total) noexcept nogil:
    return in_order(total).rounded * factor_of(total)


cdef inline Total scaled_down(Total total) noexcept nogil:
    if is_scaled(total):
        return in_order(total)
    return Total(total.rounded * 2.0 ** -64, total.lost * 2.0 ** -64)


cdef Total added_safely(Total a, Total b) noexcept nogil:
    """As `added`, with the same bits unless something is huge."""
    cdef Total total = added(a, b)
    cdef double lost = fabs(a.lost) + fabs(b.lost) + fabs(total.lost)
    if is_finite(total.rounded + total.lost) and lost < 2.0 ** 959:
        return total
    total = normalised(added(scaled_down(a), scaled_down(b)))
    if is_finite(total.rounded) and is_inf(total.rounded * 2.0 ** 64):
        return Total(total.lost, total.rounded)
    return Total(total.rounded * 2.0 ** 64, total.lost * 2.0 ** 64)


cdef inline double upper_half(double value) noexcept nogil:
    """Its first 26 bits. The product of two such is exact."""
    return double_from(bits_of_double(value) >> 27 << 27)


cdef inline double quotient_of(Total total, int64_t count) noexcept nogil:
    """Half the bits are guessed. The rest come from what its exact product with the count leaves."""
    cdef double n = as_real(count), share = 1 / n, upper = upper_half(n)
    cdef double guess = upper_half((total.rounded + total.lost) * share)
    cdef double rest = total.rounded - guess * upper - guess * (n - upper) + total.lost
    return guess + rest * share if is_finite(rest) else total.rounded * share


cdef inline double mean_of(Total total, int64_t count) noexcept nogil:
    return quotient_of(in_order(total), count) * factor_of(total)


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
            place += block.columns


cdef inline bint add_few_rows(
    const floating[::1] items, int n_rows, Py_ssize_t columns, Total[::1] totals
) noexcept nogil:
    """`n_rows` is a constant. The additions are those that strips would make."""
    cdef Py_ssize_t row, i
    cdef int64_t any_huge = 0
    cdef Total total
    for i in range(columns):
        total = Total(0, 0)
        for row in range(n_rows):
            if floating is double and row:
                total = added(total, Total(items[row * columns + i], -0.0))  # x + -0.0 is x
            else:
                total.rounded += items[row * columns + i]
        totals[i] = total
        any_huge |= -<int64_t>may_be_huge(total.lost)
    return any_huge != 0


cdef inline void add_singles(
    const float[::1] items, const uint64_t[::1] bits, Block block, Total[::1] totals,
    const char* upcoming,
) noexcept nogil:
    cdef float room[ROOM]
    cdef Strip strip = strips_of(items, block, upcoming, &room[0])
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
    const char* upcoming,
) noexcept nogil:
    """The parts of a complex item go to neighbouring lanes."""
    cdef precise_t room[ROOM]
    cdef Strip strip = strips_of(items, block, upcoming, &room[0])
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
    const precise_t[::1] items, const uint64_t[::1] bits, Py_ssize_t first, Py_ssize_t step,
    Py_ssize_t last, Py_ssize_t end, const precise_t* room, Partials out, const char* upcoming,
) noexcept nogil:
    """Add the cache line's worth of items at each `step`. Only the last can reach past the end."""
    cdef double rounded[8]
    cdef double lost[8]
    cdef double kept[8]
    cdef const precise_t* line = items_at(items, last, room)
    cdef Py_ssize_t place = first
    select_line(rounded, selected(bits, last, end - last), line, sizeof(precise_t))
    select_line(lost, 0, line, sizeof(precise_t))
    prefetch_later(upcoming + last * sizeof(precise_t), 1)
    while place < last:
        prefetch_later(upcoming + place * sizeof(precise_t), 1)
        line = address(items, place, CACHE_LINE // sizeof(precise_t))
        if bits.shape[0]:
            select_line(kept, word_at(bits, place), line, sizeof(precise_t))
            add_exactly(rounded, lost, kept, NULL, 8)
        else:
            add_exactly(rounded, lost, <const double*>line, NULL, 8)
        place += step
    copy_group(out.rounded, rounded, 1)
    copy_group(out.lost, lost, 1)


cdef inline bint add_short_stacks(
    const precise_t[::1] items, const uint64_t[::1] bits, Block block, Total* totals,
    const char* upcoming,
) noexcept nogil:
    """As strips, but a cache line wide. Joining 64 Totals would cost more than reading the stack."""
    cdef precise_t room[ROOM]
    cdef double rounded[2 * N_JOINED + 8]
    cdef double lost[2 * N_JOINED + 8]
    cdef int n_parts = sizeof(precise_t) // 8, line = 8 // n_parts
    cdef int copies = max(line // block.columns, 1), step = copies * block.columns
    cdef Py_ssize_t size = block.rows * block.columns, last = (size - 1) // step * step
    cdef Py_ssize_t stack, column, first, at, n = 0
    cdef bint any_huge = False
    strips_of(items, block, upcoming, &room[0])
    upcoming = upcoming if upcoming else <const char*>address(items, 0, 0)
    for stack in range(block.stacks):
        for column in range((block.columns - 1) // line + 1):
            first, at = stack * size + column * line, n + column * 8
            add_lines(
                items, bits, first, step, first + last, (stack + 1) * size, &room[0],
                Partials(&rounded[at], &lost[at]), upcoming,
            )
        n += step * n_parts
        if n + step * n_parts > N_JOINED or stack + 1 == block.stacks:
            any_huge |= join_batch(Partials(&rounded[0], &lost[0]), n, copies, block.columns * n_parts, totals)
            totals, n = totals + n // copies, 0
    return any_huge


cdef inline bint add_doubles(
    const precise_t[::1] items, const uint64_t[::1] bits, Block block, Total* totals,
    const char* upcoming,
) noexcept nogil:
    if block.columns < 64 and block.rows * block.columns < SHORT_STACK:
        return add_short_stacks(items, bits, block, totals, upcoming)
    return add_strips(items, bits, block, totals, upcoming)


cdef void fold_floats(
    const floating[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Total[::1] totals, const char* upcoming,
) noexcept nogil:
    cdef bint any_huge = False
    if floating is double:
        forget_overflow()
    if not has_few_rows(block, bits):
        if floating is double:
            any_huge = add_doubles(items, bits, block, &totals[0], upcoming)
        else:
            add_singles(items, bits, block, totals, upcoming)
    elif block.rows == 2:
        any_huge = add_few_rows(items, 2, block.columns, totals)
    elif block.rows == 3:
        any_huge = add_few_rows(items, 3, block.columns, totals)
    else:
        any_huge = add_few_rows(items, 4, block.columns, totals)
    if floating is double:
        mend_overflows(address(items, 0, 0), 1, bits, block, &totals[0], any_huge)


cdef void fold_complex64(
    const complex64[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    ComplexTotal[::1] totals, const char* upcoming,
) noexcept nogil:
    cdef complex64 room[ROOM]
    cdef Strip strip = strips_of(items, block, upcoming, &room[0])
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


cdef void fold_complex128(
    const complex128[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    ComplexTotal[::1] totals, const char* upcoming,
) noexcept nogil:
    forget_overflow()
    cdef bint any_huge = add_doubles(items, bits, block, &totals[0].re, upcoming)
    mend_overflows(<double*>address(items, 0, 0), 2, bits, block, &totals[0].re, any_huge)


cdef inline bint may_overflow(
    const double* own, const double* others, Py_ssize_t n, double limit
) noexcept nogil:
    """Whether any field of some states is beyond a limit. Reading them as a row vectorises well."""
    cdef int64_t found = 0
    cdef Py_ssize_t i
    for i in range(n):
        found |= -<int64_t>((fabs(own[i]) > limit) | (fabs(others[i]) > limit))
    return found != 0


cdef void add_totals(Total* totals, const Total* others, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    if may_overflow(<double*>totals, <const double*>others, 2 * n, 2.0 ** 959):
        for i in range(n):
            totals[i] = added_safely(totals[i], others[i])
    else:
        for i in range(n):
            totals[i] = added(totals[i], others[i])


cdef void merge_floats(
    Total[::1] totals, const int64_t[::1] counts, const Total[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    if totals.shape[0]:
        add_totals(&totals[0], &others[0], totals.shape[0])


cdef void merge_complex(
    ComplexTotal[::1] totals, const int64_t[::1] counts, const ComplexTotal[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    if totals.shape[0]:
        add_totals(&totals[0].re, &others[0].re, 2 * totals.shape[0])


cdef void float_sums(
    const Total[::1] totals, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = value_of(totals[i])


cdef void float_means(
    const Total[::1] totals, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t any_huge = 0
    for i in range(out.shape[0]):
        any_huge |= -<int64_t>may_be_huge(totals[i].lost)
        out[i] = quotient_of(totals[i], counts[i])
    for i in range(out.shape[0] if any_huge else 0):  # some sum may be scaled
        out[i] = mean_of(totals[i], counts[i])


cdef void single_sums(
    const Total[::1] totals, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    """Those of float32 are never scaled, and will be rounded to far fewer bits."""
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = normalised(totals[i]).rounded


cdef void single_means(
    const Total[::1] totals, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = normalised(totals[i]).rounded / as_real(counts[i])


cdef void complex_sums(
    const ComplexTotal[::1] totals, const int64_t[::1] counts, Options options, complex128[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = complex128(value_of(totals[i].re), value_of(totals[i].im))


cdef void complex_means(
    const ComplexTotal[::1] totals, const int64_t[::1] counts, Options options, complex128[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = complex128(mean_of(totals[i].re, counts[i]), mean_of(totals[i].im, counts[i]))


cdef inline Tally tally_of(int64_t high, uint64_t low) noexcept nogil:
    """high * 2**32 + low"""
    cdef uint64_t total = (<uint64_t>high << 32) + low
    return Tally(total, (high >> 32) + (total < low))


cdef void fold_integers(
    const whole_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Tally[::1] tallies, const char* upcoming,
) noexcept nogil:
    """Each width adds in the narrowest that cannot overflow; the widest, in two halves."""
    cdef whole_t room[ROOM]
    cdef Strip strip = strips_of(items, block, upcoming, &room[0])
    cdef const whole_t[::1] group
    cdef whole_t zeros[64]
    cdef int32_t narrow[64]
    cdef uint64_t low[64]
    cdef int64_t high[64]
    cdef Py_ssize_t place, i
    clear_group(zeros, sizeof(whole_t))
    while next_strip(&strip, block):
        clear_group(narrow, sizeof(int32_t))
        clear_group(low, sizeof(uint64_t))
        clear_group(high, sizeof(int64_t))
        place = strip.first
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &zeros[0], &room[0])
            for i in range(64):
                if whole_t is time64:
                    low[i] += <uint64_t>group[i].ticks
                    high[i] += is_nan(group[i])
                elif sizeof(whole_t) <= 2:
                    narrow[i] += group[i]
                elif sizeof(whole_t) == 4:
                    high[i] += group[i]
                else:
                    low[i] += <uint32_t>group[i]
                    high[i] += group[i] >> (4 * sizeof(whole_t))
            place += strip.step
        if sizeof(whole_t) <= 2:
            collapse(ADD, &narrow[0], strip)
        else:
            collapse(ADD, &high[0], strip)
        if sizeof(whole_t) == 8:
            collapse(ADD, &low[0], strip)
        for i in range(strip.n_lanes):
            if whole_t is time64:
                tallies[strip.lane + i] = Tally(low[i], high[i])
            elif sizeof(whole_t) <= 2:
                tallies[strip.lane + i] = Tally(<uint64_t>narrow[i], -(narrow[i] < 0))
            elif sizeof(whole_t) == 4:
                tallies[strip.lane + i] = Tally(<uint64_t>high[i], -(high[i] < 0))
            else:
                tallies[strip.lane + i] = tally_of(high[i], low[i])


cdef void merge_integers(
    Tally[::1] tallies, const int64_t[::1] counts, const Tally[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t low
    for i in range(tallies.shape[0]):
        low = tallies[i].low + others[i].low
        tallies[i] = Tally(low, tallies[i].high + others[i].high + (low < others[i].low))


cdef void merge_times(
    Tally[::1] tallies, const int64_t[::1] counts, const Tally[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(tallies.shape[0]):
        tallies[i] = Tally(tallies[i].low + others[i].low, tallies[i].high + others[i].high)


cdef void integer_sums(
    const Tally[::1] tallies, const int64_t[::1] counts, Options options, uint64_t[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = tallies[i].low


cdef void time_sums(
    const Tally[::1] tallies, const int64_t[::1] counts, Options options, int64_t[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = INT64_MIN if tallies[i].high else <int64_t>tallies[i].low


cdef void integer_means(
    const Tally[::1] tallies, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t low, any_wide = 0
    cdef Total total
    for i in range(out.shape[0]):
        low = <int64_t>tallies[i].low  # signed, so that a small negative sum does not cancel
        any_wide |= (tallies[i].high + (low < 0)) | (low ^ low >> 63) >> 53
        out[i] = low / as_real(counts[i])
    for i in range(out.shape[0] if any_wide else 0):  # a double cannot hold some sum
        low = <int64_t>tallies[i].low
        total = Total((tallies[i].high + (low < 0)) * 2.0 ** 64, low & 0x7FF)
        out[i] = quotient_of(normalised(added(total, Total(low & ~0x7FF, 0))), counts[i])


cdef void export_totals(const summed_t* item, Kind kind) noexcept:
    cdef KindStatistics* row = &statistics[kind]
    if summed_t is float or summed_t is double:
        row.total = Statistic(sizeof(Total), <Fold>fold_floats[summed_t], <Merge>merge_floats)
        row.sum = Reading(&row.total, <Finish>float_sums, FLOAT64)
        row.mean = Reading(&row.total, <Finish>float_means, FLOAT64)
        if summed_t is float:
            row.sum.finish, row.mean.finish = <Finish>single_sums, <Finish>single_means
    elif summed_t in complex_t:
        row.total = Statistic(sizeof(ComplexTotal), <Fold>fold_complex64, <Merge>merge_complex)
        if summed_t is complex128:
            row.total.fold = <Fold>fold_complex128
        row.sum = Reading(&row.total, <Finish>complex_sums, COMPLEX128)
        row.mean = Reading(&row.total, <Finish>complex_means, COMPLEX128)
    elif summed_t is time64:
        row.total = Statistic(sizeof(Tally), <Fold>fold_integers[time64], <Merge>merge_times)
        row.sum = Reading(&row.total, <Finish>time_sums, TIME)
    else:
        row.total = Statistic(sizeof(Tally), <Fold>fold_integers[summed_t], <Merge>merge_integers)
        row.sum = Reading(
            &row.total, <Finish>integer_sums, INT64 if summed_t in signed_t else UINT64
        )
        row.mean = Reading(&row.total, <Finish>integer_means, FLOAT64)
