# Sorts a group of short lanes at once. Each is a column, so one vector minimum and one maximum put
# two rows in order in all of them.

cdef enum:
    MAX_GROUP = GROUP_BYTES // 4


cdef inline void load_group(
    const key_t[::1] keys, Block block, Py_ssize_t first, key_t[::1] group, int32_t* counts
) noexcept nogil:
    """Copy some columns, and count the keys in each. One with a NaN counts as empty."""
    cdef Py_ssize_t row, i, n = GROUP_BYTES // sizeof(key_t)
    cdef key_t nan = <key_t>nan_key(sizeof(key_t))
    cdef key_t line[MAX_GROUP]
    cdef key_t n_numbers[MAX_GROUP]
    cdef key_t n_nan[MAX_GROUP]
    for i in range(n):
        n_numbers[i] = n_nan[i] = 0
    for row in range(block.rows):
        memcpy(line, address(keys, row * block.columns + first, n), GROUP_BYTES)
        memcpy(address(group, row * n, n), line, GROUP_BYTES)
        for i in range(n):
            n_numbers[i] += line[i] < nan
            n_nan[i] += line[i] == nan
    for i in range(n):
        counts[i] = 0 if n_nan[i] else <int32_t>n_numbers[i]


cdef inline void sort_group(key_t[::1] group, const uint16_t[::1] network) noexcept nogil:
    cdef Py_ssize_t pair, upper, lower, i, n = GROUP_BYTES // sizeof(key_t)
    cdef key_t least[MAX_GROUP]
    cdef key_t most[MAX_GROUP]
    for pair in range(network.shape[0] // 2):
        upper, lower = n * network[2 * pair], n * network[2 * pair + 1]
        for i in range(n):
            least[i] = min(group[upper + i], group[lower + i])
            most[i] = max(group[upper + i], group[lower + i])
        for i in range(n):
            group[upper + i] = least[i]
        for i in range(n):
            group[lower + i] = most[i]


cdef inline void read_group(
    const key_t[::1] group, const int32_t* counts, double q, bint averages, double* answers
) noexcept nogil:
    cdef Py_ssize_t i, n = GROUP_BYTES // sizeof(key_t)
    cdef double shares[MAX_GROUP]
    cdef int32_t rows[MAX_GROUP]
    cdef key_t below[MAX_GROUP]
    cdef key_t above[MAX_GROUP]
    cdef double place, value
    for i in range(n):
        place = q * max(counts[i] - 1, 0)
        rows[i] = <int32_t>place
        shares[i] = place - rows[i]
    for i in range(n):  # what lies past a column's last key has a share of 0
        below[i], above[i] = group[rows[i] * n + i], group[(rows[i] + 1) * n + i]
    for i in range(n):
        value = between(
            value_of(below[i], sizeof(key_t)), value_of(above[i], sizeof(key_t)), shares[i], averages
        )
        answers[i] = value if counts[i] else NAN


cdef void rank_columns(
    const key_t[::1] keys, Block block, const uint16_t[::1] network, key_t[::1] group,
    const double[::1] q, bint averages, double[::1] answers,
) noexcept nogil:
    """Write a row of answers for each q. `keys` and `group` have GROUP_BYTES to spare."""
    cdef Py_ssize_t first, i, step, n = GROUP_BYTES // sizeof(key_t)
    cdef int32_t counts[MAX_GROUP]
    cdef double line[MAX_GROUP]
    cdef Py_ssize_t n_left
    for step in range((block.columns + n - 1) // n):
        first = step * n
        n_left = block.columns - first
        load_group(keys, block, first, group, counts)
        sort_group(group, network)
        for i in range(q.shape[0]):
            read_group(group, counts, q[i], averages, line)
            if n_left >= n:
                memcpy(address(answers, i * block.columns + first, n), line, 8 * n)
            else:
                memcpy(address(answers, i * block.columns + first, n_left), line, 8 * n_left)


cdef void export_networks(const key_t* key) noexcept:
    rank_leaves.rank_columns[sizeof(key_t)] = <RankColumns>rank_columns[key_t]
