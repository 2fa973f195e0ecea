cimport numpy as cnp

from ..engine.leaf_table cimport Action

cdef enum:
    MAX_ARGUMENTS = 3

ctypedef void (*UfuncLoop)(char**, cnp.npy_intp*, cnp.npy_intp*, void*) noexcept nogil

# What a loop sees of its arguments. Some round otherwise for one with a stride of 0.
cdef enum Strides:
    ANY_STRIDES
    FULL_ARRAYS
    ARRAY_AND_SCALARS

ctypedef struct Loop:
    # Its places in the ufunc, where a library such as mkl_umath may put another at any time.
    const UfuncLoop* function
    const void** data
    UfuncLoop numpys  # what was there at first, if that was NumPy's own
    Strides strides
    Action action  # that does the same in a chain, if any
    int cost  # for each item, in cheap steps


cdef Loop find_loop(object function, object dtypes) except *


cdef inline bint is_foreign(const Loop* loop) noexcept nogil:
    return loop.function[0] != loop.numpys
