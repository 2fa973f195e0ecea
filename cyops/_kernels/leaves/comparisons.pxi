# Tests of items: 64 of them in, and one word of truths out, or only their number.

ctypedef union Flags:
    # All ones for each true item, as wide as the item so that the loop needs no narrowing.
    int8_t of_1[64]
    int16_t of_2[64]
    int32_t of_4[64]
    int64_t of_8[64]
    double of_double[64]

cdef enum:
    COMPLEX_AHEAD = 2048  # bytes to prefetch by, which is a few groups of items

cdef enum Form:
    ARRAYS
    # A scalar stays in a register, which halves the loads.
    SCALAR_LEFT
    SCALAR_RIGHT

ctypedef struct Variant:
    # Constants, which give each kind of test a loop of its own.
    Predicate predicate
    Form form
    bint counts


cdef inline int flag_width(item_t item) noexcept nogil:
    return sizeof(item_t) // 2 if item_t in complex_t else sizeof(item_t)


cdef inline bint counts_zeros(Variant variant) noexcept nogil:
    """Vectors compare for equality, so zeros take an instruction less to count than the rest."""
    return variant.counts and variant.predicate == NONZERO


cdef inline void set_flags(
    Variant variant, const item_t[::1] left, const item_t[::1] right, item_t scalar,
    Py_ssize_t first, int start, int stop, Flags* flags,
) noexcept nogil:
    """Set the flags [start, stop) of the group of items that begins at `first`."""
    cdef bint compares_doubles = item_t is double or item_t is complex128
    cdef int width = flag_width(scalar)
    cdef item_t a = scalar, b = scalar
    cdef Py_ssize_t i
    cdef bint truth
    for i in range(start, stop):
        if variant.form != SCALAR_LEFT:
            a = left[first + i]
        if variant.form != SCALAR_RIGHT:
            b = right[first + i]
        truth = holds(variant.predicate, a, b)
        if counts_zeros(variant):
            truth = not truth
        if WANTS_DOUBLE_FLAGS and compares_doubles and variant.predicate != NONZERO:
            flags.of_double[i] = double_from(~(<uint64_t>0)) if truth else 0.0
        elif width == 1:
            flags.of_1[i] = -truth
        elif width == 2:
            flags.of_2[i] = -truth
        elif width == 4:
            flags.of_4[i] = -truth
        else:
            flags.of_8[i] = -<int64_t>truth


cdef inline Py_ssize_t visit_groups(
    Variant variant, const item_t[::1] left, const item_t[::1] right, Py_ssize_t first,
    Py_ssize_t n_groups, uint64_t[::1] words,
) noexcept nogil:
    cdef item_t scalar = left[0] if variant.form == SCALAR_LEFT else right[0]
    cdef int width = flag_width(scalar)
    # GCC unrolls a loop of at most 16 vectors, and only then do the flags stay in registers.
    cdef int split = min(16 * VECTOR_BYTES // width, 64)
    cdef Streams streams = streams_over(n_groups, max(8 // <int>sizeof(item_t), 1))
    cdef byte_counts counted = no_counts()
    cdef const char* items = <const char*>(&right[0] if variant.form == SCALAR_LEFT else &left[0])
    cdef int n_bursts = 0
    cdef Py_ssize_t group, start, total = 0
    cdef Flags flags
    while next_burst(&streams):
        # A burst has at most 512 bytes of flags, and the counters hold 255 vectors of them.
        if variant.counts and n_bursts == 255 * VECTOR_BYTES // 512:
            total += sum_counts(counted)
            counted, n_bursts = no_counts(), 0
        n_bursts += 1
        for group in range(streams.start, streams.stop):
            start = first + 64 * group
            if item_t in complex_t:  # these take so long that the hardware falls behind
                prefetch_run(items + start * sizeof(item_t) + COMPLEX_AHEAD, 64 * sizeof(item_t))
            if not variant.counts and width == 1 and variant.predicate == NONZERO:
                words[group] = nonzero_to_word(<const char*>address(left, start, 64))
                continue
            set_flags(variant, left, right, scalar, start, 0, split, &flags)
            set_flags(variant, left, right, scalar, start, split, 64, &flags)
            if variant.counts:
                counted = add_flags(counted, <const char*>&flags, width)
            else:
                words[group] = signs_to_word(<const char*>&flags, width)
    total = (total + sum_counts(counted)) // width
    return 64 * n_groups - total if counts_zeros(variant) else total


cdef inline Py_ssize_t test_in_form(
    Predicate predicate, Form form, const item_t[::1] left, const item_t[::1] right,
    Py_ssize_t first, Py_ssize_t n_groups, uint64_t[::1] words,
) noexcept nogil:
    if words.shape[0] == 0:
        return visit_groups(Variant(predicate, form, True), left, right, first, n_groups, words)
    return visit_groups(Variant(predicate, form, False), left, right, first, n_groups, words)


cdef inline Py_ssize_t compare(
    Predicate predicate, const item_t[::1] left, const item_t[::1] right, Py_ssize_t first,
    Py_ssize_t n_groups, uint64_t[::1] words,
) noexcept nogil:
    if right.shape[0] == 1:
        return test_in_form(predicate, SCALAR_RIGHT, left, right, first, n_groups, words)
    if left.shape[0] == 1 and predicate != EQUAL:
        return test_in_form(predicate, SCALAR_LEFT, left, right, first, n_groups, words)
    return test_in_form(predicate, ARRAYS, left, right, first, n_groups, words)


cdef Py_ssize_t test_groups(
    Predicate predicate, const item_t[::1] left, const item_t[::1] right, Py_ssize_t first,
    Py_ssize_t n_groups, uint64_t[::1] words,
) noexcept nogil:
    """Write a word for each group of 64 from item `first` on. Without words, count the truths."""
    if predicate == LESS:
        return compare(LESS, left, right, first, n_groups, words)
    if predicate == LESS_EQUAL:
        return compare(LESS_EQUAL, left, right, first, n_groups, words)
    if predicate == EQUAL and left.shape[0] == 1:
        return test_groups(EQUAL, right, left, first, n_groups, words)
    if predicate == EQUAL:
        return compare(EQUAL, left, right, first, n_groups, words)
    if predicate == NONZERO:
        return test_in_form(NONZERO, ARRAYS, left, left, first, n_groups, words)
    if predicate == IS_NAN:
        return test_in_form(IS_NAN, ARRAYS, left, left, first, n_groups, words)
    if predicate == IS_INF:
        return test_in_form(IS_INF, ARRAYS, left, left, first, n_groups, words)
    return test_in_form(IS_FINITE, ARRAYS, left, left, first, n_groups, words)


cdef inline item_t[::1] whole_group(
    const item_t[::1] items, Py_ssize_t n, item_t* room
) noexcept nogil:
    """Fewer than 64 items, moved to where a whole group can be read. A scalar stays one."""
    if items.shape[0] < n:
        return part(items, 0, 1)
    memset(room, 0, 64 * sizeof(item_t))
    memcpy(room, address(items, 0, n), n * sizeof(item_t))
    return view(room, 64)


cdef uint64_t test_tail(
    Predicate predicate, const item_t[::1] left, const item_t[::1] right, Py_ssize_t n
) noexcept nogil:
    """The truths of the last n % 64 items, with zeros after them."""
    cdef item_t room[2][64]
    cdef uint64_t word
    if n >= 64:
        test_groups(predicate, left, right, n - 64, 1, view(&word, 1))
        return word >> (-n & 63)
    test_groups(
        predicate,
        whole_group(left, n, &room[0][0]),
        whole_group(right, n, &room[1][0]),
        0,
        1,
        view(&word, 1),
    )
    return word & low_bits(n)


cdef void test(
    Predicate predicate, const item_t[::1] left, const item_t[::1] right, Py_ssize_t n,
    uint64_t[::1] words,
) noexcept nogil:
    """Set each bit i below n to predicate(left[i], right[i]). A one-sided one takes `left` twice.

    What follows bit n in its word is unspecified.
    """
    cdef int truth
    if left.shape[0] == right.shape[0] == 1:
        truth = test_tail(predicate, left, right, 1)
        memset(address(words, 0, words_for(n)), -truth, 8 * words_for(n))
        return
    if n >= 64:
        test_groups(predicate, left, right, 0, n >> 6, words)
    if n & 63:
        words[n >> 6] = test_tail(predicate, left, right, n)


cdef Py_ssize_t count_truths(
    Predicate predicate, const item_t[::1] left, const item_t[::1] right, Py_ssize_t n
) noexcept nogil:
    """How many bits `test` would set. Adding flags takes about half the work of packing them."""
    cdef size_t start = <size_t>(&left[0] if left.shape[0] > 1 else &right[0])
    # A load that straddles two cache lines costs as much as two.
    cdef Py_ssize_t head = -start % CACHE_LINE // sizeof(item_t) if n >= 1024 else 0
    cdef Py_ssize_t n_groups = (n - head) >> 6, n_last = (n - head) & 63, total = 0
    cdef uint64_t word
    if left.shape[0] == right.shape[0] == 1:
        return n * test_tail(predicate, left, right, 1)
    if n < 64:
        return popcount(test_tail(predicate, left, right, n))
    if head:
        test_groups(predicate, left, right, 0, 1, view(&word, 1))
        total += popcount(word & low_bits(head))
    if n_last:
        test_groups(predicate, left, right, n - 64, 1, view(&word, 1))
        total += popcount(word >> (64 - n_last))
    return total + test_groups(predicate, left, right, head, n_groups, view(&word, 0))


cdef void export_comparisons(const item_t* item, Kind kind) noexcept:
    leaves.test[kind] = <Test>test[item_t]
    leaves.count_truths[kind] = <CountTruths>count_truths[item_t]
