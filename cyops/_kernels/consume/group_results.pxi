# From the states of some cells to their places in the results.

@cython.final
cdef class Results:
    """The arrays to write: one for each answer if it finishes, or else for each array of states."""

    cdef Groups groups
    cdef Reducer reducer
    cdef tuple arrays
    cdef bint finishes
    cdef object initial
    cdef Options options
    cdef char* outs[MAX_ANSWERS]
    cdef Kind kinds[MAX_ANSWERS]
    cdef int64_t has_empty_group
    cdef Part answers
    cdef Part buffer

    def __cinit__(
        self, Groups groups, Reducer reducer, tuple arrays, bint finishes, double ddof, initial
    ):
        cdef cnp.ndarray array
        cdef int index
        self.groups, self.reducer, self.arrays, self.finishes = groups, reducer, arrays, finishes
        self.initial, self.options = initial, reducer.options(ddof, initial)
        cdef Kind kind = groups.kind if groups.width else N_KINDS
        # A reducer for uint64 may take the bits of int64.
        if reducer.n_arrays > 1 and reducer.kind not in (kind, UINT64 if kind == INT64 else kind):
            raise TypeError(f"the reducer is for {reducer.dtype}, and the values are not")
        if not finishes:
            reducer.states_in(arrays)
        elif len(arrays) != reducer.n_answers:
            raise ValueError(f"there must be an out for each of {reducer.n_answers} answers")
        for index in range(len(arrays)):
            array = <cnp.ndarray?>arrays[index]
            groups.check_result(array, 1)
            self.outs[index] = array.data
            if finishes:
                self.kinds[index] = kind_of(array.descr)

    cdef void reserve(self, Job job, Py_ssize_t n_cells) noexcept:
        self.answers = job.reserve(n_cells * MAX_WIDTH)
        self.buffer = job.reserve(2 * n_cells * MAX_WIDTH)

    cdef void write(self, const Cells* cells, const States* states, char* scratch) noexcept nogil:
        cdef Span items = claim(scratch, self.answers), buffer = claim(scratch, self.buffer)
        cdef int i
        if not self.finishes:
            for i in range(self.reducer.n_arrays):
                self.groups.write(cells, states.arrays[i], self.reducer.widths[i], self.outs[i])
            return
        for i in range(self.reducer.n_answers):
            self.reducer.read(states, i, self.options, self.kinds[i], items, buffer)
            self.groups.write(cells, items, width_of(self.kinds[i]), self.outs[i])
        if self.reducer.has_empty_lane(states):
            shared_store(&self.has_empty_group, True)

    cdef int write_empty(self) except -1:
        """For a space without items. All cells are alike, so one is worked out."""
        if self.groups.n_cells == 0:
            return 0
        cell = tuple([numpy.empty(1, dtype) for dtype in self.reducer.state_dtypes])
        cdef States states = self.reducer.states_in(cell)
        self.reducer.clear(&states)
        if self.finishes:
            answers = tuple([numpy.empty(1, array.dtype) for array in self.arrays])
            self.reducer.finish(cell, answers, self.options.ddof, self.initial)
            cell, self.has_empty_group = answers, True
        for array, item in zip(self.arrays, cell):
            array.reshape(-1).view(item.dtype)[:] = item
        return 0
