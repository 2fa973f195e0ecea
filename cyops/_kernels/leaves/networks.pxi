# Sorts a group of short lanes at once. Each is a column, so one vector minimum and one maximum put
# two rows in order in all of them.

cdef extern from "simd/exchange.h" nogil:
    void order_rows(char* upper, char* lower, int n, int width)


cdef inline void load_row(
    const floating[::1] items, const int8_t* flags, floating[::1] row, floating* counts,
    floating for_nan,
) noexcept nogil:
    """What is left out becomes infinite, so that it sorts last."""
    cdef floating line[GROUP_LANES]
    cdef floating item, weight
    cdef Py_ssize_t i
    for i in range(GROUP_LANES):
        item = items[i]
        weight = 1 if item == item else for_nan
        weight = weight if flags == NULL or flags[i] else 0
        line[i] = item if weight > 0 else <floating>INFINITY
        counts[i] += weight
    memcpy(address(row, 0, GROUP_LANES), line, sizeof(line))


cdef inline bint load_group(
    const floating[::1] items, const uint64_t[::1] words, Block block, Py_ssize_t first,
    bint omits_nan, floating[::1] group, floating* counts,
) noexcept nogil:
    """Copy some columns, and count the numbers in each. Returns whether any has an answer."""
    cdef Py_ssize_t row, i, start, n = min(block.columns - first, <Py_ssize_t>GROUP_LANES)
    cdef floating for_nan = 0 if omits_nan else -block.rows  # which cancels the whole count
    cdef floating padded[GROUP_LANES]
    cdef int8_t flags[64]
    cdef const floating* line = padded
    cdef int n_answers = 0
    for i in range(GROUP_LANES):
        counts[i] = padded[i] = 0
    for row in range(block.rows):
        start = row * block.columns + first
        if start + GROUP_LANES <= items.shape[0]:  # items of the next row do no harm
            line = address(items, start, GROUP_LANES)
        else:
            line = <floating*>memcpy(padded, address(items, start, n), n * sizeof(floating))
        if words.shape[0]:
            word_to_flags(word_at(words, start), flags)
            load_row(view(line, GROUP_LANES), flags, row_of(group, row), counts, for_nan)
        else:
            load_row(view(line, GROUP_LANES), NULL, row_of(group, row), counts, for_nan)
    for i in range(GROUP_LANES):
        n_answers += counts[i] > 0
    return n_answers > 0


cdef inline floating[::1] row_of(const floating[::1] group, Py_ssize_t row) noexcept nogil:
    return part(group, row * GROUP_LANES, GROUP_LANES)


cdef inline void sort_group(floating[::1] group, const uint16_t[::1] network) noexcept nogil:
    cdef Py_ssize_t pair
    for pair in range(network.shape[0] // 2):
        order_rows(
            <char*>address(group, network[2 * pair], GROUP_LANES),
            <char*>address(group, network[2 * pair + 1], GROUP_LANES),
            GROUP_LANES,
            sizeof(floating),
        )


cdef inline void read_group(
    const floating[::1] group, const floating* counts, double q, Method method, double* answers
) noexcept nogil:
    cdef double shares[GROUP_LANES]
    cdef int32_t places[GROUP_LANES]
    cdef floating lows[GROUP_LANES]
    cdef floating highs[GROUP_LANES]
    cdef double rank
    cdef int i
    for i in range(GROUP_LANES):
        rank = q * (counts[i] - 1 if counts[i] > 0 else 0)
        shares[i] = rank - <int32_t>rank
        places[i] = <int32_t>rank * GROUP_LANES + i
    for i in range(GROUP_LANES):  # what lies past a column's last number has a share of 0
        lows[i], highs[i] = group[places[i]], group[places[i] + GROUP_LANES]
    for i in range(GROUP_LANES):
        rank = between(lows[i], highs[i], shares[i], method)
        answers[i] = rank if counts[i] > 0 else NAN


cdef void rank_columns(
    const floating[::1] items, const uint64_t[::1] words, Block block, const uint16_t[::1] network,
    floating[::1] group, const double[::1] q, Method method, double[::1] answers,
) noexcept nogil:
    """Write a row of answers for each q. `group` has a row to spare."""
    cdef floating counts[GROUP_LANES]
    cdef double line[GROUP_LANES]
    cdef Py_ssize_t first = 0, i, n
    while first < block.columns:
        n = min(block.columns - first, <Py_ssize_t>GROUP_LANES)
        if load_group(items, words, block, first, method.omits_nan, group, <floating*>counts):
            sort_group(group, network)
        for i in range(q.shape[0]):
            read_group(group, <floating*>counts, q[i], method, line)
            if n == GROUP_LANES:  # a constant size, which needs no call
                memcpy(address(answers, i * block.columns + first, n), line, sizeof(line))
            else:
                memcpy(address(answers, i * block.columns + first, n), line, 8 * n)
        first += n
