cimport cython
cimport numpy as cnp
from libc.string cimport memcmp

from .casts cimport Cast
from .memory cimport MAX_AXES

ctypedef struct Box:
    int ndim
    Py_ssize_t size
    Py_ssize_t start[MAX_AXES]
    Py_ssize_t extent[MAX_AXES]

ctypedef struct Operand:
    char* data
    Py_ssize_t* strides  # in bytes, for each axis of the space; 0 where it is broadcast
    Cast cast
    int width
    bint swapped
    bint aligned
    bint is_result
    bint passive  # has no say in the order of axes or the shape of tiles

ctypedef struct Cursor:
    # Walks over the positions of a box in C order, keeping two strided offsets in step.
    Py_ssize_t index[MAX_AXES]
    Py_ssize_t a
    Py_ssize_t b


@cython.no_gc
cdef class Space:
    cdef int ndim
    cdef Py_ssize_t size
    cdef Py_ssize_t* shape
    cdef Py_ssize_t* group  # only axes of one group may merge
    cdef Operand* operands
    cdef int n_operands
    cdef Py_ssize_t capacity
    cdef Py_ssize_t* free_row
    cdef list arrays  # keeps the operands' memory alive
    cdef int widest  # the most bytes that an item takes on its way into a kernel

    cdef int open(self, int ndim, const Py_ssize_t* shape, Py_ssize_t capacity) except -1
    cdef int open_like(self, cnp.ndarray array, Py_ssize_t capacity) except -1
    cdef int open_shape(self, tuple shape, Py_ssize_t capacity) except -1
    cdef Py_ssize_t* new_row(self) noexcept
    cdef Operand* add_unbound(self, cnp.ndarray array, cnp.dtype read_as) except NULL
    cdef Operand* add(self, cnp.ndarray array, cnp.dtype read_as=*) except NULL
    cdef Operand* add_result(self, cnp.ndarray out) except NULL
    cdef Py_ssize_t item_cost(self) noexcept
    cdef void swap_axes(self, int axis) noexcept
    cdef bint belongs_inside(self, int axis) noexcept
    cdef void sort_by_memory(self) noexcept
    cdef bint reverse_if_backward(self) noexcept
    cdef void sort_by_group(self) noexcept
    cdef bint continues(self, int outer, int inner) noexcept
    cdef void merge_axes(self) noexcept
    cdef int first_of_group(self, int group) noexcept
    cdef bint is_transposed(self, const Operand* operand) noexcept
    cdef void flat_box(self, Py_ssize_t start, Py_ssize_t most, Box* box) noexcept nogil
    cdef Py_ssize_t flat_index(self, const Box* box, Py_ssize_t offset) noexcept nogil


cdef inline bint has_identity_of(cnp.ndarray a, cnp.ndarray b) except -1:
    """Whether `identity_of` would be equal for the two."""
    cdef size_t n_bytes = a.ndim * sizeof(cnp.npy_intp)
    return a.data == b.data and a.ndim == b.ndim and a.descr == b.descr and (
        n_bytes == 0
        or memcmp(a.shape, b.shape, n_bytes) == 0 and memcmp(a.strides, b.strides, n_bytes) == 0
    )


cdef inline Py_ssize_t product(const Py_ssize_t* extent, int first, int stop) noexcept nogil:
    cdef Py_ssize_t result = 1
    cdef int axis
    for axis in range(first, stop):
        result *= extent[axis]
    return result


cdef inline void resize(Box* box, int axis, Py_ssize_t start, Py_ssize_t extent) noexcept nogil:
    box.start[axis] = start
    box.extent[axis] = extent
    box.size = product(box.extent, 0, box.ndim)


cdef inline void first_row(const Box* box, Box* row) noexcept nogil:
    """A row runs along the last axis."""
    cdef int axis, last = box.ndim - 1
    for axis in range(box.ndim):
        row.start[axis], row.extent[axis] = box.start[axis], 1
    row.ndim = box.ndim
    row.size = row.extent[last] = box.extent[last]


cdef inline bint next_row(const Box* box, Box* row) noexcept nogil:
    """Returns False after the last."""
    cdef int axis
    for axis in range(box.ndim - 2, -1, -1):
        row.start[axis] += 1
        if row.start[axis] < box.start[axis] + box.extent[axis]:
            return True
        row.start[axis] = box.start[axis]
    return False


cdef inline void packed_strides(
    const Py_ssize_t* extent, int ndim, Py_ssize_t width, Py_ssize_t* strides
) noexcept nogil:
    cdef int axis
    for axis in range(ndim - 1, -1, -1):
        strides[axis] = width
        width *= extent[axis]


cdef inline void rewind(Cursor* cursor, int ndim) noexcept nogil:
    cdef int axis
    for axis in range(ndim):
        cursor.index[axis] = 0
    cursor.a = cursor.b = 0


cdef inline bint advance(
    Cursor* cursor,
    int ndim,
    const Py_ssize_t* extent,
    const Py_ssize_t* a_strides,
    const Py_ssize_t* b_strides,
) noexcept nogil:
    """Step to the next position. Returns False after the last."""
    cdef int axis
    for axis in range(ndim - 1, -1, -1):
        if cursor.index[axis] + 1 < extent[axis]:
            cursor.index[axis] += 1
            cursor.a += a_strides[axis]
            cursor.b += b_strides[axis]
            return True
        cursor.a -= cursor.index[axis] * a_strides[axis]
        cursor.b -= cursor.index[axis] * b_strides[axis]
        cursor.index[axis] = 0
    return False
