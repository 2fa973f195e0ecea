# Producers: 64 items in, and one word of truths out, or only their number.

ctypedef union Flags:
    # All ones for each true item, as wide as the item so that the loop needs no narrowing.
    int8_t of_1[64]
    int16_t of_2[64]
    int32_t of_4[64]
    int64_t of_8[64]
    double of_double[64]

ctypedef struct Groups:
    Items left
    Items right
    Py_ssize_t n  # of 64 items each
    uint64_t* words  # NULL to count the truths instead

cdef enum Form:
    ARRAYS
    # A scalar stays in a register, which halves the loads.
    SCALAR_LEFT
    SCALAR_RIGHT


cdef inline Groups groups_of(Items left, Items right, Py_ssize_t n, uint64_t* words) noexcept nogil:
    cdef Groups groups
    groups.left, groups.right, groups.n, groups.words = left, right, n, words
    return groups


cdef inline int flag_width(const item_t* a) noexcept nogil:
    return sizeof(item_t) // 2 if item_t in complex_t else sizeof(item_t)


cdef inline void set_flag(
    int predicate, bint negates, item_t a, item_t b, int width, Flags* flags, Py_ssize_t i
) noexcept nogil:
    cdef bint compares_doubles = (item_t is double or item_t is complex128) and predicate != NONZERO
    cdef bint truth = holds(predicate, a, b)
    cdef Bits64 ones
    ones.bits = ~(<uint64_t>0)
    if negates:
        truth = not truth
    if WANTS_DOUBLE_FLAGS and compares_doubles:
        flags.of_double[i] = ones.value if truth else 0.0
    elif width == 1:
        flags.of_1[i] = -truth
    elif width == 2:
        flags.of_2[i] = -truth
    elif width == 4:
        flags.of_4[i] = -truth
    else:
        flags.of_8[i] = -<int64_t>truth


cdef inline void set_flags(
    int predicate, Form form, bint negates, const item_t* a, const item_t* b, Flags* flags
) noexcept nogil:
    cdef Py_ssize_t a_step = form != SCALAR_LEFT, b_step = form != SCALAR_RIGHT
    cdef int width = flag_width(a)
    # GCC unrolls a loop of at most 16 vectors, and only then do the flags stay in registers.
    cdef Py_ssize_t i, split = min(16 * VECTOR_BYTES // width, 64)
    for i in range(split):
        set_flag(predicate, negates, a[i * a_step], b[i * b_step], width, flags, i)
    for i in range(split, 64):
        set_flag(predicate, negates, a[i * a_step], b[i * b_step], width, flags, i)


cdef inline Py_ssize_t visit_groups(
    int predicate, Form form, bint counts, const item_t* a, Groups groups
) noexcept nogil:
    cdef int width = flag_width(a)
    # Vectors compare for equality, so zeros take an instruction less to count.
    cdef bint negates = counts and predicate == NONZERO
    # A burst has at most 512 bytes of flags, so a round of four cannot overflow the counters.
    cdef Streams streams = streams_over(groups.n, max(8 // <int>sizeof(item_t), 1))
    cdef Items left = groups.left, right = groups.right
    cdef item_t scalar = (<const item_t*>(left.data if form == SCALAR_LEFT else right.data))[0]
    cdef const item_t* b = &scalar
    cdef byte_counts counted = no_counts()
    cdef Py_ssize_t group, total = 0
    cdef Flags flags
    a = b
    while next_burst(&streams):
        if counts and streams.index == 0:
            total += sum_counts(counted)
            counted = no_counts()
        for group in range(streams.start, streams.stop):
            if form != SCALAR_LEFT:
                a = <const item_t*>left.data + 64 * group
            if form != SCALAR_RIGHT:
                b = <const item_t*>right.data + 64 * group
            if not counts and width == 1 and predicate == NONZERO:
                groups.words[group] = nonzero_to_word(<const char*>a)
                continue
            set_flags(predicate, form, negates, a, b, &flags)
            if counts:
                counted = add_flags(counted, <const char*>&flags, width)
            else:
                groups.words[group] = signs_to_word(<const char*>&flags, width)
    total = (total + sum_counts(counted)) // width
    return 64 * groups.n - total if negates else total


cdef inline Py_ssize_t test_in_form(
    int predicate, Form form, const item_t* a, Groups groups
) noexcept nogil:
    if groups.words == NULL:
        return visit_groups(predicate, form, True, a, groups)
    return visit_groups(predicate, form, False, a, groups)


cdef inline Py_ssize_t compare(int predicate, const item_t* a, Groups groups) noexcept nogil:
    if predicate == EQUAL and groups.left.step == 0:
        groups.left, groups.right = groups.right, groups.left
    if groups.right.step == 0:
        return test_in_form(predicate, SCALAR_RIGHT, a, groups)
    if groups.left.step == 0 and predicate != EQUAL:
        return test_in_form(predicate, SCALAR_LEFT, a, groups)
    return test_in_form(predicate, ARRAYS, a, groups)


cdef Py_ssize_t test_items(int predicate, const item_t* a, Groups groups) noexcept nogil:
    """Give each predicate a loop of its own, whose flags then stay in registers."""
    if predicate == LESS:
        return compare(LESS, a, groups)
    if predicate == LESS_EQUAL:
        return compare(LESS_EQUAL, a, groups)
    if predicate == EQUAL:
        return compare(EQUAL, a, groups)
    if predicate == NONZERO:
        return test_in_form(NONZERO, ARRAYS, a, groups)
    if predicate == IS_NAN:
        return test_in_form(IS_NAN, ARRAYS, a, groups)
    if predicate == IS_INF:
        return test_in_form(IS_INF, ARRAYS, a, groups)
    return test_in_form(IS_FINITE, ARRAYS, a, groups)


cdef Py_ssize_t test_groups(int predicate, Kind kind, Groups groups) noexcept nogil:
    cdef const char* a = groups.left.data
    if kind == BOOL:
        return test_items(predicate, <const boolean*>a, groups)
    if kind == INT8:
        return test_items(predicate, <const int8_t*>a, groups)
    if kind == INT16:
        return test_items(predicate, <const int16_t*>a, groups)
    if kind == INT32:
        return test_items(predicate, <const int32_t*>a, groups)
    if kind == INT64:
        return test_items(predicate, <const int64_t*>a, groups)
    if kind == UINT8:
        return test_items(predicate, <const uint8_t*>a, groups)
    if kind == UINT16:
        return test_items(predicate, <const uint16_t*>a, groups)
    if kind == UINT32:
        return test_items(predicate, <const uint32_t*>a, groups)
    if kind == UINT64:
        return test_items(predicate, <const uint64_t*>a, groups)
    if kind == TIME:
        return test_items(predicate, <const time64*>a, groups)
    if kind == FLOAT16:
        return test_items(predicate, <const float16*>a, groups)
    if kind == BFLOAT16:
        return test_items(predicate, <const bfloat16*>a, groups)
    if kind == FLOAT32:
        return test_items(predicate, <const float*>a, groups)
    if kind == FLOAT64:
        return test_items(predicate, <const double*>a, groups)
    if kind == COMPLEX64:
        return test_items(predicate, <const complex64*>a, groups)
    return test_items(predicate, <const complex128*>a, groups)


cdef inline Items skip(Items items, Py_ssize_t n) noexcept nogil:
    return Items(items.data + n * (items.step >> 6), items.step)


cdef inline Items last_group(Items items, Py_ssize_t n, uint128* padded) noexcept nogil:
    """The last n % 64 items, moved to where a whole group of 64 can be read."""
    if items.step == 0:
        return items
    memset(padded, 0, items.step)
    memcpy(padded, skip(items, n & ~63).data, (n & 63) * (items.step >> 6))
    return Items(<const char*>padded, items.step)


cdef uint64_t test_tail(
    int predicate, Kind kind, Items left, Items right, Py_ssize_t n
) noexcept nogil:
    """The truths of the last n % 64 items, with zeros after them."""
    cdef uint128 padded[2][64]
    cdef uint64_t word
    if n >= 64:
        left, right = skip(left, n - 64), skip(right, n - 64)
        test_groups(predicate, kind, groups_of(left, right, 1, &word))
        return word >> (-n & 63)
    left = last_group(left, n, padded[0])
    right = last_group(right, n, padded[1]) if predicate >= LESS else left
    test_groups(predicate, kind, groups_of(left, right, 1, &word))
    return word & low_bits(n)


cdef inline bint is_constant(Items left, Items right) noexcept nogil:
    return left.step == 0 and right.step == 0


cdef void test(
    int predicate, Kind kind, Items left, Items right, Py_ssize_t n, uint64_t* words
) noexcept nogil:
    """Set bit i to predicate(left[i], right[i]). A one-sided predicate takes `left` twice.

    What follows bit n in its word is unspecified.
    """
    if is_constant(left, right):
        memset(words, -<int>test_tail(predicate, kind, left, right, 1), 8 * words_for(n))
        return
    if n >= 64:
        test_groups(predicate, kind, groups_of(left, right, n >> 6, words))
    if n & 63:
        words[n >> 6] = test_tail(predicate, kind, left, right, n)


cdef Py_ssize_t count_truths(
    int predicate, Kind kind, Items left, Items right, Py_ssize_t n
) noexcept nogil:
    """How many bits `test` would set. Adding flags takes about half the work of packing them."""
    cdef size_t address = <size_t>(left.data if left.step else right.data)
    cdef Py_ssize_t head = -address % CACHE_LINE // width_of(kind)
    cdef Py_ssize_t total = 0
    cdef uint64_t word
    if is_constant(left, right):
        return n * test_tail(predicate, kind, left, right, 1)
    if head and n >= 1024:  # a load that straddles two cache lines costs as much as two
        test_groups(predicate, kind, groups_of(left, right, 1, &word))
        total = popcount(word & low_bits(head))
        left, right, n = skip(left, head), skip(right, head), n - head
    if n >= 64:
        total += test_groups(predicate, kind, groups_of(left, right, n >> 6, NULL))
    if n & 63:
        total += popcount(test_tail(predicate, kind, left, right, n))
    return total
