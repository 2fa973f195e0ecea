cimport numpy as cnp

from ..produce.scan cimport Scan

cdef int reduce_scan(Scan scan, int reduction, tuple axes, cnp.ndarray out) except -1
