# How every fold walks a Block: in strips, with an accumulator for each of 64 neighbouring items.
#
# A strip of a wide block is 64 of its columns. A narrow block is read as many whole rows at a time
# as fit, so each lane has several accumulators, which are joined at the end. Which item meets which
# accumulator follows from the block alone, so the bits are the same on every tier and address.

from ..engine.memory cimport prefetch_later
from ..engine.statistic_table cimport *

ctypedef fused number_t:
    integer_t
    float
    double

ctypedef fused ordered_t:
    number_t
    time64

ctypedef struct Strip:
    Py_ssize_t stack
    Py_ssize_t column
    # Its groups of items start at `first` and every `step` after, up to `end`.
    Py_ssize_t first
    Py_ssize_t step
    Py_ssize_t end
    # Its lanes, and how many accumulators each has.
    Py_ssize_t lane
    int n_lanes
    int copies
    # Fetching what comes next keeps the memory busy while the folds compute: the next tile from
    # its start, or further along rows that have gaps. Each group asks for the items at `fetched`.
    Ahead ahead
    Py_ssize_t fetched
    Py_ssize_t fetch_step

cdef enum:
    ROOM = 3 * 64  # the items that a walk needs for itself
    ROW_AHEAD = 1024  # bytes; the hardware cannot foresee many rows at once

cdef enum Join:
    ADD
    LEAST
    GREATEST


cdef inline bint has_few_rows(Block block, const uint64_t[::1] bits) noexcept nogil:
    """Whether starting on each strip would take most of the time. A fold may go by rows instead."""
    return block.stacks == 1 and 2 <= block.rows <= 4 and block.columns >= 64 and not bits.shape[0]


cdef inline void pad_last_items(const item_t[::1] items, item_t* room) noexcept nogil:
    """For `items_at`. The second group of `room` takes the last items, and its third pads them."""
    cdef Py_ssize_t n = min(items.shape[0], 64)
    clear_group(room + 64, sizeof(item_t))
    clear_group(room + 128, sizeof(item_t))
    if n:
        memcpy(room + 128 - n, address(items, items.shape[0] - n, n), n * sizeof(item_t))


cdef inline Strip strips_of(
    const item_t[::1] items, Block block, Ahead ahead, item_t* room
) noexcept nogil:
    """`room` is for `group_at`."""
    cdef int copies = max(64 // <int>min(block.columns, 64), 1)
    cdef Py_ssize_t step = copies * row_step(block)
    pad_last_items(items, room)
    if block.gap:
        ahead = Ahead(<const char*>address(items, 0, 0) + ROW_AHEAD, 64)
    return Strip(0, -64, 0, step, 0, 0, 0, copies, ahead, 0, step)


cdef inline bint next_strip(Strip* strip, Block block) noexcept nogil:
    strip.lane += strip.n_lanes
    strip.column += 64
    if strip.column >= block.columns:
        strip.stack, strip.column = strip.stack + 1, 0
    cdef Py_ssize_t size = stack_length(block)
    strip.first, strip.end = strip.stack * size + strip.column, (strip.stack + 1) * size
    strip.n_lanes = min(block.columns - strip.column, 64)
    if block.gap:
        strip.fetched = strip.first
    else:
        strip.fetch_step = strip.n_lanes * strip.copies
    return strip.stack < block.stacks


cdef inline uint64_t selected(
    const uint64_t[::1] bits, Py_ssize_t place, Py_ssize_t n
) noexcept nogil:
    """Which of the n items from `place` on count."""
    return low_bits(n) & word_at(bits, place) if bits.shape[0] else low_bits(n)


cdef inline const item_t* items_at(
    const item_t[::1] items, Py_ssize_t place, const item_t* room
) noexcept nogil:
    """64 items from `place` on, with zeros past the end."""
    cdef Py_ssize_t n_left = items.shape[0] - place
    return address(items, place, 64) if n_left >= 64 else <item_t*>room + 128 - n_left


cdef inline item_t[::1] group_at(
    const item_t[::1] items, const uint64_t[::1] bits, Strip* strip, Py_ssize_t place,
    const item_t* others, item_t* room,
) noexcept nogil:
    """The 64 items from `place` on where they count, and `others` in place of the rest.

    Those past the strip's lanes are left as they are, as their accumulators are never read.
    """
    cdef uint64_t word = selected(bits, place, strip.end - place)
    cdef const item_t* group = items_at(items, place, room)
    cdef Py_ssize_t offset = strip.fetched * sizeof(item_t), pace = strip.ahead.pace
    if word and pace == 64:  # a constant length unrolls the loop
        prefetch_later(strip.ahead.start + offset, 64 * sizeof(item_t))
    elif word and pace:
        prefetch_later(strip.ahead.start + (offset * pace >> 6), pace * sizeof(item_t))
    strip.fetched += strip.fetch_step
    if word == 0:
        group = others
    elif ~word:
        select_group(<char*>room, word, <const char*>group, <const char*>others, sizeof(item_t))
        group = room
    return view(group, 64)


cdef inline void fill(item_t* group, item_t item) noexcept nogil:
    cdef int i
    for i in range(64):
        group[i] = item


cdef inline ordered_t joined(Join join, ordered_t a, ordered_t b) noexcept nogil:
    """An extreme is NaN if either item is."""
    cdef ordered_t extreme
    if ordered_t is time64:  # NaT is the least int64, so one below it is the greatest
        if join == LEAST:
            return time64(min(a.ticks, b.ticks))
        a.ticks, b.ticks = <int64_t>(<uint64_t>a.ticks - 1), <int64_t>(<uint64_t>b.ticks - 1)
        return time64(<int64_t>(<uint64_t>max(a.ticks, b.ticks) + 1))
    else:
        if join == ADD:
            return a + b
        extreme = (b if b < a else a) if join == LEAST else (b if b > a else a)
        return b if is_nan(b) else extreme


cdef inline void join_down(Join join, ordered_t* group, int gap, int n) noexcept nogil:
    cdef int i
    for i in range(n):
        group[i] = joined(join, group[i], group[gap + i])


cdef inline void collapse(Join join, ordered_t* group, Strip strip) noexcept nogil:
    """Join each lane's accumulators into its first, in halves."""
    cdef int kept, copies = strip.copies
    if ordered_t is double:
        if copies == 64 and join == ADD:
            group[0] = sum_of_doubles(group, 64)
            return
    if copies == 64:  # constant sizes let these stay in registers
        join_down(join, group, 32, 32)
        join_down(join, group, 16, 16)
        join_down(join, group, 8, 8)
        join_down(join, group, 4, 4)
        join_down(join, group, 2, 2)
        join_down(join, group, 1, 1)
        return
    while copies > 1:
        kept = (copies + 1) // 2
        join_down(join, group, kept * strip.n_lanes, (copies - kept) * strip.n_lanes)
        copies = kept


cdef inline void share_out(ordered_t* group, Strip strip) noexcept nogil:
    """Give each lane's first item to all its accumulators."""
    cdef int i
    if strip.copies == 64:
        fill(group, group[0])
    else:
        for i in range(strip.n_lanes, strip.n_lanes * strip.copies):
            group[i] = group[i - strip.n_lanes]


cdef inline double as_real(int64_t number) noexcept nogil:
    """One within 2**51 of 0, by a way that vectorises before AVX-512."""
    return double_from(<uint64_t>number + bits_of_double(1.5 * 2.0 ** 52)) - 1.5 * 2.0 ** 52
