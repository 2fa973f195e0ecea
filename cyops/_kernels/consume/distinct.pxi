# Counts each distinct integer, however far apart they lie, in a hash table for each track of tiles.

cdef enum:
    # In units of tile_bytes: the least that is worth a track, and all tables together.
    LEAST_HASHED_TILES = 16
    HASH_TABLE_TILES = 256
    # Small tables are quicker, so they are tried first. Each try allows this many times the keys.
    GROWTH = 16
    ROUND_COST = 1 << 25  # of a task, in bytes moved, which keeps Ctrl-C prompt


@cython.final
cdef class Hashing(ScanJob):
    """Takes some more tiles of each track into its table."""

    cdef Evaluator source
    cdef uint64_t[:, ::1] tables
    cdef int64_t[::1] n_keys  # of each table
    cdef Py_ssize_t most
    cdef uint64_t multiplier
    cdef Py_ssize_t first_tile
    cdef Py_ssize_t n_tiles
    cdef int64_t has_too_many
    cdef Part values
    cdef Part selected

    cdef void work(self, Py_ssize_t track, char* scratch) noexcept nogil:
        cdef uint64_t[::1] table = view(&self.tables[track, 0], self.tables.shape[1])
        cdef Py_ssize_t index, n_tracks = self.tables.shape[0]
        cdef Py_ssize_t first = self.scan.n_tiles * track // n_tracks + self.first_tile
        cdef Py_ssize_t stop = self.scan.n_tiles * (track + 1) // n_tracks
        cdef int width = self.source.width
        cdef Span items
        cdef Box tile
        for index in range(first, min(first + self.n_tiles, stop)):
            if shared_load(&self.has_too_many):
                return
            self.scan.tile(index, &tile)
            items = self.source.values(&tile, scratch, claim(scratch, self.values))
            if self.source.program.condition >= 0:
                items = packed(
                    self.source.last_bits(scratch), items, tile.size, width,
                    claim(scratch, self.selected),
                )
            self.n_keys[track] += group_leaves.count_keys[width](
                as_items(items, items.n_bytes // width, width), self.multiplier, table
            )
            if self.n_keys[track] > self.most:
                shared_store(&self.has_too_many, True)


cdef object hash_tables_of(Evaluator scan, Py_ssize_t most):
    """The entries of all tables as rows, or None if a table gets more than `most` keys."""
    cdef Hashing job
    scan.sort_by_memory()
    scan.cut_tiles(tile_bytes)
    most = min(most, scan.size)
    # A table is looked at after each tile, and has a quarter free even then.
    cdef Py_ssize_t n_entries = (<Py_ssize_t>2) << highest_bit((most + scan.tile_size) * 4 // 3)
    cdef Py_ssize_t n_tracks = min(
        team_size(),
        scan.n_tiles // LEAST_HASHED_TILES,
        max(HASH_TABLE_TILES * tile_bytes // (16 * n_entries), 2),
    )
    n_tracks = max(n_tracks, 1)
    tables = numpy.zeros((n_tracks, 2 * n_entries), numpy.uint64)
    n_keys = numpy.zeros(n_tracks, numpy.int64)
    # A multiplier that nobody knows leaves no input that is always slow.
    cdef uint64_t multiplier = <uint64_t>clock_ns() * 0x9E3779B97F4A7C15ULL | 1
    cdef Py_ssize_t track_tiles = parts_of(scan.n_tiles, n_tracks)
    cdef Py_ssize_t n_tiles = min(parts_of(ROUND_COST, scan.tile_cost()), track_tiles)
    for first_tile in range(0, track_tiles, n_tiles):
        job = Hashing.__new__(Hashing)
        job.scan = job.source = scan
        job.tables, job.n_keys, job.most, job.multiplier = tables, n_keys, most, multiplier
        job.first_tile, job.n_tiles = first_tile, n_tiles
        job.values = job.reserve(scan.tile_size * scan.width)
        job.selected = job.reserve(scan.tile_size * scan.width)
        job.run_groups(n_tracks, n_tiles)
        if job.has_too_many:
            return None
    return tables.reshape(-1, 2)


def count_distinct(source, Py_ssize_t most):
    """The distinct values in ascending order and their counts, or None if there are over `most`.

    Times are given as int64, and so NaT comes first.
    """
    cdef Evaluator scan = values_of(source)
    if scan.kind == BOOL or is_inexact(scan.kind):
        raise TypeError("only integers and times can be counted")
    if most < 0:
        raise ValueError(f"most must not be negative, as {most} is")
    entries = None if scan.size else numpy.empty((0, 2), numpy.uint64)
    cdef Py_ssize_t limit = 0
    while entries is None:
        limit = min(max(GROWTH * limit, tile_bytes // 32), most)
        entries = hash_tables_of(scan, limit)
        if entries is None and limit == most:
            return None
    entries = entries.compress(entries[:, 1] != 0, axis=0)
    keys = entries[:, 0].astype(REAL_DTYPES[INT64 if scan.kind == TIME else scan.kind])
    values, places = numpy.unique(keys, return_inverse=True)
    counts = numpy.zeros(len(values), numpy.int64)
    numpy.add.at(counts, places, entries[:, 1].view(numpy.int64))
    return (values, counts) if len(values) <= most else None
