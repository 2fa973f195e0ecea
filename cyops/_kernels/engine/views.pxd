# The views that drivers make. Each is as long as its memory really is, or is checked against that.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from .memory cimport Plane, Span, any_item, check_inside

ctypedef fused viewed_t:
    any_item
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    int32_t
    int64_t

include "views.pxi"


cdef inline any_item[::1] as_items(Span span, Py_ssize_t n, int width) noexcept nogil:
    """The first n items of a span, for a leaf that takes items of this width."""
    check_inside(0, n * width, span.n_bytes)
    return view(<any_item*>span.data, n)


cdef inline uint64_t[::1] as_words(Span span) noexcept nogil:
    return view(<uint64_t*>span.data, span.n_bytes // 8)


cdef inline int64_t[::1] as_integers(Span span) noexcept nogil:
    return view(<int64_t*>span.data, span.n_bytes // 8)


cdef inline uint16_t[::1] as_offsets(Span span) noexcept nogil:
    return view(<uint16_t*>span.data, span.n_bytes // 2)


cdef inline uint8_t[::1] as_bytes(Span span) noexcept nogil:
    return view(<uint8_t*>span.data, span.n_bytes)
