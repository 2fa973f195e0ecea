from libc.stdint cimport uint64_t

from .casts cimport changes_items
from .memory cimport Span, subspan
from .space cimport Box, Operand

cdef void copy_strided(
    const Box* box,
    int width,
    char* out,
    const Py_ssize_t* out_strides,
    const char* source,
    const Py_ssize_t* strides,
) noexcept nogil
cdef Span gather(const Operand* operand, const Box* box, Span buffer) noexcept nogil
cdef Span load(const Operand* operand, const Box* box, Span buffer) noexcept nogil
cdef Span load_first(const Operand* operand, const Box* box, Span buffer) noexcept nogil
cdef void store(const Operand* operand, const Box* box, Span items, Span buffer) noexcept nogil
cdef void store_hits(
    const Operand* operand, const Box* box, const uint64_t[::1] bits, Span items, Span buffer
) noexcept nogil
cdef void copy_box(
    const Operand* source, const Operand* out, const Box* box, Span buffer
) noexcept nogil


cdef inline bint converts(const Operand* source, const Operand* out) noexcept nogil:
    """Whether copying from one operand to another needs a buffer."""
    return source.swapped != out.swapped or changes_items(&source.cast)


cdef inline char* locate(const Operand* operand, const Box* box) noexcept nogil:
    """The address of a box's first item."""
    cdef Py_ssize_t offset = 0
    cdef int axis
    for axis in range(box.ndim):
        offset += box.start[axis] * operand.strides[axis]
    return operand.data + offset


cdef inline bint has_pitch(const Operand* operand, const Box* box, Py_ssize_t pitch) noexcept nogil:
    """Whether each item of a box, in C order, lies `pitch` bytes after the one before."""
    cdef int axis
    for axis in range(box.ndim - 1, -1, -1):
        if box.extent[axis] != 1 and operand.strides[axis] != pitch:
            return False
        pitch *= box.extent[axis]
    return True


cdef inline bint reads_in_place(const Operand* operand, const Box* box) noexcept nogil:
    return operand.aligned and not operand.swapped and has_pitch(operand, box, operand.width)


cdef inline Span in_place(const Operand* operand, const Box* box) noexcept nogil:
    """The operand's own memory, for a box that reads in place."""
    return Span(locate(operand, box), box.size * operand.width)


cdef inline Span destination(const Operand* operand, const Box* box, Span buffer) noexcept nogil:
    """Where a leaf should write a box: in place if it can, else in `buffer`. Call store next."""
    if reads_in_place(operand, box):
        return in_place(operand, box)
    return subspan(buffer, 0, box.size * operand.width)
