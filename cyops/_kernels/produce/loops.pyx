"""Finds the inner loops of ufuncs, and tells how each may be called."""

cimport numpy as cnp
from cpython.object cimport PyTypeObject

from ..engine cimport leaf_table
from ..engine.system cimport library_of

import numpy

cnp.import_array()


cdef extern from "numpy/ufuncobject.h":
    PyTypeObject PyArray_Type

    ctypedef struct PyUFuncObject:
        int nargs
        int nout
        int ntypes
        int core_enabled
        const char* types
        void** functions
        void** data


cdef enum:
    COSTLY = 32  # a sine, a remainder or their like, against an addition

cdef const void* NUMPY_LIBRARY = library_of(&PyArray_Type)
cdef frozenset ARITHMETIC = frozenset(("add", "subtract", "multiply", "divide", "copysign"))
# NumPy vectorises these only if neither argument is a scalar.
cdef frozenset EXTREMES = frozenset(("minimum", "maximum", "fmin", "fmax"))
cdef frozenset CHEAP = ARITHMETIC | EXTREMES | {
    "absolute", "negative", "positive", "square", "sqrt", "reciprocal", "conjugate", "clip",
    "floor", "ceil", "trunc", "rint", "sign", "signbit",
    "bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift",
}
# IEEE 754 leaves these no choice of result.
cdef dict ACTIONS = {
    "add": leaf_table.PLUS,
    "subtract": leaf_table.MINUS,
    "multiply": leaf_table.TIMES,
    "divide": leaf_table.OVER,
    "square": leaf_table.SQUARE,
    "negative": leaf_table.NEGATE,
    "absolute": leaf_table.ABSOLUTE,
    "sqrt": leaf_table.ROOT,
}


cdef bint gives_second_of_equals(extreme, dtype) except -1:
    zeros = numpy.zeros(67, dtype)  # whole vectors, and a tail
    return numpy.signbit([extreme(zeros, -zeros), -extreme(-zeros, zeros)]).all()


# These do leave a choice, between 0 and -0. They join where NumPy chooses as a chain does.
if all([gives_second_of_equals(f, t) for f in (numpy.maximum, numpy.minimum) for t in "fd"]):
    ACTIONS.update(maximum=leaf_table.MAXIMUM, minimum=leaf_table.MINIMUM)


cdef Strides strides_for(str name, cnp.dtype first) except *:
    """A stride of 0 is quicker than copies of a scalar, and these loops round alike with it."""
    if first.kind in b"fc":
        return ANY_STRIDES if name in ARITHMETIC else FULL_ARRAYS
    return ANY_STRIDES if name not in EXTREMES and first.kind in b"biumM" else FULL_ARRAYS


cdef Loop loop_at(function, int index, cnp.dtype first) except *:
    cdef const PyUFuncObject* ufunc = <PyUFuncObject*>function
    cdef Loop loop
    loop.function = <const UfuncLoop*>ufunc.functions + index
    loop.data = <const void**>ufunc.data + index if ufunc.data else NULL
    loop.numpys = loop.function[0]
    if library_of(<void*>loop.numpys) != NUMPY_LIBRARY:
        loop.numpys = NULL
    loop.strides = strides_for(function.__name__, first)
    loop.action = leaf_table.NO_ACTION
    if first.num in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE) and function.__name__ in ACTIONS:
        loop.action = <Action><int>ACTIONS[function.__name__]
    loop.cost = 1 if function.__name__ in CHEAP and first.num != cnp.NPY_FLOAT16 else COSTLY
    return loop


cdef Loop find_loop(function, dtypes) except *:
    """The ufunc's inner loop for exactly these dtypes; its function is NULL if there is none."""
    if not isinstance(function, numpy.ufunc):
        raise TypeError(f"{function!r} is no ufunc")
    cdef const PyUFuncObject* ufunc = <PyUFuncObject*>function
    cdef Loop missing = Loop(NULL, NULL, NULL, ANY_STRIDES, leaf_table.NO_ACTION, 0)
    cdef int n = ufunc.nargs, index, i
    cdef int wanted[MAX_ARGUMENTS + 1]
    if len(dtypes) != n or n > MAX_ARGUMENTS + 1 or ufunc.nout != 1 or ufunc.core_enabled:
        return missing
    for i in range(n):
        wanted[i] = dtypes[i].num
        if wanted[i] == cnp.NPY_LONG and sizeof(long) == sizeof(int):
            wanted[i] = cnp.NPY_INT  # on Windows int32 is a long, which `ldexp` does not list
    for index in range(ufunc.ntypes):
        for i in range(n):
            if ufunc.types[index * n + i] != wanted[i]:
                break
        else:
            return loop_at(function, index, dtypes[0])
    return missing
