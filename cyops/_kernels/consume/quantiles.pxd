from libc.stdint cimport int64_t

cdef Py_ssize_t list_ranks(
    const double[::1] q, Py_ssize_t count, int64_t[::1] ranks
) noexcept nogil
