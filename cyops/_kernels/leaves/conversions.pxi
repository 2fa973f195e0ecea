# Single steps between kinds. casts.pyx chains them, which keeps their number small.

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


cdef void convert_integers(const real_t* items, Py_ssize_t n, unsigned_t* out) noexcept nogil:
    cdef Py_ssize_t i
    if real_t is boolean:
        for i in range(n):
            out[i] = items[i].byte != 0
    elif real_t not in half_t and real_t is not float and real_t is not double:
        for i in range(n):
            out[i] = <unsigned_t>items[i]


cdef void convert_floats(
    const floating* items, Kind target, Py_ssize_t n, char* out
) noexcept nogil:
    cdef Py_ssize_t i
    if target == FLOAT16:
        for i in range(n):
            (<uint16_t*>out)[i] = float16_bits(round_to_odd(items[i]))
    elif target == BFLOAT16:
        for i in range(n):
            (<uint16_t*>out)[i] = bfloat16_bits(round_to_odd(items[i]))
    else:
        for i in range(n):
            (<floating*>out)[2 * i] = items[i]
            (<floating*>out)[2 * i + 1] = 0


cdef void convert_items(const real_t* items, Kind target, Py_ssize_t n, char* out) noexcept nogil:
    cdef Py_ssize_t i
    if target == FLOAT32:
        for i in range(n):
            (<float*>out)[i] = as_float(items[i])
    elif target == FLOAT64:
        for i in range(n):
            (<double*>out)[i] = as_double(items[i])
    elif real_t is float or real_t is double:
        convert_floats(items, target, n, out)
    elif width_of(target) == 1:
        convert_integers(items, n, <uint8_t*>out)
    elif width_of(target) == 2:
        convert_integers(items, n, <uint16_t*>out)
    elif width_of(target) == 4:
        convert_integers(items, n, <uint32_t*>out)
    else:
        convert_integers(items, n, <uint64_t*>out)


cdef void convert(
    Kind kind, Kind target, const char* items, Py_ssize_t n, char* out
) noexcept nogil:
    """Convert reals to float32 or float64, integers to integers, or those two floats to a half
    or to their own complex kind. Also converts between the two complex kinds.
    """
    if kind != part_of(kind):
        kind, target, n = part_of(kind), part_of(target), 2 * n
    if kind == BOOL:
        convert_items(<const boolean*>items, target, n, out)
    elif kind == INT8:
        convert_items(<const int8_t*>items, target, n, out)
    elif kind == INT16:
        convert_items(<const int16_t*>items, target, n, out)
    elif kind == INT32:
        convert_items(<const int32_t*>items, target, n, out)
    elif kind == INT64:
        convert_items(<const int64_t*>items, target, n, out)
    elif kind == UINT8:
        convert_items(<const uint8_t*>items, target, n, out)
    elif kind == UINT16:
        convert_items(<const uint16_t*>items, target, n, out)
    elif kind == UINT32:
        convert_items(<const uint32_t*>items, target, n, out)
    elif kind == UINT64:
        convert_items(<const uint64_t*>items, target, n, out)
    elif kind == FLOAT16:
        convert_items(<const float16*>items, target, n, out)
    elif kind == BFLOAT16:
        convert_items(<const bfloat16*>items, target, n, out)
    elif kind == FLOAT32:
        convert_items(<const float*>items, target, n, out)
    else:
        convert_items(<const double*>items, target, n, out)
