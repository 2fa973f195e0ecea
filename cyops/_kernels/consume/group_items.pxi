# Reduces by any labels: each item is added to the accumulators in its cell's record.

cdef const Accumulator* accumulator_for(const Statistic* statistic, Kind kind) noexcept:
    cdef const KindStatistics* folds = &statistics[kind]
    cdef const KindAccumulators* row = &group_leaves.accumulators[kind]
    return (
        &row.total if statistic == &folds.total
        else &row.spread if statistic == &folds.spread
        else &row.least if statistic == &folds.least
        else &row.greatest if statistic == &folds.greatest
        else &row.least_place if statistic == &folds.least_place
        else &row.greatest_place
    )


@cython.final
cdef class ItemReduction(Tables):
    cdef Results results
    cdef Reducer reducer
    # For each array of states: its accumulator, and the word of a record at which that starts.
    cdef const Accumulator* accumulators[1 + MAX_STATISTICS]
    cdef Py_ssize_t offsets[1 + MAX_STATISTICS]
    cdef int counted_by  # the accumulator that keeps the counts
    cdef Part states
    cdef Part other_states

    def __cinit__(self, Groups groups, Results results):
        cdef int i
        self.groups, self.results, self.reducer = groups, results, results.reducer
        self.reads_values = self.reducer.n_arrays > 1
        self.accumulators[0] = &group_leaves.count
        for i in range(1, self.reducer.n_arrays):
            self.accumulators[i] = accumulator_for(self.reducer.statistics[i], self.reducer.kind)
            self.offsets[i] = self.record_words
            self.record_words += self.accumulators[i].n_words
            if self.accumulators[i].read_counts != NULL:
                self.counted_by = i
        if self.counted_by == 0:
            self.offsets[0] = self.record_words
            self.record_words += 1

    cdef int run(self) except -1:
        return self.run_waves(True)

    cdef int run_wave(self) except -1:
        self.fill(True)
        return self.read_tables()

    cdef int read_tables(self) except -1:
        return self.read_all(READ_CELLS, 32 * self.record_words * self.n_tracks * self.n_copies)

    cdef void clear(self, uint64_t[::1] table) noexcept nogil:
        cdef Py_ssize_t copy, record, first
        cdef uint64_t empty
        cdef int i
        Tables.clear(self, table)
        for i in range(1, self.reducer.n_arrays):
            empty = self.accumulators[i].empty
            for copy in range(self.n_copies if empty else 0):
                first = copy * self.copy_words + self.offsets[i]
                for record in range(self.copy_words // self.record_words):
                    table[first + record * self.record_words] = empty

    cdef void add(self, const Batch* batch, uint64_t[::1] table) noexcept nogil:
        cdef int i
        for i in range(self.counted_by > 0, self.reducer.n_arrays):
            accumulate(
                self.accumulators[i], batch, self.groups.width if i else 0,
                words_from(table, self.offsets[i]),
            )

    cdef void reserve_for_reading(self, Job job, Py_ssize_t n_cells) noexcept:
        self.states = job.reserve(self.reducer.bytes_for(n_cells))
        self.other_states = job.reserve(self.reducer.bytes_for(n_cells))
        self.results.reserve(job, n_cells)

    cdef void read_states(self, const uint64_t[::1] records, const States* states) noexcept nogil:
        cdef int i = self.counted_by
        self.accumulators[i].read_counts(
            words_from(records, self.offsets[i]), self.record_words, self.reducer.array(states, 0)
        )
        for i in range(1, self.reducer.n_arrays):
            self.accumulators[i].read_states(
                words_from(records, self.offsets[i]),
                self.record_words,
                self.reducer.array(states, i),
            )

    cdef void read(
        self, Py_ssize_t panel, Py_ssize_t slot, const Cells* cells, char* scratch
    ) noexcept nogil:
        cdef Py_ssize_t track, copy, n = cells.n_groups * cells.lanes.size
        cdef States states = self.reducer.lay_out(claim(scratch, self.states), n)
        cdef States others = self.reducer.lay_out(claim(scratch, self.other_states), n)
        for track in range(self.n_tracks):
            for copy in range(self.n_copies):
                self.read_states(
                    words_from(self.table(panel, track), copy * self.copy_words + slot),
                    &others if track or copy else &states,
                )
                if track or copy:
                    self.reducer.merge_into(&states, &others)
        self.results.write(cells, &states, scratch)
