# The statistics, for items that come one at a time and belong to any group. Each has a `scatter`,
# which adds items to their records in turn, and a `read`, which gives the states that a fold would.

from ..engine.group_table cimport *

cdef enum:
    # A variance moves its pivot to the mean after this many items, a power of two. So a first item
    # that lies far out costs few digits, however many follow.
    PIVOT_ITEMS = 1024

# The sums of these may outgrow 64 bits.
ctypedef fused wide_integer_t:
    int32_t
    int64_t
    uint32_t
    uint64_t

ctypedef struct FloatSum:
    int64_t count
    double total

ctypedef struct ComplexSum:
    int64_t count
    double re
    double im

ctypedef struct NarrowSum:
    int64_t count
    int64_t total

ctypedef struct WideSum:
    int64_t count
    Tally tally

ctypedef struct Deviations:
    int64_t count
    double pivot
    double total
    double squares
    double earlier_squares  # as in Spread, from before the pivot last moved

ctypedef struct Best:
    int64_t key  # as in Place
    uint64_t earliness  # the complement of its position, and so 0 for none


cdef inline void* record_at(
    const uint64_t[::1] table, Py_ssize_t slot, size_t n_bytes
) noexcept nogil:
    return address(table, slot, (n_bytes + 7) // 8)


cdef void scatter_counts(
    const uint32_t[::1] slots, const any_item[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(slots.shape[0]):
        table[slots[i]] += 1


cdef void read_counts(
    const uint64_t[::1] table, Py_ssize_t pitch, uint64_t[::1] counts
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(counts.shape[0]):
        counts[i] = table[i * pitch]


cdef inline void add_to_tally(Tally* tally, whole_t item) noexcept nogil:
    cdef uint64_t low
    if whole_t is time64:
        tally[0] = Tally(tally.low + <uint64_t>item.ticks, tally.high + is_nan(item))
    else:
        low = tally.low + <uint64_t>item
        tally[0] = Tally(low, tally.high + (low < <uint64_t>item) - (item < 0))


cdef void scatter_sums(
    const uint32_t[::1] slots, const summed_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    cdef Py_ssize_t i, slot
    cdef summed_t item
    for i in range(slots.shape[0]):
        slot, item = slots[i], items[i]
        table[slot] += 1
        if summed_t is float or summed_t is double:
            (<FloatSum*>record_at(table, slot, sizeof(FloatSum))).total += item
        elif summed_t in complex_t:
            (<ComplexSum*>record_at(table, slot, sizeof(ComplexSum))).re += item.re
            (<ComplexSum*>record_at(table, slot, sizeof(ComplexSum))).im += item.im
        elif summed_t is time64 or summed_t in wide_integer_t:
            add_to_tally(&(<WideSum*>record_at(table, slot, sizeof(WideSum))).tally, item)
        else:
            (<NarrowSum*>record_at(table, slot, sizeof(NarrowSum))).total += item


cdef void read_float_sums(
    const uint64_t[::1] table, Py_ssize_t pitch, Total[::1] totals
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(totals.shape[0]):
        totals[i] = Total((<FloatSum*>record_at(table, i * pitch, sizeof(FloatSum))).total, 0)


cdef void read_complex_sums(
    const uint64_t[::1] table, Py_ssize_t pitch, ComplexTotal[::1] totals
) noexcept nogil:
    cdef const ComplexSum* record
    cdef Py_ssize_t i
    for i in range(totals.shape[0]):
        record = <ComplexSum*>record_at(table, i * pitch, sizeof(ComplexSum))
        totals[i].re, totals[i].im = Total(record.re, 0), Total(record.im, 0)


cdef void read_narrow_sums(
    const uint64_t[::1] table, Py_ssize_t pitch, Tally[::1] tallies
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t total
    for i in range(tallies.shape[0]):
        total = (<NarrowSum*>record_at(table, i * pitch, sizeof(NarrowSum))).total
        tallies[i] = Tally(<uint64_t>total, -(total < 0))


cdef void read_wide_sums(
    const uint64_t[::1] table, Py_ssize_t pitch, Tally[::1] tallies
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(tallies.shape[0]):
        tallies[i] = (<WideSum*>record_at(table, i * pitch, sizeof(WideSum))).tally


cdef inline Spread spread_in(const Deviations* record) noexcept nogil:
    """Beside earlier squares that are too large for a double, the others are nothing."""
    cdef double squares = record.earlier_squares + record.squares
    cdef Spread spread = spread_of(record.pivot, record.total, squares, record.count)
    spread.squares = record.earlier_squares if record.earlier_squares < 0 else spread.squares
    return spread


cdef void pool_item(Deviations* record, double item, double lowest_bits) noexcept nogil:
    """Take in an item by the way that cannot overflow, and move the pivot to the mean."""
    cdef Spread both = Spread(item, lowest_bits, 0)
    cdef double offset
    if not is_finite(item):
        record.earlier_squares = NAN
        return
    if record.count:
        both = pooled_safely(spread_in(record), record.count, both, 1)
    record.pivot = both.pivot + both.offset
    offset = both.offset - (record.pivot - both.pivot)
    record.total = offset * (record.count + 1)
    record.squares, record.earlier_squares = record.total * offset, both.squares


cdef void scatter_deviations(
    const uint32_t[::1] slots, const number_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    cdef Deviations* record
    cdef double deviation
    cdef number_t item
    cdef Py_ssize_t i
    for i in range(slots.shape[0]):
        record, item = <Deviations*>record_at(table, slots[i], sizeof(Deviations)), items[i]
        deviation = deviation_of(item, record.pivot)
        if record.count & (PIVOT_ITEMS - 1) and deviation * deviation < 2.0 ** 900:
            record.total += deviation
            record.squares += deviation * deviation
        else:
            pool_item(record, <double>item, deviation_of(item, <double>item))
        record.count += 1


cdef void read_deviations(
    const uint64_t[::1] table, Py_ssize_t pitch, Spread[::1] spreads
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(spreads.shape[0]):
        spreads[i] = spread_in(<Deviations*>record_at(table, i * pitch, sizeof(Deviations)))


cdef inline void scatter_extremes(
    Join join, const uint32_t[::1] slots, const ordered_t[::1] items, uint64_t[::1] table
) noexcept nogil:
    cdef ordered_t* extreme
    cdef Py_ssize_t i
    for i in range(slots.shape[0]):
        extreme = <ordered_t*>record_at(table, slots[i], sizeof(ordered_t))
        extreme[0] = joined(join, extreme[0], items[i])


cdef void scatter_least(
    const uint32_t[::1] slots, const ordered_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    scatter_extremes(LEAST, slots, items, table)


cdef void scatter_greatest(
    const uint32_t[::1] slots, const ordered_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    scatter_extremes(GREATEST, slots, items, table)


cdef void read_extremes(
    const uint64_t[::1] table, Py_ssize_t pitch, ordered_t[::1] extremes
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(extremes.shape[0]):
        extremes[i] = (<ordered_t*>record_at(table, i * pitch, sizeof(ordered_t)))[0]


cdef inline void scatter_best(
    Join join, const uint32_t[::1] slots, const ordered_t[::1] items,
    const int64_t[::1] positions, uint64_t[::1] table,
) noexcept nogil:
    """Items come in the order of memory, so a tie goes by their positions."""
    cdef Best* best
    cdef Py_ssize_t i
    cdef int64_t key
    cdef uint64_t earliness
    for i in range(slots.shape[0]):
        best = <Best*>record_at(table, slots[i], sizeof(Best))
        key, earliness = key_of(join, items[i]), ~positions[i]
        if (key > best.key) | ((key == best.key) & (earliness > best.earliness)):
            best[0] = Best(key, earliness)


cdef void scatter_least_places(
    const uint32_t[::1] slots, const ordered_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    scatter_best(LEAST, slots, items, positions, table)


cdef void scatter_greatest_places(
    const uint32_t[::1] slots, const ordered_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    scatter_best(GREATEST, slots, items, positions, table)


cdef void read_places(
    const uint64_t[::1] table, Py_ssize_t pitch, Place[::1] places
) noexcept nogil:
    cdef const Best* best
    cdef Py_ssize_t i
    for i in range(places.shape[0]):
        best = <Best*>record_at(table, i * pitch, sizeof(Best))
        places[i] = Place(best.key, ~best.earliness)


cdef inline Accumulator counting(size_t n_bytes, void* scatter, void* read) noexcept:
    return Accumulator(n_bytes // 8, True, 0, <Scatter>scatter, <ReadStates>read)


cdef inline Accumulator extreme_of(Join join, const ordered_t* item, void* scatter) noexcept:
    cdef ordered_t worst[64]
    cdef uint64_t empty = 0
    fill_with_worst(join, &worst[0])
    memcpy(&empty, worst, sizeof(ordered_t))
    return Accumulator(1, False, empty, <Scatter>scatter, <ReadStates>read_extremes[ordered_t])


cdef inline Accumulator place_of(void* scatter) noexcept:
    return Accumulator(2, False, <uint64_t>INT64_MIN, <Scatter>scatter, <ReadStates>read_places)


cdef void export_accumulators(const summed_t* item, Kind kind) noexcept:
    cdef KindAccumulators* row = &group_leaves.accumulators[kind]
    cdef void* add = <void*>scatter_sums[summed_t]
    group_leaves.count = counting(sizeof(int64_t), <void*>scatter_counts, <void*>read_counts)
    if summed_t is float or summed_t is double:
        row.total = counting(sizeof(FloatSum), add, <void*>read_float_sums)
    elif summed_t in complex_t:
        row.total = counting(sizeof(ComplexSum), add, <void*>read_complex_sums)
    elif summed_t is time64 or summed_t in wide_integer_t:
        row.total = counting(sizeof(WideSum), add, <void*>read_wide_sums)
    else:
        row.total = counting(sizeof(NarrowSum), add, <void*>read_narrow_sums)
    if summed_t in number_t:
        row.spread = counting(
            sizeof(Deviations), <void*>scatter_deviations[summed_t], <void*>read_deviations
        )
    if summed_t in ordered_t:
        row.least = extreme_of(LEAST, item, <void*>scatter_least[summed_t])
        row.greatest = extreme_of(GREATEST, item, <void*>scatter_greatest[summed_t])
        row.least_place = place_of(<void*>scatter_least_places[summed_t])
        row.greatest_place = place_of(<void*>scatter_greatest_places[summed_t])
