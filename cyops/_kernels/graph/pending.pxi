# What stands for an array until it is computed. None of these leaves the fused function.

cdef extern from *:
    """
    #define base_of(value) Py_TYPE(value)->tp_base
    """
    PyTypeObject* base_of(object value)

# The results that wait and the calls of `explain`, on all threads. Without any, little is asked.
cdef int64_t n_concerns = 0


def add_concern(int change):
    shared_add(&n_concerns, change)


cdef class Deferred:
    """The state of a `Pending`: the values of a node, or those at the hits of a condition."""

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


@cython.final
cdef class Display:
    """A list or tuple that was written as an argument, and holds a result that waits."""

    cdef readonly object items


@cython.final
cdef class Method:
    """A method of a result that waits, about to be called."""

    cdef readonly Deferred owner
    cdef readonly str name

    def __cinit__(self, Deferred owner not None, str name not None):
        self.owner, self.name = owner, name


cdef inline bint is_deferred(object value) noexcept:
    """Of a direct subclass, which is quicker to tell than `isinstance`."""
    return base_of(value) == <PyTypeObject*>Deferred


cdef inline bint stands_in(object value) noexcept:
    return is_deferred(value) or type(value) is Display or type(value) is Method


cpdef object current(object value):
    """The array of a result that has been computed, and any other value as it is."""
    if is_deferred(value) and (<Deferred>value).array is not None:
        return (<Deferred>value).array
    return value


cdef inline tuple all_current(tuple values):
    for value in values:
        if is_deferred(value):
            return tuple([current(each) for each in values])
    return values
