"""A set of values that a tile's items can be looked up in."""

import numpy

cimport cython
cimport numpy as cnp

from ..engine.casts cimport kind_of
from ..engine.kinds cimport width_of
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport Span
from ..engine.views cimport as_items

cnp.import_array()

cdef enum:
    # Integers get a table with a byte for each in their range, if it is this small.
    MAX_TABLE_BYTES = 1 << 20


@cython.final
cdef class Members:
    """Takes a vector of distinct values in ascending order, with no NaN, and at least one."""

    def __cinit__(self, cnp.ndarray values not None):
        self.kind = kind_of(values.descr)
        if leaves.look_up[self.kind] == NULL or not cnp.PyArray_ISNOTSWAPPED(values):
            raise TypeError(f"members cannot have dtype {values.descr}")
        if values.ndim != 1 or not len(values):
            raise ValueError("members must be a vector with at least one value")
        self.values = values = values.copy()
        self.sorted = as_items(Span(values.data, values.nbytes), len(values), width_of(self.kind))
        span = values.item(-1) - values.item(0) + 1 if values.descr.kind in b"iu" else 0
        table = numpy.zeros(span + 1 if 0 < span < MAX_TABLE_BYTES else 0, numpy.uint8)
        if len(table):
            table[values.astype(numpy.uint64) - values[:1].astype(numpy.uint64)] = True
        self.table = table

    def __reduce__(self):
        return Members, (self.values,)

    cdef void look_up(self, const any_item[::1] items, uint64_t[::1] words) noexcept nogil:
        leaves.look_up[self.kind](items, self.sorted, self.table, words)
