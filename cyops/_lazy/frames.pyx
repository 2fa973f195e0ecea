"""Tells what names stand for in a running frame, without running any code of the user's."""

from cpython.object cimport PyObject_TypeCheck, PyTypeObject

cdef extern from *:
    """
    /* Before Python 3.13, f_locals copies all variables into a dict that keeps them alive. */
    #if PY_VERSION_HEX >= 0x030C0000
    #define variable_of(frame, name) PyFrame_GetVar((PyFrameObject *)(frame), name)
    #else
    #define Py_BUILD_CORE
    #include "internal/pycore_frame.h"
    #undef Py_BUILD_CORE
    static PyObject *variable_of(PyObject *frame, PyObject *name) {
        _PyInterpreterFrame *running = ((PyFrameObject *)frame)->f_frame;
        Py_ssize_t at = PySequence_Index(running->f_code->co_localsplusnames, name);
        PyObject *value = at < 0 ? NULL : running->localsplus[at];
        if (value && PyCell_Check(value)) value = PyCell_GET(value);
        if (!value) PyErr_SetObject(PyExc_NameError, name);
        return Py_XNewRef(value);
    }
    #endif
    #define globals_of(frame) PyFrame_GetGlobals((PyFrameObject *)(frame))
    #define builtins_of(frame) PyFrame_GetBuiltins((PyFrameObject *)(frame))
    """
    object variable_of(object frame, object name)
    object globals_of(object frame)
    object builtins_of(object frame)

import types

from .._graph import nodes, placeholders

UNKNOWN = object()
# A number, being plain itself, stands for all plain data and expressions, and their attributes.
PLAIN = 0

cdef object ABSENT = object()
cdef object FrameType = types.FrameType, ModuleType = types.ModuleType
cdef object is_plain = placeholders.is_plain
cdef object is_plain_attribute = placeholders.is_plain_attribute
cdef type Handle = nodes.Handle, Remains = placeholders.Remains


cdef object in_scope(object scope, str name):
    """Any other kind of mapping could run code."""
    if type(scope) is dict:
        return (<dict>scope).get(name, ABSENT)
    return scope.get(name, ABSENT) if type(scope).__name__ == "FrameLocalsProxy" else UNKNOWN


cdef object variable(object frame, str load, str name):
    if load == "FAST":
        try:
            return variable_of(frame, name)
        except NameError:
            return UNKNOWN
    value = in_scope(frame.f_locals, name) if load == "NAME" else ABSENT
    if value is ABSENT:
        value = in_scope(globals_of(frame), name)
    if value is ABSENT:
        value = in_scope(builtins_of(frame), name)
    return UNKNOWN if value is ABSENT else value


cdef inline bint is_a(object value, type kind) noexcept:
    return PyObject_TypeCheck(value, <PyTypeObject*>kind)


cdef bint is_data(object value) except -1:
    if type(value) is ModuleType:
        return False
    return is_a(value, Handle) or is_a(value, Remains) or is_plain(value)


cdef object meaning(object frame, tuple name):
    load, first, attributes = name
    value = variable(frame, load, first)
    for attribute in <tuple?>attributes:
        if is_data(value):
            break
        is_safe = is_plain_attribute(value, attribute)
        value = getattr(value, attribute, UNKNOWN) if is_safe else UNKNOWN
    # A class such as np.float32 stays itself, as it may be called.
    return PLAIN if type(value) is not type and is_data(value) else value


def meanings(frame, tuple names not None, list approved):
    """What each (load, name, attributes) stands for: the list `approved` itself, if it is that."""
    if type(frame) is not FrameType:
        raise TypeError("frame must be a frame")
    cdef list found = [meaning(frame, <tuple?>name) for name in names]
    if approved is None or len(approved) != len(found):
        return found
    for at in range(len(found)):
        if found[at] is not approved[at]:
            return found
    return approved
