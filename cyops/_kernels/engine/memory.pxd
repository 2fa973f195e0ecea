# Raw memory, before it is given a type.

from libc.stdint cimport uint8_t


cdef extern from *:
    const bint CHECKED "CYOPS_CHECKS"  # whether this build checks bounds
    void __builtin_prefetch(const void* address, int for_writing, int locality) nogil

cdef enum:
    MAX_AXES = 64
    CACHE_LINE = 64

ctypedef struct Span:
    char* data
    Py_ssize_t n_bytes

ctypedef struct Plane:
    # Strided rows of items, of any alignment. Strides are in bytes.
    char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride

ctypedef struct Part:
    # A place in each thread's scratch, from Job.reserve.
    Py_ssize_t offset
    Py_ssize_t n_bytes

ctypedef struct any_item:
    # Drivers pass on views of this without looking inside. The leaf knows the real type.
    uint8_t first_byte


cdef inline Span claim(char* scratch, Part part) noexcept nogil:
    return Span(scratch + part.offset, part.n_bytes)


cdef inline void report_overrun(Py_ssize_t start, Py_ssize_t n, Py_ssize_t size) noexcept with gil:
    raise IndexError(f"Out of bounds: {n} from {start} on, of {size}")


cdef inline void check_inside(Py_ssize_t start, Py_ssize_t n, Py_ssize_t size) noexcept nogil:
    if CHECKED and not 0 <= start <= start + n <= size:
        report_overrun(start, n, size)


cdef inline Span subspan(Span span, Py_ssize_t start, Py_ssize_t n_bytes) noexcept nogil:
    check_inside(start, n_bytes, span.n_bytes)
    return Span(span.data + start, n_bytes)


cdef inline Py_ssize_t distance(Py_ssize_t stride) noexcept nogil:
    return -stride if stride < 0 else stride


cdef inline void prefetch_later(const char* start, Py_ssize_t n_bytes) noexcept nogil:
    """Fetch any addresses into the L2 cache, which leaves the L1 cache to the work at hand."""
    cdef Py_ssize_t line
    for line in range((n_bytes + CACHE_LINE - 1) // CACHE_LINE):
        __builtin_prefetch(start + line * CACHE_LINE, 0, 2)
