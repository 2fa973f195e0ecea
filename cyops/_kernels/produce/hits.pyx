"""The first pass of every result of unknown size: a private bitmap of the hits, counted by block.

The input is read once. Later passes see only the bitmap, so a thread that rewrites the input
cannot make them disagree with the count.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ..engine.bits cimport highest_bit, low_bits, word_at
from ..engine.dispatch cimport MAX_AXES, leaves
from .scan cimport SCAN_TILES, condition_scan
from ..engine.tiling cimport tile_bytes
from ..engine.space cimport Cursor, advance, packed_strides, rewind
from ..engine.system cimport shared_load_word, shared_xor

cnp.import_array()

cdef enum:
    # The most bits in a segment, in units of tile_bytes. Segments without hits are dropped.
    SEGMENT_TILES = 4096
    # With fewer hits than one in this many, going to each beats going through everything.
    SPARSE_RATIO = 24


cdef cnp.ndarray allocate_words(cnp.npy_intp n_words):
    return cnp.PyArray_EMPTY(1, &n_words, cnp.NPY_UINT64, False)


cdef class Segment:
    """The bitmap of one run of flat indices."""

    cdef bint is_sparse(self, Py_ssize_t block) noexcept nogil:
        cdef Py_ssize_t n_hits = self.hits_before[block + 1] - self.hits_before[block]
        return n_hits * SPARSE_RATIO < min(self.block_size, self.size - block * self.block_size)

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


cdef inline void put_field(uint64_t* word, uint64_t bits, uint64_t field) noexcept nogil:
    """Set part of a word whose other bits may belong to other threads."""
    shared_xor(word, (shared_load_word(word) ^ bits) & field)


cdef void put_bits(
    uint64_t* out, Py_ssize_t start, const uint64_t* bits, Py_ssize_t first, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t head = min(-start & 63, n)
    cdef Py_ssize_t i
    if head:
        put_field(
            out + (start >> 6), word_at(bits, first) << (start & 63), low_bits(head) << (start & 63)
        )
    out += (start + head) >> 6
    first += head
    n -= head
    if first & 63 == 0 and n >= 1024:
        memcpy(out, bits + (first >> 6), 8 * (n >> 6))
    else:
        for i in range(n >> 6):
            out[i] = word_at(bits, first + 64 * i)
    if n & 63:
        put_field(out + (n >> 6), word_at(bits, first + (n & ~63)), low_bits(n & 63))


@cython.final
cdef class Pack(Job):
    """Evaluates each tile and copies its runs of bits to their places in the bitmap."""

    cdef Scan scan
    cdef Segment segment

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t strides[MAX_AXES]
        cdef const uint64_t* bits
        cdef Py_ssize_t origin, length, i
        cdef Cursor cursor
        cdef int axis
        cdef Box box
        self.scan.tile(task, &box)
        bits = self.scan.evaluate(&box, scratch)
        origin = self.scan.flat_index(&box, 0) - self.segment.start
        packed_strides(self.scan.shape, box.ndim, 1, strides)
        axis = box.ndim - 1
        while axis > 0 and box.extent[axis] == self.scan.shape[axis]:
            axis -= 1
        length = box.extent[axis] * strides[axis]
        rewind(&cursor, axis)
        for i in range(box.size // length):
            put_bits(&self.segment.bits[0], origin + cursor.a, bits, i * length, length)
            advance(&cursor, axis, box.extent, strides, strides)


@cython.final
cdef class Tally(Job):
    cdef Segment segment

    cdef void work(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = block * self.segment.block_size
        cdef Py_ssize_t stop = min(start + self.segment.block_size, self.segment.size)
        self.segment.hits_before[block + 1] = leaves.count_bits(&self.segment.bits[0], start, stop)


cdef int pack(Scan scan, const Box* region, Segment segment) except -1:
    cdef Pack job = Pack.__new__(Pack)
    scan.begin_tiles(scan.items_in(SCAN_TILES * tile_bytes), region)
    scan.finish_tiles()
    job.scan, job.segment = scan, segment
    job.n_tasks = scan.n_tiles
    job.task_bytes = scan.tile_cost()
    job.scratch_bytes = scan.scratch_bytes()
    return job.run()


cdef Py_ssize_t tally(Segment segment, Py_ssize_t earlier_hits) except -1:
    """Fill in hits_before, and return the total so far."""
    cdef Tally job = Tally.__new__(Tally)
    cdef Py_ssize_t block
    job.segment = segment
    job.n_tasks = segment.n_blocks
    job.task_bytes = segment.block_size // 8
    job.run()
    segment.hits_before[0] = earlier_hits
    for block in range(segment.n_blocks):
        segment.hits_before[block + 1] += segment.hits_before[block]
    return segment.hits_before[segment.n_blocks]


cdef Segment new_segment(Py_ssize_t start, Py_ssize_t size, Py_ssize_t block_size):
    cdef Segment segment = Segment.__new__(Segment)
    cdef Py_ssize_t n_words = size // 64 + 2
    cdef uint64_t[::1] words
    segment.start, segment.size, segment.block_size = start, size, block_size
    segment.n_blocks = (size - 1) // block_size + 1
    words = allocate_words(n_words + segment.n_blocks + 1)
    segment.bits = words[:n_words]
    segment.hits_before = words[n_words:]
    return segment


cdef class Hits:
    """The first `limit` hits of a condition, each of which will take `hit_bytes` in the result."""

    def __cinit__(self, condition, tuple shape, Py_ssize_t limit, Py_ssize_t hit_bytes):
        cdef Scan scan = condition_scan(condition, shape)
        cdef Py_ssize_t longest = SEGMENT_TILES * tile_bytes
        # With a limit, segments double from a small one, so at most twice the need is read.
        cdef Py_ssize_t length = longest if limit >= scan.size else scan.items_in(tile_bytes)
        cdef Py_ssize_t start = 0, total
        cdef Segment segment
        cdef Box region
        self.segments = []
        # A block's hits take about 16 tiles of the result at most.
        self.block_size = 1 << highest_bit(max(16 * tile_bytes // max(hit_bytes, 16), 64))
        scan.merge_axes()
        while start < scan.size and self.count < limit:
            if length == longest and self.count:
                # Fail now if the result is already too large, not after scanning the rest.
                allocate_words(min(<object>self.count * hit_bytes // 8, 1 << 59))
            scan.flat_box(start, length, &region)
            segment = new_segment(start, region.size, self.block_size)
            pack(scan, &region, segment)
            total = tally(segment, self.count)
            if total > self.count:
                self.segments.append(segment)
            self.count = min(total, limit)
            start += region.size
            length = min(2 * length, longest)
