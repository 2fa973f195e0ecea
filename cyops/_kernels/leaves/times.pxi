# Arithmetic on the ticks of datetime64 and timedelta64. NaT stays NaT.

cdef inline int64_t wrapping_product(int64_t a, int64_t b) noexcept nogil:
    return <int64_t>(<uint64_t>a * <uint64_t>b)


cdef inline int64_t wrapping_sum(int64_t a, int64_t b) noexcept nogil:
    return <int64_t>(<uint64_t>a + <uint64_t>b)


cdef inline int64_t floor_quotient(int64_t a, int64_t positive) noexcept nogil:
    return a // positive - (a % positive < 0)


cdef inline int64_t days_before(int64_t month) noexcept nogil:
    """The days from January 1970 to the start of the month that many later."""
    # The calendar repeats every 400 years. Counting from March 2000 puts each leap day last.
    cdef int64_t cycles = floor_quotient(month, 4800)
    cdef int64_t months = month - cycles * 4800 + 4800 - 362
    cdef int64_t years = months // 12
    cdef int64_t days = 365 * years + years // 4 - years // 100 + years // 400
    days += (153 * (months % 12) + 2) // 5 + 11017
    return (cycles - 1) * 146097 + days


cdef inline int64_t scaled(int64_t ticks, TickScale scale) noexcept nogil:
    """Exact modulo 2**64. A wrapped number cannot be divided, so whole periods go apart."""
    cdef int64_t period = 4800 * scale.denominator, days, periods, whole
    if not scale.months:
        ticks = wrapping_product(ticks, scale.numerator)
        return ticks if scale.denominator == 1 else floor_quotient(ticks, scale.denominator)
    periods = ticks // 4800 if scale.denominator == 1 else ticks // period
    days = days_before((ticks - periods * period) * scale.months)
    whole = wrapping_product(periods, wrapping_product(146097 * scale.months, scale.numerator))
    if scale.denominator == 1:
        return wrapping_sum(whole, wrapping_product(days, scale.numerator))
    whole = wrapping_sum(whole, wrapping_product(days, scale.numerator // scale.denominator))
    days *= scale.numerator % scale.denominator
    return wrapping_sum(whole, floor_quotient(days, scale.denominator))


cdef void rescale(const time64[::1] times, TickScale scale, int64_t[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(times.shape[0]):
        out[i] = INT64_MIN if is_nan(times[i]) else scaled(times[i].ticks, scale)


cdef inline double rough_factor(TickScale scale) noexcept nogil:
    cdef double days = scale.months * (146097.0 / 4800) if scale.months else 1
    return days * scale.numerator / scale.denominator


cdef void compare_times(
    const time64[::1] a, TickScale a_scale, const time64[::1] b, TickScale b_scale, float[::1] signs
) noexcept nogil:
    """The sign of a - b in a common unit, even where that unit cannot hold them.

    Doubles tell apart times that are far apart, and for the others a wrapped difference is exact.
    """
    cdef double a_factor = rough_factor(a_scale), b_factor = rough_factor(b_scale), gap
    cdef Py_ssize_t i, a_step = a.shape[0] > 1, b_step = b.shape[0] > 1
    cdef time64 x, y
    for i in range(signs.shape[0]):
        x, y = a[i * a_step], b[i * b_step]
        gap = x.ticks * a_factor - y.ticks * b_factor
        if fabs(gap) < <double>((<int64_t>1) << 62):
            gap = <int64_t>(<uint64_t>scaled(x.ticks, a_scale) - <uint64_t>scaled(y.ticks, b_scale))
        signs[i] = NAN if is_nan(x) | is_nan(y) else <float>((gap > 0) - (gap < 0))


cdef inline void add_stepped(
    TimeSum how, const int64_t[::1] a, int a_step, const int64_t[::1] b, int b_step,
    int64_t[::1] out,
) noexcept nogil:
    cdef int64_t negation = -<int64_t>how.subtracts, checks = -<int64_t>how.overflows_to_nat
    cdef int64_t x = a[0], y = b[0], term, total
    cdef bint is_lost
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        x, y = a[i] if a_step else x, b[i] if b_step else y
        term = wrapping_sum(y ^ negation, -negation)
        total = wrapping_sum(x, term)
        is_lost = ((x ^ total) & (term ^ total) & checks) < 0
        out[i] = INT64_MIN if (x == INT64_MIN) | (y == INT64_MIN) | is_lost else total


cdef void add_times(
    TimeSum how, const int64_t[::1] a, const int64_t[::1] b, int64_t[::1] out
) noexcept nogil:
    if a.shape[0] < out.shape[0]:
        add_stepped(how, a, 0, b, 1, out)
    elif b.shape[0] < out.shape[0]:
        add_stepped(how, a, 1, b, 0, out)
    else:
        add_stepped(how, a, 1, b, 1, out)


cdef void export_times() noexcept:
    leaves.rescale = <Rescale>rescale
    leaves.compare_times = <CompareTimes>compare_times
    leaves.add_times = <AddTimes>add_times
