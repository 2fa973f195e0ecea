"""An index space, the arrays laid over it, and its reduction to a few strided axes."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free

from .casts cimport changes_items, plan_cast
from .kinds cimport width_of
from .memory cimport CACHE_LINE, MAX_AXES, distance

cnp.import_array()

cdef enum:
    OWN_ROWS = 6  # two here, and four for tiling
    PAGE_BYTES = 4096


def identity_of(cnp.ndarray array not None):
    """What two arrays share if they are the same items in the same order."""
    return <size_t>array.data, (<object>array).shape, (<object>array).strides, array.descr


@cython.no_gc
cdef class Space:
    def __dealloc__(self):
        PyMem_Free(self.operands)

    cdef int open(self, int ndim, const Py_ssize_t* shape, Py_ssize_t capacity) except -1:
        """Take a shape, with room for `capacity` operands. A 0-d shape counts as (1,)."""
        cdef int axis
        self.ndim, self.capacity, self.arrays = max(ndim, 1), capacity, []
        self.operands = <Operand*>PyMem_Calloc(
            1, capacity * sizeof(Operand) + (capacity + OWN_ROWS) * self.ndim * sizeof(Py_ssize_t)
        )
        if self.operands == NULL:
            raise MemoryError(f"cannot allocate room for {capacity} operands")
        self.free_row = <Py_ssize_t*>(self.operands + capacity)
        self.shape, self.group = self.new_row(), self.new_row()
        self.shape[0] = self.widest = 1
        for axis in range(ndim):
            self.shape[axis] = shape[axis]
        self.size = product(self.shape, 0, self.ndim)
        return 0

    cdef int open_like(self, cnp.ndarray array, Py_ssize_t capacity) except -1:
        return self.open(array.ndim, <const Py_ssize_t*>array.shape, capacity)

    cdef int open_shape(self, tuple shape, Py_ssize_t capacity) except -1:
        cdef Py_ssize_t extents[MAX_AXES]
        cdef int axis
        if len(shape) > MAX_AXES:
            raise ValueError(f"a space has at most {MAX_AXES} axes, not {len(shape)}")
        for axis in range(len(shape)):
            extents[axis] = shape[axis]
        return self.open(len(shape), extents, capacity)

    cdef Py_ssize_t* new_row(self) noexcept:
        """A zero for each axis. Rows sized to the space keep a small call's allocations small."""
        self.free_row += self.ndim
        return self.free_row - self.ndim

    cdef Operand* add_unbound(self, cnp.ndarray array, cnp.dtype read_as) except NULL:
        """Add an array with all strides 0, for the caller to set."""
        cdef Operand* operand = self.operands + self.n_operands
        cdef size_t low_bits = <size_t>array.data
        cdef int axis
        if self.n_operands == self.capacity:
            raise ValueError(f"this space has room for only {self.capacity} operands")
        self.arrays.append(array)
        plan_cast(&operand.cast, array.descr, array.descr if read_as is None else read_as)
        operand.data = array.data
        operand.width = width_of(operand.cast.source)
        operand.swapped = operand.width > 1 and not cnp.PyArray_ISNOTSWAPPED(array)
        for axis in range(array.ndim):
            low_bits |= <size_t>array.strides[axis] if array.shape[axis] > 1 else 0
        operand.aligned = low_bits & (min(operand.width, 8) - 1) == 0
        operand.strides = self.new_row()
        self.n_operands += 1
        self.widest = max(self.widest, operand.width)
        if changes_items(&operand.cast):  # some casts pass through float32
            self.widest = max(self.widest, width_of(operand.cast.target), 4)
        return operand

    cdef Operand* add(self, cnp.ndarray array, cnp.dtype read_as=None) except NULL:
        """Add an array, broadcast to the shape."""
        cdef Operand* operand = self.add_unbound(array, read_as)
        cdef int skipped = self.ndim - array.ndim
        cdef int axis
        for axis in range(array.ndim):
            if array.shape[axis] == 1:
                continue
            if skipped + axis < 0 or array.shape[axis] != self.shape[skipped + axis]:
                raise ValueError("an array changed its shape during the call")
            operand.strides[skipped + axis] = array.strides[axis]
        return operand

    cdef Operand* add_result(self, cnp.ndarray out) except NULL:
        cdef Operand* operand = self.add(out)
        operand.is_result = True
        return operand

    cdef Py_ssize_t item_cost(self) noexcept:
        """The work of visiting one item, in bytes moved. The axes are merged.

        Items far apart, like a diagonal's, each cost a cache miss or, in a result, a page fault.
        """
        cdef const Operand* operand
        cdef Py_ssize_t gap, cost = 0
        cdef int i
        for i in range(self.n_operands):
            operand = self.operands + i
            if operand.passive:
                continue
            gap = distance(operand.strides[self.ndim - 1])
            if self.is_transposed(operand):  # a tile still uses whole lines
                cost += 2 * operand.width
            else:
                cost += min(gap, <Py_ssize_t>(PAGE_BYTES if operand.is_result else CACHE_LINE))
        return max(cost, self.widest)

    cdef void swap_axes(self, int axis) noexcept:
        """Exchange an axis with the next."""
        cdef Py_ssize_t* strides
        cdef int i
        self.shape[axis], self.shape[axis + 1] = self.shape[axis + 1], self.shape[axis]
        self.group[axis], self.group[axis + 1] = self.group[axis + 1], self.group[axis]
        for i in range(self.n_operands):
            strides = self.operands[i].strides
            strides[axis], strides[axis + 1] = strides[axis + 1], strides[axis]

    cdef bint belongs_inside(self, int axis) noexcept:
        """Whether memory runs faster along an axis than along the next, for most of the bytes."""
        cdef Py_ssize_t outer, inner, votes = 0
        cdef bint outer_moves = False, inner_moves = False
        cdef int i
        for i in range(self.n_operands):
            if self.operands[i].passive:
                continue
            outer = distance(self.operands[i].strides[axis])
            inner = distance(self.operands[i].strides[axis + 1])
            outer_moves |= outer != 0
            inner_moves |= inner != 0
            if outer and inner:
                votes += self.operands[i].width * ((outer < inner) - (outer > inner))
        return votes > 0 or (outer_moves and not inner_moves)

    cdef void sort_by_memory(self) noexcept:
        """Put the axes in the order that reads memory best. For ops that need no logical order."""
        cdef int placed, axis
        for placed in range(1, self.ndim):
            axis = placed - 1
            while axis >= 0 and self.belongs_inside(axis):
                self.swap_axes(axis)
                axis -= 1

    cdef bint reverse_if_backward(self) noexcept:
        """Reverse every axis if no operand runs forward along any. Returns whether it did."""
        cdef Operand* operand
        cdef bint moves = False
        cdef int i, axis
        for i in range(self.n_operands):
            for axis in range(self.ndim):
                if self.operands[i].strides[axis] > 0:
                    return False
                moves |= self.operands[i].strides[axis] < 0
        if not moves or self.size == 0:
            return False
        for i in range(self.n_operands):
            operand = self.operands + i
            for axis in range(self.ndim):
                operand.data += (self.shape[axis] - 1) * operand.strides[axis]
                operand.strides[axis] = -operand.strides[axis]
        return True

    cdef void sort_by_group(self) noexcept:
        cdef int placed, axis
        for placed in range(1, self.ndim):
            axis = placed - 1
            while axis >= 0 and self.group[axis] > self.group[axis + 1]:
                self.swap_axes(axis)
                axis -= 1

    cdef bint continues(self, int outer, int inner) noexcept:
        """Whether one stride can stand for both axes, in every operand."""
        cdef const Py_ssize_t* strides
        cdef int i
        if self.shape[outer] == 1 or self.shape[inner] == 1:
            return True
        for i in range(self.n_operands):
            strides = self.operands[i].strides
            if strides[outer] != strides[inner] * self.shape[inner]:
                return False
        return True

    cdef void merge_axes(self) noexcept:
        """Join neighbouring axes of a group wherever that keeps the order of the items."""
        cdef int kept = 0
        cdef int axis, i
        for axis in range(1, self.ndim):
            if self.group[axis] != self.group[kept] or not self.continues(kept, axis):
                kept += 1
                self.shape[kept], self.group[kept] = self.shape[axis], self.group[axis]
            elif self.shape[axis] == 1:
                continue
            else:
                self.shape[kept] *= self.shape[axis]
            for i in range(self.n_operands):
                self.operands[i].strides[kept] = self.operands[i].strides[axis]
        self.ndim = kept + 1

    cdef int first_of_group(self, int group) noexcept:
        """Where a group starts, or would start, among axes sorted by group."""
        cdef int axis = 0
        while axis < self.ndim and self.group[axis] < group:
            axis += 1
        return axis

    cdef bint is_transposed(self, const Operand* operand) noexcept:
        """Whether an operand's memory runs in another order than the axes."""
        cdef Py_ssize_t stride, inner = 0
        cdef int axis
        for axis in range(self.ndim - 1, -1, -1):
            stride = distance(operand.strides[axis])
            if 0 < stride < inner:
                return True
            inner = max(inner, stride)
        return False

    cdef void flat_box(self, Py_ssize_t start, Py_ssize_t most, Box* box) noexcept nogil:
        """The largest box that is a run of at most `most` items from flat index `start`.

        In shape (4, 5, 6), items 27 to 99 are four such runs: [0, 4, 3:], [1:3], [3, :1] and
        [3, 1, :4].
        """
        cdef bint growing = True
        cdef int axis
        box.ndim = self.ndim
        box.size = 1
        for axis in range(self.ndim - 1, -1, -1):
            box.start[axis] = start % self.shape[axis]
            start //= self.shape[axis]
            box.extent[axis] = 1
            if growing:
                box.extent[axis] = min(self.shape[axis] - box.start[axis], most // box.size)
                box.size *= box.extent[axis]
                growing = box.extent[axis] == self.shape[axis]

    cdef Py_ssize_t flat_index(self, const Box* box, Py_ssize_t offset) noexcept nogil:
        """The flat index in the space of a box's item number `offset`."""
        cdef Py_ssize_t index = 0, stride = 1
        cdef int axis
        for axis in range(self.ndim - 1, -1, -1):
            index += (box.start[axis] + offset % box.extent[axis]) * stride
            offset //= box.extent[axis]
            stride *= self.shape[axis]
        return index
