from ..produce.scan cimport Scan

cdef Py_ssize_t find_in(Scan scan, bint last) except -2
