# The truth of each test on single items. None has a branch, so loops over them vectorise.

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


cdef inline bint holds(Predicate predicate, item_t a, item_t b) noexcept nogil:
    if predicate == LESS:
        return is_less(a, b)
    if predicate == LESS_EQUAL:
        return is_less_equal(a, b)
    if predicate == EQUAL:
        return is_equal(a, b)
    if predicate == NONZERO:
        return is_nonzero(a)
    if predicate == IS_NAN:
        return is_nan(a)
    return is_inf(a) if predicate == IS_INF else is_finite(a)
