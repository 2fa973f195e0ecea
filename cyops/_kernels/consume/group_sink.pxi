# A reduction by label of all items, as one sink of a pass.

@cython.final
cdef class Tally(Sink):
    """Writes each answer to its `out`. Items whose labels lie outside the groups are left out."""

    cdef Reducer reducer
    cdef tuple outs
    cdef Py_ssize_t n_groups
    cdef ItemReduction tables
    cdef Filling filling
    cdef Cells cells
    cdef Py_ssize_t tracks_per_table  # a power of two
    cdef Part table_number
    cdef Part filling_scratch

    def __init__(self, Reducer reducer not None, tuple outs not None, values, mask, labels):
        self.reducer, self.outs, self.n_groups = reducer, outs, outs[0].size
        self.values, self.mask, self.labels, self.n_operands = values, mask, labels, 1

    cdef int attach(self, PassJob job, tuple axes) except -1:
        if len(axes) != job.scan.ndim or self.reducer.has_positions or not self.n_groups:
            raise ValueError("a tally takes all axes into some groups, and gives no positions")
        groups = Groups(job.source, axes, self.n_groups, False, self.values, self.labels)
        self.tables = ItemReduction(groups, Results(groups, self.reducer, self.outs, True, 0, None))
        return 0

    cdef int prepare(self, PassJob job) except -1:
        """A table is larger than a fold's state, so neighbouring tracks may share one."""
        cdef ItemReduction tables = self.tables
        cdef Py_ssize_t n_tracks = max(job.n_tracks, 1)
        tables.groups.first_row_axis = job.first_row_axis
        tables.groups.first_column_axis = job.first_column_axis
        tables.groups.count_tiles()
        tables.most_lanes = 1
        tables.plan(True, False)
        self.tracks_per_table = 1
        while parts_of(n_tracks, self.tracks_per_table) > tables.n_tracks:
            self.tracks_per_table *= 2
        job.tracks_per_task = max(job.tracks_per_task, self.tracks_per_table)
        tables.n_tracks, tables.n_panels = parts_of(n_tracks, self.tracks_per_table), 1
        tables.allocate(1)
        tables.cells_of(0, &self.cells)
        self.filling = Filling(tables, 0, 0, False)
        return 0

    cdef void reserve(self, PassJob job, Job holder) noexcept:
        self.table_number = holder.reserve(sizeof(int64_t))
        self.filling_scratch = holder.reserve(self.filling.scratch_bytes)

    cdef void open(self, PassJob job, Slice part, char* scratch) noexcept nogil:
        cdef Py_ssize_t number = part.track // self.tracks_per_table
        as_integers(claim(scratch, self.table_number))[0] = number
        if part.is_first and part.track % self.tracks_per_table == 0:
            self.tables.clear(self.tables.table(0, number))

    cdef void take(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        cdef const uint64_t[::1] bits = job.source.last_mask(self.mask, scratch)
        if bits.shape[0] == 0 or leaves.first_bit(bits, 0, tile.size) >= 0:
            self.filling.add_items(
                labelled(job.source, self.values, self.labels, tile, scratch), bits, &self.cells,
                self.tables.table(0, as_integers(claim(scratch, self.table_number))[0]),
                claim(scratch, self.filling_scratch).data,
            )

    cdef int conclude(self) except -1:
        return self.tables.read_tables()
