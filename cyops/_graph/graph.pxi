# Steps and nodes. What either stands for never changes.

cdef extern from *:
    object view_of "PyArray_View" (cnp.ndarray array, void* dtype, void* subtype)
    object empty_like "PyArray_NewLikeArray" (
        cnp.ndarray array, cnp.NPY_ORDER order, void* dtype, bint keeps_subclass
    )
    tuple tuple_of "PyArray_IntTupleFromIntp" (int length, const cnp.npy_intp* numbers)
    PyObject* base_of "PyArray_BASE" (cnp.ndarray array)
    Py_ssize_t reference_count "Py_REFCNT" (PyObject* value)

cdef object memmap = numpy.memmap

cdef enum:
    MAX_COST = 1 << 30
    MAX_COST_IN_TURN = 128
    TABULATED_COST = 30  # a routine such as a power, by `cost_of`; a lookup is quicker


cpdef enum Primitive:
    LEAF  # of a node without a step
    MAP  # element-wise
    VIEW  # only indexes its argument
    SELECT  # the items or rows at a condition's hits
    # The last two are barriers: each must be an array before a kernel can read it.
    FOLD  # a reduction
    SCALAR  # Python's own arithmetic on the results of folds


@cython.final
cdef class Step:
    """One operation on arguments of certain dtypes."""

    cdef readonly int primitive
    cdef readonly object parameters  # a record of the primitive's own
    cdef readonly str name
    cdef readonly object dtype
    cdef readonly object build  # makes the node anew, of nodes and scalars of any dtypes
    cdef readonly object emit  # writes it into a program; None if only NumPy can compute it
    cdef readonly object compute  # NumPy's own way
    cdef readonly int cost  # for each item, in additions
    cdef readonly bint may_fail  # on some values
    cdef readonly bint skips  # its first argument tells where the others are needed
    cdef readonly bint holds_table  # which no cache may keep alive

    def __cinit__(
        self, name, dtype, build=None, emit=None, compute=None, *, primitive=MAP, parameters=None,
        cost=1, may_fail=False, skips=False, holds_table=False,
    ):
        self.name, self.dtype, self.build, self.emit = name, dtype, build, emit
        self.primitive, self.parameters = primitive, parameters
        self.compute, self.cost = compute, cost
        self.may_fail, self.skips, self.holds_table = may_fail, skips, holds_table


@cython.final
@cython.freelist(16)
cdef class Node:
    """A step applied to arguments, or else a leaf, which has an array."""

    cdef readonly Step step
    cdef readonly int primitive
    cdef readonly tuple arguments
    cdef readonly tuple shape
    cdef readonly object dtype
    # Of a leaf.
    cdef readonly object array
    cdef readonly object literal  # a constant, as the user wrote it
    cdef readonly bint is_result  # its memory is a computed expression's own
    cdef public double spent  # on computing it again and again, as the cost model counts
    cdef public object written_at  # the user's code and line, while `explain` is watching
    cdef readonly int depth  # how many passes must run, one after another, before it can be read
    cdef readonly bint is_lent  # some array below it does not keep its own memory alive
    # Of the graph from here down to the leaves and barriers.
    cdef readonly Py_ssize_t cost  # with a shared part counted at each use
    cdef readonly bint over_dask
    cdef readonly bint needs_numpy
    cdef readonly bint may_fail
    cdef readonly bint has_views
    cdef readonly bint repeats  # a computed part broadcasts
    cdef readonly bint may_tabulate  # 8-bit integers are among what some costly step reads
    cdef readonly bint keeps_order  # the result is to follow the arrays' order in memory
    cdef readonly bint borrows  # it reads memory that other code can write to
    cdef bint holds_table
    cdef bint reads_bytes
    cdef int registers  # how many results are alive at once

    @property
    def ndim(self):
        return len(self.shape)

    def viewed_as(self, cnp.ndarray view not None):
        """A leaf like this one, of a view of its array."""
        return leaf(view, self.keeps_order, self.is_result, self.borrows)


cdef class Handle:
    """What a variable holds. A subclass has the attributes `_node` and `_facts`."""


cdef Node leaf_like(object array, tuple shape, cnp.dtype dtype):
    cdef Node node = Node.__new__(Node)
    node.arguments = ()
    node.array, node.shape, node.dtype = array, shape, dtype
    node.reads_bytes = dtype.type_num in (cnp.NPY_BYTE, cnp.NPY_UBYTE)
    return node


cdef inline bint owns_memory(cnp.ndarray array) noexcept:
    """Itself or through its bases. An image or shared memory frees that of its views as it goes."""
    cdef PyObject* base = base_of(array)
    if base == NULL or type(array) is memmap:
        return base != NULL or cnp.PyArray_CHKFLAGS(array, cnp.NPY_ARRAY_OWNDATA)
    return cnp.PyArray_Check(<object>base) and owns_memory(<cnp.ndarray>base)


cpdef Node leaf(cnp.ndarray array, bint keeps_order=False, bint is_result=False, bint borrows=True):
    """Hold an array through a view of our own, which nobody can reshape."""
    cdef cnp.ndarray view = view_of(array, NULL, NULL)
    cdef Node node = leaf_like(view, tuple_of(view.ndim, view.shape), view.descr)
    node.keeps_order, node.is_result, node.borrows = keeps_order, is_result, borrows
    node.is_lent = not owns_memory(array)
    return node


def constant(literal, cnp.ndarray array not None):
    """A scalar as it was written, and as a 0-d array in the dtype that its step needs."""
    cdef Node node = leaf_like(array, (), array.descr)
    node.literal = literal
    return node


def absent_leaf(array, tuple shape not None, dtype):
    """A leaf whose items are not in memory: that of a Dask array, or of none for `infer`."""
    cdef Node node = leaf_like(array, shape, dtype)
    node.over_dask = array is not None
    return node


cpdef Node joined(Step step, tuple arguments, tuple shape):
    cdef Node argument, node = Node.__new__(Node)
    cdef int most = 0, n_equal = 0
    node.step, node.arguments, node.shape, node.dtype = step, arguments, shape, step.dtype
    node.primitive = step.primitive
    for argument in arguments:
        node.depth = max(node.depth, argument.depth + (node.primitive == FOLD))
        node.is_lent |= argument.is_lent
    if node.primitive >= FOLD:
        return node
    node.has_views, node.cost = node.primitive == VIEW, step.cost
    node.needs_numpy = step.emit is None and node.primitive == MAP
    node.may_fail, node.holds_table = step.may_fail, step.holds_table
    for argument in arguments:
        node.cost = min(node.cost + argument.cost, <Py_ssize_t>MAX_COST)
        node.over_dask |= argument.over_dask
        node.needs_numpy |= argument.needs_numpy
        node.may_fail |= argument.may_fail
        node.has_views |= argument.has_views
        node.reads_bytes |= argument.reads_bytes
        node.may_tabulate |= argument.may_tabulate
        node.keeps_order |= argument.keeps_order
        node.holds_table |= argument.holds_table
        node.borrows |= argument.borrows
        node.repeats |= argument.repeats or (argument.step is not None and argument.shape != shape)
        if argument.registers >= most:
            most, n_equal = argument.registers, n_equal + 1 if argument.registers == most else 1
    if node.reads_bytes and step.cost >= TABULATED_COST:
        node.may_tabulate |= node.dtype.kind == "f"  # NumPy is quick to divide integers
    node.registers = most + n_equal - 1 if most else 1
    return node


cdef cnp.ndarray copied(cnp.ndarray array):
    """NumPy's own copy takes twice as long for a few numbers."""
    if not (cnp.PyArray_ISNUMBER(array) and cnp.PyArray_IS_C_CONTIGUOUS(array)):
        return cnp.PyArray_NewCopy(array, cnp.NPY_KEEPORDER)
    cdef cnp.ndarray copy = empty_like(array, cnp.NPY_KEEPORDER, NULL, True)
    memcpy(copy.data, array.data, cnp.PyArray_NBYTES(array))
    return copy


cpdef Node as_value(Node node):
    """The operand of an expression's step. Copying a small one beats asking if we must."""
    if node.step is not None or not node.borrows:
        return node
    if cnp.PyArray_NBYTES(<cnp.ndarray>node.array) > tile_bytes // 4:
        return node
    return leaf_like(copied(node.array), node.shape, node.dtype)


cdef int number_nodes(Node root, dict numbers, bint enters_barriers=True) except -1:
    """Number each node after its arguments, without recursion.

    The most demanding argument goes first, which keeps the registers logarithmic in the size. But
    a small step that skips takes its arguments in turn.
    """
    if root.step is None or root in numbers:
        numbers.setdefault(root, len(numbers))
        return 0
    cdef list path = [root]
    cdef Node node, argument, following
    while path:
        node, following = path[len(path) - 1], None
        for argument in node.arguments if enters_barriers or node.primitive < FOLD else ():
            if (following is None or argument.registers > following.registers) and (
                argument not in numbers
            ):
                following = argument
                if node.step.skips and node.cost <= MAX_COST_IN_TURN:
                    break
        if following is None:
            numbers[path.pop()] = len(numbers)
        elif following.step is None:
            numbers[following] = len(numbers)
        else:
            path.append(following)
    return 0


cdef list nodes_below(roots, known, bint enters_barriers):
    cdef dict numbers = dict.fromkeys(known)
    cdef Py_ssize_t n_known = len(numbers)
    for root in roots:
        number_nodes(<Node?>root, numbers, enters_barriers)
    return list(numbers)[n_known:]


def walk(*roots, known=()):
    """Each node once, in the order of evaluation. It stops short of what is `known`."""
    return nodes_below(roots, known, True)


def parts_of(*roots, known=()):
    """As `walk`, for what one kernel would compute and read: it looks into no barrier."""
    return nodes_below(roots, known, False)


cdef object leaf_identity(Node node):
    """What equal leaves share. Equal literals may stand for other items, as in `k > 7.5`."""
    if node.literal is None and type(node.array) is ndarray:
        return identity_of(node.array), node.keeps_order, node.borrows
    if type(node.literal) is not float and type(node.literal) is not int:
        return node
    cdef cnp.ndarray array = node.array
    return type(node.literal), node.literal, node.dtype, array.data[:cnp.PyArray_NBYTES(array)]


def merged(roots, dict replacements not None):
    """The same graphs, with these replacements, and with one object for all nodes that are equal.

    A scalar step whose arguments have all become leaves is made, and becomes one too.
    """
    cdef dict done = dict(replacements), numbers = dict.fromkeys(replacements), distinct = {}
    cdef Node node, new
    for root in roots:
        number_nodes(<Node?>root, numbers)
    for node in numbers:
        if node in done:
            continue
        if node.step is None:
            done[node] = distinct.setdefault(leaf_identity(node), node)
            continue
        arguments = tuple([done[each] for each in node.arguments])
        # No cache makes one object of equal steps that hold a table.
        key = (node.step.holds_table and node.step.parameters) or node.step, arguments
        new = distinct.get(key)
        if new is None:
            new = node if arguments == node.arguments else joined(node.step, arguments, node.shape)
            if new.primitive == SCALAR and not new.depth:
                new = leaf(node.step.compute(*arguments))
            distinct[key], new.spent, new.written_at = new, node.spent, node.written_at
        done[node] = new
    return [done[root] for root in roots]


cpdef Node leaf_in_order(cnp.ndarray array):
    """A leaf whose results follow its order in memory, if that is not C's."""
    cdef Py_ssize_t inner = 0, stride
    cdef int axis
    for axis in range(array.ndim - 1, -1, -1):
        stride = distance(array.strides[axis]) if array.shape[axis] > 1 else 0
        if 0 < stride < inner:
            return leaf(array.view(ndarray), True)
        inner = max(inner, stride)
    return leaf(array)


def pinned_leaves(list nodes not None):
    """By the array that owns their memory, the leaves that alone keep that alive.

    It counts references, and so may only decide when a result is stored.
    """
    cdef dict by_owner = {}
    cdef PyObject* owner
    cdef Node node
    for node in nodes:
        if node.step is not None or node.literal is not None:
            continue
        owner = base_of(<cnp.ndarray>node.array)
        if owner and type(<object>owner) is ndarray:
            by_owner.setdefault(<size_t>owner, []).append(node)
    return [
        leaves for address, leaves in by_owner.items()
        if reference_count(<PyObject*><size_t>address) <= len(leaves)
    ]
