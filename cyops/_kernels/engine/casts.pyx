"""Converts a tile from one kernel dtype to another, as NumPy's astype would."""

cimport numpy as cnp
from libc.stdint cimport INT64_MIN, int64_t, uint64_t

from .dispatch cimport *

cnp.import_array()


cdef Kind kind_of(cnp.dtype dtype) noexcept:
    cdef int width = dtype.itemsize
    cdef int doublings = (width > 1) + (width > 2) + (width > 4)
    if cnp.PyTypeNum_ISUSERDEF(dtype.type_num):
        return BFLOAT16
    if dtype.kind == c"b":
        return BOOL
    if dtype.kind == c"i":
        return <Kind>(INT8 + doublings)
    if dtype.kind == c"u":
        return <Kind>(UINT8 + doublings)
    if dtype.kind == c"f":
        return FLOAT16 if width == 2 else FLOAT32 if width == 4 else FLOAT64
    if dtype.kind == c"c":
        return COMPLEX64 if width == 8 else COMPLEX128
    return TIME


cdef int plan_cast(Cast* cast, cnp.dtype source, cnp.dtype target) except -1:
    cast[0] = Cast(kind_of(source), kind_of(target), 0, 1, 1)
    if cast.source == TIME and cast.target == TIME and source is not target and source != target:
        from .time_units import tick_scale

        cast.months, cast.numerator, cast.denominator = tick_scale(source, target)
    return 0


cdef inline int64_t wrapping_product(int64_t a, int64_t b) noexcept nogil:
    return <int64_t>(<uint64_t>a * <uint64_t>b)


cdef inline int64_t floor_quotient(int64_t a, int64_t positive) noexcept nogil:
    return a // positive - (a % positive < 0)


cdef inline int64_t days_before(int64_t month) noexcept nogil:
    """The days from January 1970 to the start of the month that many later."""
    # The calendar repeats every 400 years. Counting from March 2000 puts each leap day last.
    cdef int64_t cycles = floor_quotient(month, 4800)
    cdef int64_t months = <int64_t>(<uint64_t>month - <uint64_t>cycles * 4800) + 4800 - 362
    cdef int64_t years = months // 12
    cdef int64_t days = 365 * years + years // 4 - years // 100 + years // 400
    days += (153 * (months % 12) + 2) // 5 + 11017
    return <int64_t>(<uint64_t>(cycles - 1) * 146097 + <uint64_t>days)


cdef void rescale(
    const Cast* cast, const int64_t* ticks, Py_ssize_t n, int64_t* out
) noexcept nogil:
    cdef int64_t months = cast.months, numerator = cast.numerator, denominator = cast.denominator
    cdef int64_t value
    cdef Py_ssize_t i
    for i in range(n):
        value = days_before(wrapping_product(ticks[i], months)) if months else ticks[i]
        value = wrapping_product(value, numerator)
        if denominator != 1:
            value = floor_quotient(value, denominator)
        out[i] = INT64_MIN if ticks[i] == INT64_MIN else value


cdef inline Kind step_towards(Kind kind, Kind target) noexcept nogil:
    if kind == part_of(kind) and kind != part_of(target) and target != part_of(target):
        return part_of(target)
    # NumPy rounds a double to float16 directly; all else reaches a half through float32.
    if target in (FLOAT16, BFLOAT16) and kind != FLOAT32:
        return FLOAT16 if kind == FLOAT64 and target == FLOAT16 else FLOAT32
    return target


cdef const char* apply_cast(
    const Cast* cast, const char* items, Py_ssize_t n, char* buffer, char* spare
) noexcept nogil:
    """Convert n items, alternating between two buffers. `spare` may be where they are now."""
    cdef Kind kind = cast.source
    cdef Kind step
    if rescales(cast):
        rescale(cast, <const int64_t*>items, n, <int64_t*>buffer)
        return buffer
    while kind != cast.target:
        step = step_towards(kind, cast.target)
        leaves.convert(kind, step, items, n, buffer)
        items, kind = buffer, step
        buffer, spare = spare, buffer
    return items
