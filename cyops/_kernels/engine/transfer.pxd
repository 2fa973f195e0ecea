from .casts cimport changes_items
from .dispatch cimport Items
from .space cimport Box, Operand

cdef void copy_strided(
    const Box* box,
    int width,
    char* out,
    const Py_ssize_t* out_strides,
    const char* source,
    const Py_ssize_t* strides,
) noexcept nogil
cdef void gather(const Operand* operand, const Box* box, char* out) noexcept nogil
cdef const char* load(
    const Operand* operand, const Box* box, char* buffer, Py_ssize_t buffer_bytes
) noexcept nogil
cdef Items load_items(
    const Operand* operand, const Box* box, char* buffer, Py_ssize_t buffer_bytes
) noexcept nogil
cdef void store(const Operand* operand, const Box* box, const char* items) noexcept nogil
cdef void copy_box(
    const Operand* source, const Operand* out, const Box* box, char* buffer, Py_ssize_t buffer_bytes
) noexcept nogil


cdef inline bint converts(const Operand* operand) noexcept nogil:
    """Whether copying from an operand needs a buffer."""
    return operand.swapped or changes_items(&operand.cast)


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


cdef inline char* destination(const Operand* operand, const Box* box, char* buffer) noexcept nogil:
    """Where a leaf should write a box: in place if it can, else in `buffer`. Call store next."""
    if operand.aligned and has_pitch(operand, box, operand.width):
        return locate(operand, box)
    return buffer
