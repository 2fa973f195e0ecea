"""What fused code holds in place of a value, and which values are plain.

A plain value can be used without running any code of the user's. Only the identity of types is
consulted for that. An attribute, a hash or even `isinstance` could run some.
"""

cimport cython

from .._kernels.engine.system cimport shared_add, shared_load

import collections
import threading
import types
import weakref

import numpy

from .nodes import Primitive

cnp.import_array()

cdef enum:
    # Lists that are larger or deeper than this are not looked into, and so count as unknown.
    MAX_ITEMS_TO_CHECK = 1024
    MAX_DEPTH_TO_CHECK = 8

ndarray, memmap, generic = numpy.ndarray, numpy.memmap, numpy.generic
cdef tuple PLAIN_DESCRIPTORS = (
    types.FunctionType,
    types.MemberDescriptorType,
    types.MethodDescriptorType,
    staticmethod,
    type(collections.namedtuple("Record", "field").field),
)


cdef object new_reference = weakref.ref, this_thread = threading.local()
cdef int SELECT = Primitive.SELECT


def add_concern(int change):
    shared_add(&n_concerns, change)


def has_concerns():
    """Whether any thread has a deferred result, or is being explained."""
    return shared_load(&n_concerns) != 0


cdef list references():
    """To the results that this thread has deferred."""
    cdef dict own = this_thread.__dict__
    return own["results"] if "results" in own else own.setdefault("results", [])


cdef class Remains:
    """What a variable holds after its last read, in place of a result that may never be stored.

    If that is stored after all, it lives as long as in the plain function: code in C may have its
    address. For the same reason the remains of a display hold its `parts`.
    """


cdef class Placeholder:
    """The state of a `Deferred` or a `Display`. None leaves fused code."""

    def __cinit__(self, node=None, items=None):
        self.node, self.items = node, items
        if node is not None:
            shared_add(&n_concerns, 1)
            self.is_counted, self.is_scalar = True, not node.shape
            references().append(new_reference(self))

    def __dealloc__(self):
        if self.is_counted:
            shared_add(&n_concerns, -1)

    def become(self, value):
        """None gives it up."""
        shared_add(&n_concerns, -self.is_counted)
        self.value, self.node, self.is_counted = value, None, False
        if self.remains is not None:
            self.remains.value = value
        self.items = self.view_of = self.remains = None


@cython.final
cdef class Method:
    """A method of a deferred result, about to be called."""

    def __cinit__(self, Placeholder owner not None, str name not None):
        self.owner, self.name = owner, name


cdef class Rewrite:
    """A constant of rewritten code, whose `plain` is the code that it was made of."""


def current(value):
    """The value of a result that has been computed, and any other value as it is."""
    return current_value(value)


cpdef list all_deferred(bint but_consumed=False):
    """The results that this thread still holds, oldest first."""
    if not shared_load(&n_concerns):
        return []
    cdef list known = references(), alive = [], results = []
    cdef Placeholder result
    for reference in known:
        result = reference()
        if result is not None and result.node is not None:
            alive.append(reference)
            if not (but_consumed and result.is_consumed):
                results.append(result)
    known[:] = alive
    return results


cdef bint has_deferred() except -1:
    return shared_load(&n_concerns) and len(all_deferred())


cdef int add_deferred(object values, list results) except -1:
    for value in (<dict>values).values() if type(values) is dict else values:
        if type(value) is Method:
            value = (<Method>value).owner
        if is_placeholder(value) and (<Placeholder>value).node is not None:
            results.append(value)
        elif is_placeholder(value) and (<Placeholder>value).items is not None:
            add_deferred((<Placeholder>value).items, results)
    return 0


cpdef list deferred_among(object values):
    """Also those in displays, at any depth."""
    cdef list results = []
    add_deferred(values, results)
    return results


cpdef bint is_deferred_scalar(object value) noexcept:
    """Of a whole reduction, or of arithmetic on such."""
    return is_placeholder(value) and (<Placeholder>value).is_scalar


def is_selection(value):
    node = (<Placeholder>value).node if is_placeholder(value) else None
    return node is not None and node.primitive == SELECT


def selections_among(values):
    return [each for each in deferred_among(values) if each.node.primitive == SELECT]


cdef bint is_plain_within(object value, Py_ssize_t* n_items, int depth) except -1:
    if is_placeholder(value):
        if (<Placeholder>value).items is None and (<Placeholder>value).value is None:
            return True
        value = (<Placeholder>value).items or (<Placeholder>value).value
    kind = type(value)
    if kind is slice:
        value = value.start, value.stop, value.step
    elif kind is type:  # a dtype, say; but a class of the user's could be called
        return value.__module__ in ("builtins", "numpy", "ml_dtypes")
    elif kind is not list and kind is not tuple:
        return (
            is_position(value)
            or is_plain_array(value)
            or kind is str
            or kind is range
            or isinstance(value, cnp.dtype)
        )
    n_items[0] += len(value)
    if n_items[0] > MAX_ITEMS_TO_CHECK or depth == MAX_DEPTH_TO_CHECK:
        return False
    for item in value:
        if not is_plain_within(item, n_items, depth + 1):
            return False
    return True


cpdef bint is_plain(object value) except -1:
    """Whether NumPy can read it without running any code of the user's."""
    cdef Py_ssize_t n_items = 0
    return is_plain_within(value, &n_items, 0)


cpdef bint is_plain_attribute(object value, str name) except -1:
    """Whether reading it runs no code of the user's, as a property would."""
    if type(value) is types.ModuleType:
        return name in value.__dict__
    if is_plain_array(value) or is_number(value) or isinstance(value, cnp.dtype):
        return True
    if type(value) is numpy.ufunc:
        return True
    if is_class(value) and not is_plain_member(class_attribute(value, name)):
        return False
    is_usual = has_usual_getattr(value) or is_class(value)
    return is_usual and is_plain_member(type_attribute(value, name))


cdef bint is_plain_member(void* found) except -1:
    if found == NULL or not is_descriptor(<object>found):
        return True
    if type(<object>found) is classmethod:
        return type((<object>found).__func__) is types.FunctionType
    return any([type(<object>found) is kind for kind in PLAIN_DESCRIPTORS])
