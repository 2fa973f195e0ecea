# Steps and nodes. Neither changes once it is built.

cdef extern from *:
    object view_of "PyArray_View" (cnp.ndarray array, void* dtype, void* subtype)

cdef enum:
    MAX_COST = 1 << 30
    MAX_COST_IN_TURN = 128


@cython.final
cdef class Step:
    """One operation on arguments of certain dtypes."""

    cdef readonly str name
    cdef readonly object dtype
    cdef readonly object build  # makes the node anew, of nodes and scalars of any dtypes
    cdef readonly object emit  # writes it into a program; None if only NumPy can compute it
    cdef readonly object compute  # NumPy's own way
    cdef readonly object window  # of a step that only indexes its argument
    cdef readonly int cost  # for each item, in additions
    cdef readonly bint may_fail  # on some values
    cdef readonly bint skips  # its first argument tells where the others are needed
    cdef readonly bint holds_table  # which no cache may keep alive

    def __cinit__(
        self, name, dtype, build=None, emit=None, compute=None, *, window=None, cost=1,
        may_fail=False, skips=False, holds_table=False,
    ):
        self.name, self.dtype, self.build, self.emit = name, dtype, build, emit
        self.compute, self.window, self.cost = compute, window, cost
        self.may_fail, self.skips, self.holds_table = may_fail, skips, holds_table


@cython.final
cdef class Node:
    """A step applied to arguments, or else a leaf, which has an array."""

    cdef readonly Step step
    cdef readonly tuple arguments
    cdef readonly tuple shape
    cdef readonly object dtype
    # Of a leaf.
    cdef readonly object array
    cdef readonly object literal  # a constant, as the user wrote it
    cdef readonly bint is_result  # its memory is a computed expression's own
    # Of the whole graph from here down.
    cdef readonly Py_ssize_t cost  # with a shared part counted at each use
    cdef readonly bint over_dask
    cdef readonly bint needs_numpy
    cdef readonly bint may_fail
    cdef readonly bint has_views
    cdef readonly bint repeats  # a computed part broadcasts
    cdef readonly bint keeps_order  # the result is to follow the arrays' order in memory
    cdef readonly bint borrows  # it reads memory that other code can write to
    cdef bint holds_table
    cdef int registers  # how many results are alive at once

    @property
    def ndim(self):
        return len(self.shape)

    def viewed_as(self, cnp.ndarray view not None):
        """A leaf like this one, of a view of its array."""
        return leaf(view, self.keeps_order, self.is_result, self.borrows)


cdef class Handle:
    """What a variable holds. A subclass has the attributes `_node` and `_facts`."""


cdef Node leaf_like(object array, tuple shape, object dtype):
    cdef Node node = Node.__new__(Node)
    node.arguments = ()
    node.array, node.shape, node.dtype = array, shape, dtype
    return node


cpdef Node leaf(cnp.ndarray array, bint keeps_order=False, bint is_result=False, bint borrows=True):
    """Hold an array through a view of our own, which nobody can reshape."""
    cdef object view = view_of(array, NULL, NULL)
    cdef Node node = leaf_like(view, view.shape, array.descr)
    node.keeps_order, node.is_result, node.borrows = keeps_order, is_result, borrows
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
    node.has_views, node.cost = step.window is not None, step.cost
    node.needs_numpy = step.emit is None and not node.has_views
    node.may_fail, node.holds_table = step.may_fail, step.holds_table
    for argument in arguments:
        node.cost = min(node.cost + argument.cost, <Py_ssize_t>MAX_COST)
        node.over_dask |= argument.over_dask
        node.needs_numpy |= argument.needs_numpy
        node.may_fail |= argument.may_fail
        node.has_views |= argument.has_views
        node.keeps_order |= argument.keeps_order
        node.holds_table |= argument.holds_table
        node.borrows |= argument.borrows
        node.repeats |= argument.repeats or (argument.step is not None and argument.shape != shape)
        if argument.registers >= most:
            most, n_equal = argument.registers, n_equal + 1 if argument.registers == most else 1
    node.registers = most + n_equal - 1 if most else 1
    return node


cpdef Node as_value(Node node):
    """The operand of an expression's step. Copying a small one beats asking if we must."""
    if node.step is not None or not node.borrows:
        return node
    if cnp.PyArray_NBYTES(<cnp.ndarray>node.array) > tile_bytes // 4:
        return node
    return leaf_like(cnp.PyArray_NewCopy(node.array, cnp.NPY_KEEPORDER), node.shape, node.dtype)


cpdef tuple identity_of(cnp.ndarray array):
    """What two arrays share if they are the same items in the same order."""
    return <size_t>array.data, (<object>array).shape, (<object>array).strides, array.descr


cdef int number_nodes(Node root, dict numbers) except -1:
    """Number each node after its arguments, without recursion.

    The most demanding argument goes first, which keeps the registers logarithmic in the size. But
    a small step that skips takes its arguments in turn.
    """
    cdef list path = [root] if root not in numbers else []
    cdef Node node, argument, following
    while path:
        node, following = path[len(path) - 1], None
        for argument in node.arguments:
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


cpdef list walk(Node root):
    """Each node once, in the order of evaluation."""
    cdef dict numbers = {}
    number_nodes(root, numbers)
    return list(numbers)
