# Single steps between kinds. casts.pyx chains them, which keeps their number small.

cdef extern from "simd/widen.h" nogil:
    const bint CAN_WIDEN_FOUR
    void widen_four(void* out, const void* items, int width, bint is_signed, bint to_doubles)

ctypedef fused wide_t:
    int32_t
    int64_t
    uint32_t
    uint64_t
    float
    double


cdef inline double odd_double(wide_t item) noexcept nogil:
    """Of an integer that a double cannot hold, one bit stands for all the lowest."""
    if wide_t is int64_t or wide_t is uint64_t:
        if fabs(<double>item) >= 2.0 ** 53 and item & 0x7FF:
            return <double>(item & ~(<wide_t>0x7FF) | 0x800)
    return <double>item


cdef inline float round_to_odd(double value) noexcept nogil:
    """Narrow so that a second rounding, to a half, gives what a single one would have."""
    cdef float nearest = <float>value
    cdef bint inexact = (nearest < value) | (nearest > value)
    return float_from((bits_of(nearest) - (fabsf(nearest) > fabs(value))) | inexact)


cdef inline uint16_t float16_bits(float value) noexcept nogil:
    cdef uint32_t size = bits_of(value) & <uint32_t>0x7FFFFFFF
    cdef uint32_t bits
    if size > 0x7F800000:
        bits = 0x7E00
    elif size >= 0x47800000:  # 2**16
        bits = 0x7C00
    elif size < 0x38800000:  # 2**-14; adding 0.5 leaves the subnormal's bits, rounded
        bits = bits_of(float_from(size) + <float>0.5) - 0x3F000000
    else:
        bits = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13
    return <uint16_t>(bits | (bits_of(value) ^ size) >> 16)


cdef inline uint16_t bfloat16_bits(float value) noexcept nogil:
    cdef uint32_t bits = bits_of(value)
    if value != value:
        return <uint16_t>(bits >> 16 | 0x40)
    return <uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)


cdef void to_bool(const item_t[::1] items, uint8_t[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        out[i] = is_nonzero(items[i])


cdef void from_bool(const boolean[::1] items, unsigned_t[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        out[i] = items[i].byte != 0


cdef inline Py_ssize_t widen(
    const integer_t[::1] items, char* out, bint to_doubles
) noexcept nogil:
    """To 8 bytes, if the tier has a quicker way than the compiler's. Returns how many it did."""
    cdef Py_ssize_t group, i, at, n_groups = items.shape[0] // 16
    cdef int width = sizeof(integer_t)
    if not (CAN_WIDEN_FOUR and (width <= 2 or (integer_t is int64_t and to_doubles))):
        return 0
    for group in range(n_groups):
        for i in range(4):
            at = 16 * group + 4 * i
            widen_four(out + 8 * at, address(items, at, 4), width, <integer_t>-1 < 0, to_doubles)
    return 16 * n_groups


cdef void wrap(const integer_t[::1] items, unsigned_t[::1] out) noexcept nogil:
    """The bits are the same for a signed target."""
    cdef Py_ssize_t i, n_done = 0
    if unsigned_t is uint64_t:
        n_done = widen(items, <char*>address(out, 0, items.shape[0]), False)
    for i in range(n_done, items.shape[0]):
        out[i] = <unsigned_t>items[i]


cdef void truncate(const floating[::1] items, integer_t[::1] out) noexcept nogil:
    """What does not fit wraps, by way of a signed type. In plain C, tiers would differ."""
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        if sizeof(integer_t) < 4:
            out[i] = <integer_t><int32_t>items[i]
        elif integer_t is uint32_t:
            out[i] = <uint32_t><int32_t>items[i] if items[i] < 0 else <uint32_t>items[i]
        elif integer_t is uint64_t:
            out[i] = <uint64_t><int64_t>items[i] if items[i] < 0 else <uint64_t>items[i]
        else:
            out[i] = <integer_t>items[i]


cdef void to_float(const real_t[::1] items, floating[::1] out) noexcept nogil:
    cdef Py_ssize_t i, n_done = 0
    if real_t in integer_t and floating is double:
        n_done = widen(items, <char*>address(out, 0, items.shape[0]), True)
    for i in range(n_done, items.shape[0]):
        out[i] = as_float(items[i]) if floating is float else as_double(items[i])


cdef void to_half(const wide_t[::1] items, half_t[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    cdef float single
    for i in range(items.shape[0]):
        single = items[i] if wide_t is float else round_to_odd(odd_double(items[i]))
        out[i].bits = float16_bits(single) if half_t is float16 else bfloat16_bits(single)


cdef void to_complex(const floating[::1] items, complex_t[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        out[i].re, out[i].im = items[i], 0


cdef void real_part(const complex_t[::1] items, floating[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        out[i] = items[i].re


cdef void widen_complex(const complex64[::1] items, complex128[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        out[i].re, out[i].im = items[i].re, items[i].im


cdef void narrow_complex(const complex128[::1] items, complex64[::1] out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        out[i].re, out[i].im = items[i].re, items[i].im


cdef void export_conversions(const item_t* item, Kind kind) noexcept:
    cdef Convert* to = leaves.convert[kind]
    to[BOOL] = <Convert>to_bool[item_t]
    if item_t in real_t:
        to[FLOAT32] = <Convert>to_float[item_t, float]
        to[FLOAT64] = <Convert>to_float[item_t, double]
    if item_t in wide_t:
        to[FLOAT16] = <Convert>to_half[item_t, float16]
        to[BFLOAT16] = <Convert>to_half[item_t, bfloat16]
    if item_t in integer_t:
        to[INT8] = to[UINT8] = <Convert>wrap[item_t, uint8_t]
        to[INT16] = to[UINT16] = <Convert>wrap[item_t, uint16_t]
        to[INT32] = to[UINT32] = <Convert>wrap[item_t, uint32_t]
        to[INT64] = to[UINT64] = to[TIME] = <Convert>wrap[item_t, uint64_t]
        leaves.convert[FLOAT32][kind] = <Convert>truncate[float, item_t]
        leaves.convert[FLOAT64][kind] = <Convert>truncate[double, item_t]
    elif item_t is boolean:
        to[INT8] = to[UINT8] = <Convert>from_bool[uint8_t]
        to[INT16] = to[UINT16] = <Convert>from_bool[uint16_t]
        to[INT32] = to[UINT32] = <Convert>from_bool[uint32_t]
        to[INT64] = to[UINT64] = to[TIME] = <Convert>from_bool[uint64_t]
    elif item_t is time64:
        to[INT64] = <Convert>wrap[int64_t, uint64_t]
    elif item_t is float or item_t is double:
        to[COMPLEX64] = <Convert>to_complex[item_t, complex64]
        to[COMPLEX128] = <Convert>to_complex[item_t, complex128]
    elif item_t in complex_t:
        to[FLOAT32] = <Convert>real_part[item_t, float]
        to[FLOAT64] = <Convert>real_part[item_t, double]
        if item_t is complex64:
            to[COMPLEX128] = <Convert>widen_complex
        else:
            to[COMPLEX64] = <Convert>narrow_complex
