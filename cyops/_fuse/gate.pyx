"""The constants through which a fused function reaches cyops.

Scalars and small arrays pass straight through. Anything else goes to the functions of `steps.py`,
which make the step or leave it to Python.
"""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport uint64_t

from .._graph.placeholders cimport (
    Method,
    Placeholder,
    Rewrite,
    current_value,
    deferred_among,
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
from .._kernels.engine.system cimport shared_load

import importlib
import types

import numpy

from .._graph.nodes import leaf
from .._plan import costs

cnp.import_array()

cdef extern from *:
    """
    #if PY_VERSION_HEX < 0x030C0000
    #define allow_frames(n) (PyThreadState_Get()->recursion_remaining += (n))
    #else
    #define allow_frames(n) (PyThreadState_Get()->py_recursion_remaining += (n))
    #endif
    #define base_of_array(array) PyArray_BASE((PyArrayObject *)(array))
    """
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
cdef double FEW_HITS = costs.FEW_HITS
cdef int PATIENCE = costs.PATIENCE, SHORT_ROW = costs.SHORT_ROW
cdef object BuiltinMethodType = types.BuiltinMethodType
cdef frozenset REAL_SCALARS = frozenset({numpy.float32, numpy.float64, numpy.int64})
cdef object ufunc = numpy.ufunc


cdef Threshold as_threshold(known) except *:
    return Threshold(known.n_bytes, known.least_width, known.is_reduction, known.needs_name)


cdef inline bint stands_in(object value) noexcept:
    return is_placeholder(value) or type(value) is Method


cdef inline bint is_display(object value) noexcept:
    return is_placeholder(value) and (<Placeholder>value).items is not None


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


cdef int add_names(Placeholder held, int change, bint escapes) except -1:
    """A variable that holds a display holds each result in it."""
    held.n_names += change
    held.was_named = True
    held.escapes |= escapes
    for item in (<dict>held.items).values() if type(held.items) is dict else held.items or ():
        if is_placeholder(item):
            add_names(<Placeholder>item, change, escapes)
    return 0


include "handover.pxi"
include "questions.pxi"


@cython.final
cdef class Gate(Rewrite):
    """One function's. An array is large if it has `min_size` items, or else meets a threshold."""

    cdef object min_size
    cdef double least_items  # 0 by default
    cdef object steps
    cdef dict thresholds
    cdef tuple by_shape, by_square  # the functions of those measures
    cdef int n_idle  # questions in a row that have deferred nothing

    def __cinit__(self, plain, min_size, str steps not None):
        """`steps` names that module, which imports this one."""
        self.plain, self.min_size, self.least_items = plain, min_size, min_size or 0
        self.steps = importlib.import_module(steps)
        self.thresholds = self.steps.THRESHOLDS
        self.by_shape, self.by_square = self.steps.BY_SHAPE, self.steps.BY_SQUARE

    def __reduce__(self):
        return Gate, (self.plain, self.min_size, self.steps.__name__)

    cdef object ask(self, str name, tuple arguments):
        allow_frames(OWN_FRAMES)
        try:
            return getattr(self.steps, name)(*arguments)
        finally:
            allow_frames(-OWN_FRAMES)

    cdef bint loses_patience(self) noexcept:
        """Count one more question that has deferred nothing."""
        self.n_idle = 0 if self.n_idle == PATIENCE else self.n_idle + 1
        return self.n_idle == 0

    # ---- Sizes

    cdef object known_threshold(self, object function):
        """That of a function, a method or its name; or None if it has no kernel."""
        if type(function) is BuiltinMethodType and has_methods(function.__self__):
            function = function.__name__
        return self.thresholds.get(function if type(function) is str else <size_t><void*>function)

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

    def any_large(self, values, function=None):
        """For that function, or else for a costly one. A deferred scalar is small."""
        arrays = [current_value(each) for each in values if not is_deferred_scalar(each)]
        return self.any_meets(tuple(arrays), self.threshold_of(function))

    cpdef bint makes_large(self, object function, object first) except -1:
        """Whether it makes a large array of a small first argument. A shape counts as float64's."""
        cdef double size = 1
        if is_among(function, self.by_shape):
            for extent in <tuple>first if type(first) is tuple else (first,):
                size *= extent if type(extent) is int and 0 <= extent < 2**48 else 0
            return self.meets(size, 8, LIGHT)
        if is_among(function, self.by_square) and is_plain_array(first) and first.ndim == 1:
            size = len(first)
            return self.meets(size * size, first.itemsize, COSTLY)
        return False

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

    def twice(self, a, key):
        """`a[key] += value` needs the two now, and again after it has worked out the value."""
        hand_over((a, key))
        return a, key

    # ---- Variables

    cpdef object materialised(self, value):
        value = current_value(value)
        return self.ask("materialised", (value,)) if stands_in(value) else value

    def bind(self, value, bint escapes):
        """A view stays deferred only within its statement, in which nothing replaces its base."""
        if is_placeholder(value):
            for result in deferred_among((value,)):
                if (<Placeholder>result).view_of is not None:
                    self.materialised(result)
            add_names(<Placeholder>value, 1, escapes)
        return current_value(value)

    def bind_each(self, value, *escapes):
        """The right side of `a, b = value`. A variable that may hold nothing deferred has None."""
        if not (is_display(value) and len((<Placeholder>value).items) == len(escapes)):
            return self.unpacked(value)
        return [
            self.materialised(item) if flag is None else self.bind(item, flag)
            for item, flag in zip((<Placeholder>value).items, escapes)
        ]

    def holds(self, value):
        return is_placeholder(value)

    @property
    def released(self):
        """What a variable holds after its last read."""
        return self.steps.RELEASED

    def release(self, Placeholder value not None, _):
        """The last read of a variable, which the second argument has just emptied."""
        add_names(value, -1, False)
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
        cdef Placeholder display = self.steps.Display(items=items)
        display.weight = weight
        is_too_much = self.loses_patience() or weight > MOST_WEIGHT
        return self.materialised(display) if is_too_much else display

    def same(self, a, b):
        """NumPy has one object for each bool."""
        if a is not None and b is not None and (is_deferred_scalar(a) or is_deferred_scalar(b)):
            a, b = self.materialised(a), self.materialised(b)
        return current_value(a) is current_value(b)

    # ---- Code that cyops does not know

    cdef int settle(self) except -1:
        if shared_load(&n_concerns):
            self.ask("settle", ())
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

    def owner(self, value, str name, bint is_called):
        """What to read an attribute from."""
        if is_placeholder(current_value(value)) and not is_called and self.loses_patience():
            self.settle()
        value = current_value(value)
        if is_placeholder(value):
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
