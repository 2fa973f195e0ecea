# The keys of the plan cache.

cdef enum:
    USUAL_KEY_ITEMS = 24
    MAX_OPTION_ITEMS = 64
    # For None, False and True, which so need no hash. No extent or count is negative.
    ABSENT = -1
    NO = -2
    YES = -3

ctypedef struct Item:
    PyObject* value  # NULL for a number
    Py_ssize_t number  # or the value's hash

cdef object numpy_number = numpy.number, bool_ = numpy.bool_
cdef object datetime_data = numpy.datetime_data
cdef tuple TIMES = (numpy.datetime64, numpy.timedelta64)


@cython.final
@cython.freelist(8)
@cython.no_gc
cdef class Key:
    """Works as a tuple, but grows in place and needs no object for each number."""

    cdef Py_ssize_t length, capacity
    cdef size_t hash
    cdef Item* items
    cdef Item usual_items[USUAL_KEY_ITEMS]

    def __cinit__(self):
        self.items, self.capacity = &self.usual_items[0], USUAL_KEY_ITEMS

    def __dealloc__(self):
        for at in range(self.length):
            Py_XDECREF(self.items[at].value)
        if self.capacity > USUAL_KEY_ITEMS:
            PyMem_Free(self.items)

    def __hash__(self):
        return <Py_ssize_t>self.hash

    def __eq__(self, Key other not None):
        cdef Item a, b
        if self.length != other.length:
            return False
        if memcmp(self.items, other.items, self.length * sizeof(Item)) == 0:
            return True
        for at in range(self.length):
            a, b = self.items[at], other.items[at]
            if a.number != b.number or (a.value == NULL) != (b.value == NULL):
                return False
            if a.value != b.value and <object>a.value != <object>b.value:
                return False
        return True

    cdef int grow(self) except -1:
        cdef Item* items = <Item*>PyMem_Malloc(2 * self.capacity * sizeof(Item))
        if items == NULL:
            raise MemoryError(f"cannot allocate a key of {2 * self.capacity} items")
        memcpy(items, self.items, self.length * sizeof(Item))
        if self.capacity > USUAL_KEY_ITEMS:
            PyMem_Free(self.items)
        self.items, self.capacity = items, 2 * self.capacity
        return 0

    cdef inline int add_number(self, Py_ssize_t value) except -1:
        if self.length == self.capacity:
            self.grow()
        self.items[self.length] = Item(NULL, value)
        self.length += 1
        self.hash = 1000003 * self.hash + <size_t>value
        return 0

    cdef inline int add(self, object value) except -1:
        self.add_number(hash(value))
        Py_INCREF(value)
        self.items[self.length - 1].value = <PyObject*>value
        return 0

    cdef inline int add_dtype(self, cnp.dtype dtype) except -1:
        self.add(dtype)
        if dtype.kind in b"mM":  # `==` takes a unit of 1000ms for one of seconds
            self.add(datetime_data(dtype))
        return 0

    cdef inline bint add_option(self, object value) except -1:
        """Add a scalar or an option, unless `==` could take it for one that differs."""
        if value is None or value is True or value is False:
            self.add_number(ABSENT if value is None else YES if value is True else NO)
        elif type(value) is str or type(value) is type:
            self.add(value)
        else:
            return self.add_with_type(value)
        return True

    cdef bint add_with_type(self, object value) except -1:
        kind = type(value)
        self.add(kind)
        if kind is int or kind is bool_:
            self.add(value)
        elif (kind is tuple or kind is list) and len(value) <= MAX_OPTION_ITEMS:
            self.add_number(len(value))
            for each in <tuple>tuple(value):
                if not self.add_option(each):
                    return False
        elif kind is float:  # zeros have a sign, and so has NaN
            self.add(value if value and value == value else pack("d", value))
        elif isinstance(value, numpy_number) or kind in TIMES:
            self.add_dtype(cnp.PyArray_DescrFromScalar(value))
            self.add(PyBytes_FromObject(value))
        else:
            return False
        return True


cdef inline Key key_of(object first):
    cdef Key key = Key.__new__(Key)
    key.add(first)
    return key
