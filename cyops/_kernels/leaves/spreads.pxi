# Variances. A tile's squares are taken about one of the lane's own items, the pivot, so that a
# large mean cancels before anything is squared, and equal items give exactly 0.

ctypedef struct Spread:
    double pivot
    double offset  # of the mean from the pivot
    double squares  # the sum of them, about the mean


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
        place += block.columns
    share_out(pivots, strip)


cdef inline Spread spread_of(
    double pivot, double total, double squares, int64_t count
) noexcept nogil:
    cdef double offset = total / as_real(count + (count == 0))
    squares -= total * offset
    return Spread(pivot, offset, 0 if squares < 0 else squares)


cdef bint is_finite_lane(
    const double[::1] items, const uint64_t[::1] bits, Block block, Py_ssize_t place
) noexcept nogil:
    """Where the squares of finite items overflow, the answer is infinite and not NaN."""
    cdef Py_ssize_t _
    for _ in range(block.rows):
        if selected(bits, place, 1) and not is_finite(items[place]):
            return False
        place += block.columns
    return True


cdef void fold_spreads(
    const number_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Spread[::1] spreads, const char* upcoming,
) noexcept nogil:
    cdef number_t room[ROOM]
    cdef Strip strip = strips_of(items, block, upcoming, &room[0])
    cdef const number_t[::1] group
    cdef number_t pivots[64]
    cdef double centres[64]
    cdef double sums[64]
    cdef double squares[64]
    cdef Py_ssize_t place, i
    cdef double deviation
    while next_strip(&strip, block):
        find_pivots(items, bits, block, strip, &room[0], &pivots[0])
        clear_group(sums, sizeof(double))
        clear_group(squares, sizeof(double))
        for i in range(64):
            centres[i] = <double>pivots[i]
        place = strip.first
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &pivots[0], &room[0])
            for i in range(64):
                deviation = <double>group[i] - centres[i]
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
                if is_inf(squares[i]) and is_finite_lane(items, bits, block, strip.first + i):
                    spreads[strip.lane + i] = Spread(centres[i], 0, INFINITY)


cdef void merge_spreads(
    Spread[::1] spreads, const int64_t[::1] counts, const Spread[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    """Chan's formula. An empty side's state is all zeros, and takes the other's pivot."""
    cdef double n, other_n, share, gap, pivot, between
    cdef Spread own, other
    cdef Py_ssize_t i
    for i in range(spreads.shape[0]):
        own, other = spreads[i], others[i]
        n, other_n = as_real(counts[i]), as_real(other_counts[i])
        pivot = own.pivot if n else other.pivot
        gap = (other.pivot - pivot) + (other.offset - own.offset) if other_n else 0
        share = other_n / (n + other_n if other_n else 1)
        between = gap * (n * share) * gap
        between = INFINITY if is_nan(between) else between  # a true NaN is in `squares` already
        spreads[i] = Spread(pivot, own.offset + gap * share, own.squares + other.squares + between)


cdef void variances(
    const Spread[::1] spreads, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef double n, variance
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        n = as_real(counts[i])
        variance = spreads[i].squares / (n - options.ddof)
        out[i] = variance if (n > 0) & (n > options.ddof) else NAN


cdef void deviations(
    const Spread[::1] spreads, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    variances(spreads, counts, options, out)
    for i in range(out.shape[0]):
        out[i] = sqrt(out[i])


cdef void export_spreads(const number_t* item, Kind kind) noexcept:
    cdef KindStatistics* row = &statistics[kind]
    row.spread = Statistic(sizeof(Spread), <Fold>fold_spreads[number_t], <Merge>merge_spreads)
    row.variance = Reading(&row.spread, <Finish>variances, FLOAT64)
    row.deviation = Reading(&row.spread, <Finish>deviations, FLOAT64)
