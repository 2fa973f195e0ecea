# The one cache. A key says all that its plan depends on, and neither holds an array of the user's.

cdef extern from *:
    void* metadata_of "PyDataType_METADATA" (cnp.dtype dtype)

cdef enum:
    # The most items in all keys together. A plan's size follows that of its key.
    MAX_KEY_ITEMS = 1 << 16
    # An array is looked for among so many operands, which is quicker than hashing it.
    RECENT_OPERANDS = 128

cdef dict plans = {}
cdef Py_ssize_t n_key_items = 0
cdef object ndarray = numpy.ndarray


cdef object remember(Key key, object plan):
    global n_key_items
    if key.length < MAX_KEY_ITEMS // 4:
        n_key_items += key.length
        if n_key_items > MAX_KEY_ITEMS:
            plans.clear()
            n_key_items = key.length
        plans[key] = plan
    return plan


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
    cdef Key key = key_of(build)
    cdef list arguments = []
    cdef Node node
    cdef tuple shape = ()
    key.add(ufunc)
    for operand in operands:
        if type(operand) is Node:
            key.add_dtype((<Node>operand).dtype)
            key.add_number(size_class((<Node>operand).shape) + 3 * (operand is operands[0]))
        elif not key.add_option(operand):
            return build(ufunc, *operands)
    plan = plans.get(key)
    if plan is None:
        return remember_step(key, build(ufunc, *operands), operands)
    for source in <tuple>(<tuple>plan)[1]:
        node = source if type(source) is Node else operands[source]
        arguments.append(node)
        if node.shape and shape is not None:
            shape = node.shape if not shape or shape == node.shape else None
    if shape is None:
        return node_of((<tuple>plan)[0], *arguments)
    return joined((<tuple>plan)[0], tuple(arguments), shape)


cdef Node remember_step(Key key, Node node, tuple operands):
    cdef dict places = {each: at for at, each in enumerate(operands) if type(each) is Node}
    cdef Node argument
    sources = [places.get(argument, argument) for argument in node.arguments]
    is_one_step = all([type(each) is int or (<Node>each).literal is not None for each in sources])
    # The key tells of no repeats but those of the first operand.
    others = [each for each in operands if type(each) is Node and each is not operands[0]]
    if node.step is not None and is_one_step and len(set(others)) == len(others):
        remember(key, (node.step, tuple(sources)))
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
        elif kind is float or kind is int or isinstance(value, numpy_number) or kind in TIMES:
            operands.append(value)
            continue
        else:
            return None
        if (<cnp.dtype>node.dtype).kind in b"OSTU":
            return None
        operands.append(as_value(node))
    return operands


cdef tuple describe_call(Key key, tuple arrays, tuple options):
    """Fill in a call's key, and give its operands; or None if an argument is not plain."""
    cdef tuple operands = arrays
    cdef Node node
    cdef Py_ssize_t at, axis
    for at, value in enumerate(arrays):
        if type(value) is not ndarray and isinstance(value, Handle):
            if value._facts is not None:
                return None
            value = value._node
        if type(value) is Node:
            node = value
            if node.over_dask or node.has_views or (node.step is None and node.array is None):
                return None
            value = node.array if node.step is None else node
            operands = operands[:at] + (value,) + operands[at + 1:]
        if type(value) is ndarray:
            if metadata_of((<cnp.ndarray>value).descr):  # which `==` overlooks
                return None
            key.add_dtype((<cnp.ndarray>value).descr)
            for axis in range((<cnp.ndarray>value).ndim):
                key.add_number((<cnp.ndarray>value).shape[axis])
        elif type(value) is Node:
            key.add_dtype(node.dtype)
            for extent in node.shape:
                key.add_number(extent)
        elif not (value is None or type(value) is int or type(value) is float):
            return None
        else:
            key.add_option(value)
    return operands if key.add_option(options) else None


cpdef call(op, tuple arrays, tuple options, out=None, anew=None):
    """Run the plan of a call like one that `plan_call` has seen. Any other goes to `op.call`.

    `anew` takes the place of that method, and then errors are not given the op's name.
    """
    cdef Key key = key_of(op)
    cdef tuple operands
    try:
        operands = describe_call(key, arrays, options) if out is None else None
        plan = None if operands is None else plans.get(key)
        if plan is not None:
            return (<tuple>plan)[1](*operands)
        return op.call(arrays, options, out) if anew is None else anew(op, arrays, options)
    except Exception as error:
        if anew is None:
            op.name_error(error)
        raise


def call_reduction(
    op, x, where=None, initial=None, *, by=None, axis=None, nan="propagate", keepdims=False, ddof=0,
    q=None, groups=None, order=None, anew=None, run=None,
):
    """`call`, or else `run`, with the fields of a `ReduceOptions`.

    To make that record itself would take a third as long as a small reduction.
    """
    cdef tuple arrays = (x, where, initial) if by is None else (x, where, initial, by)
    cdef tuple options = (axis, nan, keepdims, ddof, q, groups, order)
    return call(op, arrays, options, None, anew) if run is None else run(op, arrays, options)


def plan_call(op, tuple operands not None, tuple options not None):
    """`op.plan(operands, options)`, for operands that have been taken in."""
    cdef Key key = key_of(op)
    if describe_call(key, operands, options) is None:
        return op.plan(operands, options)
    plan = plans.get(key)
    return remember(key, op.plan(operands, options)) if plan is None else plan


cdef Py_ssize_t operand_number(cnp.ndarray array, list operands) except -1:
    """The same view as a recent operand is that operand, so that what recurs is computed once."""
    cdef Py_ssize_t at, n_operands = len(operands)
    for at in range(max(n_operands - RECENT_OPERANDS, 0), n_operands):
        if has_identity_of(<cnp.ndarray>operands[at], array):
            return at
    operands.append(array)
    return n_operands


def lowered(
    assemble, tuple shape not None, tuple roots not None, int n_masks=0, bint is_ready=False
):
    """A kernel's source for some roots, each a node, an array or None. The last few are masks.

    Unless they are ready, it is None if a part is a barrier, needs NumPy, may suit a table, or is
    repeated by broadcasting.

    The key has all that `assemble` may look at: each step with its arguments, and each leaf's dtype
    and operand.
    """
    cdef dict numbers = {}
    cdef Key key = Key.__new__(Key)
    cdef list operands = [], tops = []
    cdef bint holds_table = False
    cdef Node node, argument
    key.add_number(len(roots))
    key.add_number(n_masks)
    for root in roots:
        if root is not None:
            node = root if type(root) is Node else leaf_like(root, None, (<cnp.ndarray?>root).descr)
            if not is_ready and node.step is not None:
                if node.depth or node.needs_numpy or node.may_tabulate:
                    return None
                if node.repeats or node.shape != shape:
                    return None
            number_nodes(node, numbers)
            holds_table |= node.holds_table
        tops.append(None if root is None else node)
        key.add_number(ABSENT if root is None else numbers[node])
    for node in numbers:
        if node.step is None:
            key.add(node.dtype)
            key.add_number(operand_number(<cnp.ndarray?>node.array, operands))
        else:
            key.add(node.step)
            key.add_number(len(node.arguments))
            for argument in node.arguments:
                key.add_number(numbers[argument])
    plan = plans.get(key)
    if plan is None:
        operands = []
        places = {x: operand_number(x.array, operands) for x in numbers if x.step is None}
        plan = assemble(tops, list(numbers), places, n_masks)
        if not holds_table:
            remember(key, plan)
    operands.extend((<tuple>plan)[1])
    return (<tuple>plan)[0], tuple(operands), shape
