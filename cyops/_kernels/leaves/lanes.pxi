# Consumers that answer once per lane. The bits of a tile are a C-ordered (stacks, rows, columns)
# block, and a lane runs down the rows. Answers accumulate, so a lane may span many tiles; a
# position starts as -1.

cdef enum:
    # Up to this many columns, one word holds enough rows to treat a column at a time.
    NARROW = 8


ctypedef fused answer_t:
    uint8_t
    int64_t


cdef inline void note(int reduction, answer_t* answer, int64_t row) noexcept nogil:
    """Take in a hit's row, or -1 for none."""
    if answer_t is uint8_t:
        answer[0] &= row < 0
    elif reduction == FIRST:
        answer[0] = <int64_t>min(<uint64_t>answer[0], <uint64_t>row)
    else:
        answer[0] = max(answer[0], row)


cdef inline int end_bit(int reduction, uint64_t word) noexcept nogil:
    """The first or last set bit; any valid bit number if there is none."""
    if reduction == LAST:
        return highest_bit(word | 1)
    return lowest_bit(word | (<uint64_t>1) << 63)


cdef inline void fold_short_runs(
    int reduction,
    const uint64_t* bits,
    Py_ssize_t stacks,
    Py_ssize_t rows,
    int64_t first_row,
    answer_t* answers,
) noexcept nogil:
    """One column of at most 64 rows: each lane is a field of one word."""
    cdef uint64_t field = low_bits(rows)
    cdef Py_ssize_t lanes_per_word = 64 // rows
    cdef Py_ssize_t lane, row, first = 0
    cdef uint64_t word, hits
    while first < stacks:
        word = word_at(bits, first * rows)
        for lane in range(first, min(first + lanes_per_word, stacks)):
            hits = word & field
            word >>= rows & 63
            if reduction == COUNT:
                answers[lane] += popcount(hits)
            elif answer_t is uint8_t:
                answers[lane] &= hits == 0
            else:
                row = first_row + end_bit(reduction, hits)
                note(reduction, answers + lane, row | -(hits == 0))
        first += lanes_per_word


cdef void fold_run(
    int reduction,
    const uint64_t* bits,
    Py_ssize_t start,
    Py_ssize_t rows,
    int64_t first_row,
    answer_t* answer,
) noexcept nogil:
    cdef Py_ssize_t row
    if reduction == COUNT:
        answer[0] += count_bits(bits, start, start + rows)
        return
    if reduction == LAST:
        row = last_bit(bits, start, start + rows)
    else:
        row = first_bit(bits, start, start + rows)
    if row >= 0:
        note(reduction, answer, first_row + row)


cdef inline void fold_narrow(
    int reduction,
    const uint64_t* bits,
    Py_ssize_t stacks,
    Py_ssize_t rows,
    Py_ssize_t columns,
    int64_t first_row,
    answer_t* answers,
) noexcept nogil:
    """Take as many rows as fit a word, and comb each column out of it."""
    cdef Py_ssize_t rows_per_word = 64 // columns
    cdef uint8_t row_of_bit[64]
    cdef uint64_t comb = 0
    cdef uint64_t word, teeth
    cdef Py_ssize_t stack, row, column
    cdef int64_t found
    memset(row_of_bit, 0, sizeof(row_of_bit))
    for row in range(rows_per_word):
        comb |= (<uint64_t>1) << (row * columns)
        memset(row_of_bit + row * columns, <int>row, columns)
    for stack in range(stacks):
        row = 0
        while row < rows:
            word = word_at(bits, (stack * rows + row) * columns) & low_bits((rows - row) * columns)
            for column in range(columns):
                teeth = word >> column & comb
                if reduction == COUNT:
                    answers[column] += popcount(teeth)
                else:
                    found = first_row + row + row_of_bit[end_bit(reduction, teeth)]
                    note(reduction, answers + column, found | -(teeth == 0))
            row += rows_per_word
        answers += columns


cdef void count_strip(
    const uint64_t* bits,
    Py_ssize_t start,
    Py_ssize_t rows,
    Py_ssize_t columns,
    Py_ssize_t n_lanes,
    int64_t* answers,
) noexcept nogil:
    """Count down up to 64 neighbouring columns at once, in byte counters."""
    cdef uint8_t counters[64]
    cdef int8_t flags[4][64]
    cdef Py_ssize_t batch, row, lane, k
    while rows > 0:
        batch = min(rows, 252)
        memset(counters, 0, sizeof(counters))
        for row in range(0, batch, 4):  # four at a time, as the counters live in memory
            for k in range(4):
                word_to_flags(
                    word_at(bits, start + (row + k) * columns) if row + k < batch else 0, flags[k]
                )
            for lane in range(64):
                counters[lane] -= flags[0][lane] + flags[1][lane] + flags[2][lane] + flags[3][lane]
        for lane in range(n_lanes):
            answers[lane] += counters[lane]
        start += batch * columns
        rows -= batch


cdef inline void clear_strip(
    const uint64_t* bits,
    Py_ssize_t start,
    Py_ssize_t rows,
    Py_ssize_t columns,
    Py_ssize_t n_lanes,
    uint8_t* answers,
) noexcept nogil:
    """Clear the answers of those of up to 64 neighbouring columns that have a hit."""
    cdef uint64_t hit = 0
    cdef int8_t flags[64]
    cdef Py_ssize_t row, lane
    for row in range(rows):
        hit |= word_at(bits, start + row * columns)
    word_to_flags(hit, flags)
    for lane in range(n_lanes):
        answers[lane] &= ~flags[lane]


cdef void search_strip(
    int reduction,
    const uint64_t* bits,
    Py_ssize_t start,
    Py_ssize_t rows,
    Py_ssize_t columns,
    Py_ssize_t n_lanes,
    int64_t first_row,
    int64_t* answers,
) noexcept nogil:
    """Search up to 64 neighbouring columns at once, until each has had a hit."""
    cdef uint64_t pending = low_bits(n_lanes)
    cdef uint64_t found
    cdef Py_ssize_t step, row
    for step in range(rows):
        row = step if reduction == FIRST else rows - 1 - step
        found = word_at(bits, start + row * columns) & pending
        pending ^= found
        while found:
            note(reduction, answers + lowest_bit(found), first_row + row)
            found &= found - 1
        if not pending:
            return


cdef inline void fold_into(
    int reduction,
    const uint64_t* bits,
    Py_ssize_t stacks,
    Py_ssize_t rows,
    Py_ssize_t columns,
    int64_t first_row,
    answer_t* answers,
) noexcept nogil:
    cdef Py_ssize_t stack, column, start, n_lanes
    if columns == 1 and rows <= 64:
        fold_short_runs(reduction, bits, stacks, rows, first_row, answers)
    elif columns == 1:
        for stack in range(stacks):
            fold_run(reduction, bits, stack * rows, rows, first_row, answers + stack)
    elif columns <= NARROW:
        fold_narrow(reduction, bits, stacks, rows, columns, first_row, answers)
    else:
        for stack in range(stacks):
            for column in range(0, columns, 64):
                start = stack * rows * columns + column
                n_lanes = min(columns - column, 64)
                if answer_t is uint8_t:
                    clear_strip(bits, start, rows, columns, n_lanes, answers)
                elif reduction == COUNT:
                    count_strip(bits, start, rows, columns, n_lanes, answers)
                else:
                    search_strip(reduction, bits, start, rows, columns, n_lanes, first_row, answers)
                answers += n_lanes


cdef void fold_lanes(
    int reduction,
    const uint64_t* bits,
    Py_ssize_t stacks,
    Py_ssize_t rows,
    Py_ssize_t columns,
    int64_t first_row,
    char* answers,
) noexcept nogil:
    """Fold a tile into answers[stack * columns + column]. Its rows count from `first_row`."""
    if first_bit(bits, 0, stacks * rows * columns) < 0:
        return
    if reduction == COUNT:
        fold_into(COUNT, bits, stacks, rows, columns, 0, <int64_t*>answers)
    elif reduction == FIRST:
        fold_into(FIRST, bits, stacks, rows, columns, first_row, <int64_t*>answers)
    elif reduction == LAST:
        fold_into(LAST, bits, stacks, rows, columns, first_row, <int64_t*>answers)
    else:
        fold_into(NONE, bits, stacks, rows, columns, 0, <uint8_t*>answers)
