"""The base of the consumers with one answer for each lane.

The axes are sorted into three groups, so that a tile is a Block of (stacks, rows, columns) whose
lanes run down the rows.
"""

cimport numpy as cnp

from ..engine.space cimport product, resize

cnp.import_array()


cdef class LaneJob(ScanJob):
    cdef int take_lanes(self, Scan scan, tuple axes) except -1:
        """The lanes run along these axes of the scan."""
        cdef int axis
        self.scan = scan
        for axis in axes:
            if not 0 <= axis < scan.ndim:
                raise ValueError(f"a space of {scan.ndim} axes has no axis {axis}")
            scan.group[axis] = ROWS
        return 0

    cdef Operand* add_answers(self, cnp.ndarray out, int width=0) except NULL:
        """Add a C-contiguous array with an item for each lane, before any axis has moved.

        If it is raw bytes, `width` says how many each lane has.
        """
        cdef int axis, widest = self.scan.widest
        cdef Operand* answers = self.scan.add_unbound(out, None)
        cdef Py_ssize_t n_bytes = width or answers.width
        self.scan.widest, answers.passive = widest, True
        for axis in range(self.scan.ndim - 1, -1, -1):
            if self.scan.group[axis] != ROWS:
                answers.strides[axis] = n_bytes
                n_bytes *= self.scan.shape[axis]
        if n_bytes != cnp.PyArray_NBYTES(out) or not cnp.PyArray_ISCARRAY(out):
            raise ValueError("out must be contiguous, with an item for each lane")
        return answers

    cdef void group_axes(self) noexcept:
        """Follow memory: the axes inside the innermost of the lanes' own are the columns."""
        cdef int axis = self.scan.ndim - 1
        self.scan.sort_by_memory()
        while axis >= 0 and self.scan.group[axis] == STACKS:
            self.scan.group[axis] = COLUMNS
            axis -= 1
        self.merge_groups()

    cdef void merge_groups(self) noexcept:
        self.scan.sort_by_group()
        self.scan.merge_axes()
        self.first_row_axis = self.scan.first_of_group(ROWS)
        self.first_column_axis = self.scan.first_of_group(COLUMNS)

    cdef void count_tiles(self) noexcept:
        cdef Block counts = self.block_of(self.scan.counts)
        self.row_tiles, self.column_tiles = counts.rows, counts.columns
        self.lane_tiles = counts.stacks * counts.columns

    cdef Py_ssize_t bounded_slice(self, Py_ssize_t n_tiles) noexcept:
        """As many of that many tiles along a lane as one task may take."""
        return max(min(n_tiles, self.row_tiles, MAX_SLICE_COST // self.scan.tile_cost()), 1)

    cdef Block block_of(self, const Py_ssize_t* extent) noexcept nogil:
        return Block(
            product(extent, 0, self.first_row_axis),
            product(extent, self.first_row_axis, self.first_column_axis),
            product(extent, self.first_column_axis, self.scan.ndim),
            0,
        )

    cdef void tile_at(self, Py_ssize_t lane_tile, Py_ssize_t row_tile, Box* box) noexcept nogil:
        cdef Py_ssize_t stack = lane_tile // self.column_tiles
        cdef Py_ssize_t column = lane_tile % self.column_tiles
        self.scan.tile((stack * self.row_tiles + row_tile) * self.column_tiles + column, box)

    cdef void lanes_of(self, Py_ssize_t lane_tile, Box* lanes) noexcept nogil:
        """The box of the answers that a tile of lanes gives."""
        cdef int axis
        self.tile_at(lane_tile, 0, lanes)
        for axis in range(self.first_row_axis, self.first_column_axis):
            resize(lanes, axis, 0, 1)
