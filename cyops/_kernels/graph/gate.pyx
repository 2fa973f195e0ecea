"""The constants through which a fused function reaches cyops.

Scalars and small arrays pass straight through. Anything else goes to the rules in `cyops._fuse`,
which make the step or leave it to Python.
"""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport int64_t

from ..engine.memory cimport MAX_AXES, distance
from ..engine.system cimport shared_add, shared_load

import collections
import importlib
import types

import numpy

from .nodes import leaf

cnp.import_array()

cdef extern from *:
    """
    #if PY_VERSION_HEX < 0x030C0000
    #define allow_frames(n) (PyThreadState_Get()->recursion_remaining += (n))
    #else
    #define allow_frames(n) (PyThreadState_Get()->py_recursion_remaining += (n))
    #endif
    """
    void allow_frames(int n)
    Py_ssize_t reference_count "Py_REFCNT" (PyObject* value)

cdef enum:
    RULE_FRAMES = 200  # which do not count against the function's own depth of recursion

cdef enum Size:
    SMALL  # a number, or a small plain array
    LARGE  # a large plain array, or a result that waits
    OTHER
    FAILED

cdef object BuiltinMethodType = types.BuiltinMethodType
cdef object diag = numpy.diag  # whose result is far larger than its input

include "pending.pxi"
include "plain.pxi"
include "handover.pxi"
include "questions.pxi"


def leaf_in_order(cnp.ndarray array not None):
    """A leaf whose results follow its order in memory, if that is not C's."""
    cdef Py_ssize_t inner = 0, stride
    cdef int axis
    for axis in range(array.ndim - 1, -1, -1):
        stride = distance(array.strides[axis]) if array.shape[axis] > 1 else 0
        if 0 < stride < inner:
            return leaf(array.view(ndarray), True)
        inner = max(inner, stride)
    return leaf(array)


@cython.final
cdef class Gate:
    """One function's. An array is large if it has `min_size` items and `min_bytes` bytes."""

    cdef readonly object plain  # the code that was rewritten
    cdef Py_ssize_t min_size
    cdef Py_ssize_t min_bytes
    cdef object rules

    def __cinit__(self, plain, Py_ssize_t min_size, Py_ssize_t min_bytes, str rules not None):
        """`rules` names a module."""
        self.plain, self.min_size, self.min_bytes = plain, min_size, min_bytes
        self.rules = importlib.import_module(rules)

    def __reduce__(self):
        return Gate, (self.plain, self.min_size, self.min_bytes, self.rules.__name__)

    cdef object ask(self, str rule, tuple arguments):
        allow_frames(RULE_FRAMES)
        try:
            return getattr(self.rules, rule)(*arguments)
        finally:
            allow_frames(-RULE_FRAMES)

    # ---- Sizes

    cdef inline bint is_enough(self, double size, Py_ssize_t width) noexcept:
        return size >= self.min_size and size * width >= self.min_bytes

    cdef inline Size size_of(self, object value) except FAILED:
        cdef cnp.ndarray array
        if is_number(value):
            return SMALL
        if is_plain_array(value):
            array = <cnp.ndarray>value
            is_large = self.is_enough(cnp.PyArray_SIZE(array), array.descr.itemsize)
            return LARGE if is_large else SMALL
        return LARGE if stands_in(value) else OTHER

    cdef bint grow_large(self, object first, object second) noexcept:
        """Whether two small arrays broadcast to a large result."""
        if type(first) is not ndarray or type(second) is not ndarray:
            return False
        cdef cnp.ndarray a = <cnp.ndarray>first, b = <cnp.ndarray>second
        cdef double size = 1
        cdef int back
        for back in range(1, min(max(a.ndim, b.ndim), <int>MAX_AXES) + 1):
            size *= max(
                a.shape[a.ndim - back] if back <= a.ndim else 1,
                b.shape[b.ndim - back] if back <= b.ndim else 1,
            )
        return self.is_enough(size, max(a.descr.itemsize, b.descr.itemsize))

    cpdef bint any_large(self, tuple values) except -1:
        before = None
        for value in values:
            if self.size_of(value) == LARGE or self.grow_large(before, value):
                return True
            if type(value) is list or type(value) is tuple:
                if 0 < len(value) <= 32 and self.size_of(value[0]) == LARGE:
                    return True
            before = value if type(value) is ndarray else before
        return False

    # ---- What a question hands over

    def __invert__(self):
        """The next value. An operator costs a third of what an attribute would."""
        return take_over()

    def twice(self, a, key):
        """`a[key] += value` needs the two now, and again after it has worked out the value."""
        hand_over((a, key))
        return a, key

    # ---- Variables

    cpdef object real(self, value):
        value = current(value)
        return self.ask("real", (value,)) if stands_in(value) else value

    def bind(self, value, bint escapes):
        if is_deferred(value):
            (<Deferred>value).n_names += 1
            (<Deferred>value).was_named = True
            (<Deferred>value).escapes |= escapes
        return value

    def holds(self, value):
        return is_deferred(value)

    @property
    def released(self):
        """What a variable holds after its last read."""
        return self.rules.RELEASED

    def release(self, Deferred value not None, _):
        """The last read of a variable, which the second argument has just emptied."""
        value.n_names -= 1
        return value

    def display(self, items):
        cdef Display display
        for item in items:
            if is_deferred(item):
                display = Display.__new__(Display)
                display.items = items
                return display
        return items

    def same(self, a, b):
        return current(a) is current(b)

    # ---- Code that cyops does not know

    cdef int settle(self) except -1:
        if shared_load(&n_concerns):
            self.ask("settle", ())
        return 0

    cpdef object settled(self, value=None):
        value = self.real(value)
        self.settle()
        return value

    def known(self, value):
        """An operand that Python is about to compare, hash or print."""
        value = self.real(value)
        return value if not shared_load(&n_concerns) or is_plain(value) else self.settled(value)

    def tested(self, value):
        """A condition, whose truth Python may find by calling `__len__`."""
        value = self.real(value)
        if not shared_load(&n_concerns) or is_builtin(value) or type_attribute(value, "__bool__"):
            return value
        return self.settled(value) if type_attribute(value, "__len__") else value

    def unpacked(self, value):
        value = self.real(value)
        return value if is_builtin(value) or is_plain_array(value) else self.settled(value)

    def owner(self, value, str name, bint is_called):
        """What to read an attribute from."""
        value = current(value)
        if is_deferred(value):
            return self.ask("owner", (value, name, is_called))
        if shared_load(&n_concerns) and not is_plain_attribute(value, name):
            self.settle()
        return value

    # ---- Around the function's body

    def __enter__(self):
        pass

    def __exit__(self, kind, error, traceback):
        if shared_load(&n_concerns):
            self.ask("leave", ())
