# Producers: 64 items in, one word of truths out.

ctypedef union Flags:
    # One flag per item, as wide as the item so that the loop needs no narrowing. The sign counts.
    int8_t of_1[64]
    int16_t of_2[64]
    int32_t of_4[64]
    int64_t of_8[64]
    double of_double[64]


cdef inline uint64_t test_word(int predicate, const item_t* a, const item_t* b) noexcept nogil:
    cdef int width = sizeof(item_t) // 2 if item_t in complex_t else sizeof(item_t)
    cdef bint compares_doubles = (item_t is double or item_t is complex128) and predicate != NONZERO
    cdef Flags flags
    cdef bint truth
    cdef Py_ssize_t i
    if width == 1 and predicate == NONZERO:
        return nonzero_to_word(<const char*>a)
    for i in range(64):
        truth = holds(predicate, a[i], b[i])
        if WANTS_DOUBLE_FLAGS and compares_doubles:
            flags.of_double[i] = -1.0 if truth else 0.0
        elif width == 1:
            flags.of_1[i] = -truth
        elif width == 2:
            flags.of_2[i] = -truth
        elif width == 4:
            flags.of_4[i] = -truth
        else:
            flags.of_8[i] = -<int64_t>truth
    return signs_to_word(<const char*>&flags, width)


cdef inline void test_each_word(
    int predicate, const item_t* a, Items left, Items right, Py_ssize_t n_words, uint64_t* words
) noexcept nogil:
    cdef Streams streams = streams_over(n_words, max(16 // <int>sizeof(item_t), 2))
    cdef uint64_t* word
    cdef const item_t* b
    while next_burst(&streams):
        a = <const item_t*>(left.data + streams.start * left.step)
        b = <const item_t*>(right.data + streams.start * right.step)
        word = words + streams.start
        while word < words + streams.stop:
            word[0] = test_word(predicate, a, b)
            word += 1
            a = <const item_t*>(<const char*>a + left.step)
            b = <const item_t*>(<const char*>b + right.step)


cdef void test_items(
    int predicate, const item_t* a, Items left, Items right, Py_ssize_t n_words, uint64_t* words
) noexcept nogil:
    """Give each predicate a loop of its own, whose flags then stay in registers."""
    if predicate == LESS:
        test_each_word(LESS, a, left, right, n_words, words)
    elif predicate == LESS_EQUAL:
        test_each_word(LESS_EQUAL, a, left, right, n_words, words)
    elif predicate == EQUAL:
        test_each_word(EQUAL, a, left, right, n_words, words)
    elif predicate == NONZERO:
        test_each_word(NONZERO, a, left, right, n_words, words)
    elif predicate == IS_NAN:
        test_each_word(IS_NAN, a, left, right, n_words, words)
    elif predicate == IS_INF:
        test_each_word(IS_INF, a, left, right, n_words, words)
    else:
        test_each_word(IS_FINITE, a, left, right, n_words, words)


cdef void test_words(
    int predicate, Kind kind, Items left, Items right, Py_ssize_t n_words, uint64_t* words
) noexcept nogil:
    cdef const char* a = left.data
    if kind == BOOL:
        test_items(predicate, <const boolean*>a, left, right, n_words, words)
    elif kind == INT8:
        test_items(predicate, <const int8_t*>a, left, right, n_words, words)
    elif kind == INT16:
        test_items(predicate, <const int16_t*>a, left, right, n_words, words)
    elif kind == INT32:
        test_items(predicate, <const int32_t*>a, left, right, n_words, words)
    elif kind == INT64:
        test_items(predicate, <const int64_t*>a, left, right, n_words, words)
    elif kind == UINT8:
        test_items(predicate, <const uint8_t*>a, left, right, n_words, words)
    elif kind == UINT16:
        test_items(predicate, <const uint16_t*>a, left, right, n_words, words)
    elif kind == UINT32:
        test_items(predicate, <const uint32_t*>a, left, right, n_words, words)
    elif kind == UINT64:
        test_items(predicate, <const uint64_t*>a, left, right, n_words, words)
    elif kind == TIME:
        test_items(predicate, <const time64*>a, left, right, n_words, words)
    elif kind == FLOAT16:
        test_items(predicate, <const float16*>a, left, right, n_words, words)
    elif kind == BFLOAT16:
        test_items(predicate, <const bfloat16*>a, left, right, n_words, words)
    elif kind == FLOAT32:
        test_items(predicate, <const float*>a, left, right, n_words, words)
    elif kind == FLOAT64:
        test_items(predicate, <const double*>a, left, right, n_words, words)
    elif kind == COMPLEX64:
        test_items(predicate, <const complex64*>a, left, right, n_words, words)
    else:
        test_items(predicate, <const complex128*>a, left, right, n_words, words)


cdef inline Items last_group(Items items, Py_ssize_t n, int width, uint128* padded) noexcept nogil:
    """The last n % 64 items, moved to where a whole group of 64 can be read."""
    if items.step == 0:
        return items
    memset(padded, 0, 64 * width)
    memcpy(padded, items.data + (n >> 6) * items.step, (n & 63) * width)
    return Items(<const char*>padded, 0)


cdef void test(
    int predicate, Kind kind, Items left, Items right, Py_ssize_t n, uint64_t* words
) noexcept nogil:
    """Set bit i to predicate(left[i], right[i]). A one-sided predicate takes `left` twice.

    What follows bit n in its word is unspecified.
    """
    cdef uint128 padded[2][64]
    if n >= 64:
        test_words(predicate, kind, left, right, n >> 6, words)
    if n & 63:
        left = last_group(left, n, width_of(kind), padded[0])
        right = last_group(right, n, width_of(kind), padded[1]) if predicate >= LESS else left
        test_words(predicate, kind, left, right, 1, words + (n >> 6))
