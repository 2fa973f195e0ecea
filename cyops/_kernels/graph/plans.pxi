# The one cache. A key says all that its plan depends on, and neither holds an array of the user's.

cdef extern from *:
    void* metadata_of "PyDataType_METADATA" (cnp.dtype dtype)

cdef enum:
    # The most items in all keys together. A plan's size follows that of its key.
    MAX_KEY_ITEMS = 1 << 16
    MAX_OPTION_ITEMS = 64

cdef dict plans = {}
cdef Py_ssize_t n_key_items = 0
cdef object ndarray = numpy.ndarray, number = numpy.number, bool_ = numpy.bool_
cdef tuple TIMES = (numpy.datetime64, numpy.timedelta64)


cdef object remember(list parts, object plan):
    global n_key_items
    if len(parts) < MAX_KEY_ITEMS // 4:
        n_key_items += len(parts)
        if n_key_items > MAX_KEY_ITEMS:
            plans.clear()
            n_key_items = len(parts)
        plans[tuple(parts)] = plan
    return plan


cdef bint add_value(list parts, object value) except -1:
    """Add a scalar or an option to a key, unless `==` could take it for one that differs."""
    kind = type(value)
    if value is None or kind is str or kind is type:
        parts.append(value)
        return True
    parts.append(kind)
    if kind is int or kind is bool or kind is bool_:
        parts.append(value)
    elif (kind is tuple or kind is list) and len(value) <= MAX_OPTION_ITEMS:
        parts.append(len(value))
        for each in value:
            if not add_value(parts, each):
                return False
    elif kind is float:  # zeros have a sign, and so has NaN
        parts.append(value if value and value == value else pack("d", value))
    elif isinstance(value, number) or kind in TIMES:
        parts.append((value.dtype, value.tobytes()))
    else:
        return False
    return True


cdef int size_class(tuple shape) except -1:
    """0 without axes, 1 for a single item, and otherwise 2."""
    for extent in shape:
        if extent != 1:
            return 2
    return len(shape) > 0


def typed(build, node_of, ufunc, *operands):
    """`build(ufunc, *operands)`, which is remembered if it is one step on them and on constants.

    The operands are nodes and scalars, and the step may depend on their `size_class` but not their
    shapes.
    """
    cdef list parts = [build, ufunc], arguments = []
    cdef Node node
    cdef tuple shape = ()
    for operand in operands:
        if type(operand) is Node:
            parts.append((<Node>operand).dtype)
            parts.append(size_class((<Node>operand).shape) + 3 * (operand is operands[0]))
        elif not add_value(parts, operand):
            return build(ufunc, *operands)
    plan = plans.get(tuple(parts))
    if plan is None:
        return remember_step(parts, build(ufunc, *operands), operands)
    for source in <tuple>(<tuple>plan)[1]:
        node = source if type(source) is Node else operands[source]
        arguments.append(node)
        if node.shape and shape is not None:
            shape = node.shape if not shape or shape == node.shape else None
    if shape is None:
        return node_of((<tuple>plan)[0], *arguments)
    return joined((<tuple>plan)[0], tuple(arguments), shape)


cdef Node remember_step(list parts, Node node, tuple operands):
    cdef dict places = {each: at for at, each in enumerate(operands) if type(each) is Node}
    cdef Node argument
    sources = [places.get(argument, argument) for argument in node.arguments]
    is_one_step = all([type(each) is int or (<Node>each).literal is not None for each in sources])
    # The key tells of no repeats but those of the first operand.
    others = [each for each in operands if type(each) is Node and each is not operands[0]]
    if node.step is not None and is_one_step and len(set(others)) == len(others):
        remember(parts, (node.step, tuple(sources)))
    return node


def plain_operands(tuple values not None):
    """The operands of a step, or None unless all are numbers or times that need no checks."""
    cdef list operands = []
    cdef Node node
    for value in values:
        kind = type(value)
        if isinstance(value, Handle) and value._facts is None:
            node = value._node
        elif kind is ndarray:
            node = leaf(value)
        elif kind is float or kind is int or isinstance(value, number) or kind in TIMES:
            operands.append(value)
            continue
        else:
            return None
        if (<cnp.dtype>node.dtype).kind in b"OSTU":
            return None
        operands.append(as_value(node))
    return operands


cdef bint describe_call(list parts, list operands, tuple arrays, tuple options) except -1:
    """Fill in a call's key and operands. Returns False if an argument is not plain."""
    cdef Node node
    cdef int axis
    for value in arrays:
        if type(value) is not ndarray and isinstance(value, Handle):
            if value._facts is not None:
                return False
            value = value._node
        if type(value) is Node:
            node = value
            if node.over_dask or node.has_views or (node.step is None and node.array is None):
                return False
            value = node.array if node.step is None else node
        if type(value) is ndarray:
            if metadata_of((<cnp.ndarray>value).descr):  # which `==` overlooks
                return False
            parts.append((<cnp.ndarray>value).descr)
            for axis in range((<cnp.ndarray>value).ndim):
                parts.append((<cnp.ndarray>value).shape[axis])
        elif type(value) is Node:
            parts.append(node.dtype)
            parts.extend(node.shape)
        elif not (value is None or type(value) is int or type(value) is float):
            return False
        else:
            add_value(parts, value)
        operands.append(value)
    return add_value(parts, options)


def call(op, tuple arrays not None, tuple options not None, out=None, anew=None):
    """Run the plan of a call like one that `plan_call` has seen. Any other goes to `op.call`.

    `anew` takes the place of that method, and then errors are not given the op's name.
    """
    cdef list parts = [op], operands = []
    try:
        is_plain = out is None and describe_call(parts, operands, arrays, options)
        plan = plans.get(tuple(parts)) if is_plain else None
        if plan is not None:
            return (<tuple>plan)[1](*operands)
        return op.call(arrays, options, out) if anew is None else anew(op, arrays, options)
    except Exception as error:
        if anew is None:
            op.name_error(error)
        raise


def plan_call(op, tuple operands not None, tuple options not None):
    """`op.plan(operands, options)`, for operands that have been taken in."""
    cdef list parts = [op]
    if not describe_call(parts, [], operands, options):
        return op.plan(operands, options)
    plan = plans.get(tuple(parts))
    return remember(parts, op.plan(operands, options)) if plan is None else plan


cdef Py_ssize_t operand_number(cnp.ndarray array, list operands, dict latest) except -1:
    """Arrays with the same items are one operand, so that what recurs is computed once."""
    cdef cnp.ndarray other
    cdef size_t n_bytes = array.ndim * sizeof(cnp.npy_intp)
    address = <size_t>array.data
    at = latest.get(address)
    if at is not None:
        other = operands[at]
        if other.ndim == array.ndim and other.descr == array.descr and (
            n_bytes == 0
            or memcmp(other.shape, array.shape, n_bytes) == 0
            and memcmp(other.strides, array.strides, n_bytes) == 0
        ):
            return at
    latest[address] = len(operands)
    operands.append(array)
    return len(operands) - 1


def lowered(assemble, tuple shape not None, *roots, bint is_ready=False):
    """A kernel's source for some roots, each a node, an array or None.

    Unless they are ready, it is None if a part needs NumPy or is repeated by broadcasting.

    `assemble` gives a program and its own constants for an outline, which lists the roots'
    numbers, the count of operands, and then each node: a leaf as its dtype and the number of its
    operand, and any other as its step and a tuple of the numbers of its arguments.
    """
    cdef dict numbers = {}, latest = {}
    cdef list parts = [], operands = []
    cdef bint holds_table = False
    cdef Node node, argument
    for root in roots:
        if root is not None:
            node = root if type(root) is Node else leaf_like(root, None, (<cnp.ndarray?>root).descr)
            if not is_ready and node.step is not None:
                if node.needs_numpy or node.repeats or node.shape != shape:
                    return None
            number_nodes(node, numbers)
            holds_table |= node.holds_table
        parts.append(None if root is None else numbers[node])
    parts.append(None)
    for node in numbers:
        if node.step is None:
            parts.append(node.dtype)
            parts.append(operand_number(<cnp.ndarray?>node.array, operands, latest))
        else:
            parts.append(node.step)
            parts.append(tuple([numbers[argument] for argument in node.arguments]))
    parts[len(roots)] = len(operands)
    plan = plans.get(tuple(parts))
    if plan is None:
        plan = assemble(parts) if holds_table else remember(parts, assemble(parts))
    operands.extend((<tuple>plan)[1])
    return (<tuple>plan)[0], tuple(operands), shape
