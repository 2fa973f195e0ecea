# Plans the tables that hold a record for each cell, and runs the passes over them.
#
# A tile of lanes has tables of its own. Its rows are dealt out to a few tracks, each with a table,
# as the shape and the groups alone decide. Where that leaves threads idle, because the tables are
# too large to have many, the groups are cut into bands, and each band's task reads all the rows.
# That changes the order of no group's items, and so no bit.

cdef enum:
    # In units of tile_bytes: a tile, and the table of its lanes if they can be chosen.
    INPUT_TILES = 4
    LANE_TABLE_TILES = 8
    # Likewise, the most that a table takes with its copies, and all tables with their tracks.
    COPIED_TABLE_TILES = 16
    ALL_TABLE_TILES = 128
    MAX_TRACKS = 32
    # A further track or copy must get this many items for each record, to repay reading it.
    ITEMS_PER_RECORD = 32
    LEAST_TRACK_TILES = 2
    LEAST_BAND_TILES = 32
    MAX_TABLE_WORDS = 1 << 30  # slots have 32 bits
    READ_CELLS = 512  # at a time


cdef class Tables:
    """A subclass says what a record is, and runs its passes for one wave of lanes at a time."""

    cdef Groups groups
    cdef Py_ssize_t record_words
    cdef bint reads_values
    cdef Py_ssize_t most_lanes  # in a tile
    cdef Py_ssize_t n_copies
    cdef Py_ssize_t n_tracks
    cdef Py_ssize_t n_bands
    cdef Py_ssize_t band_groups
    cdef Py_ssize_t copy_words
    cdef Py_ssize_t table_bytes
    cdef cnp.ndarray array
    cdef Span memory  # the part of it that starts on a cache line
    # The wave: its first tile of lanes, and its panels, each of which is a band of one such tile.
    cdef Py_ssize_t first_lane_tile
    cdef Py_ssize_t n_panels

    cdef void clear(self, uint64_t[::1] table) noexcept nogil:
        if table.shape[0]:
            memset(&table[0], 0, 8 * table.shape[0])

    cdef void add(self, const Batch* batch, uint64_t[::1] table) noexcept nogil:
        """Take a batch of items into a table."""

    cdef void reserve_for_reading(self, Job job, Py_ssize_t n_cells) noexcept:
        """Take the scratch that `read` needs."""

    cdef void read(
        self, Py_ssize_t panel, Py_ssize_t slot, const Cells* cells, char* scratch
    ) noexcept nogil:
        """Write the results of some cells, whose records start at this slot of a panel's tables."""

    cdef int run_wave(self) except -1:
        return 0

    @cython.final
    cdef void cut_tiles(self) noexcept:
        cdef Groups groups = self.groups
        cdef Evaluator scan = groups.source
        cdef Block tile, whole = groups.block_of(scan.shape)
        cdef Py_ssize_t lane_bytes = 8 * self.record_words * max(groups.n_groups, 1)
        cdef Py_ssize_t n_lanes = min(LANE_TABLE_TILES * tile_bytes // lane_bytes, tile_bytes // 16)
        # Lanes that share a cache line go together, whatever their table takes.
        n_lanes = max(n_lanes, min(whole.columns, CACHE_LINE // scan.widest))
        scan.widest = max(scan.widest, 8 if groups.position_strides else 4)
        cdef Py_ssize_t budget = scan.items_in(INPUT_TILES * tile_bytes)
        budget = min(budget, n_lanes * min(whole.rows, budget))
        scan.begin_tiles(budget)
        if whole.columns > n_lanes:
            scan.widen_run(groups.first_row_axis, groups.first_column_axis, budget // n_lanes)
        scan.finish_tiles()
        groups.count_tiles()
        tile = groups.block_of(scan.extent)
        self.most_lanes = tile.stacks * tile.columns

    @cython.final
    cdef Py_ssize_t plan(self, bint wants_copies, bint wants_bands) noexcept:
        """Choose the copies, tracks and bands. Returns how many tiles of lanes a wave takes."""
        cdef Groups groups = self.groups
        cdef Py_ssize_t group_words = self.most_lanes * self.record_words
        cdef Py_ssize_t n_bytes = 8 * group_words * max(groups.n_groups, 1)
        cdef Py_ssize_t allowance = max(ALL_TABLE_TILES * tile_bytes, 8 * groups.n_cells)
        cdef Py_ssize_t worthwhile = groups.block_of(groups.scan.shape).rows // (
            ITEMS_PER_RECORD * max(groups.n_groups, 1)
        )
        self.n_copies = self.n_tracks = 1
        # Neighbours in different columns have different records in any case.
        wants_copies &= groups.block_of(groups.scan.extent).columns <= COPIES
        if wants_copies and worthwhile >= 2 * COPIES:
            self.n_copies = COPIES if COPIES * n_bytes <= COPIED_TABLE_TILES * tile_bytes else 1
        n_bytes *= self.n_copies
        while 2 * self.n_tracks <= min(
            MAX_TRACKS // groups.lane_tiles,
            groups.row_tiles // LEAST_TRACK_TILES,
            worthwhile // self.n_copies,
            allowance // n_bytes,
        ):
            self.n_tracks *= 2
        n_bytes *= self.n_tracks
        cdef Py_ssize_t wave = min(max(allowance // n_bytes, 1), groups.lane_tiles)
        self.n_bands = 1
        if wants_bands and groups.row_tiles >= self.n_tracks * LEAST_BAND_TILES:
            self.n_bands = max(team_size() // (wave * self.n_tracks), 1)
        self.band_groups = parts_of(groups.n_groups, self.n_bands)
        self.band_groups = max(min(self.band_groups, MAX_TABLE_WORDS // group_words), 1)
        self.n_bands = max(parts_of(groups.n_groups, self.band_groups), 1)
        self.copy_words = whole_lines(8 * self.band_groups * group_words) // 8
        # A gap keeps the prefetcher from taking lines of another thread's table.
        self.table_bytes = 8 * self.n_copies * self.copy_words + 4 * CACHE_LINE
        return wave

    @cython.final
    cdef int allocate(self, Py_ssize_t wave) except -1:
        cdef Py_ssize_t n_bytes = wave * self.n_bands * self.n_tracks * self.table_bytes
        self.array = numpy.empty(n_bytes + CACHE_LINE, numpy.uint8)
        self.memory = subspan(bytes_of(self.array), -<size_t>self.array.data % CACHE_LINE, n_bytes)
        return 0

    @cython.final
    cdef int run_waves(self, bint wants_copies) except -1:
        self.cut_tiles()
        cdef Py_ssize_t wave = self.plan(wants_copies, True)
        self.allocate(wave)
        while self.first_lane_tile < self.groups.lane_tiles:
            wave = min(wave, self.groups.lane_tiles - self.first_lane_tile)
            self.n_panels = wave * self.n_bands
            self.run_wave()
            self.first_lane_tile += wave
        return 0

    @cython.final
    cdef uint64_t[::1] table(self, Py_ssize_t panel, Py_ssize_t track) noexcept nogil:
        cdef Py_ssize_t start = (panel * self.n_tracks + track) * self.table_bytes
        return as_words(subspan(self.memory, start, 8 * self.n_copies * self.copy_words))

    @cython.final
    cdef Py_ssize_t cells_of(self, Py_ssize_t panel, Cells* cells) noexcept nogil:
        """Returns the number of the panel's tile of lanes."""
        cdef Py_ssize_t lane_tile = self.first_lane_tile + panel // self.n_bands
        self.groups.lanes_of(lane_tile, &cells.lanes)
        cells.first_group = panel % self.n_bands * self.band_groups
        cells.n_groups = min(self.band_groups, self.groups.n_groups - cells.first_group)
        return lane_tile

    @cython.final
    cdef int fill(self, bint clears) except -1:
        """`add` every item of the wave, in rounds that are short enough for Ctrl-C."""
        cdef Py_ssize_t track_tiles = parts_of(self.groups.row_tiles, self.n_tracks)
        cdef Py_ssize_t first = 0, n_tiles = self.groups.bounded_slice(track_tiles)
        while first < track_tiles:
            Filling(self, first, n_tiles, clears and first == 0).run_groups(
                self.n_panels * self.n_tracks, n_tiles
            )
            first += n_tiles
        return 0

    @cython.final
    cdef int read_all(self, Py_ssize_t n_cells, Py_ssize_t cell_cost) except -1:
        """`read` every record of the wave, this many at a time if a tile has no more lanes."""
        cdef Readout job = Readout.__new__(Readout)
        job.n_groups = max(min(n_cells // self.most_lanes, self.band_groups), 1)
        job.tables, job.tasks_per_panel = self, parts_of(self.band_groups, job.n_groups)
        n_cells = job.n_groups * self.most_lanes
        self.reserve_for_reading(job, n_cells)
        return job.run_tasks(self.n_panels * job.tasks_per_panel, n_cells * cell_cost)


@cython.final
cdef class Readout(Job):
    """Hands every record of a wave to `read`, a few groups at a time."""

    cdef Tables tables
    cdef Py_ssize_t n_groups  # in a task
    cdef Py_ssize_t tasks_per_panel

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t panel = task // self.tasks_per_panel
        cdef Py_ssize_t skipped = task % self.tasks_per_panel * self.n_groups
        cdef Cells cells
        self.tables.cells_of(panel, &cells)
        cells.first_group += skipped
        cells.n_groups = min(cells.n_groups - skipped, self.n_groups)
        if cells.n_groups > 0:
            skipped *= cells.lanes.size * self.tables.record_words
            self.tables.read(panel, skipped, &cells, scratch)
