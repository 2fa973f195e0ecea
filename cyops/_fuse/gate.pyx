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
    #if PY_VERSION_HEX < 0x030C0000
    #define allow_frames(n) (PyThreadState_Get()->recursion_remaining += (n))
    #else
    #define allow_frames(n) (PyThreadState_Get()->py_recursion_remaining += (n))
    #endif
    #define base_of_array(array) PyArray_BASE((PyArrayObject *)(array))
    #define has_attributes(function) (((PyFunctionObject *)(function))->func_dict != NULL)
    #define new_of(kind) (((PyTypeObject *)(kind))->tp_new)
    #define is_usual_class(x) (Py_TYPE(x)->tp_call == PyType_Type.tp_call && new_of(x))
    #define makes_bare_object(kind) (new_of(kind) == PyBaseObject_Type.tp_new)
    #define new_instance(kind, args, kwargs) new_of(kind)((PyTypeObject *)(kind), args, kwargs)
    /* The user's errors pass through this module, which must leave no entry in their tracebacks. */
    #define PyTraceBack_Here(frame) ((void)0)
    """
    bint has_attributes(object function)
    bint is_usual_class(object value)  # calling it calls `__new__`, and then `__init__`
    bint makes_bare_object(object kind)
    object new_instance(object kind, tuple args, dict kwargs)
    void allow_frames(int n)
    Py_ssize_t reference_count "Py_REFCNT" (PyObject* value)
    PyObject* base_of "base_of_array" (PyObject* array)

cdef enum:
    OWN_FRAMES = 200  # which do not count against the function's own depth of recursion
    # Each step walks all the items of a display, so a heavy one is materialised. One inside another
    # weighs as much as several items, which keeps the depth within OWN_FRAMES.
    MOST_WEIGHT = 256
    DISPLAY_WEIGHT = 8
    MASK_SAMPLES = 256
    MOST_LOOKED_AT = 32  # items of a tuple or a dict, for a large array

cdef enum Size:
    SMALL  # a number, or a small plain array
    LARGE  # a large plain array, or a deferred result
    OTHER
    FAILED

ctypedef struct Threshold:
    # As in `costs`.
    double n_bytes
    Py_ssize_t least_width
    bint is_reduction
    bint needs_name

cdef Threshold COSTLY = as_threshold(costs.COSTLY), LIGHT = as_threshold(costs.LIGHT)
cdef Threshold LIGHT_IN_PLACE = as_threshold(costs.LIGHT_IN_PLACE)
# What meets any threshold meets this one.
cdef Threshold LOWEST = Threshold(COSTLY.n_bytes, 2, False, False)
cdef object LIGHT_THRESHOLD = costs.LIGHT
cdef double FEW_HITS = costs.FEW_HITS
cdef int SHORT_ROW = costs.SHORT_ROW, SCALAR = Primitive.SCALAR
cdef object BuiltinMethodType = types.BuiltinMethodType, MethodType = types.MethodType
cdef object FunctionType = types.FunctionType, partial = functools.partial
cdef object repeat = itertools.repeat
cdef frozenset REAL_SCALARS = frozenset({numpy.float32, numpy.float64, numpy.int64})
cdef object ufunc = numpy.ufunc, LEN = builtins.len


cdef object steps_module = None, following_module = None


cdef object steps():
    global steps_module
    if steps_module is None:
        steps_module = with_room(imported, ("cyops._fuse.steps",))
    return steps_module


cdef bint cannot_import_steps() except -1:
    """As in a `__del__` while Python exits."""
    return (steps_module is None or following_module is None) and sys.is_finalizing()


cdef object following():
    """`following.py`. It imports this module, which thus cannot import it at the top."""
    global following_module
    if following_module is None:
        following_module = with_room(imported, ("cyops._fuse.following",))
    return following_module


cdef object with_room(object function, tuple arguments):
    allow_frames(OWN_FRAMES)
    try:
        return function(*arguments)
    finally:
        allow_frames(-OWN_FRAMES)


cdef object ask(str name, tuple arguments):
    return with_room(getattr(steps(), name), arguments)


cdef Threshold as_threshold(known) except *:
    return Threshold(known.n_bytes, known.least_width, known.is_reduction, known.needs_name)


cdef inline bint stands_in(object value) noexcept:
    return is_placeholder(value) or type(value) is Method


cdef inline bint is_sequence(object value) noexcept:
    """Whether it is the display of a list or a tuple."""
    items = (<Placeholder>value).items if is_placeholder(value) else None
    return type(items) is list or type(items) is tuple


cdef inline bint has_methods(object owner) noexcept:
    return is_plain_array(owner) or type(owner) is ufunc


cdef inline bint is_among(object function, tuple functions) noexcept:
    """Unlike `in`, it runs no `__eq__`."""
    for each in functions:
        if function is each:
            return True
    return False


cdef bint runs_forward(cnp.ndarray array) noexcept:
    """Whether it has axes, and they lie in C order with none reversed."""
    cdef Py_ssize_t inner = 0
    cdef int axis
    for axis in range(array.ndim - 1, -1, -1):
        if array.strides[axis] < 0 or (array.shape[axis] > 1 and 0 < array.strides[axis] < inner):
            return False
        inner = max(inner, array.strides[axis] if array.shape[axis] > 1 else 0)
    return array.ndim > 0


cdef double density_of(object mask) noexcept:
    """By a sample of a contiguous array of bools. Anything else counts as full."""
    if type(mask) is not ndarray:
        return 1
    cdef cnp.ndarray flags = <cnp.ndarray>mask
    cdef Py_ssize_t at, n_hits = 0, size = cnp.PyArray_SIZE(flags)
    if flags.descr.type_num != cnp.NPY_BOOL or not cnp.PyArray_IS_C_CONTIGUOUS(flags):
        return 1
    for at in range(MASK_SAMPLES if size else 0):  # a large prime keeps time with no pattern
        n_hits += flags.data[<uint64_t>at * 0x9E3779B1u % <uint64_t>size] != 0
    return <double>n_hits / MASK_SAMPLES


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


include "frames.pxi"
include "handover.pxi"
include "cooling.pxi"
include "following.pxi"
include "questions.pxi"


@cython.final
cdef class Gate(Rewrite):
    """One function's. An array is large if it has `min_size` items, or else meets a threshold."""

    cdef readonly object min_size
    cdef readonly str package  # which counts as the user's own, wherever it is installed
    cdef readonly bint is_followed  # it is a twin, whose caller is fused code
    cdef public Origin origin  # of a twin
    cdef double least_items  # 0 by default
    cdef int n_idle_calls  # in a row, in which no step was taken
    cdef int64_t n_running  # fused calls
    cdef int64_t entered_at  # `n_asked` at the start of the latest one
    cdef int64_t* entered_on  # that counter, which tells the thread
    cdef Rest rest

    def __cinit__(self, plain, min_size, str package not None, bint is_followed=False):
        self.plain, self.min_size, self.least_items = plain, min_size, min_size or 0
        self.package, self.is_followed = package, is_followed

    def __reduce__(self):
        return Gate, (self.plain, self.min_size, self.package, self.is_followed)

    # ---- Sizes

    cdef object known_threshold(self, object function):
        """That of a function, a method or its name; or None if it has no kernel."""
        if type(function) is BuiltinMethodType and has_methods(function.__self__):
            function = function.__name__
        key = function if type(function) is str else <size_t><void*>function
        return steps().THRESHOLDS.get(key)

    cdef Threshold threshold_of(self, object function) except *:
        known = self.known_threshold(function)
        return COSTLY if known is None else as_threshold(known)

    cdef inline bint meets(self, double size, Py_ssize_t width, Threshold least) noexcept:
        if self.min_size is not None:
            return size >= self.least_items
        return size * max(width, least.least_width) >= least.n_bytes

    def is_enough(self, double size, Py_ssize_t width):
        """For a light step."""
        return self.meets(size, width, LIGHT)

    cdef inline Size size_of(self, object value, Threshold least) except FAILED:
        cdef cnp.ndarray array
        if is_number(value):
            return SMALL
        if is_plain_array(value):
            array = <cnp.ndarray>value
            if least.is_reduction and array.ndim > 1 and array.shape[array.ndim - 1] <= SHORT_ROW:
                least.n_bytes, least.least_width = COSTLY.n_bytes, 1
            is_large = self.meets(cnp.PyArray_SIZE(array), array.descr.itemsize, least)
            return LARGE if is_large else SMALL
        return LARGE if stands_in(value) else OTHER

    cdef bint grow_large(self, object first, object second, Threshold least) noexcept:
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
        return self.meets(size, max(a.descr.itemsize, b.descr.itemsize), least)

    cdef bint any_meets(self, tuple values, Threshold least) except -1:
        before = None
        for value in values:
            if self.size_of(value, least) == LARGE or self.grow_large(before, value, least):
                return True
            if type(value) is list or type(value) is tuple:
                if 0 < len(value) <= 32 and self.size_of(value[0], least) == LARGE:
                    return True
            before = value if type(value) is ndarray else before
        return False

    cdef inline bint holds_large(self, object value, int depth, Threshold* least=&LOWEST) except -1:
        """Whether it is a large array or container, or holds one within so many levels."""
        if type(value) is int or type(value) is float:
            return False
        return self.finds_large(value, depth, least)

    cdef bint finds_large(self, object value, int depth, Threshold* least) except -1:
        if depth and (type(value) is tuple or type(value) is list or type(value) is dict):
            if type(value) is dict:  # of which it takes a copy, since another thread may change it
                value = tuple(value.values()) if len(value) <= MOST_LOOKED_AT else ()
            elif type(value) is list or len(value) > MOST_LOOKED_AT:
                value = tuple(value[:1])
            for item in <tuple>value:
                if self.holds_large(item, depth - 1, least):
                    return True
        elif cnp.PyArray_Check(value):
            return self.meets(cnp.PyArray_SIZE(value), cnp.PyArray_ITEMSIZE(value), least[0])
        elif is_placeholder(value):
            node = (<Placeholder>value).node
            if node is None:
                return self.holds_large((<Placeholder>value).items or value.value, depth, least)
            size = math.prod(node.arguments[0].shape if None in node.shape else node.shape)
            return bool(node.shape) and self.meets(size, node.dtype.itemsize, least[0])
        elif type(value) is not str and type_attribute(value, "__array_ufunc__"):
            size = with_room(following().size_of_container, (value,))
            return size is not None and self.meets(size, 8, least[0])
        return False

    def has_large_container(self, tuple values not None):
        return any([self.holds_large(each, 0) for each in values if not is_plain(each)])

    def any_large(self, values, function=None):
        """For that function, or else for a costly one. A deferred scalar is small."""
        arrays = [current_value(each) for each in values if not is_deferred_scalar(each)]
        return self.any_meets(tuple(arrays), self.threshold_of(function))

    cpdef bint makes_large(self, object function, object first) except -1:
        """Whether it makes a large array of a small first argument. A shape counts as float64's."""
        cdef double size = 1
        if is_plain_array(first):
            size = len(first) if (<cnp.ndarray>first).ndim == 1 else 0
            is_large = size and self.meets(size * size, cnp.PyArray_ITEMSIZE(first), COSTLY)
            return is_large and is_among(function, steps().BY_SQUARE)
        for extent in <tuple>first if type(first) is tuple else (first,):
            size *= extent if type(extent) is int and 0 <= extent < 2**48 else 0
        is_large = type(function) is not type and self.meets(size, 8, LIGHT)
        return is_large and is_among(function, steps().BY_SHAPE)

    cpdef bint looks_sparse(self, object mask) except -1:
        """Whether it is a mask at whose few hits NumPy is done before a pass could be planned."""
        return self.min_size is None and density_of(mask) <= FEW_HITS

    cdef bint picks_little(self, cnp.ndarray array, object key) except -1:
        """Whether an array of indices, or a small and sparse mask, gives too little work to pay."""
        if self.min_size is not None or type(key) is not ndarray or not array.ndim:
            return False
        cdef Py_ssize_t size = cnp.PyArray_SIZE(<cnp.ndarray>key)
        cdef Py_ssize_t n_bytes = cnp.PyArray_NBYTES(array)
        if (<cnp.ndarray>key).descr.type_num != cnp.NPY_BOOL:
            return not self.meets(size, n_bytes // max(array.shape[0], 1), LIGHT)
        if size >= COSTLY.n_bytes or n_bytes < LOWEST.n_bytes // LOWEST.least_width:
            return False  # which spares a small array the sample
        if (<cnp.ndarray>key).ndim < array.ndim:
            return density_of(key) * n_bytes < COSTLY.n_bytes
        return density_of(key) <= FEW_HITS

    def simple_terms(self, values, function):
        """Nodes and numbers for a step, if it is large and no rule of `fidelity` could object.

        That holds for real numbers, and for real, native arrays and results in C order.
        """
        cdef list terms = []
        cdef cnp.dtype dtype
        for value in values:
            if is_placeholder(value):
                value = (<Placeholder>value).node
                if value is None or not value.shape or value.shape[0] is None or value.keeps_order:
                    return None
            elif type(value) is ndarray and runs_forward(<cnp.ndarray>value):
                value = leaf(value)
            elif type(value) is float or (type(value) is int and -2**63 <= value < 2**63):
                terms.append(value)
                continue
            elif type(value) not in REAL_SCALARS:
                return None
            dtype = value.dtype
            if dtype.type_num > cnp.NPY_DOUBLE or not cnp.PyArray_ISNBO(dtype.byteorder):
                return None
            terms.append(value)
        return terms if self.any_meets(tuple(values), self.threshold_of(function)) else None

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

    def returned(self, value):
        """What only a twin's own variables have held is a temporary to its caller."""
        cdef Placeholder held
        for held in placeholders_in(value):
            held.named_by = NULL if held.named_by == <void*>self else held.named_by
            if may_lose_its_memory(held):
                self.materialised(held)
        return value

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

    cdef inline int notice(self, object argument) except -1:
        """A large one makes it warm, unless it is calling itself, as a search does."""
        if self.holds_large(argument, 2):
            if not (shared_load(&self.n_running) and self.entered_on == &n_asked):
                self.n_idle_calls = 0
        return 0

    cdef inline bint is_cold(self) noexcept:
        return self.n_idle_calls >= COLD_CALLS and goes_on(&self.rest)

    cdef bint is_cold_for(self, tuple arguments) except -1:
        """Of a twin. It reads the clock each time, since a cold caller asks only once in a rest."""
        for argument in arguments:
            self.notice(argument)
        self.rest.n_unchecked = 0
        return self.is_cold()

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
        self.entered_at, self.entered_on = n_asked, &n_asked
        shared_add(&self.n_running, 1)

    def __exit__(self, kind, error, traceback):
        shared_add(&self.n_running, -1)
        self.n_idle_calls = 0 if last_taken > self.entered_at else min(self.n_idle_calls + 1, 2**30)
        if self.n_idle_calls >= COLD_CALLS:
            self.rest = new_rest()
        if not self.is_followed:
            if shared_load(&n_concerns):
                ask("leave", ())
        elif isinstance(error, Exception):  # whose traceback keeps the variables
            self.settle()
