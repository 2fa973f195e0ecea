# The entries of a table at some indices.

cdef enum:
    N_PLACES = 256  # that are found at once


cdef inline int32_t place_of_index(integer_t index, int32_t n) noexcept nogil:
    """A negative index wraps once. What is still outside the table takes its nearer end."""
    cdef int32_t place, first = 0, last = n - 1
    if integer_t is int64_t:
        place = <int32_t>max(min(index, <int64_t>n), <int64_t>-n)
    elif integer_t is uint32_t or integer_t is uint64_t:
        place = <int32_t>min(index, <integer_t>n)
    else:
        place = index
    if integer_t in signed_t:
        place += n & (place >> 31)
        place = max(place, first)
    return min(place, last)


cdef void read_entries(
    const integer_t[::1] indices, const cell_t[::1] table, cell_t[::1] out
) noexcept nogil:
    cdef int32_t places[N_PLACES]  # apart from the reading, finding them vectorises
    cdef Py_ssize_t i, n, first = 0
    while first < indices.shape[0]:
        n = min(indices.shape[0] - first, <Py_ssize_t>N_PLACES)
        for i in range(n):
            places[i] = place_of_index(indices[first + i], table.shape[0])
        for i in range(n):
            out[first + i] = table[places[i]]
        first += n


cdef void export_entries(const integer_t* index, Kind kind) noexcept:
    cdef ReadEntries* by_width = leaves.read_entries[kind]
    by_width[1] = <ReadEntries>read_entries[integer_t, uint8_t]
    by_width[2] = <ReadEntries>read_entries[integer_t, uint16_t]
    by_width[4] = <ReadEntries>read_entries[integer_t, uint32_t]
    by_width[8] = <ReadEntries>read_entries[integer_t, uint64_t]
    by_width[16] = <ReadEntries>read_entries[integer_t, complex128]
