# The statistics, for items that come one at a time and belong to any group. Each has a `scatter`,
# which adds items to their records in turn, and a `read`, which gives the states that a fold would.
#
# An addition to a record must wait for the one before. So where labels come in runs, as in the
# regions of an image, an `add_runs` sums each run first.

from ..engine.group_table cimport *


cdef extern from * nogil:
    """
    #define is_rare(truth) __builtin_expect(truth, 0)
    """
    bint is_rare(bint truth)

cdef enum:
    # A variance moves its pivot to the mean after this many items, a power of two. So a first item
    # that lies far out costs few digits, however many follow.
    PIVOT_ITEMS = 1024
    RUN_SUMS = 8  # that a run's floats are dealt out to, so that they add side by side
    UNROLLED = 4  # where a step is so short that the loop around it would show

ctypedef fused summed_t:
    ordered_t
    complex_t

# The sums of these may outgrow 64 bits.
ctypedef fused wide_integer_t:
    int32_t
    int64_t
    uint32_t
    uint64_t

ctypedef struct FloatSum:
    double count  # so that one vector addition does both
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

ctypedef union Sum:
    FloatSum real
    ComplexSum parts
    NarrowSum narrow
    WideSum wide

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


cdef inline Py_ssize_t start_of(const Run* runs, Py_ssize_t run) noexcept nogil:
    return runs[run - 1].stop if run else 0


cdef void scatter_counts(
    const uint32_t[::1] slots, const any_item[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    cdef Py_ssize_t j, i = 0
    while i + UNROLLED <= slots.shape[0]:
        for j in range(UNROLLED):
            table[slots[i + j]] += 1
        i += UNROLLED
    for i in range(i, slots.shape[0]):
        table[slots[i]] += 1


cdef void count_runs(
    const Run* runs, Py_ssize_t n_runs, const any_item[::1] items, uint64_t[::1] table
) noexcept nogil:
    cdef Py_ssize_t run
    for run in range(n_runs):
        table[runs[run].slot] += runs[run].stop - start_of(runs, run)


cdef void read_counts(
    const uint64_t[::1] table, Py_ssize_t pitch, uint64_t[::1] counts
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(counts.shape[0]):
        counts[i] = table[i * pitch]


cdef inline size_t sum_bytes(const summed_t* item) noexcept nogil:
    if summed_t is float or summed_t is double:
        return sizeof(FloatSum)
    elif summed_t in complex_t:
        return sizeof(ComplexSum)
    elif summed_t is time64 or summed_t in wide_integer_t:
        return sizeof(WideSum)
    else:
        return sizeof(NarrowSum)


cdef inline void add_to_sum(Sum* record, summed_t item) noexcept nogil:
    cdef uint64_t low
    if summed_t is float or summed_t is double:
        record.real.total += item
    elif summed_t in complex_t:
        record.parts.re += item.re
        record.parts.im += item.im
    elif summed_t is time64:
        record.wide.tally.low += <uint64_t>item.ticks
        record.wide.tally.high += is_nan(item)
    elif summed_t in wide_integer_t:
        low = record.wide.tally.low + <uint64_t>item
        record.wide.tally.low = low
        record.wide.tally.high += (low < <uint64_t>item) - (item < 0)
    else:
        record.narrow.total += item


cdef inline void add_to_count(Sum* record, Py_ssize_t n, const summed_t* item) noexcept nogil:
    if summed_t is float or summed_t is double:
        record.real.count += n
    else:
        record.narrow.count += n  # which is where the others have theirs too


cdef inline void scatter_sum(uint64_t[::1] table, uint32_t slot, summed_t item) noexcept nogil:
    cdef Sum* record = <Sum*>record_at(table, slot, sum_bytes(&item))
    add_to_count(record, 1, &item)
    add_to_sum(record, item)


cdef void scatter_sums(
    const uint32_t[::1] slots, const summed_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    cdef Py_ssize_t j, i = 0
    while i + UNROLLED <= slots.shape[0]:
        for j in range(UNROLLED):
            scatter_sum(table, slots[i + j], items[i + j])
        i += UNROLLED
    for i in range(i, slots.shape[0]):
        scatter_sum(table, slots[i], items[i])


cdef inline double moment_of(const number_t[::1] items, double centre, int power) noexcept nogil:
    """The sum of the deviations, or of their squares. Both in one loop would not vectorise."""
    cdef double sums[RUN_SUMS]
    cdef Py_ssize_t i, j, n_whole = items.shape[0] // RUN_SUMS
    cdef double deviation, total = 0
    for j in range(RUN_SUMS):
        sums[j] = 0
    for i in range(n_whole):
        for j in range(RUN_SUMS):
            deviation = deviation_of(items[i * RUN_SUMS + j], centre)
            sums[j] += deviation * deviation if power == 2 else deviation
    for i in range(n_whole * RUN_SUMS, items.shape[0]):
        deviation = deviation_of(items[i], centre)
        total += deviation * deviation if power == 2 else deviation
    for j in range(RUN_SUMS // 2):
        total += sums[j] + sums[j + RUN_SUMS // 2]
    return total


cdef void sum_runs(
    const Run* runs, Py_ssize_t n_runs, const summed_t[::1] items, uint64_t[::1] table
) noexcept nogil:
    cdef size_t n_bytes = sum_bytes(<summed_t*>NULL)
    cdef Py_ssize_t run, i, start, n
    cdef Sum* record
    cdef Sum held
    for run in range(n_runs):
        start, n = start_of(runs, run), runs[run].stop - start_of(runs, run)
        record = <Sum*>record_at(table, runs[run].slot, n_bytes)
        if summed_t is float or summed_t is double:
            record.real.total += moment_of(part(items, start, n), 0, 1)
        else:
            memcpy(&held, record, n_bytes)
            for i in range(start, start + n):
                add_to_sum(&held, items[i])
            memcpy(record, &held, n_bytes)
        add_to_count(record, n, <summed_t*>NULL)


cdef void read_float_counts(
    const uint64_t[::1] table, Py_ssize_t pitch, int64_t[::1] counts
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(counts.shape[0]):
        counts[i] = <int64_t>(<FloatSum*>record_at(table, i * pitch, sizeof(FloatSum))).count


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


cdef inline void add_deviation(Deviations* record, number_t item, bint moves_pivot) noexcept nogil:
    cdef double deviation = deviation_of(item, record.pivot)
    if is_rare(moves_pivot or not deviation * deviation < 2.0 ** 900):
        pool_item(record, <double>item, deviation_of(item, <double>item))
    else:
        record.total += deviation
        record.squares += deviation * deviation
    record.count += 1


cdef void scatter_deviations(
    const uint32_t[::1] slots, const number_t[::1] items, const int64_t[::1] positions,
    uint64_t[::1] table,
) noexcept nogil:
    cdef Deviations* record
    cdef Py_ssize_t i
    for i in range(slots.shape[0]):
        record = <Deviations*>record_at(table, slots[i], sizeof(Deviations))
        add_deviation(record, items[i], record.count & (PIVOT_ITEMS - 1) == 0)


cdef void add_deviations_of_runs(
    const Run* runs, Py_ssize_t n_runs, const number_t[::1] items, uint64_t[::1] table
) noexcept nogil:
    cdef Py_ssize_t run, i, start, stop
    cdef Deviations* record
    cdef double squares
    for run in range(n_runs):
        start, stop = start_of(runs, run), runs[run].stop
        record = <Deviations*>record_at(table, runs[run].slot, sizeof(Deviations))
        if -record.count & (PIVOT_ITEMS - 1) < stop - start:  # the pivot is due to move in this run
            add_deviation(record, items[start], True)
            start += 1
        squares = moment_of(part(items, start, stop - start), record.pivot, 2)
        if squares < 2.0 ** 900:
            record.count += stop - start
            record.total += moment_of(part(items, start, stop - start), record.pivot, 1)
            record.squares += squares
        else:
            for i in range(start, stop):
                add_deviation(record, items[i], False)


cdef void read_deviations(
    const uint64_t[::1] table, Py_ssize_t pitch, Spread[::1] spreads
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(spreads.shape[0]):
        spreads[i] = spread_in(<Deviations*>record_at(table, i * pitch, sizeof(Deviations)))


cdef inline bint may_beat(Join join, ordered_t item, ordered_t best) noexcept nogil:
    """As `beats`, with one comparison, which a NaN on either side passes."""
    if ordered_t is time64:
        return beats(join, item, best)
    else:
        return not (item >= best if join == LEAST else item <= best)


cdef inline void scatter_extremes(
    Join join, const uint32_t[::1] slots, const ordered_t[::1] items, uint64_t[::1] table
) noexcept nogil:
    """Few items beat those before them, and the others wait for no store."""
    cdef ordered_t* extreme
    cdef Py_ssize_t i
    for i in range(slots.shape[0]):
        extreme = <ordered_t*>record_at(table, slots[i], sizeof(ordered_t))
        if is_rare(may_beat(join, items[i], extreme[0])):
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
        if is_rare(key >= best.key) and ((key > best.key) | (earliness > best.earliness)):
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


cdef Accumulator counting(size_t n_bytes, void* scatter, void* add_runs, void* read) noexcept:
    return Accumulator(
        n_bytes // 8, 0, <Scatter>scatter, <AddRuns>add_runs, <ReadStates>read,
        <ReadStates>read_counts,
    )


cdef inline Accumulator extreme_of(Join join, const ordered_t* item, void* scatter) noexcept:
    cdef ordered_t worst[64]
    cdef uint64_t empty = 0
    fill_with_worst(join, &worst[0])
    memcpy(&empty, worst, sizeof(ordered_t))
    return Accumulator(1, empty, <Scatter>scatter, NULL, <ReadStates>read_extremes[ordered_t], NULL)


cdef inline Accumulator place_of(void* scatter) noexcept:
    cdef uint64_t least_key = <uint64_t>INT64_MIN
    return Accumulator(2, least_key, <Scatter>scatter, NULL, <ReadStates>read_places, NULL)


cdef void export_accumulators(const summed_t* item, Kind kind) noexcept:
    cdef KindAccumulators* row = &group_leaves.accumulators[kind]
    group_leaves.count = counting(8, <void*>scatter_counts, <void*>count_runs, <void*>read_counts)
    row.total = counting(
        sum_bytes(item), <void*>scatter_sums[summed_t], <void*>sum_runs[summed_t], NULL
    )
    if summed_t is float or summed_t is double:
        row.total.read_states = <ReadStates>read_float_sums
        row.total.read_counts = <ReadStates>read_float_counts
    elif summed_t in complex_t:
        row.total.read_states = <ReadStates>read_complex_sums
    elif summed_t is time64 or summed_t in wide_integer_t:
        row.total.read_states = <ReadStates>read_wide_sums
    else:
        row.total.read_states = <ReadStates>read_narrow_sums
    if summed_t in number_t:
        row.spread = counting(
            sizeof(Deviations), <void*>scatter_deviations[summed_t],
            <void*>add_deviations_of_runs[summed_t], <void*>read_deviations,
        )
    if summed_t in ordered_t:
        row.least = extreme_of(LEAST, item, <void*>scatter_least[summed_t])
        row.greatest = extreme_of(GREATEST, item, <void*>scatter_greatest[summed_t])
        row.least_place = place_of(<void*>scatter_least_places[summed_t])
        row.greatest_place = place_of(<void*>scatter_greatest_places[summed_t])
