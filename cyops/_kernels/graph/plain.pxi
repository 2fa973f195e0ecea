# Which values can be used without running any code of the user's.
#
# Only the identity of types is consulted. An attribute, a hash or even `isinstance` could run some.

cdef extern from *:
    """
    #define type_attribute(value, name) _PyType_Lookup(Py_TYPE(value), name)
    #define has_usual_getattr(value) (Py_TYPE(value)->tp_getattro == PyObject_GenericGetAttr)
    #define is_descriptor(value) (Py_TYPE(value)->tp_descr_get != NULL)
    #define is_alias(n) (NPY_SIZEOF_LONG == 8 && (n == NPY_LONGLONG || n == NPY_ULONGLONG))
    #define is_special(d) (PyDataType_REFCHK(d) || PyDataType_METADATA(d) || is_alias(d->type_num))
    """
    void* type_attribute(object value, object name)
    bint has_usual_getattr(object value)
    bint is_descriptor(object value)
    # It holds objects, or has metadata or a second name that the kernels would drop.
    bint is_special(cnp.dtype dtype)

cdef enum:
    # Lists that are larger or deeper than this are not looked into, and so count as unknown.
    MAX_ITEMS_TO_CHECK = 1024
    MAX_DEPTH_TO_CHECK = 8

cdef object ndarray = numpy.ndarray, memmap = numpy.memmap, generic = numpy.generic
cdef tuple PLAIN_DESCRIPTORS = (
    types.FunctionType,
    types.MemberDescriptorType,
    types.MethodDescriptorType,
    staticmethod,
    type(collections.namedtuple("Record", "field").field),
)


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


cdef bint is_basic(object key) except -1:
    for part in <tuple>key if type(key) is tuple else (key,):
        if type(part) is not slice:
            if not is_position(part):
                return False
        elif not (is_position(part.start) and is_position(part.stop) and is_position(part.step)):
            return False
    return True


cdef bint is_plain_within(object value, Py_ssize_t* n_items, int depth) except -1:
    kind = type(value)
    if kind is Display:
        value = (<Display>value).items
    elif kind is slice:
        value = value.start, value.stop, value.step
    elif kind is type:  # a dtype, say; but a class of the user's could be called
        return value.__module__ in ("builtins", "numpy", "ml_dtypes")
    elif kind is not list and kind is not tuple:
        return (
            is_position(value)
            or is_plain_array(value)
            or kind is str
            or kind is range
            or isinstance(value, (Deferred, cnp.dtype))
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
    if not has_usual_getattr(value):
        return False
    cdef void* found = type_attribute(value, name)
    if found == NULL or not is_descriptor(<object>found):
        return True
    return any([type(<object>found) is kind for kind in PLAIN_DESCRIPTORS])
