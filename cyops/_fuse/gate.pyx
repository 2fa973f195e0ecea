"""The constants through which a fused function reaches cyops.

Scalars and small arrays pass straight through. Anything else goes to the functions of `steps.py`,
which make the step or leave it to Python.
"""

cimport cython
cimport numpy as cnp
from cpython.function cimport PyFunction_GetCode
from cpython.object cimport PyObject, PyObject_Call, PyObject_TypeCheck, PyTypeObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.time cimport perf_counter
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from cpython.version cimport PY_VERSION_HEX
from libc.stdint cimport int64_t, uint64_t

from .._graph.placeholders cimport (
    Method,
    Placeholder,
    Remains,
    Rewrite,
    class_attribute,
    current_value,
    deferred_among,
    has_deferred,
    is_builtin,
    is_deferred_scalar,
    is_number,
    is_placeholder,
    is_plain,
    is_plain_array,
    is_plain_attribute,
    is_simple_key,
    n_concerns,
    ndarray,
    type_attribute,
)
from .._kernels.engine.memory cimport MAX_AXES
from .._kernels.engine.system cimport shared_add, shared_load

import builtins
import functools
import itertools
import math
import sys
import types

import numpy

from .._graph.nodes import Primitive, leaf
from .._plan import costs
from .._process import imported

cnp.import_array()

cdef extern from *:
    """
    #define base_of_array(array) PyArray_BASE((PyArrayObject *)(array))
    /* The user's errors pass through this module, which must leave no entry in their tracebacks. */
    #define PyTraceBack_Here(frame) ((void)0)
    """
    Py_ssize_t reference_count "Py_REFCNT" (PyObject* value)
    PyObject* base_of "base_of_array" (PyObject* array)

cdef enum:
    # Each step walks all the items of a display, so a heavy one is materialised. One inside another
    # weighs as much as several items, which keeps the depth within OWN_FRAMES.
    MOST_WEIGHT = 256
    DISPLAY_WEIGHT = 8

cdef object BuiltinMethodType = types.BuiltinMethodType, MethodType = types.MethodType
cdef object FunctionType = types.FunctionType, partial = functools.partial
cdef object repeat = itertools.repeat
cdef object ufunc = numpy.ufunc, LEN = builtins.len


cdef inline bint stands_in(object value) noexcept:
    return is_placeholder(value) or type(value) is Method


cdef inline bint is_sequence(object value) noexcept:
    """Whether it is the display of a list or a tuple."""
    items = (<Placeholder>value).items if is_placeholder(value) else None
    return type(items) is list or type(items) is tuple


cdef inline tuple all_current(tuple values):
    for value in values:
        if is_placeholder(value):
            return tuple([current_value(each) for each in values])
    return values


cdef object with_values(items):
    if type(items) is dict:
        return {key: current_value(item) for key, item in (<dict>items).items()}
    return type(items)(all_current(tuple(items)))


cdef object items_in(Placeholder held):
    return (<dict>held.items).values() if type(held.items) is dict else held.items or ()


cdef list placeholders_in(object value):
    """Itself if it is one, and those in a display at any depth."""
    if not is_placeholder(value):
        return []
    return [value, *[each for item in items_in(value) for each in placeholders_in(item)]]


cdef object remains_of(object value):
    cdef Placeholder held = value if is_placeholder(current_value(value)) else None
    if held is None:
        return current_value(value)
    if held.remains is None:
        held.remains = steps().Released()
        held.remains.parts = [remains_of(item) for item in items_in(held)]
    return held.remains


include "modules.pxi"
include "sizes.pxi"
include "frames.pxi"
include "handover.pxi"
include "cooling.pxi"
include "following.pxi"
include "questions.pxi"


@cython.final
cdef class Gate(Warmth):
    """That of one function, of a script, or of a statement in a cell."""

    cdef readonly str package  # which counts as the user's own, wherever it is installed
    cdef readonly bint is_followed  # it is a twin, whose caller is fused code
    cdef public Origin origin  # of a twin

    def __cinit__(self, plain, min_size, str package not None, bint is_followed=False):
        self.plain, self.min_size, self.least_items = plain, min_size, min_size or 0
        self.package, self.is_followed = package, is_followed

    def __reduce__(self):
        return Gate, (self.plain, self.min_size, self.package, self.is_followed)

    # ---- What a question hands over

    def __invert__(self):
        """The next value. An operator costs a third of what an attribute would."""
        return take_over()

    def __setitem__(self, _, tuple values not None):
        """As the target of a loop, it hands over each item."""
        hand_over(values)

    def twice(self, a, key):
        """`a[key] += value` needs the two now, and again after it has worked out the value."""
        hand_over((a, key))
        return a, key

    # ---- Variables

    cpdef object materialised(self, value):
        value = current_value(value)
        return ask("materialised", (value,)) if stands_in(value) else value

    def bind(self, value, bint escapes):
        """A variable that holds a display holds each result in it. It takes no deferred view."""
        cdef Placeholder held
        if not is_placeholder(value):
            return value
        for held in placeholders_in(value):
            if held.view_of is not None or may_lose_its_memory(held):
                self.materialised(held)
            held.n_names, held.was_named = held.n_names + 1, True
            held.escapes |= escapes
            held.named_by = held.named_by if held.named_by else <void*>self
        return current_value(value)

    def bind_each(self, value, *escapes):
        """The right side of `a, b = value`. A variable that may hold nothing deferred has None."""
        if not (is_sequence(value) and len((<Placeholder>value).items) == len(escapes)):
            return self.unpacked(value)
        return [
            self.materialised(item) if flag is None else self.bind(item, flag)
            for item, flag in zip((<Placeholder>value).items, escapes)
        ]

    def holds(self, value):
        return is_placeholder(current_value(value))

    def release(self, Placeholder value not None):
        """The last read of a variable, which is to hold what this gives."""
        cdef Placeholder held
        for held in placeholders_in(value):
            held.n_names -= 1
        return remains_of(value)

    cpdef object kept(self, value):
        """What is to outlast the variables at hand, as an item of a comprehension does."""
        for held in placeholders_in(value):
            if may_lose_its_memory(held):
                self.materialised(held)
        return value

    def returned(self, value):
        """What only a twin's own variables have held is a temporary to its caller."""
        cdef Placeholder held
        for held in placeholders_in(value):
            held.named_by = NULL if held.named_by == <void*>self else held.named_by
        return self.kept(value)

    def first(self, value, _):
        return value

    def display(self, items):
        """A new list, tuple or dict, or what stands for it while some item is deferred."""
        cdef Py_ssize_t weight = len(items) + DISPLAY_WEIGHT
        cdef bint holds_deferred = False, holds_computed = False
        for item in (<dict>items).values() if type(items) is dict else items:
            if is_placeholder(item) and (<Placeholder>item).value is None:
                holds_deferred, weight = True, weight + (<Placeholder>item).weight
            elif is_placeholder(item):
                holds_computed = True
        if not holds_deferred:
            return with_values(items) if holds_computed else items
        cdef Placeholder display = steps().Display(items=items)
        display.weight = weight
        is_too_much = loses_patience() or weight > MOST_WEIGHT
        return self.materialised(display) if is_too_much else display

    def same(self, a, b):
        """NumPy has one object for each bool."""
        if a is not None and b is not None and (is_deferred_scalar(a) or is_deferred_scalar(b)):
            a, b = self.materialised(a), self.materialised(b)
        return current_value(a) is current_value(b)

    # ---- Code that cyops does not know

    cdef int settle(self) except -1:
        if shared_load(&n_concerns):
            ask("settle", ())
        return 0

    cpdef object settled(self, value=None):
        value = self.materialised(value)
        self.settle()
        return value

    def known(self, value):
        """An operand that Python is about to compare, hash or print."""
        value = self.materialised(value)
        return value if not shared_load(&n_concerns) or is_plain(value) else self.settled(value)

    def tested(self, value):
        """A condition, whose truth Python may find by calling `__len__`."""
        value = self.materialised(value)
        if not shared_load(&n_concerns) or is_builtin(value) or type_attribute(value, "__bool__"):
            return value
        return self.settled(value) if type_attribute(value, "__len__") else value

    def unpacked(self, value):
        value = self.materialised(value)
        return value if is_builtin(value) or is_plain_array(value) else self.settled(value)

    def spread(self, value):
        """What follows a `*` among a call's arguments."""
        return (<Placeholder>value).items if is_sequence(value) else self.unpacked(value)

    def owner(self, value, str name, bint is_called):
        """What to read an attribute from."""
        if is_placeholder(current_value(value)) and not is_called and loses_patience():
            self.settle()
        value = current_value(value)
        if is_placeholder(value):
            return ask("owner", (value, name, is_called))
        if shared_load(&n_concerns) and not is_plain_attribute(value, name):
            self.settle()
        return value

    def why_not_followed(self, callee):
        """None for what is no function written in Python, or belongs to NumPy and its like."""
        function = function_in(callee, [])
        cdef Callee known = None if function is None else callee_of(self, function)
        if known is None or known.origin == EXCLUDED:
            return None
        if known.origin != OWN and not known.reason:
            return "it is in an installed package, and was handed no large array"
        return known.reason or None

    # ---- Around the function's body

    def __getitem__(self, argument):
        """A decorated function asks `c in gate[a][b]`. A tuple would cost as much as its body."""
        self.notice(argument)
        return self

    def __contains__(self, argument):
        """Whether this call of it is to run the plain copy."""
        self.notice(argument)
        return self.is_cold() or shared_load(&n_holding_off) or cannot_import_steps()

    def __enter__(self):
        """What is deferred when plain code calls belongs to code that Python has interrupted."""
        if not self.is_followed:
            self.settle()
        self.note_entry()

    def __exit__(self, kind, error, traceback):
        self.note_exit()
        if not self.is_followed:
            if shared_load(&n_concerns):
                ask("leave", ())
        # An error's traceback keeps the variables. A generator among them would run as it goes.
        elif isinstance(error, Exception) or (has_deferred() and holds_generator()):
            self.settle()
