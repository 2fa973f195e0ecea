# Reduces by labels that are the same along each row, as the months of a (time, y, x) cube are. A
# task stacks the rows of one group, and folds them as any lanes are folded, so it needs no table.

cdef enum:
    LEAST_ROW_ITEMS = 128  # for shorter rows, fetching each costs more than a table would
    # In units of tile_bytes: the rows that are folded at once, and the most rows in all.
    STACKED_TILES = 8
    MAX_ROW_TILES = 8
    PIECES_PER_TILE = 4  # of rows
    PREFETCH_BYTES = 4096  # rows are asked for at least this far ahead
    MAX_GROUP_COST = 1 << 28  # in bytes moved, which keeps Ctrl-C prompt


cdef cnp.ndarray labels_of_rows(Groups groups):
    """The label of each row, as int32, or None unless the labels are such."""
    cdef Evaluator scan = groups.source
    cdef Block whole = groups.block_of(scan.shape)
    cdef Box box
    cdef int axis
    if scan.labels_operand == NULL or not scan.width or whole.columns < LEAST_ROW_ITEMS:
        return None
    if groups.first_column_axis - groups.first_row_axis != 1:
        return None
    if not groups.n_groups or max(whole.rows, groups.n_groups) > MAX_ROW_TILES * tile_bytes:
        return None
    box.ndim, box.size = scan.ndim, whole.rows
    for axis in range(scan.ndim):
        box.start[axis], box.extent[axis] = 0, whole.rows if scan.group[axis] == ROWS else 1
        if box.extent[axis] < scan.shape[axis] and scan.labels_operand.strides[axis]:
            return None
    cdef cnp.ndarray buffer = numpy.empty(whole.rows, numpy.int64)
    cdef cnp.ndarray labels = numpy.empty(whole.rows, numpy.int32)
    cdef LabelRange found = group_leaves.copy_labels[scan.label_kind](
        as_items(load(scan.labels_operand, &box, bytes_of(buffer)), box.size, scan.label_width),
        as_labels(bytes_of(labels), box.size),
    )
    # Whether a label beyond the groups counts is up to the condition, which the tables look at.
    return labels if found.greatest < groups.n_groups else None


@cython.final
cdef class RowReduction(ScanJob):
    """A tile is a piece of one row."""

    cdef Groups groups
    cdef Evaluator source
    cdef Results results
    cdef Reducer reducer
    # The rows of group k are rows[starts[k] : starts[k + 1]], in rising order.
    cdef Py_ssize_t[::1] rows
    cdef Py_ssize_t[::1] starts
    cdef Py_ssize_t pitch  # of the stacked rows: whole words of bits
    cdef Py_ssize_t most_stacked
    cdef Part stack
    cdef Part bits
    cdef Part states
    cdef Part fresh_states

    def __cinit__(self, Groups groups, Results results):
        self.groups, self.results, self.reducer = groups, results, results.reducer
        self.scan = self.source = groups.source

    cdef Py_ssize_t sort_rows(self, const int32_t[::1] labels) except -1:
        """A counting sort. Returns how many rows the largest group has."""
        cdef Py_ssize_t row, group, largest = 0
        self.rows = numpy.empty(labels.shape[0], numpy.intp)
        self.starts = numpy.zeros(self.groups.n_groups + 1, numpy.intp)
        for row in range(labels.shape[0]):
            if labels[row] >= 0:
                self.starts[labels[row]] += 1
        for group in range(self.groups.n_groups):
            largest = max(largest, self.starts[group])
        for group in range(self.groups.n_groups):
            self.starts[group + 1] += self.starts[group]
        for row in range(labels.shape[0] - 1, -1, -1):
            if labels[row] >= 0:
                self.starts[labels[row]] -= 1
                self.rows[self.starts[labels[row]]] = row
        return largest

    cdef bint run_if_suited(self) except -1:
        cdef Groups groups = self.groups
        labels = labels_of_rows(groups)
        if labels is None:
            return False
        cdef Py_ssize_t largest = self.sort_rows(labels)
        self.scan.begin_tiles(self.scan.items_in(tile_bytes // PIECES_PER_TILE))
        self.scan.widen_run(groups.first_column_axis, self.scan.ndim, self.scan.budget)
        self.scan.budget = self.scan.tile_size
        self.scan.finish_tiles()
        groups.count_tiles()
        if largest * self.scan.tile_cost() > MAX_GROUP_COST:
            return False
        self.pitch = 64 * words_for(self.scan.tile_size)
        cdef Py_ssize_t row_bytes = self.pitch * self.source.width
        self.most_stacked = min(STACKED_TILES * tile_bytes // row_bytes, <Py_ssize_t>MAX_ADDITIONS)
        self.most_stacked = max(min(self.most_stacked, largest), 1)
        self.stack = self.reserve(self.most_stacked * row_bytes)
        self.bits = self.reserve(bitmap_bytes(self.most_stacked * self.pitch))
        self.states = self.reserve(self.reducer.bytes_for(self.pitch))
        self.fresh_states = self.reserve(self.reducer.bytes_for(self.pitch))
        self.results.reserve(self, self.pitch)
        self.run_groups(groups.n_groups * groups.lane_tiles, len(labels) // groups.n_groups + 4)
        return True

    cdef void start(self, char* scratch) noexcept nogil:
        """The lanes that pad a row are folded too, and should hold nothing slow, such as NaN."""
        ScanJob.start(self, scratch)
        memset(claim(scratch, self.stack).data, 0, self.stack.n_bytes)
        memset(claim(scratch, self.bits).data, 0, self.bits.n_bytes)

    cdef void stack_row(self, const Box* piece, Py_ssize_t place, char* scratch) noexcept nogil:
        cdef Span room = items_in(claim(scratch, self.stack), place, piece.size, self.source.width)
        cdef Span items = self.source.values(piece, scratch, room)
        cdef uint64_t[::1] bits = as_words(claim(scratch, self.bits))
        cdef Py_ssize_t word
        if items.data != room.data:
            memcpy(room.data, items.data, room.n_bytes)
        for word in range(words_for(piece.size) if self.source.program.condition >= 0 else 0):
            bits[place // 64 + word] = self.source.last_bits(scratch)[word]

    cdef void fold_rows(
        self, const Box* lanes, const Py_ssize_t* rows, Py_ssize_t n, const States* states,
        char* scratch,
    ) noexcept nogil:
        cdef Span bits = claim(scratch, self.bits)
        cdef Box piece = lanes[0]
        cdef Py_ssize_t i
        cdef const Operand* operand = self.source.values_operand
        cdef Py_ssize_t ahead = parts_of(PREFETCH_BYTES, lanes.size * self.source.width)
        for i in range(n):
            if operand and i + ahead < n and reads_in_place(operand, &piece):
                piece.start[self.groups.first_row_axis] = rows[i + ahead]
                group_leaves.fetch_bytes(locate(operand, &piece), piece.size * operand.width)
            piece.start[self.groups.first_row_axis] = rows[i]
            self.stack_row(&piece, i * self.pitch, scratch)
        if self.source.program.condition < 0:
            bits.n_bytes = 0
        self.reducer.fold_tile(
            states, claim(scratch, self.stack), as_words(bits), Block(1, n, self.pitch, 0),
            Ahead(NULL, 0),
        )
        cdef Place* places
        cdef int index
        for index in range(self.reducer.n_arrays):
            places = <Place*>states.arrays[index].data
            for i in range(states.n if self.reducer.holds_places[index] else 0):
                if places[i].position >= 0:
                    places[i].position = rows[places[i].position]

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t group = task // self.groups.lane_tiles
        cdef Py_ssize_t first = self.starts[group], stop = self.starts[group + 1]
        cdef Py_ssize_t n = min(stop - first, self.most_stacked)
        cdef States states = self.reducer.lay_out(claim(scratch, self.states), self.pitch)
        cdef States fresh = self.reducer.lay_out(claim(scratch, self.fresh_states), self.pitch)
        cdef Cells cells
        self.groups.lanes_of(task % self.groups.lane_tiles, &cells.lanes)
        cells.first_group, cells.n_groups = group, 1
        self.fold_rows(&cells.lanes, &self.rows[0] + first, n, &states, scratch)
        while first + n < stop:
            first, n = first + n, min(stop - first - n, self.most_stacked)
            self.fold_rows(&cells.lanes, &self.rows[first], n, &fresh, scratch)
            self.reducer.merge_into(&states, &fresh)
        states.n = cells.lanes.size
        self.results.write(&cells, &states, scratch)
