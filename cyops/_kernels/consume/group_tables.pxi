# Takes each selected item to the record of its cell, in a table.
#
# A tile of lanes has tables of its own. Its rows are dealt out to a few tracks, each with a table,
# as the shape and the groups alone decide. Where that leaves threads idle, because the tables are
# too large to have many, the groups are cut into bands, and each band's task reads all the rows.
# That changes the order of no group's items, and so no bit.

cdef enum:
    BATCH_ITEMS = 512  # what is made of this many stays in the L1 cache, beside the table
    PREFETCH_BATCHES = 2
    # In units of tile_bytes: a tile, and the table of its lanes if they can be chosen.
    INPUT_TILES = 4
    LANE_TABLE_TILES = 8
    # Likewise, the most that a table takes with its copies, and all tables with their tracks.
    COPIED_TABLE_TILES = 32
    ALL_TABLE_TILES = 128
    MAX_TRACKS = 32
    # A further track or copy must get this many items for each record, to repay reading it.
    ITEMS_PER_RECORD = 32
    LEAST_TRACK_TILES = 2
    LEAST_BAND_TILES = 32
    MAX_TABLE_WORDS = 1 << 30  # slots have 32 bits
    READ_CELLS = 512  # at a time

ctypedef struct Batch:
    # Packed, with only the items that count.
    Py_ssize_t n
    Span slots
    Span items
    Span positions


cdef inline uint32_t[::1] as_slots(Span span, Py_ssize_t n) noexcept nogil:
    return view(<uint32_t*>subspan(span, 0, 4 * n).data, n)


cdef inline int32_t[::1] as_labels(Span span, Py_ssize_t n) noexcept nogil:
    return view(<int32_t*>subspan(span, 0, 4 * n).data, n)


cdef inline uint64_t[::1] words_from(const uint64_t[::1] words, Py_ssize_t first) noexcept nogil:
    return part(words, first, words.shape[0] - first)


cdef void fill_ramp(
    Span out, int width, int ndim, const Py_ssize_t* extent, const Py_ssize_t* strides
) noexcept nogil:
    """From the first item of a box on, count up by the strides of its axes."""
    cdef Py_ssize_t n = 1
    cdef int axis
    for axis in range(ndim - 1, -1, -1):
        group_leaves.ramp[width](as_items(out, n * extent[axis], width), n, strides[axis])
        n *= extent[axis]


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
    cdef Span memory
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
    cdef Py_ssize_t plan(self, bint wants_copies) noexcept:
        """Choose the copies, tracks and bands. Returns how many tiles of lanes a wave takes."""
        cdef Groups groups = self.groups
        cdef Py_ssize_t group_words = self.most_lanes * self.record_words
        cdef Py_ssize_t n_bytes = 8 * group_words * max(groups.n_groups, 1)
        cdef Py_ssize_t allowance = max(ALL_TABLE_TILES * tile_bytes, 8 * groups.n_cells)
        cdef Py_ssize_t worthwhile = groups.block_of(groups.scan.shape).rows // (
            ITEMS_PER_RECORD * max(groups.n_groups, 1)
        )
        self.n_copies = self.n_tracks = 1
        if wants_copies and worthwhile >= 2 * COPIES and self.most_lanes < 4 * COPIES:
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
        if groups.row_tiles >= self.n_tracks * LEAST_BAND_TILES:
            self.n_bands = max(team_size() // (wave * self.n_tracks), 1)
        self.band_groups = parts_of(groups.n_groups, self.n_bands)
        self.band_groups = max(min(self.band_groups, MAX_TABLE_WORDS // group_words), 1)
        self.n_bands = max(parts_of(groups.n_groups, self.band_groups), 1)
        self.copy_words = whole_lines(8 * self.band_groups * group_words) // 8
        # A gap keeps the prefetcher from taking lines of another thread's table.
        self.table_bytes = 8 * self.n_copies * self.copy_words + 4 * CACHE_LINE
        return wave

    @cython.final
    cdef int run_waves(self, bint wants_copies) except -1:
        self.cut_tiles()
        cdef Py_ssize_t wave = self.plan(wants_copies)
        cdef Py_ssize_t n_bytes = wave * self.n_bands * self.n_tracks * self.table_bytes
        cdef cnp.ndarray memory = numpy.empty(n_bytes + CACHE_LINE, numpy.uint8)
        self.memory = subspan(bytes_of(memory), -<size_t>memory.data % CACHE_LINE, n_bytes)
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
cdef class Filling(ScanJob):
    """Takes some more tiles of each track into its table."""

    cdef Tables tables
    cdef Groups groups
    cdef Evaluator source
    cdef Py_ssize_t first_tile
    cdef Py_ssize_t n_tiles
    cdef bint clears
    # Of an item's value, position and lane offset; 0 for one that is not wanted.
    cdef int width
    cdef int position_width
    cdef int offset_width
    # For a tile.
    cdef Part values
    cdef Part labels
    cdef Part positions
    cdef Part lane_offsets
    # For a batch.
    cdef Part slots
    cdef Part packed_slots
    cdef Part packed_items
    cdef Part packed_positions

    def __cinit__(self, Tables tables, Py_ssize_t first_tile, Py_ssize_t n_tiles, bint clears):
        self.tables, self.groups = tables, tables.groups
        self.scan = self.source = tables.groups.source
        self.first_tile, self.n_tiles, self.clears = first_tile, n_tiles, clears
        self.width = self.source.width if tables.reads_values else 0
        self.position_width = 8 if self.groups.position_strides else 0
        self.offset_width = 4 if tables.most_lanes > 1 else 0
        cdef Py_ssize_t n = self.scan.tile_size
        self.values = self.reserve(n * self.source.width)
        self.labels = self.reserve(n * self.source.label_width)
        self.positions = self.reserve(n * self.position_width)
        self.lane_offsets = self.reserve(n * self.offset_width)
        n = min(64 * words_for(n), <Py_ssize_t>BATCH_ITEMS)
        self.slots, self.packed_slots = self.reserve(4 * n), self.reserve(4 * n)
        self.packed_items = self.reserve(n * self.width)
        self.packed_positions = self.reserve(n * self.position_width)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t n_tracks = self.tables.n_tracks, track = task % n_tracks
        cdef Py_ssize_t first = self.groups.row_tiles * track // n_tracks + self.first_tile
        cdef Py_ssize_t stop = self.groups.row_tiles * (track + 1) // n_tracks
        cdef uint64_t[::1] table = self.tables.table(task // n_tracks, track)
        cdef Cells cells
        cdef Py_ssize_t row_tile, lane_tile = self.tables.cells_of(task // n_tracks, &cells)
        cdef Py_ssize_t n_rows = 0
        cdef Block block
        cdef Box tile
        if self.clears:
            self.tables.clear(table)
        for row_tile in range(first, min(first + self.n_tiles, stop)):
            self.groups.tile_at(lane_tile, row_tile, &tile)
            block = self.groups.block_of(tile.extent)
            if self.offset_width and block.rows != n_rows:
                self.find_lane_offsets(block, claim(scratch, self.lane_offsets))
                n_rows = block.rows
            if self.position_width:
                self.find_positions(&tile, claim(scratch, self.positions))
            self.add_tile(&tile, &cells, table, scratch)

    cdef void find_lane_offsets(self, Block block, Span out) noexcept nogil:
        """How far each item's record is from that of the first lane, in the same group."""
        cdef Py_ssize_t extent[3]
        cdef Py_ssize_t strides[3]
        extent[:] = [block.stacks, block.rows, block.columns]
        strides[:] = [block.columns * self.tables.record_words, 0, self.tables.record_words]
        as_slots(out, 1)[0] = 0
        fill_ramp(out, 4, 3, extent, strides)

    cdef void find_positions(self, const Box* tile, Span out) noexcept nogil:
        cdef int64_t first = 0
        cdef int axis
        for axis in range(tile.ndim):
            first += tile.start[axis] * self.groups.position_strides[axis]
        as_integers(out)[0] = first
        fill_ramp(out, 8, tile.ndim, tile.extent, self.groups.position_strides)

    cdef void add_tile(
        self, const Box* tile, const Cells* cells, uint64_t[::1] table, char* scratch
    ) noexcept nogil:
        cdef Outputs rooms = Outputs(claim(scratch, self.values), claim(scratch, self.labels))
        cdef Outputs outputs = self.source.run(tile, scratch, rooms)
        cdef uint64_t[::1] bits = self.source.last_bits(scratch)
        cdef Steps steps = Steps(
            cells.lanes.size * self.tables.record_words,
            self.tables.copy_words if self.tables.n_copies > 1 else 0,
        )
        cdef Py_ssize_t first, n, n_kept, number
        cdef Span labels, offsets, positions = claim(scratch, self.positions)
        cdef Batch batch
        if self.source.program.condition < 0:
            memset(&bits[0], 255, bitmap_bytes(tile.size))
        for number in range(parts_of(tile.size, BATCH_ITEMS)):
            first = number * BATCH_ITEMS
            n = min(tile.size - first, <Py_ssize_t>BATCH_ITEMS)
            if self.source.program.condition >= 0 and leaves.first_bit(bits, first, first + n) < 0:
                continue
            labels = items_in(outputs.labels, first, n, self.source.label_width)
            if outputs.labels.data != rooms.labels.data:
                prefetch_later(labels.data + PREFETCH_BATCHES * labels.n_bytes, labels.n_bytes)
            batch.n, batch.slots = n, claim(scratch, self.slots)
            n_kept = self.choose(labels, cells, &batch, words_from(bits, first // 64))
            if n_kept == 0:
                continue
            offsets = items_in(claim(scratch, self.lane_offsets), first, n, self.offset_width)
            group_leaves.find_slots(
                as_slots(batch.slots, n), cells.first_group, steps,
                as_slots(offsets, offsets.n_bytes // 4),
            )
            batch.items = items_in(outputs.values, first, n, self.width)
            batch.positions = items_in(positions, first, n, self.position_width)
            if outputs.values.data != rooms.values.data:
                prefetch_later(
                    batch.items.data + PREFETCH_BATCHES * batch.items.n_bytes, batch.items.n_bytes
                )
            if n_kept < n:
                self.pack(&batch, words_from(bits, first // 64), n_kept, scratch)
            self.tables.add(&batch, table)

    cdef Py_ssize_t choose(
        self, Span labels, const Cells* cells, const Batch* batch, uint64_t[::1] words
    ) noexcept nogil:
        """Copy the labels to the slots, and clear the bits of those outside the cells' groups.

        Returns how many bits are left.
        """
        cdef Py_ssize_t n = batch.n, n_words = words_for(n), n_below
        cdef int32_t last = cells.first_group + cells.n_groups - 1
        cdef const int32_t[::1] copy = as_labels(batch.slots, 64 * n_words)
        cdef LabelRange found = group_leaves.copy_labels[self.source.label_kind](
            as_items(labels, n, self.source.label_width), as_labels(batch.slots, n)
        )
        if found.greatest >= self.groups.n_groups:
            n_below = leaves.count_bits(words, 0, n)
            group_leaves.keep_between(
                copy, LabelRange(found.least, self.groups.n_groups - 1), part(words, 0, n_words)
            )
            if leaves.count_bits(words, 0, n) < n_below:
                shared_store(&self.groups.has_label_beyond, True)
        if found.least < cells.first_group or found.greatest > last:
            group_leaves.keep_between(
                copy, LabelRange(cells.first_group, last), part(words, 0, n_words)
            )
        elif self.source.program.condition < 0:
            return n
        return leaves.count_bits(words, 0, n)

    cdef void pack(
        self, Batch* batch, const uint64_t[::1] words, Py_ssize_t n_kept, char* scratch
    ) noexcept nogil:
        batch.slots = packed(words, batch.slots, batch.n, 4, claim(scratch, self.packed_slots))
        if self.width:
            batch.items = packed(
                words, batch.items, batch.n, self.width, claim(scratch, self.packed_items)
            )
        if self.position_width:
            batch.positions = packed(
                words, batch.positions, batch.n, 8, claim(scratch, self.packed_positions)
            )
        batch.n = n_kept


cdef inline Span packed(
    const uint64_t[::1] words, Span items, Py_ssize_t n, int width, Span out
) noexcept nogil:
    n = leaves.compress[width](words, 0, as_items(items, n, width), as_items(out, n, width))
    return items_in(out, 0, n, width)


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
