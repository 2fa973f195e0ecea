# Transposes bits, which is far cheaper than transposing the items that they came from.

cdef enum:
    SQUARES = 8  # of 64 x 64 bits, that are transposed at once, each in a lane of the vectors


cdef inline void swap_corners(uint64_t[::1] words, int side, uint64_t low_columns) noexcept nogil:
    """Exchange the two off-diagonal quarters of each small square, whose sides are 2 * side."""
    cdef Py_ssize_t square, row, i, upper, lower
    cdef uint64_t changed
    for square in range(32 // side):
        for row in range(side):
            upper = (2 * side * square + row) * SQUARES
            lower = upper + side * SQUARES
            for i in range(SQUARES):
                changed = (words[upper + i] >> side ^ words[lower + i]) & low_columns
                words[upper + i] ^= changed << side
                words[lower + i] ^= changed


cdef void transpose_bits(
    const uint64_t[::1] bits, Py_ssize_t rows, Py_ssize_t columns, uint64_t[::1] out
) noexcept nogil:
    """Write each column of a packed matrix as a row of whole words."""
    cdef uint64_t room[64 * SQUARES]
    cdef uint64_t[::1] words = view(&room[0], 64 * SQUARES)
    cdef Py_ssize_t pitch = words_for(rows)
    cdef Py_ssize_t down, across, left, width, row, i, column
    for down in range(pitch):
        for across in range((columns - 1) // (64 * SQUARES) + 1):
            left = 64 * SQUARES * across
            width = min(columns - left, 64 * SQUARES)
            for row in range(min(rows - 64 * down, 64)):
                for i in range(words_for(width)):
                    words[row * SQUARES + i] = word_at(
                        bits, (64 * down + row) * columns + left + 64 * i
                    )
            swap_corners(words, 32, 0x00000000FFFFFFFFULL)
            swap_corners(words, 16, 0x0000FFFF0000FFFFULL)
            swap_corners(words, 8, 0x00FF00FF00FF00FFULL)
            swap_corners(words, 4, 0x0F0F0F0F0F0F0F0FULL)
            swap_corners(words, 2, 0x3333333333333333ULL)
            swap_corners(words, 1, 0x5555555555555555ULL)
            for column in range(width):
                out[(left + column) * pitch + down] = words[(column & 63) * SQUARES + (column >> 6)]
