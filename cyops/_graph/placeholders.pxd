cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport int64_t

cdef extern from *:
    """
    #define parent_type(value) Py_TYPE(value)->tp_base
    #define type_attribute(value, name) _PyType_Lookup(Py_TYPE(value), name)
    #define class_attribute(kind, name) _PyType_Lookup((PyTypeObject *)(kind), name)
    #define is_class(value) (Py_TYPE(value)->tp_getattro == PyType_Type.tp_getattro)
    #define has_usual_getattr(value) (Py_TYPE(value)->tp_getattro == PyObject_GenericGetAttr)
    #define is_descriptor(value) (Py_TYPE(value)->tp_descr_get != NULL)
    #define is_alias(n) (NPY_SIZEOF_LONG == 8 && (n == NPY_LONGLONG || n == NPY_ULONGLONG))
    #define is_special(d) (PyDataType_REFCHK(d) || PyDataType_METADATA(d) || is_alias(d->type_num))
    """
    PyTypeObject* parent_type(object value)
    void* type_attribute(object value, object name)
    void* class_attribute(object kind, object name)
    bint is_class(object value)  # whose attributes are looked up as usual
    bint has_usual_getattr(object value)
    bint is_descriptor(object value)
    # It holds objects, or has metadata or a second name that the kernels would drop.
    bint is_special(cnp.dtype dtype)

cdef object ndarray, memmap, generic
# The deferred results and the calls of `explain`, on all threads. Without any, little is asked.
cdef int64_t n_concerns


cdef class Remains:
    cdef readonly object value
    cdef list parts


cdef class Placeholder:
    cdef public object node  # of a result, until it is computed
    cdef readonly object items  # or else of a list, tuple or dict that holds such results
    cdef Py_ssize_t weight  # of those items, at any depth
    cdef public object view_of  # a `View`, if it is a slice of a result
    cdef readonly object value  # once it is computed
    cdef public int n_names  # at least as many as the variables that will read it again
    cdef readonly bint was_named
    cdef void* named_by  # the gate of its first variable, until that returns it as a temporary
    cdef readonly bint may_be_operand  # of a caller's later step, though no variable holds it
    cdef public bint escapes  # it is likely to be needed as an array
    cdef readonly bint is_scalar
    cdef public bint is_consumed  # by the step at hand, and no variable will read it again
    cdef Remains remains  # in the variables that have let go of it
    cdef bint is_counted  # among the concerns
    cdef object __weakref__


@cython.final
cdef class Method:
    cdef readonly Placeholder owner
    cdef readonly str name


cdef class Rewrite:
    cdef readonly object plain


cdef bint has_deferred() except -1
cpdef list deferred_among(object values)
cpdef bint is_deferred_scalar(object value) noexcept
cpdef bint is_plain(object value) except -1
cpdef bint is_plain_attribute(object value, str name) except -1


cdef inline bint is_placeholder(object value) noexcept:
    """Of a direct subclass, which is quicker to tell than `isinstance`."""
    return parent_type(value) == <PyTypeObject*>Placeholder


cdef inline object current_value(object value):
    if is_placeholder(value) and (<Placeholder>value).value is not None:
        return (<Placeholder>value).value
    return value


cdef inline bint is_plain_array(object value) noexcept:
    if type(value) is not ndarray and type(value) is not memmap:
        return False
    return not is_special((<cnp.ndarray>value).descr)


cdef inline bint is_number(object value) except -1:
    """Of Python or NumPy, and not of a subclass."""
    cdef cnp.dtype dtype
    kind = type(value)
    if kind is float or kind is int or kind is bool or kind is complex:
        return True
    if kind is ndarray or not PyObject_TypeCheck(value, <PyTypeObject*>generic):
        return False
    dtype = cnp.PyArray_DescrFromScalar(value)
    return dtype.typeobj == <PyTypeObject*>kind and dtype.type_num != cnp.NPY_VOID


cdef inline bint is_builtin(object value) noexcept:
    """Whether it is a container whose indexing and iteration run no code of the user's."""
    kind = type(value)
    return kind is list or kind is tuple or kind is range or kind is dict or kind is str


cdef inline bint is_position(object part) except -1:
    return part is None or part is ... or is_number(part)


cdef inline bint is_simple_key(object key) except -1:
    """Whether it has only numbers and slices, and so no array and no code of the user's."""
    for part in <tuple>key if type(key) is tuple else (key,):
        if type(part) is not slice:
            if not is_position(part):
                return False
        elif not (is_position(part.start) and is_position(part.stop) and is_position(part.step)):
            return False
    return True
