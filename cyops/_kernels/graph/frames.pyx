"""Reads one variable of a running function.

Before Python 3.13, `f_locals` would copy them all into a dict that then keeps their values alive.
"""

cdef extern from *:
    """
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
    """
    object variable_of(object frame, object name)

from types import FrameType


def local_variable(frame, str name not None):
    """Raises NameError if it is not bound."""
    if type(frame) is not FrameType:
        raise TypeError("frame must be a frame")
    return variable_of(frame, name)
