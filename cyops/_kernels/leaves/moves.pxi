# Copies between strided layouts. These bytes may be unaligned, so they have no view: items move
# through memcpy of a constant size, which compiles to a plain move. `cell` only names the width.

cdef enum:
    BURST_BYTES = 256
    FEW_ROWS = 64  # as short lanes have, once they are turned sideways
    LOOK_AHEAD = 4096  # bytes, which memory delivers in the time of a few misses


cdef inline void copy_short(char* out, const char* source, Py_ssize_t n_bytes) noexcept nogil:
    """memcpy, but with two overlapping moves in place of a call when there are few bytes."""
    if n_bytes > 64:
        memcpy(out, source, n_bytes)
    elif n_bytes > 32:
        memcpy(out, source, 32)
        memcpy(out + n_bytes - 32, source + n_bytes - 32, 32)
    elif n_bytes > 16:
        memcpy(out, source, 16)
        memcpy(out + n_bytes - 16, source + n_bytes - 16, 16)
    elif n_bytes > 8:
        memcpy(out, source, 8)
        memcpy(out + n_bytes - 8, source + n_bytes - 8, 8)
    elif n_bytes > 3:
        memcpy(out, source, 4)
        memcpy(out + n_bytes - 4, source + n_bytes - 4, 4)
    elif n_bytes > 1:
        memcpy(out, source, 2)
        out[n_bytes - 1] = source[n_bytes - 1]
    else:
        out[0] = source[0]


cdef inline void gather_every(
    cell_t* cell, char* out, const char* source, Py_ssize_t step, Py_ssize_t n
) noexcept nogil:
    """`step` is a constant, which lets the compiler shuffle whole vectors."""
    cdef Py_ssize_t width = sizeof(cell_t)
    cdef Py_ssize_t i
    for i in range(n):
        memcpy(out + i * width, source + i * step * width, sizeof(cell_t))


cdef inline void deal_out(
    cell_t* cell, Plane out, const char* source, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    """Give packed items to a constant number of rows in turn. The last burst overlaps."""
    cdef Py_ssize_t width = sizeof(cell_t)
    cdef Py_ssize_t burst, first, row, i, n = BURST_BYTES // sizeof(cell_t)
    for burst in range((columns + n - 1) // n):
        first = min(burst * n, columns - n)
        prefetch_run(source + first * rows * width + 2 * LOOK_AHEAD, rows * BURST_BYTES)
        for i in range(first, first + n):
            for row in range(rows):
                memcpy(
                    out.data + row * out.row_stride + i * width,
                    source + (i * rows + row) * width,
                    sizeof(cell_t),
                )


cdef inline void fill(cell_t* cell, char* out, const char* item, Py_ssize_t n) noexcept nogil:
    cdef cell_t value
    memcpy(&value, item, sizeof(cell_t))
    # memset need not read the lines that it fills, which shows on long runs of zeros.
    if n * sizeof(cell_t) >= 1024 and memcmp(item, item + 1, sizeof(cell_t) - 1) == 0:
        memset(out, item[0], n * sizeof(cell_t))
    else:
        gather_every(cell, out, <const char*>&value, 0, n)


cdef inline void copy_strided_rows(
    cell_t* cell, Plane out, Plane source, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    """If `columns` is a constant, a row is straight-line code."""
    cdef Streams streams = streams_over(rows, 16 if columns <= 4 else 4)
    cdef Py_ssize_t row, column, _
    cdef const char* item
    cdef char* place
    while next_burst(&streams):
        for row in range(streams.start, streams.stop):
            place = out.data + row * out.row_stride
            item = source.data + row * source.row_stride
            for column in range(columns >> 2):
                for _ in range(4):
                    memcpy(place, item, sizeof(cell_t))
                    place, item = place + out.column_stride, item + source.column_stride
            for column in range(columns & 3):
                memcpy(place, item, sizeof(cell_t))
                place, item = place + out.column_stride, item + source.column_stride


cdef void copy_long_rows(
    Plane out, Plane source, Py_ssize_t rows, Py_ssize_t n_bytes
) noexcept nogil:
    """A row for each stream advances together. A row's last burst overlaps the one before."""
    cdef Py_ssize_t group, burst, row, start, together = n_streams
    for group in range((rows + together - 1) // together):
        for burst in range((n_bytes + BURST_BYTES - 1) // BURST_BYTES):
            start = min(burst * BURST_BYTES, n_bytes - BURST_BYTES)
            for row in range(together * group, min(together * (group + 1), rows)):
                copy_group(
                    out.data + row * out.row_stride + start,
                    source.data + row * source.row_stride + start,
                    BURST_BYTES // 64,
                )


cdef bint gather_rows(
    cell_t* cell, Plane out, Plane source, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    """Fill packed rows from a small step, such as a colour channel's. Returns whether it could."""
    cdef Py_ssize_t width = sizeof(cell_t)
    cdef Py_ssize_t step = source.column_stride // width
    cdef const char* items
    cdef char* place
    cdef Py_ssize_t row
    if out.column_stride != width or source.column_stride % width or not -1 <= step <= 4:
        return False
    if step == 1 and min(rows, n_streams) > 1 and columns * width >= BURST_BYTES:
        copy_long_rows(out, source, rows, columns * width)
        return True
    # Interleaved rows, such as the coordinates of points or the channels of pixels.
    if step == rows > 1 and source.row_stride == width and columns * width >= BURST_BYTES:
        if rows == 2:
            deal_out(cell, out, source.data, 2, columns)
        elif rows == 3:
            deal_out(cell, out, source.data, 3, columns)
        else:
            deal_out(cell, out, source.data, 4, columns)
        return True
    for row in range(rows):
        place = out.data + row * out.row_stride
        items = source.data + row * source.row_stride
        if step == -1:
            gather_every(cell, place, items, -1, columns)
        elif step == 0:
            fill(cell, place, items, columns)
        elif step == 1:
            copy_short(place, items, columns * width)
        elif step == 2:
            gather_every(cell, place, items, 2, columns)
        elif step == 3:
            gather_every(cell, place, items, 3, columns)
        else:
            gather_every(cell, place, items, 4, columns)
    return True


cdef inline void transpose_runs(
    cell_t* cell, Plane out, Plane source, Py_ssize_t rows, Py_ssize_t columns, bint follow_source,
    int n_squares,
) noexcept nogil:
    """Follow the runs of one plane, as many at once as a constant number of squares span.

    The last step of each direction goes back to overlap its neighbour.
    """
    cdef Py_ssize_t width = sizeof(cell_t)
    cdef Py_ssize_t side = 16 // width, together = n_squares * side
    cdef char* far = source.data if follow_source else out.data
    cdef Py_ssize_t far_stride = source.column_stride if follow_source else out.row_stride
    cdef Py_ssize_t n_runs = columns if follow_source else rows
    cdef Py_ssize_t run_length = rows if follow_source else columns
    cdef Py_ssize_t i, j, square, run, along, row, column
    for i in range((n_runs + together - 1) // together):
        run = min(i * together, n_runs - together)
        if run_length * width > 16 * CACHE_LINE:
            pass  # the hardware foresees such long runs
        elif 0 < far_stride <= run_length * width + CACHE_LINE:
            prefetch_run(far + run * far_stride + LOOK_AHEAD, together * far_stride)
        else:
            for j in range(run + 16, min(run + 16 + together, n_runs)):
                prefetch_run(far + j * far_stride, run_length * width + CACHE_LINE)
        for j in range((run_length + side - 1) // side):
            along = min(j * side, run_length - side)
            for square in range(n_squares):
                row = along if follow_source else run + square * side
                column = run + square * side if follow_source else along
                transpose_square(
                    out.data + row * out.row_stride + column * width,
                    out.row_stride,
                    source.data + column * source.column_stride + row * width,
                    source.column_stride,
                    sizeof(cell_t),
                )


cdef inline bint rows_fit_cache(Plane out, Py_ssize_t rows) noexcept nogil:
    """Whether the cache can hold a line of each row. Those whole kilobytes apart share its sets."""
    return 1 < rows <= (FEW_ROWS if out.row_stride % 1024 else 8)


cdef void transpose(
    cell_t* cell, Plane out, Plane source, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    """Copy from contiguous columns to contiguous rows, a square at a time in registers."""
    # Follow the runs of the plane whose runs lie further apart: the cache cannot hold many of them.
    cdef bint follow_source = distance(source.column_stride) >= distance(out.row_stride)
    if sizeof(cell_t) >= 4 and rows_fit_cache(out, rows) and columns >= 8:
        transpose_runs(cell, out, source, rows, columns, True, 2)  # half a cache line of each row
    else:
        transpose_runs(cell, out, source, rows, columns, follow_source, 1)


cdef inline Plane turned(Plane plane) noexcept nogil:
    return Plane(plane.data, plane.column_stride, plane.row_stride)


cdef inline void copy_sparse_rows(
    cell_t* cell, Plane out, Plane source, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    """Copy rows with gaps, such as diagonals, in order. The hardware foresees those badly."""
    cdef Py_ssize_t n_ahead = max(LOOK_AHEAD // source.row_stride, 64 // columns) + 1
    cdef Py_ssize_t row, column
    cdef const char* item
    cdef char* place
    for row in range(rows):
        for column in range(columns):
            item = source.data + row * source.row_stride + column * source.column_stride
            place = out.data + row * out.row_stride + column * out.column_stride
            prefetch(item + n_ahead * source.row_stride)
            memcpy(place, item, sizeof(cell_t))


cdef void copy_plane(
    cell_t* cell, Plane out, Plane source, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t width = sizeof(cell_t)
    cdef bint is_packed = out.column_stride == width
    # Two or three columns are quicker as straight-line code, below.
    cdef bint is_run = source.column_stride == width and columns not in (2, 3)
    if is_packed and (is_run or columns * width >= 32 and columns >= 8):
        if gather_rows(cell, out, source, rows, columns):
            return
    if is_packed and source.row_stride == width and min(rows, columns) * width >= 16:
        transpose(cell, out, source, rows, columns)
    elif rows > 1 and CACHE_LINE < source.column_stride < source.row_stride:
        copy_sparse_rows(cell, out, source, rows, columns)
    elif rows_fit_cache(out, rows) and 4 <= width < source.row_stride < source.column_stride:
        # Short columns with gaps: following them reads the source once, and not once for each row.
        if rows == 3:  # a constant makes a column straight-line code
            copy_sparse_rows(cell, turned(out), turned(source), columns, 3)
        elif rows == 4:
            copy_sparse_rows(cell, turned(out), turned(source), columns, 4)
        else:
            copy_sparse_rows(cell, turned(out), turned(source), columns, rows)
    elif columns == 2:
        copy_strided_rows(cell, out, source, rows, 2)
    elif columns == 3:
        copy_strided_rows(cell, out, source, rows, 3)
    elif columns == 4:
        copy_strided_rows(cell, out, source, rows, 4)
    else:
        copy_strided_rows(cell, out, source, rows, columns)


cdef void swap_bytes(const char* source, unsigned_t[::1] out) noexcept nogil:
    """Reverse the bytes of each number. `out` may be `source`."""
    cdef Streams streams = streams_over(out.shape[0], 8 * CACHE_LINE // sizeof(unsigned_t))
    cdef unsigned_t value
    cdef Py_ssize_t i
    while next_burst(&streams):
        for i in range(streams.start, streams.stop):
            memcpy(&value, source + i * sizeof(unsigned_t), sizeof(unsigned_t))
            if unsigned_t is uint16_t:
                value = swap16(value)
            elif unsigned_t is uint32_t:
                value = swap32(value)
            elif unsigned_t is uint64_t:
                value = swap64(value)
            out[i] = value


cdef inline void take_sized(
    Py_ssize_t n_bytes, const char* source, const int64_t[::1] places, char* out, Py_ssize_t stride
) noexcept nogil:
    """Four at a time, or the loop's own branch would set the pace."""
    cdef Py_ssize_t four, i, n = places.shape[0]
    for four in range(n >> 2):
        for i in range(4):
            memcpy(out + (4 * four + i) * stride, source + places[4 * four + i], n_bytes)
    for i in range(n & ~3, n):
        memcpy(out + i * stride, source + places[i], n_bytes)


cdef void take(
    Py_ssize_t n_bytes, const char* source, const int64_t[::1] places, char* out, Py_ssize_t stride
) noexcept nogil:
    """Copy the run of `n_bytes` at each of some distances from `source`."""
    cdef Py_ssize_t i
    if n_bytes == 1:
        take_sized(1, source, places, out, stride)
    elif n_bytes == 2:
        take_sized(2, source, places, out, stride)
    elif n_bytes == 3:  # a pixel
        take_sized(3, source, places, out, stride)
    elif n_bytes == 4:
        take_sized(4, source, places, out, stride)
    elif n_bytes == 8:
        take_sized(8, source, places, out, stride)
    elif n_bytes == 12:  # a point of float32
        take_sized(12, source, places, out, stride)
    elif n_bytes == 16:
        take_sized(16, source, places, out, stride)
    else:
        for i in range(places.shape[0]):
            copy_short(out + i * stride, source + places[i], n_bytes)


cdef void export_moves(const cell_t* cell) noexcept:
    leaves.take = take
    leaves.copy_plane[sizeof(cell_t)] = <CopyPlane>copy_plane[cell_t]
    if cell_t in unsigned_t:
        leaves.swap_bytes[sizeof(cell_t)] = <SwapBytes>swap_bytes[cell_t]
