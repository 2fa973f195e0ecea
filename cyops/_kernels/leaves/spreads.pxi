# Variances. A tile's squares are taken about one of the lane's own items, the pivot, so that a
# large mean cancels before anything is squared, and equal items give exactly 0.

ctypedef struct Spread:
    double pivot
    double offset  # of the mean from the pivot
    # Their sum, about the mean. If that is too large for a double, the variance or its root may
    # still fit. Then this is negative: minus the root of the sum, over 2**64.
    double squares


cdef inline void find_pivots(
    const number_t[::1] items, const uint64_t[::1] bits, Block block, Strip strip,
    const number_t* room, number_t* pivots,
) noexcept nogil:
    """Each lane's first selected item."""
    cdef uint64_t found, pending = low_bits(strip.n_lanes)
    cdef Py_ssize_t place = strip.first
    cdef const char* group
    clear_group(pivots, sizeof(number_t))
    if strip.copies == 64 and bits.shape[0] and place < strip.end:
        place += max(leaves.first_bit(bits, place, strip.end), 0)
        pivots[0] = items[place] if selected(bits, place, 1) else 0
        pending = 0
    while pending and place < strip.end:
        found = selected(bits, place, 64) & pending
        if found:
            group = <const char*>items_at(items, place, room)
            select_group(<char*>pivots, found, group, <const char*>pivots, sizeof(number_t))
        pending ^= found
        place += row_step(block)
    share_out(pivots, strip)


cdef inline bint round_pivots(number_t* pivots) noexcept nogil:
    """Move integers that no double may hold to ones that it does. Returns whether there are any."""
    cdef number_t moved = 0, is_large
    cdef int i
    if number_t is int64_t or number_t is uint64_t:
        for i in range(64):
            is_large = -<number_t>(fabs(<double>pivots[i]) >= 2.0 ** 52)
            pivots[i] &= ~(is_large & 0x7FF)
            moved |= is_large
    return moved != 0


cdef inline double deviation_of(number_t item, double centre) noexcept nogil:
    """The lowest bits of a wide integer come last, so that they survive a large centre."""
    if number_t is int64_t or number_t is uint64_t:
        return (<double>(item & ~(<number_t>0x7FF)) - centre) + <int32_t>(item & 0x7FF)
    else:
        return <double>item - centre


cdef inline Spread spread_of(
    double pivot, double total, double squares, int64_t count
) noexcept nogil:
    cdef double offset = total / as_real(count + (count == 0))
    squares -= total * offset
    return Spread(pivot, offset, 0 if squares < 0 else squares)


cdef inline Spread pooled(Spread own, double n, Spread other, double other_n) noexcept nogil:
    """Chan's formula. An empty side's state is all zeros, and takes the other's pivot."""
    cdef double pivot = own.pivot if n else other.pivot
    cdef double gap = (other.pivot - pivot) + (other.offset - own.offset) if other_n else 0
    cdef double share = other_n / (n + other_n if other_n else 1)
    cdef double between = gap * (n * share) * gap
    return Spread(pivot, own.offset + gap * share, own.squares + other.squares + between)


cdef inline Spread scaled_spread(Spread spread) noexcept nogil:
    cdef double scale = 2.0 ** -600
    cdef double root = spread.squares * 2.0 ** -536
    cdef double squares = root * root if spread.squares < 0 else spread.squares * scale * scale
    return Spread(spread.pivot * scale, spread.offset * scale, squares)


cdef Spread pooled_safely(Spread own, double n, Spread other, double other_n) noexcept nogil:
    """As `pooled`, with the same bits if nothing overflows."""
    cdef Spread both = pooled(own, n, other, other_n)
    if own.squares >= 0 and other.squares >= 0 and is_finite(both.squares):
        return both
    both = pooled(scaled_spread(own), n, scaled_spread(other), other_n)
    if is_inf(both.offset * 2.0 ** 600):
        both.pivot, both.offset = both.pivot + both.offset, 0
    both.squares = -sqrt(both.squares) * 2.0 ** 536
    return Spread(both.pivot * 2.0 ** 600, both.offset * 2.0 ** 600, both.squares)


cdef Spread spread_singly(
    const double[::1] items, const uint64_t[::1] bits, Block block, Py_ssize_t place
) noexcept nogil:
    """Of the lane that starts at `place`, if its squares about the pivot overflow."""
    cdef Spread spread = Spread(0, 0, 0)
    cdef Py_ssize_t n = 0, _
    for _ in range(block.rows):
        if selected(bits, place, 1):
            if not is_finite(items[place]):
                return Spread(0, 0, NAN)
            spread = pooled_safely(spread, n, Spread(items[place], 0, 0), 1)
            n += 1
        place += row_step(block)
    return spread


cdef void fold_spreads(
    const number_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Spread[::1] spreads, Ahead ahead,
) noexcept nogil:
    cdef number_t room[ROOM]
    cdef Strip strip = strips_of(items, block, ahead, &room[0])
    cdef const number_t[::1] group
    cdef number_t pivots[64]
    cdef double centres[64]
    cdef double sums[64]
    cdef double squares[64]
    cdef Py_ssize_t place, i
    cdef double deviation
    cdef bint is_wide
    while next_strip(&strip, block):
        find_pivots(items, bits, block, strip, &room[0], &pivots[0])
        is_wide = round_pivots(&pivots[0])
        clear_group(sums, sizeof(double))
        clear_group(squares, sizeof(double))
        for i in range(64):
            centres[i] = <double>pivots[i]
        place = strip.first
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &pivots[0], &room[0])
            for i in range(64):
                deviation = <double>group[i] - centres[i]
                if is_wide:
                    deviation = deviation_of(group[i], centres[i])
                sums[i] += deviation
                squares[i] += deviation * deviation
            place += strip.step
        collapse(ADD, &sums[0], strip)
        collapse(ADD, &squares[0], strip)
        for i in range(strip.n_lanes):
            spreads[strip.lane + i] = spread_of(
                centres[i], sums[i], squares[i], counts[strip.lane + i]
            )
        if number_t is double:
            for i in range(strip.n_lanes):
                if is_inf(squares[i]):
                    spreads[strip.lane + i] = spread_singly(items, bits, block, strip.first + i)


cdef void merge_spreads(
    Spread[::1] spreads, const int64_t[::1] counts, const Spread[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    cdef Py_ssize_t i, n = spreads.shape[0]
    if n and may_overflow(<double*>&spreads[0], <const double*>&others[0], 3 * n, 2.0 ** 440):
        for i in range(n):
            spreads[i] = pooled_safely(spreads[i], counts[i], others[i], other_counts[i])
    else:
        for i in range(n):
            spreads[i] = pooled(spreads[i], as_real(counts[i]), others[i], as_real(other_counts[i]))


cdef inline double variance_of(double squares, int64_t count, double ddof) noexcept nogil:
    cdef double n = as_real(count)
    return squares / (n - ddof if (n > 0) & (n > ddof) else NAN)


cdef inline void read_spreads(
    const Spread[::1] spreads, const int64_t[::1] counts, double ddof, bint takes_root,
    double[::1] out,
) noexcept nogil:
    cdef double variance, root
    cdef int64_t any_scaled = 0
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        any_scaled |= -<int64_t>(spreads[i].squares < 0)
        variance = variance_of(spreads[i].squares, counts[i], ddof)
        out[i] = sqrt(variance) if takes_root else variance
    for i in range(out.shape[0] if any_scaled else 0):
        if spreads[i].squares < 0:
            root = spreads[i].squares * 2.0 ** -536
            variance = variance_of(root * root, counts[i], ddof)
            out[i] = (sqrt(variance) if takes_root else variance * 2.0 ** 600) * 2.0 ** 600


cdef void variances(
    const Spread[::1] spreads, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    read_spreads(spreads, counts, options.ddof, False, out)


cdef void deviations(
    const Spread[::1] spreads, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    read_spreads(spreads, counts, options.ddof, True, out)


cdef void export_spreads(const number_t* item, Kind kind) noexcept:
    cdef KindStatistics* row = &statistics[kind]
    row.spread = Statistic(sizeof(Spread), <Fold>fold_spreads[number_t], <Merge>merge_spreads)
    row.variance = Reading(&row.spread, <Finish>variances, FLOAT64)
    row.deviation = Reading(&row.spread, <Finish>deviations, FLOAT64)
