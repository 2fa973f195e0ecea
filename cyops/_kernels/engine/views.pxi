# Typed memoryviews of memory that no Python object exports. They cost no GIL, object or atomic,
# and own nothing. This file alone sets a view's fields, which Cython does not document.
#
# The file that includes it lists the item types that it needs as `viewed_t`.

cdef inline viewed_t[::1] view(const viewed_t* first, Py_ssize_t n) noexcept nogil:
    cdef viewed_t[::1] items = None
    items._data = <char*>first
    items.shape[0] = n
    return items


cdef inline any_item[:, :] view_plane(
    Plane plane, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    cdef any_item[:, :] items = None
    items._data = plane.data
    items.shape[0], items.strides[0] = rows, plane.row_stride
    items.shape[1], items.strides[1] = columns, plane.column_stride
    return items


cdef inline viewed_t* address(
    const viewed_t[::1] items, Py_ssize_t start, Py_ssize_t n
) noexcept nogil:
    """A pointer to n of the items, for an intrinsic or memcpy. A checked build checks all n."""
    check_inside(start, n, items.shape[0])
    return <viewed_t*>items._data + start


cdef inline viewed_t[::1] part(
    const viewed_t[::1] items, Py_ssize_t start, Py_ssize_t n
) noexcept nogil:
    """items[start : start + n], except that an overrun is a fault, where a slice would clip it."""
    return view(address(items, start, n), n)
