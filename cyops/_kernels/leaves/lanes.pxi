# Consumers that answer a Question for each lane of a Block of bits. Answers accumulate, so a lane
# may span many tiles; a position starts as -1.

cdef enum:
    # Up to this many columns, one word holds enough rows to treat a column at a time.
    NARROW = 8
    # The most rows, in fours, that a byte can count.
    BYTE_COUNT_ROWS = 252

ctypedef fused answer_t:
    uint8_t
    int64_t


cdef inline answer_t noting(Question question, answer_t answer, int64_t row) noexcept nogil:
    """The answer after a hit in this row, or after none if the row is -1."""
    if answer_t is uint8_t:
        return answer & (row < 0)
    elif question == FIRST:
        return <int64_t>min(<uint64_t>answer, <uint64_t>row)
    else:
        return max(answer, row)


cdef inline int end_bit(Question question, uint64_t word) noexcept nogil:
    """The first or last set bit; any valid bit number if there is none."""
    if question == LAST:
        return highest_bit(word | 1)
    return lowest_bit(word | (<uint64_t>1) << 63)


cdef inline void fold_short_runs(
    Question question, const uint64_t[::1] bits, Block block, int64_t first_row,
    answer_t[::1] answers,
) noexcept nogil:
    """One column of at most 64 rows: each lane is a field of one word."""
    cdef uint64_t field = low_bits(block.rows)
    cdef Py_ssize_t lanes_per_word = 64 // block.rows
    cdef Py_ssize_t lane, row, first = 0
    cdef uint64_t word, hits
    while first < block.stacks:
        word = word_at(bits, first * block.rows)
        for lane in range(first, min(first + lanes_per_word, block.stacks)):
            hits = word & field
            word >>= block.rows & 63
            if question == COUNT:
                answers[lane] += popcount(hits)
            elif answer_t is uint8_t:
                answers[lane] &= hits == 0
            else:
                row = first_row + end_bit(question, hits)
                answers[lane] = noting(question, answers[lane], row | -(hits == 0))
        first += lanes_per_word


cdef inline void fold_runs(
    Question question, const uint64_t[::1] bits, Block block, int64_t first_row,
    answer_t[::1] answers,
) noexcept nogil:
    """One long column: each lane is a run of words."""
    cdef Py_ssize_t lane, start, row
    for lane in range(block.stacks):
        start = lane * block.rows
        if question == COUNT:
            answers[lane] += count_bits(bits, start, start + block.rows)
            continue
        if question == LAST:
            row = last_bit(bits, start, start + block.rows)
        else:
            row = first_bit(bits, start, start + block.rows)
        if row >= 0:
            answers[lane] = noting(question, answers[lane], first_row + row)


cdef inline void fold_narrow(
    Question question, const uint64_t[::1] bits, Block block, int64_t first_row,
    answer_t[::1] answers,
) noexcept nogil:
    """Take as many rows as fit a word, and comb each column out of it."""
    cdef Py_ssize_t rows = block.rows, columns = block.columns
    cdef Py_ssize_t rows_per_word = 64 // columns
    cdef uint8_t row_of_bit[64]
    cdef uint64_t comb = 0
    cdef uint64_t word, teeth
    cdef Py_ssize_t stack, row, column, lane
    cdef int64_t found
    memset(row_of_bit, 0, sizeof(row_of_bit))
    for row in range(rows_per_word):
        comb |= (<uint64_t>1) << (row * columns)
        memset(row_of_bit + row * columns, <int>row, columns)
    for stack in range(block.stacks):
        row = 0
        while row < rows:
            word = word_at(bits, (stack * rows + row) * columns) & low_bits((rows - row) * columns)
            for column in range(columns):
                lane, teeth = stack * columns + column, word >> column & comb
                if question == COUNT:
                    answers[lane] += popcount(teeth)
                else:
                    found = first_row + row + row_of_bit[end_bit(question, teeth)]
                    answers[lane] = noting(question, answers[lane], found | -(teeth == 0))
            row += rows_per_word


cdef inline void count_strip(
    const uint64_t[::1] bits, Py_ssize_t start, Block block, int64_t[::1] answers
) noexcept nogil:
    """Count down up to 64 neighbouring columns at once, in byte counters."""
    cdef uint8_t counters[64]
    cdef int8_t flags[4][64]
    cdef Py_ssize_t batch, row, lane, k, rows = block.rows
    while rows > 0:
        batch = min(rows, <Py_ssize_t>BYTE_COUNT_ROWS)
        memset(counters, 0, sizeof(counters))
        for row in range(0, batch, 4):  # four at a time, as the counters live in memory
            for k in range(4):
                word_to_flags(
                    word_at(bits, start + (row + k) * block.columns) if row + k < batch else 0,
                    flags[k],
                )
            for lane in range(64):
                counters[lane] -= flags[0][lane] + flags[1][lane] + flags[2][lane] + flags[3][lane]
        for lane in range(answers.shape[0]):
            answers[lane] += counters[lane]
        start += batch * block.columns
        rows -= batch


cdef inline void clear_strip(
    const uint64_t[::1] bits, Py_ssize_t start, Block block, uint8_t[::1] answers
) noexcept nogil:
    """Clear the answers of those of up to 64 neighbouring columns that have a hit."""
    cdef uint64_t hit = 0
    cdef int8_t flags[64]
    cdef Py_ssize_t row, lane
    for row in range(block.rows):
        hit |= word_at(bits, start + row * block.columns)
    word_to_flags(hit, flags)
    for lane in range(answers.shape[0]):
        answers[lane] &= ~flags[lane]


cdef inline void search_strip(
    Question question, const uint64_t[::1] bits, Py_ssize_t start, Block block, int64_t first_row,
    int64_t[::1] answers,
) noexcept nogil:
    """Search up to 64 neighbouring columns at once, until each has had a hit."""
    cdef uint64_t pending = low_bits(answers.shape[0])
    cdef uint64_t found
    cdef Py_ssize_t step, row, lane
    for step in range(block.rows):
        row = step if question == FIRST else block.rows - 1 - step
        found = word_at(bits, start + row * block.columns) & pending
        pending ^= found
        while found:
            lane = lowest_bit(found)
            answers[lane] = noting(question, answers[lane], first_row + row)
            found &= found - 1
        if not pending:
            return


cdef inline void fold_strip(
    Question question, const uint64_t[::1] bits, Py_ssize_t start, Block block, int64_t first_row,
    answer_t[::1] answers,
) noexcept nogil:
    if answer_t is uint8_t:
        clear_strip(bits, start, block, answers)
    elif question == COUNT:
        count_strip(bits, start, block, answers)
    else:
        search_strip(question, bits, start, block, first_row, answers)


cdef inline void fold_wide(
    Question question, const uint64_t[::1] bits, Block block, int64_t first_row,
    answer_t[::1] answers,
) noexcept nogil:
    cdef Py_ssize_t stack, column, start, lane, n_lanes
    for stack in range(block.stacks):
        for column in range(0, block.columns, 64):
            start = stack * block.rows * block.columns + column
            lane, n_lanes = stack * block.columns + column, min(block.columns - column, 64)
            fold_strip(question, bits, start, block, first_row, part(answers, lane, n_lanes))


cdef inline void fold_lanes(
    Question question, const uint64_t[::1] bits, Block block, int64_t first_row,
    answer_t[::1] answers,
) noexcept nogil:
    """Fold a tile into answers[stack * columns + column]. Its rows count from `first_row`."""
    if first_bit(bits, 0, block.stacks * block.rows * block.columns) < 0:
        return
    if block.columns == 1 and block.rows <= 64:
        fold_short_runs(question, bits, block, first_row, answers)
    elif block.columns == 1:
        fold_runs(question, bits, block, first_row, answers)
    elif block.columns <= NARROW:
        fold_narrow(question, bits, block, first_row, answers)
    else:
        fold_wide(question, bits, block, first_row, answers)


cdef void count_lanes(
    const uint64_t[::1] bits, Block block, int64_t first_row, int64_t[::1] answers
) noexcept nogil:
    fold_lanes(COUNT, bits, block, 0, answers)


cdef void find_firsts(
    const uint64_t[::1] bits, Block block, int64_t first_row, int64_t[::1] answers
) noexcept nogil:
    fold_lanes(FIRST, bits, block, first_row, answers)


cdef void find_lasts(
    const uint64_t[::1] bits, Block block, int64_t first_row, int64_t[::1] answers
) noexcept nogil:
    fold_lanes(LAST, bits, block, first_row, answers)


cdef void clear_lanes(
    const uint64_t[::1] bits, Block block, int64_t first_row, uint8_t[::1] answers
) noexcept nogil:
    fold_lanes(NONE, bits, block, 0, answers)


cdef void export_lanes() noexcept:
    leaves.fold_lanes[<int>COUNT] = <FoldLanes>count_lanes
    leaves.fold_lanes[<int>FIRST] = <FoldLanes>find_firsts
    leaves.fold_lanes[<int>LAST] = <FoldLanes>find_lasts
    leaves.fold_lanes[<int>NONE] = <FoldLanes>clear_lanes
