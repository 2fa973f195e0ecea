"""The first pass of every result of unknown size: a private bitmap of the hits, counted by block.

The input is read once. Later passes see only the bitmap, so a thread that rewrites the input
cannot make them disagree with the count.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ..engine.bit_table cimport bit_leaves
from ..engine.bits cimport bitmap_bytes, highest_bit, low_bits, word_at, words_for
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport MAX_AXES, Part, Span, claim, distance, subspan
from ..engine.space cimport Cursor, Operand, advance, packed_strides, rewind
from ..engine.system cimport shared_load_word, shared_xor
from ..engine.tiling cimport tile_bytes
from ..engine.views cimport address, as_words
from .evaluator cimport condition_of
from .scan cimport SCAN_TILES, ScanJob

cnp.import_array()

cdef enum:
    # The most bits in a segment, in units of tile_bytes. Segments without hits are dropped.
    SEGMENT_TILES = 4096
    # Bits are transposed if both axes have tile_bytes // this many items,
    BYTES_PER_TRANSPOSED_SIDE = 512
    # in tiles that span this many rows of memory before they grow along them.
    TRANSPOSED_ROWS = 128
    # Items that have fewer bytes than this, in all operands, are quicker to transpose themselves.
    # Half as many are enough if each row of the bitmap is whole words, which threads never share,
    # or if the rows of memory are so short that a tile reads them in place.
    LEAST_TRANSPOSED_BYTES = 8


cdef cnp.ndarray allocate_words(cnp.npy_intp n_words):
    return cnp.PyArray_EMPTY(1, &n_words, cnp.NPY_UINT64, False)


@cython.no_gc
cdef class Segment:
    """The bitmap of one run of flat indices."""

    cdef bint is_sparse(self, Py_ssize_t block) noexcept nogil:
        cdef Py_ssize_t n_hits = self.hits_before[block + 1] - self.hits_before[block]
        return is_sparse(n_hits, min(self.block_size, self.size - block * self.block_size))

    cdef bint next_run(
        self, Space space, Py_ssize_t block, Py_ssize_t* bit, Box* run
    ) noexcept nogil:
        """Step through a block as boxes of `space`, starting from a `run` of size 0.

        `bit` becomes the place of the run's first item in the bitmap.
        """
        cdef Py_ssize_t stop = min((block + 1) * self.block_size, self.size)
        bit[0] = bit[0] + run.size if run.size else block * self.block_size
        if bit[0] >= stop:
            return False
        space.flat_box(self.start + bit[0], stop - bit[0], run)
        return True


@cython.no_gc
cdef class BlockJob(Job):
    """The base of the second passes, whose tasks are the blocks of a segment."""

    cdef Py_ssize_t longest_block(self) noexcept:
        return min(self.segment.block_size, self.segment.size)

    cdef int run_blocks(
        self, double item_bytes, Py_ssize_t hit_bytes, Py_ssize_t tasks_per_block=1
    ) except -1:
        """Run tasks that move so many bytes for each item of their block, and for each hit."""
        cdef Py_ssize_t n_blocks = self.segment.n_blocks
        cdef Py_ssize_t n_hits = self.segment.hits_before[n_blocks] - self.segment.hits_before[0]
        cdef double n_bytes = self.segment.size * item_bytes + <double>n_hits * hit_bytes
        return self.run_tasks(n_blocks * tasks_per_block, <Py_ssize_t>(n_bytes / n_blocks))


cdef inline void put_field(uint64_t* word, uint64_t bits, uint64_t field) noexcept nogil:
    """Set part of a word whose other bits may belong to other threads."""
    shared_xor(word, (shared_load_word(word) ^ bits) & field)


cdef inline void put_bits(
    uint64_t[::1] out, Py_ssize_t start, const uint64_t[::1] bits, Py_ssize_t first, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t head = min(-start & 63, n)
    cdef Py_ssize_t i, word = (start + head) >> 6
    if head:
        put_field(
            &out[start >> 6], word_at(bits, first) << (start & 63), low_bits(head) << (start & 63)
        )
    first += head
    n -= head
    if first & 63 == 0 and n >= 128:
        memcpy(address(out, word, n >> 6), address(bits, first >> 6, n >> 6), 8 * (n >> 6))
    else:
        for i in range(n >> 6):
            out[word + i] = word_at(bits, first + 64 * i)
    if n & 63:
        put_field(&out[word + (n >> 6)], word_at(bits, first + (n & ~63)), low_bits(n & 63))


@cython.final
@cython.no_gc
cdef class Pack(ScanJob):
    """Evaluates each tile and copies its runs of bits to their places in the bitmap."""

    cdef Segment segment

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef const uint64_t[::1] bits = self.scan.bits(tile, scratch)
        cdef Py_ssize_t origin = self.scan.flat_index(tile, 0) - self.segment.start
        cdef Py_ssize_t strides[MAX_AXES]
        cdef Py_ssize_t length, i
        cdef int axis = tile.ndim - 1
        cdef Cursor cursor
        packed_strides(self.scan.shape, tile.ndim, 1, strides)
        while axis > 0 and tile.extent[axis] == self.scan.shape[axis]:
            axis -= 1
        length = tile.extent[axis] * strides[axis]
        rewind(&cursor, axis)
        for i in range(tile.size // length):
            put_bits(self.segment.bits, origin + cursor.a, bits, i * length, length)
            advance(&cursor, axis, tile.extent, strides, strides)


@cython.final
cdef class PackTransposed(ScanJob):
    """For memory that runs along another axis than the last.

    That axis has moved to the end of the scan. A tile is a matrix over the last two axes, whose
    bits are made in the order of memory and then transposed.
    """

    cdef Segment segment
    cdef Py_ssize_t strides[MAX_AXES]  # in the bitmap, for each axis of the scan
    cdef Part transposed

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef uint64_t[::1] bits = as_words(claim(scratch, self.transposed))
        cdef Py_ssize_t rows = tile.extent[tile.ndim - 2], columns = tile.extent[tile.ndim - 1]
        cdef Py_ssize_t column, place = -self.segment.start
        cdef int axis
        for axis in range(tile.ndim):
            place += tile.start[axis] * self.strides[axis]
        bit_leaves.transpose_bits(self.scan.bits(tile, scratch), rows, columns, bits)
        for column in range(columns):
            put_bits(self.segment.bits, place, bits, 64 * words_for(rows) * column, rows)
            place += self.strides[tile.ndim - 1]


cdef inline void swap_with_next(Py_ssize_t* row, int axis) noexcept:
    row[axis], row[axis + 1] = row[axis + 1], row[axis]


cdef int transposed_axis(Scan scan, const Box* region) noexcept:
    """The axis to transpose with the last, if every operand runs along it; else -1."""
    cdef int i, axis, last = scan.ndim - 1
    cdef Py_ssize_t shortest = max(tile_bytes // BYTES_PER_TRANSPOSED_SIDE, 2)
    cdef const Operand* operand
    cdef Py_ssize_t n_bytes, short_row = SCAN_TILES * tile_bytes // TRANSPOSED_ROWS
    cdef bint suits, is_cheap
    for axis in range(last):
        suits, n_bytes = min(region.extent[axis], region.extent[last]) >= shortest, 0
        for i in range(scan.n_operands):
            operand = scan.operands + i
            if operand.strides[axis] and operand.strides[last]:
                suits &= distance(operand.strides[axis]) == operand.width
                is_cheap = scan.shape[last] % 64 == 0 or 0 < operand.strides[last] <= short_row
                n_bytes += operand.width * (2 if is_cheap else 1)
        if suits and n_bytes >= LEAST_TRANSPOSED_BYTES:
            return axis
    return -1


cdef int pack_transposed(Scan scan, Box region, int fast_axis, Segment segment) except -1:
    cdef PackTransposed job = PackTransposed.__new__(PackTransposed)
    cdef int axis, last = scan.ndim - 1
    packed_strides(scan.shape, scan.ndim, 1, job.strides)
    for axis in range(fast_axis, last):
        scan.swap_axes(axis)
        swap_with_next(job.strides, axis)
        swap_with_next(region.start, axis)
        swap_with_next(region.extent, axis)
    scan.begin_tiles(scan.items_in(2 * SCAN_TILES * tile_bytes), &region)
    scan.widen(last - 1, TRANSPOSED_ROWS)
    scan.widen(last, scan.budget)
    scan.widen(last - 1, scan.budget)
    scan.budget = scan.tile_size  # so that it stays a matrix
    scan.finish_tiles()
    job.scan, job.segment = scan, segment
    job.transposed = job.reserve(8 * (words_for(scan.extent[last - 1]) * scan.extent[last] + 1))
    job.run_tiles()
    for axis in range(last - 1, fast_axis - 1, -1):
        scan.swap_axes(axis)
    return 0


cdef int pack(Scan scan, const Box* region, Segment segment) except -1:
    cdef Pack job = Pack.__new__(Pack)
    scan.begin_tiles(scan.items_in(SCAN_TILES * tile_bytes), region)
    scan.finish_tiles()
    job.scan, job.segment = scan, segment
    return job.run_tiles()


@cython.final
cdef class Tally(BlockJob):
    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = block * self.segment.block_size
        cdef Py_ssize_t stop = min(start + self.segment.block_size, self.segment.size)
        self.segment.hits_before[block + 1] = leaves.count_bits(self.segment.bits, start, stop)


cdef Py_ssize_t tally(Segment segment, Py_ssize_t earlier_hits) except -1:
    """Fill in hits_before, and return the total so far."""
    cdef Tally job = Tally.__new__(Tally)
    cdef Py_ssize_t block
    job.segment = segment
    segment.hits_before[0] = segment.hits_before[segment.n_blocks] = earlier_hits
    job.run_blocks(1.0 / 8, 0)
    for block in range(segment.n_blocks):
        segment.hits_before[block + 1] += segment.hits_before[block]
    return segment.hits_before[segment.n_blocks]


cdef Segment new_segment(Py_ssize_t start, Py_ssize_t size, Py_ssize_t block_size):
    cdef Segment segment = Segment.__new__(Segment)
    cdef Py_ssize_t bits_bytes = bitmap_bytes(size), counts_bytes
    cdef Span memory
    segment.start, segment.size, segment.block_size = start, size, block_size
    segment.n_blocks = (size - 1) // block_size + 1
    counts_bytes = 8 * (segment.n_blocks + 1)
    segment.memory = allocate_words((bits_bytes + counts_bytes) // 8)
    memory = Span(segment.memory.data, cnp.PyArray_NBYTES(segment.memory))
    segment.bits = as_words(subspan(memory, 0, bits_bytes))
    segment.hits_before = as_words(subspan(memory, bits_bytes, counts_bytes))
    return segment


cdef Segment pack_segment(Scan scan, Py_ssize_t start, Py_ssize_t most, Py_ssize_t block_size):
    """The bits of up to `most` items from flat index `start` on, with zeros after them."""
    cdef Segment segment
    cdef Box region
    cdef int fast_axis
    scan.flat_box(start, most, &region)
    segment = new_segment(start, region.size, block_size)
    segment.bits[region.size >> 6] = segment.bits[words_for(region.size)] = 0
    fast_axis = transposed_axis(scan, &region)
    if fast_axis < 0:
        pack(scan, &region, segment)
    else:
        pack_transposed(scan, region, fast_axis, segment)
    return segment


@cython.no_gc
cdef class Hits:
    """The first `limit` hits of a condition, each of which will take `hit_bytes` in the result."""

    def __cinit__(self, source, Py_ssize_t limit, Py_ssize_t hit_bytes):
        cdef Scan scan = condition_of(source)
        cdef Py_ssize_t longest = SEGMENT_TILES * tile_bytes
        # With a limit, segments double from a small one, so at most twice the need is read.
        cdef Py_ssize_t length = longest if limit >= scan.size else scan.items_in(tile_bytes)
        cdef Py_ssize_t start = 0, total
        cdef Segment segment
        self.segments = []
        # A block's hits take about 16 tiles of the result at most.
        self.block_size = 1 << highest_bit(max(16 * tile_bytes // max(hit_bytes, 16), 64))
        scan.merge_axes()
        while start < scan.size and self.count < limit:
            if length == longest and self.count:
                # Fail now if the result is already too large, not after scanning the rest.
                allocate_words(min(<object>self.count * hit_bytes // 8, 1 << 59))
            segment = pack_segment(scan, start, length, self.block_size)
            total = tally(segment, self.count)
            if total > self.count:
                self.segments.append(segment)
            self.count = min(total, limit)
            start += segment.size
            length = min(2 * length, longest)
