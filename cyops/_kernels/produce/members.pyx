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
    # Integers get a table with a byte for each in their range, if it is this small, or if it has
    # no more than so many for each member.
    SMALL_TABLE_BYTES = 1 << 20
    TABLE_BYTES_PER_MEMBER = 16

cdef object NO_TABLE = numpy.zeros(0, numpy.uint8)


@cython.final
cdef class Members:
    """Takes a vector of at least one value, in any order, with no NaN."""

    def __cinit__(self, cnp.ndarray values not None):
        self.kind = kind_of(values.descr)
        if leaves.look_up[self.kind] == NULL or not cnp.PyArray_ISNOTSWAPPED(values):
            raise TypeError(f"members cannot have dtype {values.descr}")
        if values.ndim != 1 or not len(values):
            raise ValueError("members must be a vector with at least one value")
        table = NO_TABLE
        self.values = values = values.copy()
        if values.descr.kind in b"iu":
            least = values.argmin()
            span = values.item(values.argmax()) - values.item(least) + 1
            most = max(TABLE_BYTES_PER_MEMBER * len(values), <Py_ssize_t>SMALL_TABLE_BYTES)
            if span < min(most, 2**32):
                values[0], values[least] = values[least], values[0]
                places = numpy.subtract(values, values[0], dtype=numpy.int64, casting="unsafe")
                table = numpy.zeros(span + 1, numpy.uint8)
                table[places] = True
        if table is NO_TABLE and not (values[1:] >= values[:len(values) - 1]).all():
            values.sort()
        self.members = as_items(Span(values.data, values.nbytes), len(values), width_of(self.kind))
        self.table = table

    def __reduce__(self):
        return Members, (self.values,)

    cdef void look_up(self, const any_item[::1] items, uint64_t[::1] words) noexcept nogil:
        leaves.look_up[self.kind](items, self.members, self.table, words)
