# Whether an operand is large enough for its step to pay. Every small step asks this.

cdef enum:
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
cdef frozenset REAL_SCALARS = frozenset({numpy.float32, numpy.float64, numpy.int64})


cdef Threshold as_threshold(known) except *:
    return Threshold(known.n_bytes, known.least_width, known.is_reduction, known.needs_name)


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


cdef class Sizes(Rewrite):
    """An array is large if it has `min_size` items, or else meets a threshold."""

    cdef readonly object min_size
    cdef double least_items  # 0 by default

    @cython.final
    cdef object known_threshold(self, object function):
        """That of a function, a method or its name; or None if it has no kernel."""
        if type(function) is BuiltinMethodType and has_methods(function.__self__):
            function = function.__name__
        key = function if type(function) is str else <size_t><void*>function
        return steps().THRESHOLDS.get(key)

    @cython.final
    cdef Threshold threshold_of(self, object function) except *:
        known = self.known_threshold(function)
        return COSTLY if known is None else as_threshold(known)

    @cython.final
    cdef inline bint meets(self, double size, Py_ssize_t width, Threshold least) noexcept:
        if self.min_size is not None:
            return size >= self.least_items
        return size * max(width, least.least_width) >= least.n_bytes

    def is_enough(self, double size, Py_ssize_t width):
        """For a light step."""
        return self.meets(size, width, LIGHT)

    @cython.final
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

    @cython.final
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

    @cython.final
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

    @cython.final
    cdef inline bint holds_large(self, object value, int depth, Threshold* least=&LOWEST) except -1:
        """Whether it is a large array or container, or holds one within so many levels."""
        if type(value) is int or type(value) is float:
            return False
        return self.finds_large(value, depth, least)

    @cython.final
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

    @cython.final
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
