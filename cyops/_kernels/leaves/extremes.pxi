# Least and greatest items, and their first positions. A NaN or NaT beats every number.

cdef enum:
    NO_ROW = 0x3FFFFFFF  # beyond any tile's rows, with room to add to it


cdef inline void fill_with_worst(Join join, ordered_t* group) noexcept nogil:
    """With the item that every other beats or equals."""
    cdef uint64_t top = low_bits(8 * sizeof(ordered_t) - (ordered_t not in unsigned_t))
    if ordered_t is time64:
        fill(group, time64(INT64_MAX if join == LEAST else INT64_MIN + 1))
    elif ordered_t in integer_t:
        fill(group, <ordered_t>(top if join == LEAST else ~top))
    else:
        fill(group, <ordered_t>(INFINITY if join == LEAST else -INFINITY))


cdef inline void join_rows(
    Join join, const ordered_t[::1] items, Block block, ordered_t[::1] extremes
) noexcept nogil:
    cdef Py_ssize_t row, i, n = block.columns, step = row_step(block)
    for i in range(n):
        extremes[i] = joined(join, items[i], items[step + i])
    for row in range(2, block.rows):
        for i in range(n):
            extremes[i] = joined(join, extremes[i], items[row * step + i])


cdef inline void fold_extremes(
    Join join, const ordered_t[::1] items, const uint64_t[::1] bits, Block block,
    ordered_t[::1] extremes, Ahead ahead,
) noexcept nogil:
    cdef ordered_t room[ROOM]
    cdef Strip strip = strips_of(items, block, ahead, &room[0])
    cdef const ordered_t[::1] group
    cdef ordered_t worst[64]
    cdef ordered_t best[64]
    cdef Py_ssize_t place, i
    if has_few_rows(block, bits):
        join_rows(join, items, block, extremes)
        return
    fill_with_worst(join, &worst[0])
    while next_strip(&strip, block):
        fill_with_worst(join, &best[0])
        place = strip.first
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &worst[0], &room[0])
            for i in range(64):
                best[i] = joined(join, best[i], group[i])
            place += strip.step
        collapse(join, &best[0], strip)
        for i in range(strip.n_lanes):
            extremes[strip.lane + i] = best[i]


cdef void fold_least(
    const ordered_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    ordered_t[::1] extremes, Ahead ahead,
) noexcept nogil:
    fold_extremes(LEAST, items, bits, block, extremes, ahead)


cdef void fold_greatest(
    const ordered_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    ordered_t[::1] extremes, Ahead ahead,
) noexcept nogil:
    fold_extremes(GREATEST, items, bits, block, extremes, ahead)


cdef void merge_least(
    ordered_t[::1] extremes, const int64_t[::1] counts, const ordered_t[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(extremes.shape[0]):
        extremes[i] = joined(LEAST, extremes[i], others[i])


cdef void merge_greatest(
    ordered_t[::1] extremes, const int64_t[::1] counts, const ordered_t[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(extremes.shape[0]):
        extremes[i] = joined(GREATEST, extremes[i], others[i])


cdef inline void finish_extremes(
    Join join, const ordered_t[::1] extremes, const int64_t[::1] counts, Options options,
    ordered_t[::1] out,
) noexcept nogil:
    cdef ordered_t other, extreme
    cdef Py_ssize_t i, n = out.shape[0]
    if options.initial:
        memcpy(&other, options.initial, sizeof(ordered_t))
        for i in range(out.shape[0]):
            out[i] = joined(join, extremes[i], other)
        return
    if counts.shape[0] < out.shape[0]:  # no lane is empty
        memcpy(address(out, 0, n), address(extremes, 0, n), n * sizeof(ordered_t))
        return
    if ordered_t is time64:
        other.ticks = INT64_MIN
    elif ordered_t in integer_t:
        other = 0
    else:
        other = NAN
    for i in range(out.shape[0]):
        extreme = extremes[i]
        out[i] = extreme if counts[i] else other


cdef void minima(
    const ordered_t[::1] extremes, const int64_t[::1] counts, Options options, ordered_t[::1] out
) noexcept nogil:
    finish_extremes(LEAST, extremes, counts, options, out)


cdef void maxima(
    const ordered_t[::1] extremes, const int64_t[::1] counts, Options options, ordered_t[::1] out
) noexcept nogil:
    finish_extremes(GREATEST, extremes, counts, options, out)


cdef inline bint beats(Join join, ordered_t item, ordered_t best) noexcept nogil:
    if ordered_t is time64:
        return joined(join, best, item).ticks != best.ticks
    else:
        return (not (item >= best if join == LEAST else item <= best)) & (not is_nan(best))


cdef inline int64_t key_of(Join join, ordered_t item) noexcept nogil:
    """An integer that is the greater, the better the item is. One merge then serves all kinds."""
    cdef int64_t key
    if ordered_t is time64:
        key = item.ticks if join == LEAST else <int64_t>(<uint64_t>item.ticks - 1)
    elif ordered_t is uint64_t:
        key = <int64_t>item ^ INT64_MIN
    elif ordered_t in integer_t:
        key = item
    else:
        key = <int64_t>bits_of_double(item)
        key = -(key & INT64_MAX) if key < 0 else key
        key = (INT64_MIN if join == LEAST else INT64_MAX) if is_nan(item) else key
    return ~key if join == LEAST else key


cdef Py_ssize_t first_row(
    const uint64_t[::1] bits, Block block, Py_ssize_t place
) noexcept nogil:
    """The first selected row of a lane that has one, and that starts at `place`."""
    cdef Py_ssize_t row = 0
    while not selected(bits, place + row * block.columns, 1):
        row += 1
    return row


cdef inline void fold_places(
    Join join, const ordered_t[::1] items, const uint64_t[::1] bits, Block block,
    const int64_t[::1] counts, Place[::1] places, Ahead ahead,
) noexcept nogil:
    """The positions are rows of the block."""
    cdef ordered_t room[ROOM]
    cdef Strip strip = strips_of(items, block, ahead, &room[0])
    cdef const ordered_t[::1] group
    cdef ordered_t worst[64]
    cdef ordered_t best[64]
    cdef ordered_t top[64]
    cdef int32_t rows[64]
    cdef int32_t row_of_copy[64]
    cdef Py_ssize_t place, i
    cdef int32_t row
    cdef ordered_t item
    fill_with_worst(join, &worst[0])
    for i in range(64):
        row_of_copy[i] = i if block.columns == 1 else i // <int>min(block.columns, 64)
    while next_strip(&strip, block):
        fill_with_worst(join, &best[0])
        fill(&rows[0], <int32_t>NO_ROW)
        place, row = strip.first, 0
        while place < strip.end:
            group = group_at(items, bits, &strip, place, &worst[0], &room[0])
            for i in range(64):
                item = group[i]
                rows[i] = row if beats(join, item, best[i]) else rows[i]
                best[i] = joined(join, best[i], item)  # so the next group need not wait for `beats`
            place, row = place + strip.step, row + strip.copies
        memcpy(top, best, sizeof(top))
        if strip.copies > 1:  # of the accumulators that hold a lane's extreme, take the earliest
            collapse(join, &top[0], strip)
            share_out(&top[0], strip)
            for i in range(64):
                rows[i] = NO_ROW if beats(join, top[i], best[i]) else rows[i] + row_of_copy[i]
            collapse(LEAST, &rows[0], strip)
        row = 0
        for i in range(strip.n_lanes):
            places[strip.lane + i] = Place(key_of(join, top[i]), rows[i])
            row = max(row, rows[i])
        for i in range(strip.n_lanes if row >= NO_ROW else 0):
            if rows[i] < NO_ROW:
                continue
            # The lane is empty, or has only items as bad as the worst.
            if counts[strip.lane + i]:
                places[strip.lane + i].position = first_row(bits, block, strip.first + i)
            else:
                places[strip.lane + i] = Place(INT64_MIN, -1)


cdef void fold_least_places(
    const ordered_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Place[::1] places, Ahead ahead,
) noexcept nogil:
    fold_places(LEAST, items, bits, block, counts, places, ahead)


cdef void fold_greatest_places(
    const ordered_t[::1] items, const uint64_t[::1] bits, Block block, const int64_t[::1] counts,
    Place[::1] places, Ahead ahead,
) noexcept nogil:
    fold_places(GREATEST, items, bits, block, counts, places, ahead)


cdef void merge_places(
    Place[::1] places, const int64_t[::1] counts, const Place[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    cdef Place own, other
    cdef Py_ssize_t i
    cdef bint is_earlier, wins
    for i in range(places.shape[0]):
        own, other = places[i], others[i]
        is_earlier = <uint64_t>other.position < <uint64_t>own.position
        wins = (other.key > own.key) | ((other.key == own.key) & is_earlier)
        places[i] = Place(max(own.key, other.key), other.position if wins else own.position)


cdef void positions(
    const Place[::1] places, const int64_t[::1] counts, Options options, int64_t[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = places[i].position


cdef void export_extremes(const ordered_t* item, Kind kind) noexcept:
    cdef KindStatistics* row = &statistics[kind]
    cdef int width = sizeof(ordered_t)
    row.least = Statistic(width, <Fold>fold_least[ordered_t], <Merge>merge_least[ordered_t])
    row.greatest = Statistic(
        width, <Fold>fold_greatest[ordered_t], <Merge>merge_greatest[ordered_t]
    )
    row.least_place = Statistic(
        sizeof(Place), <Fold>fold_least_places[ordered_t], <Merge>merge_places
    )
    row.greatest_place = Statistic(
        sizeof(Place), <Fold>fold_greatest_places[ordered_t], <Merge>merge_places
    )
    row.min = Reading(&row.least, <Finish>minima[ordered_t], kind)
    row.max = Reading(&row.greatest, <Finish>maxima[ordered_t], kind)
    row.argmin = Reading(&row.least_place, <Finish>positions, INT64)
    row.argmax = Reading(&row.greatest_place, <Finish>positions, INT64)
