"""Moves a box between an array of any layout and the packed, native form that leaves take."""

from .casts cimport apply_cast, changes_items
from .dispatch cimport MAX_AXES, Plane, distance, leaves, part_of, width_of
from .space cimport Cursor, advance, packed_strides, rewind

ctypedef struct Axes:
    int ndim
    Py_ssize_t extent[MAX_AXES]
    Py_ssize_t out[MAX_AXES]
    Py_ssize_t source[MAX_AXES]

ctypedef struct Axis:
    Py_ssize_t extent
    Py_ssize_t out
    Py_ssize_t source


cdef inline int fastest_axis(const Axes* axes, const Py_ssize_t* strides) noexcept nogil:
    """The last of the axes with the least nonzero stride; -1 if there are no axes."""
    cdef int axis, best = axes.ndim - 1
    for axis in range(axes.ndim - 2, -1, -1):
        if strides[axis] == 0:
            continue
        if strides[best] == 0 or distance(strides[axis]) < distance(strides[best]):
            best = axis
    return best


cdef inline int longest_axis(const Axes* axes) noexcept nogil:
    cdef int axis, best = 0
    for axis in range(1, axes.ndim):
        if axes.extent[axis] > axes.extent[best]:
            best = axis
    return best


cdef inline Axis pop_axis(Axes* axes, int chosen) noexcept nogil:
    if chosen < 0:
        return Axis(1, 0, 0)
    cdef Axis popped = Axis(axes.extent[chosen], axes.out[chosen], axes.source[chosen])
    cdef int axis
    axes.ndim -= 1
    for axis in range(chosen, axes.ndim):
        axes.extent[axis] = axes.extent[axis + 1]
        axes.out[axis] = axes.out[axis + 1]
        axes.source[axis] = axes.source[axis + 1]
    return popped


cdef void copy_strided(
    const Box* box,
    int width,
    char* out,
    const Py_ssize_t* out_strides,
    const char* source,
    const Py_ssize_t* strides,
) noexcept nogil:
    """Copy a box plane by plane. A plane spans the fastest axis of each side."""
    cdef Axes axes
    cdef Axis rows, columns
    cdef Cursor cursor
    cdef int axis, last = -1
    for axis in range(box.ndim):
        if box.extent[axis] == 1:
            continue
        if (
            last < 0
            or axes.out[last] != out_strides[axis] * box.extent[axis]
            or axes.source[last] != strides[axis] * box.extent[axis]
        ):
            last += 1
            axes.extent[last] = 1
        axes.extent[last] *= box.extent[axis]
        axes.out[last], axes.source[last] = out_strides[axis], strides[axis]
    axes.ndim = last + 1
    columns = pop_axis(&axes, fastest_axis(&axes, axes.out))
    axis = fastest_axis(&axes, axes.source)
    if axis >= 0 and axes.extent[axis] * columns.extent < 64:  # too small to be worth a call
        axis = longest_axis(&axes)
    rows = pop_axis(&axes, axis)
    rewind(&cursor, axes.ndim)
    while True:
        leaves.copy_plane(
            width,
            Plane(out + cursor.a, rows.out, columns.out),
            Plane(<char*>source + cursor.b, rows.source, columns.source),
            rows.extent,
            columns.extent,
        )
        if not advance(&cursor, axes.ndim, axes.extent, axes.out, axes.source):
            return


cdef void make_native(
    const Operand* operand, const char* items, Py_ssize_t n, char* out
) noexcept nogil:
    """Undo the byte order of n packed items of a swapped operand."""
    cdef int part = width_of(part_of(operand.cast.source))
    leaves.swap_bytes(part, items, n * (operand.width // part), out)


cdef void gather(const Operand* operand, const Box* box, char* out) noexcept nogil:
    """Pack a box into `out`, in native byte order."""
    cdef Py_ssize_t strides[MAX_AXES]
    cdef const char* items = locate(operand, box)
    if not operand.swapped or not has_pitch(operand, box, operand.width):
        packed_strides(box.extent, box.ndim, operand.width, strides)
        copy_strided(box, operand.width, out, strides, items, operand.strides)
        items = out
    if operand.swapped:
        make_native(operand, items, box.size, out)


cdef const char* load(
    const Operand* operand, const Box* box, char* buffer, Py_ssize_t buffer_bytes
) noexcept nogil:
    """A box's items, packed, aligned, native and cast. They are copied only if they must be."""
    cdef const char* items = buffer
    if reads_in_place(operand, box):
        items = locate(operand, box)
    else:
        gather(operand, box, buffer)
    if changes_items(&operand.cast):
        return apply_cast(&operand.cast, items, box.size, buffer + buffer_bytes // 2, buffer)
    return items


cdef Items load_items(
    const Operand* operand, const Box* box, char* buffer, Py_ssize_t buffer_bytes
) noexcept nogil:
    """As load, but a value that fills the box is repeated just 64 times."""
    cdef Py_ssize_t no_stride = 0
    cdef Operand value
    cdef Box group
    if not has_pitch(operand, box, 0):
        return Items(load(operand, box, buffer, buffer_bytes), 64 * width_of(operand.cast.target))
    value = operand[0]
    value.data = locate(operand, box)
    value.strides = &no_stride
    group.ndim, group.size, group.start[0], group.extent[0] = 1, 64, 0, 64
    return Items(load(&value, &group, buffer, buffer_bytes), 0)


cdef void store(const Operand* operand, const Box* box, const char* items) noexcept nogil:
    """Write packed items to a box of a native operand, unless they were produced in place."""
    cdef Py_ssize_t strides[MAX_AXES]
    cdef char* out = locate(operand, box)
    if items != out:
        packed_strides(box.extent, box.ndim, operand.width, strides)
        copy_strided(box, operand.width, out, operand.strides, items, strides)


cdef void copy_box(
    const Operand* source, const Operand* out, const Box* box, char* buffer, Py_ssize_t buffer_bytes
) noexcept nogil:
    if converts(source):
        store(out, box, load(source, box, buffer, buffer_bytes))
    else:
        copy_strided(
            box, out.width, locate(out, box), out.strides, locate(source, box), source.strides
        )
