# The item types. Those that C lacks are structs, so that fused code can tell them apart.

ctypedef struct boolean:
    uint8_t byte  # any value but 0 is true

ctypedef struct float16:
    uint16_t bits

ctypedef struct bfloat16:
    uint16_t bits

ctypedef struct time64:
    int64_t ticks  # INT64_MIN is NaT

ctypedef struct complex64:
    float re
    float im

ctypedef struct complex128:
    double re
    double im

ctypedef fused signed_t:
    int8_t
    int16_t
    int32_t
    int64_t

ctypedef fused unsigned_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

ctypedef fused integer_t:
    signed_t
    unsigned_t

ctypedef fused half_t:
    float16
    bfloat16

ctypedef fused complex_t:
    complex64
    complex128

ctypedef fused real_t:
    boolean
    integer_t
    half_t
    float
    double

ctypedef fused item_t:
    real_t
    time64
    complex_t

ctypedef fused viewed_t:
    item_t

# One type of each width, which is all that moving data needs.
ctypedef fused cell_t:
    unsigned_t
    complex128


cdef void export_every_kind() noexcept:
    """The one list of dtypes. Each module's `export` puts a type's leaves in the table."""
    export(<boolean*>NULL, BOOL)
    export(<int8_t*>NULL, INT8)
    export(<int16_t*>NULL, INT16)
    export(<int32_t*>NULL, INT32)
    export(<int64_t*>NULL, INT64)
    export(<uint8_t*>NULL, UINT8)
    export(<uint16_t*>NULL, UINT16)
    export(<uint32_t*>NULL, UINT32)
    export(<uint64_t*>NULL, UINT64)
    export(<time64*>NULL, TIME)
    export(<float16*>NULL, FLOAT16)
    export(<bfloat16*>NULL, BFLOAT16)
    export(<float*>NULL, FLOAT32)
    export(<double*>NULL, FLOAT64)
    export(<complex64*>NULL, COMPLEX64)
    export(<complex128*>NULL, COMPLEX128)


ctypedef union Bits32:
    float value
    uint32_t bits

ctypedef union Bits64:
    double value
    uint64_t bits


cdef inline uint32_t bits_of(float value) noexcept nogil:
    cdef Bits32 both
    both.value = value
    return both.bits


cdef inline uint64_t bits_of_double(double value) noexcept nogil:
    cdef Bits64 both
    both.value = value
    return both.bits


cdef inline float float_from(uint32_t bits) noexcept nogil:
    cdef Bits32 both
    both.bits = bits
    return both.value


cdef inline double double_from(uint64_t bits) noexcept nogil:
    cdef Bits64 both
    both.bits = bits
    return both.value


cdef inline float widen_half(half_t item) noexcept nogil:
    cdef uint32_t bits = item.bits
    cdef uint32_t magnitude = bits & 0x7FFF
    cdef uint32_t normal, tiny, is_tiny
    if half_t is bfloat16:
        return float_from(bits << 16)
    else:
        # Rebias the exponent, twice over for inf and NaN. A subnormal is an integer times 2**-24.
        normal = (magnitude << 13) + ((224 << 23) if magnitude >= 0x7C00 else (112 << 23))
        tiny = bits_of(<float><int32_t>magnitude * <float>(1.0 / 16777216.0))
        is_tiny = -<uint32_t>(magnitude < 0x400)
        return float_from((tiny & is_tiny) | (normal & ~is_tiny) | (bits ^ magnitude) << 16)


cdef inline float as_float(real_t item) noexcept nogil:
    if real_t is boolean:
        return <float>(item.byte != 0)
    elif real_t in half_t:
        return widen_half(item)
    else:
        return <float>item


cdef inline double as_double(real_t item) noexcept nogil:
    if real_t is boolean or real_t in half_t:
        return as_float(item)
    else:
        return <double>item
