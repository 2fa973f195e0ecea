"""Moves a box between an array of any layout and the packed, native form that leaves take."""

from libc.string cimport memcpy

from .casts cimport apply_cast, changes_items
from .kinds cimport part_of, width_of
from .leaf_table cimport leaves
from .memory cimport MAX_AXES, Plane, distance
from .space cimport Cursor, advance, first_row, next_row, packed_strides, rewind
from .views cimport as_items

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
        leaves.copy_plane[width](
            NULL,
            Plane(out + cursor.a, rows.out, columns.out),
            Plane(<char*>source + cursor.b, rows.source, columns.source),
            rows.extent,
            columns.extent,
        )
        if not advance(&cursor, axes.ndim, axes.extent, axes.out, axes.source):
            return


cdef Span swap_bytes(
    const Operand* operand, const char* items, Py_ssize_t n, Span buffer
) noexcept nogil:
    """Reverse the byte order of n packed items, which may be in `buffer` already."""
    cdef int part = width_of(part_of(operand.cast.source))
    leaves.swap_bytes[part](items, as_items(buffer, n * (operand.width // part), part))
    return subspan(buffer, 0, n * operand.width)


cdef Span gather(const Operand* operand, const Box* box, Span buffer) noexcept nogil:
    """Pack a box into `buffer`, in native byte order."""
    cdef Py_ssize_t strides[MAX_AXES]
    cdef const char* items = locate(operand, box)
    cdef Span packed = subspan(buffer, 0, box.size * operand.width)
    if not operand.swapped or not has_pitch(operand, box, operand.width):
        packed_strides(box.extent, box.ndim, operand.width, strides)
        copy_strided(box, operand.width, packed.data, strides, items, operand.strides)
        items = packed.data
    return swap_bytes(operand, items, box.size, packed) if operand.swapped else packed


cdef Span load(const Operand* operand, const Box* box, Span buffer) noexcept nogil:
    """A box's items, packed, aligned, native and cast. They are copied only if they must be.

    A cast uses the two halves of the buffer in turn.
    """
    cdef Py_ssize_t half = buffer.n_bytes // 2
    cdef Span items
    if changes_items(&operand.cast):
        buffer.n_bytes = half
    items = in_place(operand, box) if reads_in_place(operand, box) else gather(operand, box, buffer)
    if changes_items(&operand.cast):
        return apply_cast(&operand.cast, items, box.size, Span(buffer.data + half, half), buffer)
    return items


cdef Span load_first(const Operand* operand, const Box* box, Span buffer) noexcept nogil:
    """As load, for the box's first item alone, of an operand without a cast."""
    cdef Span item = Span(locate(operand, box), operand.width)
    if operand.swapped:
        return swap_bytes(operand, item.data, 1, buffer)
    if operand.aligned:
        return item
    buffer = subspan(buffer, 0, operand.width)
    memcpy(buffer.data, item.data, operand.width)
    return buffer


cdef void store(const Operand* operand, const Box* box, Span items, Span buffer) noexcept nogil:
    """Write packed, native items to a box, unless they were produced in place.

    Only a swapped operand needs the buffer, which the items may be in.
    """
    cdef Py_ssize_t strides[MAX_AXES]
    cdef char* out = locate(operand, box)
    items = subspan(items, 0, box.size * operand.width)
    if operand.swapped:
        items = swap_bytes(operand, items.data, box.size, buffer)
    if items.data != out:
        packed_strides(box.extent, box.ndim, operand.width, strides)
        copy_strided(box, operand.width, out, operand.strides, items.data, strides)


cdef void store_hits(
    const Operand* operand, const Box* box, const uint64_t[::1] bits, Span items, Span buffer
) noexcept nogil:
    """As store, for the items whose bit is set."""
    cdef Py_ssize_t start, n = box.size, stride = operand.width
    cdef int width = operand.width
    cdef Box row
    first_row(box, &row)
    if not has_pitch(operand, box, width):
        n, stride = row.size, operand.strides[box.ndim - 1]
    if operand.swapped:
        items = swap_bytes(operand, items.data, box.size, buffer)
    start = 0
    while start < box.size:
        leaves.store_hits[width](
            bits, start, as_items(subspan(items, start * width, n * width), n, width),
            locate(operand, &row), stride,
        )
        start += n
        next_row(box, &row)


cdef void copy_box(
    const Operand* source, const Operand* out, const Box* box, Span buffer
) noexcept nogil:
    if converts(source, out):
        store(out, box, load(source, box, buffer), buffer)
    else:
        copy_strided(
            box, out.width, locate(out, box), out.strides, locate(source, box), source.strides
        )
