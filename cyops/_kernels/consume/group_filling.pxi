# Takes each selected item of some tiles to the record of its cell, a batch at a time.

cdef enum:
    BATCH_ITEMS = 1024  # what is made of this many stays in the L1 cache, beside the table
    PREFETCH_BATCHES = 2
    CACHED_TABLE_TILES = 64  # in tile_bytes; the records of a larger table are prefetched
    # Runs of one label in 64 items. With more, few neighbours wait for each other, and the copies
    # of a table would only crowd the cache.
    MOST_RUNS_FOR_COPIES = 56
    # With more than this, they are not worth listing.
    MOST_RUNS = 4
    MOST_RUNS_BESIDE_COPIES = 2

ctypedef struct Batch:
    # Of n items, packed. What is not wanted, or not yet or no longer there, has no bytes.
    Py_ssize_t n
    Span labels
    Span lane_offsets
    Span slots
    Span items
    Span positions
    Span runs  # none, unless they are long

ctypedef struct Labelled:
    # The n items of a tile, and whether each part is read from an operand, and not computed.
    Py_ssize_t n
    Span values
    Span labels
    bint reads_values
    bint reads_labels


cdef inline Labelled labelled(
    Evaluator source, int values, int labels, const Box* tile, char* scratch
) noexcept nogil:
    """Of these outputs, in the tile that has just run."""
    cdef Labelled items
    items.n = tile.size
    items.values = source.last_items(values, tile, scratch)
    items.labels = source.last_items(labels, tile, scratch)
    items.reads_values = source.is_in_place(values, tile)
    items.reads_labels = source.is_in_place(labels, tile)
    return items


cdef inline uint32_t[::1] as_slots(Span span, Py_ssize_t n) noexcept nogil:
    return view(<uint32_t*>subspan(span, 0, 4 * n).data, n)


cdef inline int32_t[::1] as_labels(Span span, Py_ssize_t n) noexcept nogil:
    return view(<int32_t*>subspan(span, 0, 4 * n).data, n)


cdef inline uint64_t[::1] words_from(const uint64_t[::1] words, Py_ssize_t first) noexcept nogil:
    return part(words, first, words.shape[0] - first)


cdef inline Span packed(
    const uint64_t[::1] bits, Span items, Py_ssize_t n, int width, Span out
) noexcept nogil:
    """Those of n items that have a hit."""
    n = leaves.compress[width](bits, 0, as_items(items, n, width), as_items(out, n, width))
    return items_in(out, 0, n, width)


cdef void keep_hits(Batch* batch, const uint64_t[::1] bits, Span room) noexcept nogil:
    cdef Py_ssize_t n = batch.n, used = 0
    cdef Span* arrays[5]
    cdef Span* array
    batch.n = leaves.count_bits(bits, 0, n)
    if batch.n in (0, n):
        return
    arrays[:] = [&batch.labels, &batch.lane_offsets, &batch.slots, &batch.items, &batch.positions]
    for array in arrays:
        if array.n_bytes:
            array[0] = packed(
                bits, array[0], n, array.n_bytes // n, subspan(room, used, array.n_bytes)
            )
            used += whole_lines(array.n_bytes)


cdef inline void prefetch_after(Span batch) noexcept nogil:
    group_leaves.fetch_bytes(batch.data + PREFETCH_BATCHES * batch.n_bytes, batch.n_bytes)


cdef void accumulate(
    const Accumulator* accumulator, const Batch* batch, int width, uint64_t[::1] table
) noexcept nogil:
    if batch.runs.n_bytes and accumulator.add_runs != NULL:
        accumulator.add_runs(
            <Run*>batch.runs.data, batch.runs.n_bytes // sizeof(Run),
            as_items(batch.items, batch.n, width), table,
        )
    else:
        accumulator.scatter(
            as_slots(batch.slots, batch.n), as_items(batch.items, batch.n, width),
            as_integers(batch.positions), table,
        )


cdef void fill_ramp(
    Span out, int width, int ndim, const Py_ssize_t* extent, const Py_ssize_t* strides
) noexcept nogil:
    """From the first item of a box on, count up by the strides of its axes."""
    cdef Py_ssize_t n = 1
    cdef int axis
    for axis in range(ndim - 1, -1, -1):
        group_leaves.ramp[width](as_items(out, n * extent[axis], width), n, strides[axis])
        n *= extent[axis]


@cython.final
cdef class Filling(ScanJob):
    """Takes some more tiles of each track into its table."""

    cdef Tables tables
    cdef Groups groups
    cdef Evaluator source
    cdef Py_ssize_t first_tile
    cdef Py_ssize_t n_tiles
    cdef bint clears
    cdef bint may_have_runs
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
    cdef Part runs
    cdef Part bits
    cdef Part selected  # what the condition leaves of it
    cdef Part chosen  # and what the labels leave of that

    def __cinit__(self, Tables tables, Py_ssize_t first_tile, Py_ssize_t n_tiles, bint clears):
        self.tables, self.groups = tables, tables.groups
        self.scan = self.source = tables.groups.source
        self.first_tile, self.n_tiles, self.clears = first_tile, n_tiles, clears
        cdef Block tile = self.groups.block_of(self.scan.extent)
        self.may_have_runs = tile.columns == 1 and tile.rows >= 64
        self.width = self.groups.width if tables.reads_values else 0
        self.position_width = 8 if self.groups.position_strides else 0
        self.offset_width = 4 if tables.most_lanes > 1 else 0
        cdef Py_ssize_t n = self.scan.tile_size
        self.values = self.reserve(n * self.groups.width)
        self.labels = self.reserve(n * self.groups.label_width)
        self.positions = self.reserve(n * self.position_width)
        self.lane_offsets = self.reserve(n * self.offset_width)
        n = min(64 * words_for(n), <Py_ssize_t>BATCH_ITEMS) + 1
        self.slots, self.runs = self.reserve(4 * n), self.reserve(n * sizeof(Run))
        self.bits = self.reserve(bitmap_bytes(n))
        n *= self.groups.label_width + 4 + self.width + self.position_width
        self.selected = self.reserve(n + 4 * CACHE_LINE)
        self.chosen = self.reserve(n + 4 * CACHE_LINE)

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
        self.source.offer(LABELS, claim(scratch, self.labels), scratch)
        self.source.offer(VALUES, claim(scratch, self.values), scratch)
        self.source.run(tile, scratch)
        cdef Labelled items = labelled(self.source, VALUES, LABELS, tile, scratch)
        self.add_items(items, self.source.last_mask(CONDITION, scratch), cells, table, scratch)

    cdef void add_items(
        self, Labelled items, const uint64_t[::1] bits, const Cells* cells, uint64_t[::1] table,
        char* scratch,
    ) noexcept nogil:
        """Without any words of bits, every item counts."""
        cdef Span offsets = claim(scratch, self.lane_offsets)
        cdef Span positions = claim(scratch, self.positions)
        cdef Py_ssize_t number, first, n
        cdef Span labels, values
        cdef Batch batch
        for number in range(parts_of(items.n, BATCH_ITEMS)):
            first = number * BATCH_ITEMS
            batch.n = n = min(items.n - first, <Py_ssize_t>BATCH_ITEMS)
            batch.labels = labels = items_in(items.labels, first, n, self.groups.label_width)
            batch.items = values = items_in(items.values, first, n, self.width)
            batch.lane_offsets = items_in(offsets, first, n, self.offset_width)
            batch.positions = items_in(positions, first, n, self.position_width)
            batch.slots.n_bytes = batch.runs.n_bytes = 0
            if bits.shape[0]:
                keep_hits(&batch, words_from(bits, first // 64), claim(scratch, self.selected))
                if batch.n == 0:
                    continue
            if items.reads_labels:
                prefetch_after(labels)
            self.find_slots(&batch, cells, scratch)
            if items.reads_values:
                prefetch_after(values)
            if batch.n:
                self.fetch_records(&batch, table)
                self.tables.add(&batch, table)

    cdef void find_slots(self, Batch* batch, const Cells* cells, char* scratch) noexcept nogil:
        """Turn a batch's labels into slots and runs, and leave only the items of these cells."""
        cdef Span slots = claim(scratch, self.slots), bits = claim(scratch, self.bits)
        cdef Py_ssize_t n = batch.n, n_words = words_for(n), n_padded = 64 * n_words + 1
        cdef LabelRange found = group_leaves.copy_labels[self.groups.label_kind](
            as_items(batch.labels, n, self.groups.label_width), as_labels(slots, n)
        )
        memset(items_in(slots, n, n_padded - n, 4).data, 0, 4 * (n_padded - n))
        if found.greatest >= self.groups.n_groups:
            shared_store(&self.groups.has_label_beyond, True)

        # Copies and runs change the order of additions, so the band has no say in them.
        cdef bint uses_copies = self.tables.n_copies > 1 and group_leaves.comes_in_runs(
            as_slots(slots, n_padded), MOST_RUNS_FOR_COPIES
        )
        cdef bint in_runs = self.may_have_runs and n >= 64 and group_leaves.comes_in_runs(
            as_slots(slots, n_padded), MOST_RUNS_BESIDE_COPIES if uses_copies else MOST_RUNS
        )
        cdef int32_t first = cells.first_group, last = first + cells.n_groups - 1
        cdef bint has_others = found.least < first or found.greatest > last
        cdef uint64_t[::1] words = part(as_words(bits), 0, n_words)
        if has_others:
            group_leaves.mark_between(as_labels(slots, n_padded), LabelRange(first, last), words)
        else:
            memset(bits.data, 255, bits.n_bytes)
        clear_tail(as_words(bits), n)

        cdef Steps steps = Steps(
            cells.lanes.size * self.tables.record_words,
            self.tables.copy_words if uses_copies and not in_runs else 0,
        )
        group_leaves.find_slots(
            as_slots(slots, n), first, steps,
            as_slots(batch.lane_offsets, n if self.offset_width else 0),
        )
        batch.slots = items_in(slots, 0, n, 4)
        batch.labels.n_bytes = batch.lane_offsets.n_bytes = 0
        if in_runs:
            batch.runs = claim(scratch, self.runs)
            batch.runs.n_bytes = sizeof(Run) * group_leaves.list_runs(
                as_slots(slots, n_padded), words, as_words(batch.runs)
            )
        if has_others:
            keep_hits(batch, as_words(bits), claim(scratch, self.chosen))

    cdef void fetch_records(self, const Batch* batch, uint64_t[::1] table) noexcept nogil:
        """Many more cache misses overlap so than among the additions."""
        if batch.runs.n_bytes or self.tables.table_bytes <= CACHED_TABLE_TILES * tile_bytes:
            return
        group_leaves.fetch_records(as_slots(batch.slots, batch.n), table)
        if CACHE_LINE % (8 * self.tables.record_words):  # a record may end in another line
            group_leaves.fetch_records(
                as_slots(batch.slots, batch.n), words_from(table, self.tables.record_words - 1)
            )
