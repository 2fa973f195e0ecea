# The entries of a table at some indices.

cdef void read_entries(
    const integer_t[::1] indices, const cell_t[::1] table, cell_t[::1] out
) noexcept nogil:
    """A negative index wraps once. What is still outside the table takes its nearer end."""
    cdef Py_ssize_t i, n = table.shape[0]
    cdef int64_t index
    for i in range(indices.shape[0]):
        index = indices[i]
        if integer_t in signed_t:
            index += n & (index >> 63)
            index &= ~(index >> 63)
        out[i] = table[min(<uint64_t>index, <uint64_t>(n - 1))]


cdef void export_entries(const integer_t* index, Kind kind) noexcept:
    cdef ReadEntries* by_width = leaves.read_entries[kind]
    by_width[1] = <ReadEntries>read_entries[integer_t, uint8_t]
    by_width[2] = <ReadEntries>read_entries[integer_t, uint16_t]
    by_width[4] = <ReadEntries>read_entries[integer_t, uint32_t]
    by_width[8] = <ReadEntries>read_entries[integer_t, uint64_t]
    by_width[16] = <ReadEntries>read_entries[integer_t, complex128]
