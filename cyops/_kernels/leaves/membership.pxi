# Whether each item is one of some members.

ctypedef fused member_t:
    boolean
    integer_t
    float
    double


cdef inline void read_table(
    const integer_t[::1] items, integer_t least, const uint8_t[::1] table, uint8_t[::1] flags
) noexcept nogil:
    """Of 64 items. Each outside the table's range lands on its last entry, which is false."""
    cdef uint32_t last = table.shape[0] - 1
    cdef uint32_t places[64]  # apart from the reading, finding these vectorises
    cdef Py_ssize_t i, j
    for i in range(64):
        if sizeof(integer_t) == 8:
            places[i] = min(<uint64_t>items[i] - <uint64_t>least, <uint64_t>last)
        else:
            places[i] = min(<uint32_t>items[i] - <uint32_t>least, last)
    for i in range(8):
        for j in range(8):
            flags[8 * i + j] = table[places[8 * i + j]]


cdef inline void bisect(
    const member_t[::1] items, const member_t[::1] members, uint8_t[::1] flags
) noexcept nogil:
    """The searches advance in step and without branches, so their cache misses overlap."""
    cdef Py_ssize_t places[64]
    cdef Py_ssize_t i, half, n_left = members.shape[0]
    memset(places, 0, sizeof(places))
    while n_left > 1:
        half = n_left // 2
        for i in range(items.shape[0]):
            places[i] += half * is_less_equal(members[places[i] + half], items[i])
        n_left -= half
    for i in range(items.shape[0]):
        flags[i] = is_equal(members[places[i]], items[i])


cdef void look_up(
    const member_t[::1] items, const member_t[::1] members, const uint8_t[::1] table,
    uint64_t[::1] words,
) noexcept nogil:
    """`table` flags each integer from the first member on. If it is empty, members are sorted."""
    cdef member_t last[64]
    cdef const member_t* group
    cdef uint8_t flags[64]
    cdef Py_ssize_t word, n
    memset(flags, 0, sizeof(flags))
    for word in range(words_for(items.shape[0])):
        n = min(items.shape[0] - 64 * word, 64)
        group = address(items, 64 * word, n)
        if table.shape[0] == 0:
            bisect(view(group, n), members, view(&flags[0], 64))
        elif member_t in integer_t:
            if n < 64:
                clear_group(last, sizeof(member_t))
                group = <member_t*>memcpy(last, group, n * sizeof(member_t))
            read_table(view(group, 64), members[0], table, view(&flags[0], 64))
        words[word] = nonzero_to_word(<const char*>flags)


cdef void export_membership(const item_t* item, Kind kind) noexcept:
    if item_t in member_t:
        leaves.look_up[kind] = <LookUp>look_up[item_t]
