# Where the groups of each lane lie in a result. One group of one lane is a cell.

ctypedef struct Cells:
    # Some groups of a tile's lanes. They are numbered by group, and within that by lane.
    Box lanes
    Py_ssize_t first_group
    Py_ssize_t n_groups

cdef dict REAL_DTYPES = {
    BOOL: "?", INT8: "i1", INT16: "i2", INT32: "i4", INT64: "i8", UINT8: "u1", UINT16: "u2",
    UINT32: "u4", UINT64: "u8", FLOAT16: "f2", BFLOAT16: "bfloat16", FLOAT32: "f4", FLOAT64: "f8",
}
cdef cnp.ndarray NO_BYTES = numpy.empty(0, numpy.uint8)


cdef inline Span bytes_of(cnp.ndarray array) noexcept:
    return Span(array.data, cnp.PyArray_NBYTES(array))


cdef inline Span items_in(Span items, Py_ssize_t first, Py_ssize_t n, int width) noexcept nogil:
    return subspan(items, first * width, n * width)


cdef inline Py_ssize_t parts_of(Py_ssize_t n, Py_ssize_t part_size) noexcept nogil:
    return (n + part_size - 1) // part_size


@cython.final
cdef class Groups(LaneJob):
    """The lanes of a labelled source, for the jobs that go through them."""

    cdef Evaluator source
    # Of the values, if there are any, and of the labels.
    cdef Kind kind
    cdef int width
    cdef Kind label_kind
    cdef int label_width
    cdef Py_ssize_t n_groups
    cdef Py_ssize_t n_cells
    # What a step along each axis adds to an item's cell in the result, and to its position.
    cdef Py_ssize_t group_stride
    cdef Py_ssize_t* cell_strides
    cdef Py_ssize_t* position_strides  # NULL if positions are not wanted
    cdef int64_t has_label_beyond

    def __cinit__(
        self, Evaluator source, tuple axes, Py_ssize_t n_groups, bint wants_positions,
        int values=VALUES, int labels=LABELS,
    ):
        cdef const Instruction* giver = source.giver(values)
        self.kind, self.width = giver.kind if giver else N_KINDS, giver.width if giver else 0
        giver = source.giver(labels)
        if not (giver != NULL and giver.width and group_leaves.copy_labels[giver.kind] != NULL):
            raise TypeError("the program gives no labels")
        self.label_kind, self.label_width = giver.kind, giver.width
        if not 0 <= n_groups <= INT32_MAX:
            raise ValueError(f"there can be from 0 to {INT32_MAX} groups, not {n_groups}")
        self.source, self.n_groups = source, n_groups
        self.take_lanes(self.source, axes)
        self.cell_strides = self.new_strides()
        self.position_strides = self.new_strides() if wants_positions else NULL
        cdef int axis, group_axis = min(axes) if axes else -1
        cdef Py_ssize_t length = 1
        n_cells, self.group_stride = 1 if axes else n_groups, 1
        for axis in range(self.scan.ndim - 1, -1, -1):
            if self.scan.group[axis] != ROWS:
                self.cell_strides[axis] = n_cells
                n_cells *= self.scan.shape[axis]
            elif wants_positions:
                self.position_strides[axis] = length
                length *= self.scan.shape[axis]
            if axis == group_axis:
                self.group_stride = n_cells
                n_cells *= n_groups
        self.n_cells = n_cells

    cdef Py_ssize_t* new_strides(self) except NULL:
        """As an operand's, they follow the axes when those are sorted and merged."""
        cdef Operand* operand = self.scan.add_unbound(NO_BYTES, None)
        operand.passive = True
        return operand.strides

    cdef int check_result(self, cnp.ndarray out, Py_ssize_t n_planes) except -1:
        if cnp.PyArray_SIZE(out) != n_planes * self.n_cells or not cnp.PyArray_ISCARRAY(out):
            raise ValueError("out must be contiguous, with an item for each group of each lane")
        return 0

    cdef Py_ssize_t place_of(self, const Cells* cells, Py_ssize_t cell) noexcept nogil:
        """Where one of some cells lies in the result."""
        cdef Py_ssize_t index, place = 0
        cdef int axis
        for axis in range(cells.lanes.ndim - 1, -1, -1):
            index = cells.lanes.start[axis] + cell % cells.lanes.extent[axis]
            place += index * self.cell_strides[axis]
            cell //= cells.lanes.extent[axis]
        return place + (cells.first_group + cell) * self.group_stride

    cdef void write(self, const Cells* cells, Span items, int width, char* out) noexcept nogil:
        """Copy an item for each cell into a result. A state goes a field at a time."""
        cdef Py_ssize_t strides[MAX_AXES]
        cdef Py_ssize_t out_strides[MAX_AXES]
        cdef int axis, offset = 0, field = min(width, 8)
        cdef Box box
        box.ndim, box.extent[0], out_strides[0] = 1, cells.n_groups, self.group_stride * width
        out += self.place_of(cells, 0) * width
        for axis in range(cells.lanes.ndim):
            if cells.lanes.extent[axis] > 1:
                box.extent[box.ndim] = cells.lanes.extent[axis]
                out_strides[box.ndim] = self.cell_strides[axis] * width
                box.ndim += 1
        box.size = cells.n_groups * cells.lanes.size
        items = items_in(items, 0, box.size, width)
        packed_strides(box.extent, box.ndim, width, strides)
        while offset < width:
            copy_strided(&box, field, out + offset, out_strides, items.data + offset, strides)
            offset += field
