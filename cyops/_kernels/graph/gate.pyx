"""What a fused function asks at each operator, index and call.

Scalars and small arrays pass straight through. Anything else goes to the rules in `cyops._fuse`,
which answer, or leave the step to be made here: that adds no frame, so a callee sees its caller.
"""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport int64_t

from ..engine.memory cimport MAX_AXES, distance
from ..engine.system cimport shared_add, shared_load

import operator
from types import BuiltinMethodType

import numpy

from .nodes import leaf

cnp.import_array()

cdef enum Size:
    SMALL  # a number, or a small plain array
    LARGE  # a large plain array, or a result that waits
    OTHER

# The results that wait and the calls of `explain`, on all threads. Without any, little is asked.
cdef int64_t n_concerns = 0
cdef object ndarray = numpy.ndarray, memmap = numpy.memmap, generic = numpy.generic
cdef object setitem = operator.setitem
cdef object diag = numpy.diag  # whose result is far larger than its input


def add_concern(int change):
    shared_add(&n_concerns, change)


@cython.final
cdef class Pending:
    """A result that waits: the values of a node, or those of them at the hits of a condition."""

    cdef public object node
    cdef public object cond
    cdef readonly object array  # once it is computed
    cdef public int n_names  # at least as many as the variables that will read it again
    cdef public bint was_named
    cdef public bint escapes  # it is likely to be needed as an array
    cdef public double spent  # on computing it inside other results
    cdef bint is_waiting
    cdef object __weakref__

    def __cinit__(self, node, cond):
        self.node, self.cond, self.is_waiting = node, cond, True
        shared_add(&n_concerns, 1)

    def __dealloc__(self):
        shared_add(&n_concerns, -self.is_waiting)

    def become(self, array):
        """None gives it up."""
        shared_add(&n_concerns, -self.is_waiting)
        self.array, self.node, self.cond, self.is_waiting = array, None, None, False

    def __repr__(self):
        return "<a result that cyops.fuse holds>"


@cython.final
cdef class Display:
    """A list or tuple that was written as an argument, and holds a `Pending`."""

    cdef readonly object items


@cython.final
cdef class Left:
    """A step that is left to NumPy or to its operands. `note` is told of the result, if any."""

    cdef object function
    cdef tuple args
    cdef dict kwargs
    cdef object note

    def __cinit__(self, function, args, kwargs, note):
        self.function, self.args, self.kwargs, self.note = function, tuple(args), kwargs, note


cdef object made(object outcome):
    if type(outcome) is not Left:
        return outcome
    cdef Left left = outcome
    result = None
    try:
        result = left.function(*left.args, **left.kwargs)
    finally:
        if left.note is not None:
            left.note(result)
    return result


cdef inline object current(object value):
    if type(value) is Pending and (<Pending>value).array is not None:
        return (<Pending>value).array
    return value


cdef inline bint is_plain_array(object value) noexcept:
    is_plain = type(value) is ndarray or type(value) is memmap
    return is_plain and (<cnp.ndarray>value).descr.type_num != cnp.NPY_OBJECT


cdef inline bint is_builtin(object value) noexcept:
    """Whether it is a container whose indexing and iteration run no code of the user's."""
    kind = type(value)
    return kind is list or kind is tuple or kind is range or kind is dict or kind is str


cdef bint is_basic(object key) noexcept:
    if type(key) is tuple:
        for part in <tuple>key:
            if not is_basic(part):
                return False
        return True
    if type(key) is slice:
        return is_basic((<slice>key).start) and is_basic((<slice>key).stop) and is_basic(key.step)
    return type(key) is int or key is None or key is ... or isinstance(key, generic)


def leaf_in_order(cnp.ndarray array not None):
    """A leaf whose results follow its order in memory, if that is not C's."""
    cdef Py_ssize_t inner = 0, stride
    cdef int axis
    for axis in range(array.ndim - 1, -1, -1):
        stride = distance(array.strides[axis]) if array.shape[axis] > 1 else 0
        if 0 < stride < inner:
            return leaf(array.view(ndarray), None, (), True)
        inner = max(inner, stride)
    return leaf(array)


@cython.final
cdef class Settling:
    """Stands for an iterator or a context manager, and computes all that waits before it runs."""

    cdef object inner
    cdef Gate gate

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.gate.settled(self.inner))

    def __enter__(self):
        return self.gate.settled(self.inner).__enter__()

    def __exit__(self, *exception):
        return self.gate.settled(self.inner).__exit__(*exception)


@cython.final
cdef class Gate:
    """An array is large if it has `min_size` items and `min_bytes` bytes."""

    cdef Py_ssize_t min_size
    cdef Py_ssize_t min_bytes
    cdef object rules

    def __cinit__(self, Py_ssize_t min_size, Py_ssize_t min_bytes, rules):
        self.min_size, self.min_bytes, self.rules = min_size, min_bytes, rules

    cdef inline bint is_enough(self, double size, Py_ssize_t width) noexcept:
        return size >= self.min_size and size * width >= self.min_bytes

    cdef Size size_of(self, object value) noexcept:
        cdef cnp.ndarray array
        kind = type(value)
        if kind is float or kind is int or kind is bool or kind is complex:
            return SMALL
        if is_plain_array(value):
            array = <cnp.ndarray>value
            is_large = self.is_enough(cnp.PyArray_SIZE(array), array.descr.itemsize)
            return LARGE if is_large else SMALL
        if kind is Pending or kind is Display:
            return LARGE
        return SMALL if PyObject_TypeCheck(value, <PyTypeObject*>generic) else OTHER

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
                if len(value) and len(value) <= 32 and self.size_of(value[0]) == LARGE:
                    return True
            before = value if type(value) is ndarray else before
        return False

    # ---- Variables

    cpdef object real(self, value):
        value = current(value)
        return self.rules.real(value) if type(value) in (Pending, Display) else value

    def bind(self, value, bint escapes):
        if type(value) is Pending:
            (<Pending>value).n_names += 1
            (<Pending>value).was_named = True
            (<Pending>value).escapes |= escapes
        return value

    def holds(self, value):
        return type(value) is Pending

    def release(self, Pending value not None, _):
        """The last read of a variable, which the second argument has just emptied."""
        value.n_names -= 1
        return value

    def display(self, items):
        cdef Display display
        for item in items:
            if type(item) is Pending:
                display = Display.__new__(Display)
                display.items = items
                return display
        return items

    def same(self, a, b):
        return current(a) is current(b)

    # ---- Code that cyops does not know

    cpdef object settled(self, value=None):
        value = self.real(value)
        if shared_load(&n_concerns):
            self.rules.settle()
        return value

    def known(self, value):
        """An operand that Python is about to compare, search or unpack."""
        value = self.real(value)
        is_harmless = self.size_of(value) != OTHER or type(value) in (str, range) or value is None
        return value if is_harmless else self.settled(value)

    def unpacked(self, value):
        value = self.real(value)
        return value if is_builtin(value) or is_plain_array(value) else self.settled(value)

    def iterated(self, value, bint unpacks):
        cdef Settling iterator
        value = self.real(value)
        if not unpacks and (is_builtin(value) or is_plain_array(value)):
            return value
        iterator = Settling.__new__(Settling)
        iterator.gate, iterator.inner = self, iter(self.settled(value))
        return iterator

    def managed(self, value):
        cdef Settling manager
        value = self.real(value)
        kind = type(value)
        if kind is numpy.errstate or not (hasattr(kind, "__enter__") and hasattr(kind, "__exit__")):
            return value
        manager = Settling.__new__(Settling)
        manager.gate, manager.inner = self, value
        return manager

    def leave(self):
        self.rules.leave() if shared_load(&n_concerns) else None

    def tidy(self):
        self.rules.tidy_traceback()

    # ---- Steps

    def unary(self, function, a):
        a = current(a)
        cdef Size size = self.size_of(a)
        if size == SMALL or (size == OTHER and not shared_load(&n_concerns)):
            return function(a)
        return made(self.rules.operate(self, function, (a,)))

    def binary(self, function, a, b):
        a, b = current(a), current(b)
        cdef Size left = self.size_of(a), right = self.size_of(b)
        if left != LARGE and right != LARGE and not self.grow_large(a, b):
            if left == right == SMALL or not shared_load(&n_concerns):
                return function(a, b)
        return made(self.rules.operate(self, function, (a, b)))

    def in_place(self, function, a, b):
        a, b = current(a), current(b)
        cdef Size left = self.size_of(a), right = self.size_of(b)
        if left != LARGE and right != LARGE:
            if not shared_load(&n_concerns) or (left == right == SMALL and not is_plain_array(a)):
                return function(a, b)
        return made(self.rules.in_place(self, function, a, b))

    cpdef object item(self, a, key):
        a, key = current(a), current(key)
        if type(a) is not Pending and type(key) is not Pending:
            if is_plain_array(a):
                if is_basic(key) or not (shared_load(&n_concerns) or self.any_large((a, key))):
                    return a[key]
            elif not shared_load(&n_concerns) or (is_builtin(a) and is_basic(key)):
                return a[key]
        return made(self.rules.item(self, a, key))

    cpdef object assign(self, value, a, key):
        value, a, key = current(value), current(a), current(key)
        if not shared_load(&n_concerns):
            if not is_plain_array(a) or is_basic(key) or not self.any_large((a, key)):
                return setitem(a, key, value)
        return made(self.rules.assign(self, value, a, key))

    def begin_update(self, a, key):
        """`a[key] += value` reads the item before it works out the value."""
        return a, key, self.item(a, key)

    def update(self, tuple begun not None, function, value):
        self.assign(self.in_place(function, begun[2], value), begun[0], begun[1])

    def owner(self, value, str name, bint is_called):
        """What to read an attribute from."""
        value = current(value)
        if not shared_load(&n_concerns) or value is numpy or is_plain_array(value):
            return value
        return self.rules.owner(value, name, is_called)

    def call(self, function, /, *args, **kwargs):
        if not shared_load(&n_concerns):
            owner = function.__self__ if type(function) is BuiltinMethodType else None
            if not (self.size_of(owner) == LARGE or self.any_large(args) or function is diag):
                if not kwargs:
                    return function(*args)
                if not self.any_large(tuple(kwargs.values())):
                    return function(*args, **kwargs)
        return made(self.rules.call(self, function, args, kwargs))
