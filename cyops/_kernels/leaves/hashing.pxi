# Counts of equal items, in a hash table with linear probing.

cdef Py_ssize_t count_keys(
    const unsigned_t[::1] items, uint64_t multiplier, uint64_t[::1] table
) noexcept nogil:
    """Returns how many items were new. There must be more free entries than items.

    An entry is two words: a key and its count, which is 0 if it is free. The entries are a power of
    two, and `multiplier` is odd.
    """
    cdef int shift = 64 - highest_bit(table.shape[0] // 2)
    cdef Py_ssize_t i, place, n_new = 0
    cdef uint64_t key, mixed
    for i in range(items.shape[0]):
        key = items[i]
        # With one multiplication, keys at even steps would crowd together for some multipliers.
        mixed = key * multiplier
        place = 2 * ((mixed ^ mixed >> 32) * multiplier >> shift)
        while table[place] != key and table[place + 1]:
            place = (place + 2) & (table.shape[0] - 1)
        if table[place + 1] == 0:
            table[place] = key
            n_new += 1
        table[place + 1] += 1
    return n_new


cdef void export_hashing(const unsigned_t* item) noexcept:
    group_leaves.count_keys[sizeof(unsigned_t)] = <CountKeys>count_keys[unsigned_t]
