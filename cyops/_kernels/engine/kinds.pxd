# The kernel dtypes, as the kernels know them. leaves/items.pxi gives each its C type.

ctypedef int Kind  # Cython lets no named enum index an array

cdef enum:
    BOOL
    INT8
    INT16
    INT32
    INT64
    UINT8
    UINT16
    UINT32
    UINT64
    TIME
    FLOAT16
    BFLOAT16
    FLOAT32
    FLOAT64
    COMPLEX64
    COMPLEX128
    N_KINDS

cdef enum:
    MAX_WIDTH = 16


cdef inline int width_of(Kind kind) noexcept nogil:
    if kind in (BOOL, INT8, UINT8):
        return 1
    if kind in (INT16, UINT16, FLOAT16, BFLOAT16):
        return 2
    if kind in (INT32, UINT32, FLOAT32):
        return 4
    return 16 if kind == COMPLEX128 else 8


cdef inline bint is_half(Kind kind) noexcept nogil:
    return kind in (FLOAT16, BFLOAT16)


cdef inline bint is_complex(Kind kind) noexcept nogil:
    return kind in (COMPLEX64, COMPLEX128)


cdef inline bint is_inexact(Kind kind) noexcept nogil:
    return kind in (FLOAT32, FLOAT64) or is_half(kind) or is_complex(kind)


cdef inline bint has_nan(Kind kind) noexcept nogil:
    return kind == TIME or is_inexact(kind)


cdef inline Kind part_of(Kind kind) noexcept nogil:
    """The kind of a complex number's two parts; any other kind itself."""
    return FLOAT32 if kind == COMPLEX64 else FLOAT64 if kind == COMPLEX128 else kind
