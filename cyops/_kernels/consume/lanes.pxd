cimport numpy as cnp

from ..engine.leaf_table cimport Question
from ..produce.scan cimport Scan

cdef int answer_scan(Scan scan, Question question, tuple axes, cnp.ndarray out) except -1
