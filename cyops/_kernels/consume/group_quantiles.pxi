# Quantiles by label. One pass counts each cell's items, a second moves them to a stretch of their
# own, and each stretch is then ranked as a lane would be.

cdef enum:
    # A thread ranks up to this many tile_bytes of numbers alone. A longer stretch takes them all.
    RANKED_TILES = 32
    RANKED_ITEM_COST = 32

cdef object HALF = numpy.array([0.5])


@cython.final
cdef class Ranking(Tables):
    cdef object asked  # the caller's q
    cdef const double[::1] q  # rising
    cdef const Py_ssize_t[::1] planes  # for each q, its index in the result
    cdef Method method
    cdef cnp.ndarray out
    cdef Kind out_kind
    cdef bint is_counting
    cdef Span held
    cdef Span panel_starts  # among the held items
    cdef Py_ssize_t longest  # of the stretches that a thread ranks alone
    cdef uint64_t seed
    cdef Part converted
    cdef Part places
    cdef Part ranks
    cdef Part found
    cdef Part answers
    cdef Part rounded

    def __cinit__(self, Groups groups, q, bint omits_nan, cnp.ndarray out):
        cdef bint may_cancel = groups.source.kind == INT64 and out.descr.num == cnp.NPY_DOUBLE
        self.method = Method(omits_nan, q is None, 2.0 ** 52 if may_cancel else INFINITY)
        self.groups, self.asked = groups, q
        self.record_words, self.seed = sizeof(Stretch) // 8, clock_ns()
        q = HALF if q is None else q
        self.planes = planes = q.argsort()
        self.q = q[planes]
        self.out, self.out_kind = out, kind_of(out.descr)
        groups.check_result(out, len(q))
        if len(q) and not 0 <= self.q[0] <= self.q[len(q) - 1] <= 1:
            raise ValueError("q must be within [0, 1]")
        if not groups.source.width or groups.source.kind not in REAL_DTYPES:
            raise TypeError("only real numbers have quantiles")
        if not is_inexact(self.out_kind) or is_complex(self.out_kind):
            raise TypeError(f"an out of dtype {out.descr} cannot hold quantiles")

    cdef int run(self) except -1:
        return self.run_waves(False)

    cdef int run_wave(self) except -1:
        cdef list long_stretches = []
        self.is_counting, self.reads_values = True, False
        self.fill(True)
        panel_starts = numpy.empty(self.n_panels, numpy.int64)
        self.panel_starts = bytes_of(panel_starts)
        cdef Py_ssize_t n_held = self.lay_out_stretches(long_stretches)
        # Zeros, as a stretch stays partly unwritten if the input changes between the passes.
        held = numpy.zeros(n_held, REAL_DTYPES[self.groups.source.kind])
        self.held = bytes_of(held)
        self.is_counting, self.reads_values = False, True
        self.fill(False)
        cdef Py_ssize_t n_cells = self.n_panels * self.band_groups * self.most_lanes
        self.read_all(
            min(READ_CELLS, RANKED_TILES * tile_bytes // 8 // (self.longest + self.q.shape[0] + 1)),
            RANKED_ITEM_COST * (n_held // n_cells + 8),
        )
        planes = self.out.reshape(self.q.shape[0], self.groups.n_cells)
        answers = numpy.empty((len(planes), 1), planes.dtype)
        for cell, start, stop in long_stretches:
            write_quantiles(held[start:stop], (0,), self.asked, self.method.omits_nan, answers)
            planes[:, cell : cell + 1] = answers
        return 0

    cdef void add(self, const Batch* batch, uint64_t[::1] table) noexcept nogil:
        cdef int width = self.groups.source.width
        if self.is_counting:
            accumulate(&group_leaves.count, batch, 0, table)
        else:
            group_leaves.hold[width](
                as_slots(batch.slots, batch.n), as_items(batch.items, batch.n, width), table,
                as_items(self.held, self.held.n_bytes // width, width),
            )

    cdef Stretch* stretch(self, Py_ssize_t panel, Py_ssize_t track, Py_ssize_t cell) noexcept nogil:
        return <Stretch*>address(self.table(panel, track), 2 * cell, 2)

    cdef Py_ssize_t lay_out_stretches(self, list long_stretches) except -1:
        """Turn counts into stretches, with those of a cell's tracks end to end. Returns the total.

        It lists the long ones, as (cell of the result, start, stop).
        """
        cdef int width = width_of(number_kind(self.groups.source))
        cdef Py_ssize_t panel, cell, track, start, stop = 0
        cdef Stretch* stretch
        cdef Cells cells
        self.longest = 0
        for panel in range(self.n_panels):
            self.cells_of(panel, &cells)
            as_integers(self.panel_starts)[panel] = stop
            for cell in range(cells.n_groups * cells.lanes.size):
                start = stop
                for track in range(self.n_tracks):
                    stretch = self.stretch(panel, track, cell)
                    stretch.next, stop = stop, stop + stretch.next
                    stretch.stop = stop
                if (stop - start) * width > RANKED_TILES * tile_bytes:
                    long_stretches.append((self.groups.place_of(&cells, cell), start, stop))
                else:
                    self.longest = max(self.longest, stop - start)
        return stop

    cdef void reserve_for_reading(self, Job job, Py_ssize_t n_cells) noexcept:
        cdef Kind kind = number_kind(self.groups.source)
        cdef Py_ssize_t room = (self.longest + PACKING_SLACK) * width_of(kind)
        job.most_scratch = max(self.held.n_bytes // 8, 2 * LEAST_SCRATCH)
        self.converted = job.reserve(0 if kind == self.groups.source.kind else room)
        self.places = job.reserve(2 * room)
        self.ranks = job.reserve(16 * self.q.shape[0])
        self.found = job.reserve(16 * self.q.shape[0])
        self.answers = job.reserve(8 * n_cells * self.q.shape[0])
        self.rounded = job.reserve(8 * n_cells)

    cdef void rank(
        self, Span items, double* answers, Py_ssize_t pitch, char* scratch
    ) noexcept nogil:
        """Write a stretch's quantiles, `pitch` apart."""
        cdef Kind kind = self.groups.source.kind, as_kind = number_kind(self.groups.source)
        cdef int width = width_of(as_kind)
        cdef Py_ssize_t i, n = items.n_bytes // width_of(kind), room = n + PACKING_SLACK
        cdef Span places = claim(scratch, self.places)
        cdef Cut everything = Cut(-INFINITY, INFINITY, 0)
        cdef Census census = Census(0, 0, 0)
        if 0 < n <= self.longest:
            if kind != as_kind:
                leaves.convert[kind][as_kind](
                    as_items(items, n, width_of(kind)),
                    as_items(claim(scratch, self.converted), n, width),
                )
                items = claim(scratch, self.converted)
            census = rank_leaves.sift[width](
                as_items(items, n, width), as_words(Span(NULL, 0)), 0, &everything, 1,
                as_items(items_in(places, room, room, width), room, width),
            )
        if census.n_kept == 0 or (census.n_nan and not self.method.omits_nan):
            for i in range(self.q.shape[0]):
                answers[i * pitch] = NAN
            return
        cdef Span ranks = claim(scratch, self.ranks), found = claim(scratch, self.found)
        ranks.n_bytes = 8 * list_ranks(self.q, census.n_kept, as_integers(ranks))
        rank_leaves.select[width](
            as_items(places, 2 * room, width), room, census.n_kept, as_integers(ranks),
            self.seed + <size_t>items.data, as_items(found, ranks.n_bytes // 8, 8),
        )
        cdef const int64_t* listed = <int64_t*>ranks.data
        cdef const double* numbers = <double*>found.data
        cdef Py_ssize_t at = 0
        cdef double place
        for i in range(self.q.shape[0]):
            place = self.q[i] * (census.n_kept - 1)
            while listed[at] < <int64_t>place:
                at += 1
            place -= listed[at]
            answers[i * pitch] = between(numbers[at], numbers[at + (place > 0)], place, self.method)

    cdef void read(
        self, Py_ssize_t panel, Py_ssize_t slot, const Cells* cells, char* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i, stop, n = cells.n_groups * cells.lanes.size
        cdef Py_ssize_t start = as_integers(self.panel_starts)[panel]
        cdef Span answers = claim(scratch, self.answers), rounded = claim(scratch, self.rounded)
        cdef int width = width_of(self.out_kind)
        if slot:
            start = self.stretch(panel, self.n_tracks - 1, slot // 2 - 1).stop
        for i in range(n):
            stop = self.stretch(panel, self.n_tracks - 1, slot // 2 + i).stop
            self.rank(
                items_in(self.held, start, stop - start, self.groups.source.width),
                <double*>answers.data + i, n, scratch,
            )
            start = stop
        for i in range(self.q.shape[0]):
            leaves.convert[FLOAT64][self.out_kind](
                as_items(items_in(answers, i * n, n, 8), n, 8), as_items(rounded, n, width)
            )
            self.groups.write(
                cells, rounded, width, self.out.data + self.planes[i] * self.groups.n_cells * width
            )
