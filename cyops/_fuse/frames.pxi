# The variables of the fused function that is running.

cdef extern from *:
    """
    #if PY_VERSION_HEX < 0x030D0000
    #define Py_BUILD_CORE
    #include "internal/pycore_frame.h"
    #undef Py_BUILD_CORE
    /* Where a variable's value lies. Here f_locals is a copy, which would keep values alive. */
    static PyObject **slot_of(int at) {
        _PyInterpreterFrame *running = PyEval_GetFrame()->f_frame;
        PyObject **slot = running->localsplus + at;
        if (at == running->f_code->co_nlocalsplus) return NULL;
        return *slot && PyCell_Check(*slot) ? &((PyCellObject *)*slot)->ob_ref : slot;
    }
    #else
    #define slot_of(at) ((PyObject **)NULL)
    #endif
    #define running_frame() ((PyObject *)PyEval_GetFrame())
    """
    PyObject** slot_of(int at)  # NULL after the last
    PyObject* running_frame()


cdef dict variables():
    """By name, or before Python 3.13 by number."""
    cdef dict found = {}
    cdef int at = 0
    if PY_VERSION_HEX >= 0x030D0000:
        return dict((<object>running_frame()).f_locals)
    while slot_of(at) != NULL:
        if slot_of(at)[0] != NULL:
            found[at] = <object>slot_of(at)[0]
        at += 1
    return found


cdef int put_values_in(Gate gate) except -1:
    """Plain code must find no placeholder in a variable, not even a computed one."""
    for variable, held in variables().items():
        if not is_placeholder(held):
            continue
        value = gate.materialised(held)
        if PY_VERSION_HEX >= 0x030D0000:
            (<object>running_frame()).f_locals[variable] = value
        else:
            Py_INCREF(value)
            slot_of(variable)[0] = <PyObject*>value
            Py_DECREF(held)
    return 0


cdef bint may_lose_its_memory(Placeholder held) except -1:
    """Whether it reads lent memory, whose owner might go with one of the variables."""
    if held.node is None or not held.node.is_lent:
        return False
    for value in variables().values():
        if not (is_plain(value) or PyObject_TypeCheck(value, <PyTypeObject*>Remains)):
            return True
    return False


cdef bint holds_generator() except -1:
    return any([type(value) is types.GeneratorType for value in variables().values()])
