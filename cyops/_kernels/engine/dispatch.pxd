# The boundary between the drivers, which are compiled once, and the leaves, which are compiled
# once for each SIMD tier. A leaf works on one cache-sized tile, so the indirect call is free.

from libc.stdint cimport int64_t, uint16_t, uint64_t

cdef enum:
    MAX_AXES = 64
    CACHE_LINE = 64
    # Hits are turned into coordinates this many at a time, to stay in the L1 cache.
    BATCH = 512
    # How many offsets past the last hit `decode` may write.
    DECODE_SLACK = 64

cdef enum Kind:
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

# The instructions of a condition's program. Those up to EQUAL are tests that leaves evaluate.
cpdef enum:
    NONZERO
    IS_NAN
    IS_INF
    IS_FINITE
    LESS
    LESS_EQUAL
    EQUAL
    NEVER
    NOT
    AND
    OR
    XOR

# What to report of each lane.
cpdef enum:
    COUNT
    FIRST
    LAST
    NONE  # whether it has no hit; the one answer that is a bool, not an int64


ctypedef struct Items:
    # Aligned, native items. `step` is the distance in bytes from one group of 64 to the next:
    # 0 marks a scalar, which fills one group so that a loop can also take it as an array.
    const char* data
    Py_ssize_t step


ctypedef struct Plane:
    # Strided rows of items, of any alignment. Strides are in bytes.
    char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride


ctypedef struct Leaves:
    # leaves/tests.pxi
    void (*test)(int, Kind, Items, Items, Py_ssize_t, uint64_t*) noexcept nogil
    Py_ssize_t (*count_truths)(int, Kind, Items, Items, Py_ssize_t) noexcept nogil
    # leaves/bitmaps.pxi
    void (*combine)(int, uint64_t*, const uint64_t*, Py_ssize_t) noexcept nogil
    Py_ssize_t (*count_bits)(const uint64_t*, Py_ssize_t, Py_ssize_t) noexcept nogil
    Py_ssize_t (*first_bit)(const uint64_t*, Py_ssize_t, Py_ssize_t) noexcept nogil
    Py_ssize_t (*last_bit)(const uint64_t*, Py_ssize_t, Py_ssize_t) noexcept nogil
    # leaves/lanes.pxi
    void (*fold_lanes)(
        int, const uint64_t*, Py_ssize_t, Py_ssize_t, Py_ssize_t, int64_t, char*
    ) noexcept nogil
    # leaves/indices.pxi
    Py_ssize_t (*decode)(const uint64_t*, Py_ssize_t, Py_ssize_t, bint, uint16_t*) noexcept nogil
    void (*unravel)(uint16_t*, Py_ssize_t, int, const Py_ssize_t*, uint16_t*) noexcept nogil
    void (*write_indices)(
        int, Plane, Py_ssize_t, int, const uint16_t*, const Py_ssize_t*
    ) noexcept nogil
    # leaves/selection.pxi
    void (*blend)(int, const uint64_t*, Items, Items, Py_ssize_t, char*) noexcept nogil
    Py_ssize_t (*compress)(
        int, const uint64_t*, Py_ssize_t, Py_ssize_t, const char*, char*
    ) noexcept nogil
    void (*take)(
        Py_ssize_t, const char*, const Py_ssize_t*, Py_ssize_t, char*, Py_ssize_t
    ) noexcept nogil
    void (*mask_bytes)(const char*, const char*, Py_ssize_t, char*) noexcept nogil
    # leaves/moves.pxi
    void (*copy_plane)(int, Plane, Plane, Py_ssize_t, Py_ssize_t) noexcept nogil
    void (*swap_bytes)(int, const char*, Py_ssize_t, char*) noexcept nogil
    # leaves/conversions.pxi
    void (*convert)(Kind, Kind, const char*, Py_ssize_t, char*) noexcept nogil
    # leaves/sums.pxi
    void (*add_rows)(Kind, Plane, Py_ssize_t, Py_ssize_t, char*) noexcept nogil


cdef inline Py_ssize_t distance(Py_ssize_t stride) noexcept nogil:
    return -stride if stride < 0 else stride


cdef inline int width_of(Kind kind) noexcept nogil:
    if kind in (BOOL, INT8, UINT8):
        return 1
    if kind in (INT16, UINT16, FLOAT16, BFLOAT16):
        return 2
    if kind in (INT32, UINT32, FLOAT32):
        return 4
    return 16 if kind == COMPLEX128 else 8


cdef inline Kind part_of(Kind kind) noexcept nogil:
    """The kind of a complex number's two parts; any other kind itself."""
    return FLOAT32 if kind == COMPLEX64 else FLOAT64 if kind == COMPLEX128 else kind


cdef Leaves leaves
