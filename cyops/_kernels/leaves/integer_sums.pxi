# Sums and means of integers and times, which add exactly.

ctypedef struct Tally:
    # An integer of 128 bits. For times, `low` wraps, and `high` counts the NaTs.
    uint64_t low
    int64_t high

ctypedef fused whole_t:
    integer_t
    time64


cdef inline Tally tally_of(int64_t high, uint64_t low) noexcept nogil:
    """high * 2**32 + low"""
    cdef uint64_t total = (<uint64_t>high << 32) + low
    return Tally(total, (high >> 32) + (total < low))


cdef void fold_integers(
    const whole_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Tally[::1] tallies, Ahead ahead,
) noexcept nogil:
    """Each width adds in the narrowest that cannot overflow; the widest, in two halves."""
    cdef whole_t room[ROOM]
    cdef Strip strip = strips_of(items, block, ahead, &room[0])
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
        # In two halves, which as_real can take.
        out[i] = (as_real(low >> 32) * 2.0 ** 32 + as_real(<uint32_t>low)) / as_real(counts[i])
    for i in range(out.shape[0] if any_wide else 0):  # a double cannot hold some sum
        low = <int64_t>tallies[i].low
        total = Total((tallies[i].high + (low < 0)) * 2.0 ** 64, low & 0x7FF)
        out[i] = quotient_of(added(total, Total(low & ~0x7FF, 0)), counts[i])


cdef void export_integer_sums(const whole_t* item, Kind kind) noexcept:
    cdef KindStatistics* row = &statistics[kind]
    if whole_t is time64:
        row.total = Statistic(sizeof(Tally), <Fold>fold_integers[time64], <Merge>merge_times)
        row.sum = Reading(&row.total, <Finish>time_sums, TIME)
    else:
        row.total = Statistic(sizeof(Tally), <Fold>fold_integers[whole_t], <Merge>merge_integers)
        row.sum = Reading(
            &row.total, <Finish>integer_sums, INT64 if whole_t in signed_t else UINT64
        )
        row.mean = Reading(&row.total, <Finish>integer_means, FLOAT64)
