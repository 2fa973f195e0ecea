# Row sums for trace. A row is added strictly from left to right, so the bits of a sum depend on
# neither the layout nor the tier. Floats add in double, integers modulo 2**64.
#
# A sum takes one 8-byte cell, or two if it is complex.

cdef inline uint64_t plus(uint64_t total, item_t item, int cell) noexcept nogil:
    if item_t in complex_t:
        return bits_of_double(double_from(total) + (item.im if cell else item.re))
    elif item_t in half_t or item_t is float or item_t is double:
        return bits_of_double(double_from(total) + as_double(item))
    elif item_t is time64:
        if is_nan(item) | (<int64_t>total == INT64_MIN):
            return <uint64_t>INT64_MIN
        return total + <uint64_t>item.ticks
    elif item_t is boolean:
        return total + (item.byte != 0)
    else:
        return total + <uint64_t>item


cdef inline void add_together(
    const item_t[:, :] items, Py_ssize_t first, int n_rows, Py_ssize_t gap, uint64_t[::1] sums
) noexcept nogil:
    """Add up to four rows that lie `gap` rows apart. `n_rows` is a constant."""
    cdef int cell, n_cells = 2 if item_t in complex_t else 1
    # Local copies stay in registers, and in the right kind of register.
    cdef double reals[4][2]
    cdef uint64_t integers[4]
    cdef bint is_real = item_t not in integer_t and item_t is not boolean and item_t is not time64
    # The hardware does not foresee items that each have a cache line to themselves.
    cdef bint looks_ahead = n_rows > 1 and distance(items.strides[1]) > CACHE_LINE
    cdef const char* item  # from an index, GCC would keep more pointers than there are registers
    cdef uint64_t* sum
    cdef Py_ssize_t k, column
    for k in range(n_rows):
        for cell in range(n_cells):
            sum = &sums[(first + k * gap) * n_cells + cell]
            integers[k], reals[k][cell] = sum[0], (<double*>sum)[0]
    for column in range(items.shape[1]):
        for k in range(n_rows):
            item = <const char*>&items[first, column] + k * gap * items.strides[0]
            if looks_ahead:
                prefetch(item + items.strides[0])
            for cell in range(n_cells):
                if is_real:
                    reals[k][cell] = double_from(
                        plus(bits_of_double(reals[k][cell]), (<const item_t*>item)[0], cell)
                    )
                else:
                    integers[k] = plus(integers[k], (<const item_t*>item)[0], cell)
    for k in range(n_rows):
        for cell in range(n_cells):
            sum = &sums[(first + k * gap) * n_cells + cell]
            if is_real:
                (<double*>sum)[0] = reals[k][cell]
            else:
                sum[0] = integers[k]


cdef inline void add_column(const item_t[::1] items, uint64_t[::1] sums) noexcept nogil:
    cdef int cell, n_cells = 2 if item_t in complex_t else 1
    cdef Py_ssize_t row
    for row in range(items.shape[0]):
        for cell in range(n_cells):
            sums[row * n_cells + cell] = plus(sums[row * n_cells + cell], items[row], cell)


cdef void unify_nans(uint64_t[::1] sums) noexcept nogil:
    """Which NaN survives an addition depends on the order of its operands, so on the compiler."""
    cdef Py_ssize_t i
    for i in range(sums.shape[0]):
        sums[i] = bits_of_double(NAN) if is_nan(double_from(sums[i])) else sums[i]


cdef void add_rows(const item_t[:, :] items, uint64_t[::1] sums) noexcept nogil:
    """Add each row to its running sum."""
    cdef Py_ssize_t rows = items.shape[0], quarter = rows // 4
    cdef Py_ssize_t row, column
    if items.strides[0] == sizeof(item_t) and rows > 1:  # whole vectors of sums advance together
        for column in range(items.shape[1]):
            add_column(view(&items[0, column], rows), sums)
    else:
        # A row from each quarter: four streams of memory, and four independent chains of sums.
        for row in range(quarter):
            add_together(items, row, 4, quarter, sums)
        for row in range(4 * quarter, rows):
            add_together(items, row, 1, 0, sums)
    if item_t not in integer_t and item_t is not boolean and item_t is not time64:
        unify_nans(sums)


cdef void export_traces(const item_t* item, Kind kind) noexcept:
    leaves.add_rows[kind] = <AddRows>add_rows[item_t]
