# Row sums for trace. A row is added strictly from left to right, so the bits of a sum depend on
# neither the layout nor the tier. Floats add in double, integers modulo 2**64.

cdef inline void add_item(char* total, item_t item) noexcept nogil:
    """Add to a sum of type double, complex128, time64 or uint64, as suits the item."""
    cdef time64* time = <time64*>total
    if item_t in complex_t:
        (<complex128*>total).re += item.re
        (<complex128*>total).im += item.im
    elif item_t in half_t or item_t is float or item_t is double:
        (<double*>total)[0] += as_double(item)
    elif item_t is time64:
        if is_nan(item) | is_nan(time[0]):
            time.ticks = INT64_MIN
        else:
            time.ticks = <int64_t>(<uint64_t>time.ticks + <uint64_t>item.ticks)
    elif item_t is boolean:
        (<uint64_t*>total)[0] += item.byte != 0
    else:
        (<uint64_t*>total)[0] += <uint64_t>item


cdef inline void add_together(
    const item_t* first, Plane plane, int n_rows, Py_ssize_t gap, Py_ssize_t columns, char* sums
) noexcept nogil:
    """Add up to four rows that lie `gap` rows apart. `n_rows` is a constant."""
    cdef Py_ssize_t width = 16 if item_t in complex_t else 8
    cdef uint128 totals[4]  # local copies stay in registers
    cdef const char* items = <const char*>first
    # The hardware does not foresee items that each have a cache line to themselves.
    cdef bint looks_ahead = n_rows > 1 and distance(plane.column_stride) > CACHE_LINE
    cdef const char* item
    cdef Py_ssize_t k, _
    for k in range(n_rows):
        memcpy(totals + k, sums + k * gap * width, width)
    for _ in range(columns):
        for k in range(n_rows):
            item = items + k * gap * plane.row_stride
            if looks_ahead:
                prefetch(item + plane.row_stride)
            add_item(<char*>(totals + k), (<const item_t*>item)[0])
        items += plane.column_stride
    for k in range(n_rows):
        memcpy(sums + k * gap * width, totals + k, width)


cdef void add_typed_rows(
    const item_t* first, Plane plane, Py_ssize_t rows, Py_ssize_t columns, char* sums
) noexcept nogil:
    cdef Py_ssize_t width = 16 if item_t in complex_t else 8
    cdef Py_ssize_t quarter = rows // 4
    cdef Py_ssize_t row, column
    if plane.row_stride == sizeof(item_t) and rows > 1:  # whole vectors of sums advance together
        for column in range(columns):
            first = <const item_t*>(plane.data + column * plane.column_stride)
            for row in range(rows):
                add_item(sums + row * width, first[row])
        return
    # One row from each quarter: four streams of memory, and four independent chains of additions.
    for row in range(quarter):
        first = <const item_t*>(plane.data + row * plane.row_stride)
        add_together(first, plane, 4, quarter, columns, sums + row * width)
    for row in range(4 * quarter, rows):
        first = <const item_t*>(plane.data + row * plane.row_stride)
        add_together(first, plane, 1, 0, columns, sums + row * width)


cdef void unify_nans(double* sums, Py_ssize_t n) noexcept nogil:
    """Which NaN survives an addition depends on the order of its operands, so on the compiler."""
    cdef Py_ssize_t i
    for i in range(n):
        sums[i] = sums[i] if sums[i] == sums[i] else NAN


cdef void add_rows(
    Kind kind, Plane plane, Py_ssize_t rows, Py_ssize_t columns, char* sums
) noexcept nogil:
    """Add each row of an aligned, native plane to its running sum."""
    cdef const char* first = plane.data
    if kind == BOOL:
        add_typed_rows(<const boolean*>first, plane, rows, columns, sums)
    elif kind == INT8:
        add_typed_rows(<const int8_t*>first, plane, rows, columns, sums)
    elif kind == INT16:
        add_typed_rows(<const int16_t*>first, plane, rows, columns, sums)
    elif kind == INT32:
        add_typed_rows(<const int32_t*>first, plane, rows, columns, sums)
    elif kind == UINT8:
        add_typed_rows(<const uint8_t*>first, plane, rows, columns, sums)
    elif kind == UINT16:
        add_typed_rows(<const uint16_t*>first, plane, rows, columns, sums)
    elif kind == UINT32:
        add_typed_rows(<const uint32_t*>first, plane, rows, columns, sums)
    elif kind == INT64 or kind == UINT64:
        add_typed_rows(<const uint64_t*>first, plane, rows, columns, sums)
    elif kind == TIME:
        add_typed_rows(<const time64*>first, plane, rows, columns, sums)
    elif kind == FLOAT16:
        add_typed_rows(<const float16*>first, plane, rows, columns, sums)
    elif kind == BFLOAT16:
        add_typed_rows(<const bfloat16*>first, plane, rows, columns, sums)
    elif kind == FLOAT32:
        add_typed_rows(<const float*>first, plane, rows, columns, sums)
    elif kind == FLOAT64:
        add_typed_rows(<const double*>first, plane, rows, columns, sums)
    elif kind == COMPLEX64:
        add_typed_rows(<const complex64*>first, plane, rows, columns, sums)
    else:
        add_typed_rows(<const complex128*>first, plane, rows, columns, sums)
    if kind >= FLOAT16:
        unify_nans(<double*>sums, rows if kind == part_of(kind) else 2 * rows)
