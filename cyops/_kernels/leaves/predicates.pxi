# Producers: 64 items in, one word of truths out. Every predicate is free of branches, so the
# compiler vectorises the loops of test_items.

ctypedef union Flags:
    # One flag per item, as wide as the item so that the loop needs no narrowing. The sign counts.
    int8_t of_1[64]
    int16_t of_2[64]
    int32_t of_4[64]
    int64_t of_8[64]
    double of_double[64]


cdef inline int16_t magnitude(half_t item) noexcept nogil:
    return item.bits & 0x7FFF


cdef inline int16_t infinity(half_t item) noexcept nogil:
    return 0x7C00 if half_t is float16 else 0x7F80


cdef inline int16_t rank(half_t item) noexcept nogil:
    """An integer that orders as the number does, with both zeros at 0."""
    cdef int16_t sign = (<int16_t>item.bits) >> 15
    return (magnitude(item) ^ sign) - sign


cdef inline bint is_nonzero(item_t a) noexcept nogil:
    # Floats go by their bits, so a thread that flushes subnormals to zero still sees them.
    if item_t is boolean:
        return a.byte != 0
    elif item_t is time64:
        return a.ticks != 0
    elif item_t in half_t:
        return magnitude(a) != 0
    elif item_t is float:
        return bits_of(a) << 1 != 0
    elif item_t is double:
        return bits_of_double(a) << 1 != 0
    elif item_t in complex_t:
        return is_nonzero(a.re) | is_nonzero(a.im)
    else:
        return a != 0


cdef inline bint is_nan(item_t a) noexcept nogil:
    if item_t is time64:
        return a.ticks == INT64_MIN
    elif item_t in half_t:
        return magnitude(a) > infinity(a)
    elif item_t is float or item_t is double:
        return a != a
    elif item_t in complex_t:
        return (a.re != a.re) | (a.im != a.im)
    else:
        return False


cdef inline bint is_inf(item_t a) noexcept nogil:
    if item_t in half_t:
        return magnitude(a) == infinity(a)
    elif item_t is float:
        return fabsf(a) == INFINITY
    elif item_t is double:
        return fabs(a) == INFINITY
    elif item_t in complex_t:
        return is_inf(a.re) | is_inf(a.im)
    else:
        return False


cdef inline bint is_finite(item_t a) noexcept nogil:
    if item_t is time64:
        return a.ticks != INT64_MIN
    elif item_t in half_t:
        return magnitude(a) < infinity(a)
    elif item_t is float:
        return fabsf(a) < INFINITY
    elif item_t is double:
        return fabs(a) < INFINITY
    elif item_t in complex_t:
        return is_finite(a.re) & is_finite(a.im)
    else:
        return True


cdef inline bint are_numbers(half_t a, half_t b) noexcept nogil:
    return max(magnitude(a), magnitude(b)) <= infinity(a)


cdef inline bint is_left_of(complex_t a, complex_t b) noexcept nogil:
    """NumPy orders by the real part first, unless an imaginary part is NaN."""
    return (a.re < b.re) & (a.im == a.im) & (b.im == b.im)


cdef inline bint is_less(item_t a, item_t b) noexcept nogil:
    if item_t is boolean:
        return (a.byte == 0) & (b.byte != 0)
    elif item_t is time64:
        return (a.ticks < b.ticks) & (a.ticks != INT64_MIN)
    elif item_t in half_t:
        return (rank(a) < rank(b)) & are_numbers(a, b)
    elif item_t in complex_t:
        return is_left_of(a, b) | ((a.re == b.re) & (a.im < b.im))
    else:
        return a < b


cdef inline bint is_less_equal(item_t a, item_t b) noexcept nogil:
    if item_t is boolean:
        return (a.byte == 0) | (b.byte != 0)
    elif item_t is time64:
        return (a.ticks <= b.ticks) & (a.ticks != INT64_MIN)
    elif item_t in half_t:
        return (rank(a) <= rank(b)) & are_numbers(a, b)
    elif item_t in complex_t:
        return is_left_of(a, b) | ((a.re == b.re) & (a.im <= b.im))
    else:
        return a <= b


cdef inline bint is_equal(item_t a, item_t b) noexcept nogil:
    if item_t is boolean:
        return (a.byte == 0) == (b.byte == 0)
    elif item_t is time64:
        return (a.ticks == b.ticks) & (a.ticks != INT64_MIN)
    elif item_t in half_t:
        return (rank(a) == rank(b)) & (magnitude(a) <= infinity(a))
    elif item_t in complex_t:
        return (a.re == b.re) & (a.im == b.im)
    else:
        return a == b


cdef inline int flag_width(const item_t* items) noexcept nogil:
    return sizeof(item_t) // 2 if item_t in complex_t else sizeof(item_t)


cdef inline void flag(Flags* flags, const item_t* items, Py_ssize_t i, bint truth) noexcept nogil:
    if item_t is double or item_t is complex128:
        # With SSE2 alone, GCC vectorises a comparison of doubles only into doubles.
        flags.of_double[i] = -1.0 if truth else 0.0
    elif flag_width(items) == 1:
        flags.of_1[i] = -truth
    elif flag_width(items) == 2:
        flags.of_2[i] = -truth
    elif flag_width(items) == 4:
        flags.of_4[i] = -truth
    else:
        flags.of_8[i] = -<int64_t>truth


cdef void test_items(
    int predicate, const item_t* a, Items left, Items right, Py_ssize_t n_words, uint64_t* words
) noexcept nogil:
    cdef const item_t* b = <const item_t*>right.data
    cdef Flags flags
    cdef Py_ssize_t word, i
    for word in range(n_words):
        if predicate == LESS:
            for i in range(64):
                flag(&flags, a, i, is_less(a[i], b[i]))
        elif predicate == LESS_EQUAL:
            for i in range(64):
                flag(&flags, a, i, is_less_equal(a[i], b[i]))
        elif predicate == EQUAL:
            for i in range(64):
                flag(&flags, a, i, is_equal(a[i], b[i]))
        elif predicate == NONZERO:
            for i in range(64):
                flag(&flags, a, i, is_nonzero(a[i]))
        elif predicate == IS_NAN:
            for i in range(64):
                flag(&flags, a, i, is_nan(a[i]))
        elif predicate == IS_INF:
            for i in range(64):
                flag(&flags, a, i, is_inf(a[i]))
        else:
            for i in range(64):
                flag(&flags, a, i, is_finite(a[i]))
        words[word] = signs_to_word(<const char*>&flags, flag_width(a))
        a = <const item_t*>(<const char*>a + left.step)
        b = <const item_t*>(<const char*>b + right.step)


cdef void test_words(
    int predicate, Kind kind, Items left, Items right, Py_ssize_t n_words, uint64_t* words
) noexcept nogil:
    cdef const char* a = left.data
    cdef Py_ssize_t word
    if predicate == NONZERO and width_of(kind) == 1:
        for word in range(n_words):
            words[word] = nonzero_to_word(a + word * left.step)
    elif kind == BOOL:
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
    test_words(predicate, kind, left, right, n >> 6, words)
    if n & 63:
        left = last_group(left, n, width_of(kind), padded[0])
        right = last_group(right, n, width_of(kind), padded[1]) if predicate >= LESS else left
        test_words(predicate, kind, left, right, 1, words + (n >> 6))
