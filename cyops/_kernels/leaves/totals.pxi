# Sums of floats in twice a double's precision: how they add up, and how answers are read from them.

ctypedef struct Total:
    # A sum of finite items that is too large for a double may yet come back, or give a mean. Then
    # both fields are over 2**64, and they have changed places.
    double rounded
    double lost

ctypedef struct ComplexTotal:
    Total re
    Total im


cdef inline Total added(Total a, Total b) noexcept nogil:
    """Knuth's two-sum, which finds the rounding error of an addition exactly."""
    cdef double rounded = a.rounded + b.rounded
    cdef double part_of_b = rounded - a.rounded
    cdef double error = (a.rounded - (rounded - part_of_b)) + (b.rounded - part_of_b)
    return Total(rounded, a.lost + b.lost + error)


cdef inline Total normalised(Total total) noexcept nogil:
    """The same sum, with as little as can be in `lost`. Beside a true infinity, that is NaN."""
    return added(Total(total.rounded, 0), Total(total.lost if is_finite(total.lost) else 0, 0))


cdef inline bint may_be_huge(double value) noexcept nogil:
    return fabs(value) >= 2.0 ** 959


cdef inline bint is_huge(double value) noexcept nogil:
    """Whether it is finite, and as large as a scaled sum is. No two smaller ones overflow."""
    return may_be_huge(value) & is_finite(value)


cdef inline bint is_scaled(Total total) noexcept nogil:
    return is_huge(total.lost) & (fabs(total.lost) > fabs(total.rounded))


cdef inline Total in_order(Total total) noexcept nogil:
    """Normalised, and still over 2**64 if it is scaled."""
    return Total(total.lost, total.rounded) if is_scaled(total) else normalised(total)


cdef inline double factor_of(Total total) noexcept nogil:
    return 2.0 ** 64 if is_scaled(total) else 1


cdef inline double value_of(Total total) noexcept nogil:
    return in_order(total).rounded * factor_of(total)


cdef inline Total scaled_down(Total total) noexcept nogil:
    if is_scaled(total):
        return in_order(total)
    return Total(total.rounded * 2.0 ** -64, total.lost * 2.0 ** -64)


cdef Total added_safely(Total a, Total b) noexcept nogil:
    """As `added`, with the same bits unless something is huge."""
    cdef Total total = added(a, b)
    cdef double lost = fabs(a.lost) + fabs(b.lost) + fabs(total.lost)
    if is_finite(total.rounded + total.lost) and lost < 2.0 ** 959:
        return total
    total = normalised(added(scaled_down(a), scaled_down(b)))
    if is_finite(total.rounded) and is_inf(total.rounded * 2.0 ** 64):
        return Total(total.lost, total.rounded)
    return Total(total.rounded * 2.0 ** 64, total.lost * 2.0 ** 64)


cdef inline double upper_half(double value) noexcept nogil:
    """Its first 26 bits. The product of two such is exact."""
    return double_from(bits_of_double(value) >> 27 << 27)


cdef inline double quotient_of(Total total, int64_t count) noexcept nogil:
    """A guess of 26 bits, mended by what its exact product with the count leaves."""
    cdef Total near = added(Total(total.rounded, -0.0), Total(total.lost, -0.0))  # x + -0.0 is x
    cdef double n = as_real(count), share = 1 / n, upper = upper_half(n)
    cdef double guess = upper_half(near.rounded * share)
    cdef double rest = near.rounded - guess * upper - guess * (n - upper) + near.lost
    return guess + rest * share if is_finite(rest) else total.rounded * share


cdef inline double mean_of(Total total, int64_t count) noexcept nogil:
    return quotient_of(in_order(total), count) * factor_of(total)


cdef inline bint may_overflow(
    const double* own, const double* others, Py_ssize_t n, double limit
) noexcept nogil:
    """Whether any field of some states is beyond a limit. Reading them as a row vectorises well."""
    cdef int64_t found = 0
    cdef Py_ssize_t i
    for i in range(n):
        found |= -<int64_t>((fabs(own[i]) > limit) | (fabs(others[i]) > limit))
    return found != 0


cdef void add_totals(Total* totals, const Total* others, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    if may_overflow(<double*>totals, <const double*>others, 2 * n, 2.0 ** 959):
        for i in range(n):
            totals[i] = added_safely(totals[i], others[i])
    else:
        for i in range(n):
            totals[i] = added(totals[i], others[i])


cdef void merge_floats(
    Total[::1] totals, const int64_t[::1] counts, const Total[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    if totals.shape[0]:
        add_totals(&totals[0], &others[0], totals.shape[0])


cdef void merge_complex(
    ComplexTotal[::1] totals, const int64_t[::1] counts, const ComplexTotal[::1] others,
    const int64_t[::1] other_counts,
) noexcept nogil:
    if totals.shape[0]:
        add_totals(&totals[0].re, &others[0].re, 2 * totals.shape[0])


cdef void float_sums(
    const Total[::1] totals, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t any_huge = 0
    for i in range(out.shape[0]):
        any_huge |= -<int64_t>may_be_huge(totals[i].lost)
        out[i] = normalised(totals[i]).rounded
    for i in range(out.shape[0] if any_huge else 0):  # some sum may be scaled
        out[i] = value_of(totals[i])


cdef void float_means(
    const Total[::1] totals, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t any_huge = 0
    for i in range(out.shape[0]):
        any_huge |= -<int64_t>may_be_huge(totals[i].lost)
        out[i] = quotient_of(totals[i], counts[i])
    for i in range(out.shape[0] if any_huge else 0):  # some sum may be scaled
        out[i] = mean_of(totals[i], counts[i])


cdef void single_means(
    const Total[::1] totals, const int64_t[::1] counts, Options options, double[::1] out
) noexcept nogil:
    """Those of float32 are never scaled, and will be rounded to far fewer bits."""
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = normalised(totals[i]).rounded / as_real(counts[i])


cdef void complex_sums(
    const ComplexTotal[::1] totals, const int64_t[::1] counts, Options options, complex128[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = complex128(value_of(totals[i].re), value_of(totals[i].im))


cdef void complex_means(
    const ComplexTotal[::1] totals, const int64_t[::1] counts, Options options, complex128[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = complex128(mean_of(totals[i].re, counts[i]), mean_of(totals[i].im, counts[i]))
