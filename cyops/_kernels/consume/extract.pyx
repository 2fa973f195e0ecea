"""The second pass of boolean_mask: from a bitmap to the items that it selects.

The axes of x fall into two spaces: those that the mask covers, and the rest. A task copies the
hits of one block of the mask, for one tile of the rest.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memcpy

from ..engine.leaf_table cimport BATCH, DECODE_SLACK, leaves
from ..engine.memory cimport MAX_AXES, Part, Span, claim, distance, subspan
from ..engine.space cimport Box, Cursor, Operand, Space, advance, packed_strides, rewind
from ..engine.tiling cimport TiledSpace, tile_bytes
from ..engine.transfer cimport copy_strided, load, locate
from ..engine.views cimport as_integers, as_items, as_offsets, part
from ..produce.hits cimport BlockJob, Hits, Segment

cnp.import_array()

cdef enum:
    # Compressing pays from this many items on, and from more if decoding would serve many rows.
    MIN_COMPRESSED = 128
    MIN_COMPRESSED_ROW = 1024
    # The least of each hit that is transposed at a time.
    MIN_TRANSPOSED_BYTES = 256


cdef Operand* restrict_to(Space space, cnp.ndarray x, int first, int stop, bint inside) except NULL:
    """Lay x over a space, keeping only the axes inside [first, stop), or only those outside."""
    cdef Operand* operand
    cdef int axis
    space.open_like(x, 2)
    operand = space.add(x)
    operand.swapped = False  # items move as they are
    for axis in range(x.ndim):
        if (first <= axis < stop) != inside:
            space.size //= space.shape[axis]
            space.shape[axis], operand.strides[axis] = 1, 0
    return operand


cdef void take_rows(
    Py_ssize_t n_bytes,
    const char* source,
    int64_t[::1] places,
    Py_ssize_t n_hits,
    Py_ssize_t n_rows,
    Py_ssize_t row_stride,
    char* out,
    Py_ssize_t hit_stride,
) noexcept nogil:
    """Take the same few hits from many rows. Their places are repeated, to make each call long."""
    cdef Py_ssize_t i, row = 0, rows_at_once = places.shape[0] // n_hits
    for i in range(n_hits, rows_at_once * n_hits):
        places[i] = places[i - n_hits] + row_stride
    while row < n_rows:
        leaves.take(
            n_bytes,
            source + row * row_stride,
            part(places, 0, min(rows_at_once, n_rows - row) * n_hits),
            out + row * n_hits * hit_stride,
            hit_stride,
        )
        row += rows_at_once


@cython.final
cdef class Extract(BlockJob):
    cdef Space masked  # operand 0 is x
    cdef TiledSpace rest  # operand 0 is x, and 1 the result
    cdef Py_ssize_t hit_stride  # in the result
    cdef bint rest_is_faster  # whether the memory of x runs along the rest, not along the mask
    cdef bint transposes  # ... while that of the result runs along the hits
    cdef Part offsets
    cdef Part coordinates
    cdef Part places  # of a batch of hits, in bytes from the run's first item
    cdef Part buffer

    cdef int lay_out(self, cnp.ndarray x, int first, int stop, cnp.ndarray out) except -1:
        cdef int n_lost = stop - first - 1
        cdef Operand* result
        cdef int axis
        self.masked, self.rest = Space.__new__(Space), TiledSpace.__new__(TiledSpace)
        restrict_to(self.masked, x, first, stop, True)
        restrict_to(self.rest, x, first, stop, False).passive = True
        result = self.rest.add_unbound(out, None)
        for axis in range(x.ndim):
            if self.rest.shape[axis] > 1:
                result.strides[axis] = out.strides[axis if axis < first else axis - n_lost]
        self.hit_stride = out.strides[first]
        self.masked.merge_axes()
        self.rest.merge_axes()
        return 0

    cdef void plan(self) noexcept:
        cdef const Operand* x = self.masked.operands
        cdef Py_ssize_t along_rest = distance(self.rest.operands[0].strides[self.rest.ndim - 1])
        cdef Py_ssize_t block_size = self.longest_block()
        cdef Py_ssize_t n_hits = self.segment.hits_before[self.segment.n_blocks]
        cdef Py_ssize_t batch = min(n_hits, <Py_ssize_t>BATCH)
        cdef Py_ssize_t rest_bytes = 16 * tile_bytes // block_size
        self.rest_is_faster = 0 < along_rest < distance(x.strides[self.masked.ndim - 1])
        self.transposes = (
            self.rest_is_faster
            and self.hit_stride == x.width
            and self.rest.size * x.width >= 64
            and self.rest.operands[1].strides[self.rest.ndim - 1] != x.width  # as for one hit
        )
        if self.transposes:
            rest_bytes = max(tile_bytes // batch, <Py_ssize_t>MIN_TRANSPOSED_BYTES)
        self.rest.begin_tiles(self.rest.items_in(rest_bytes))
        self.rest.finish_tiles()
        self.offsets = self.reserve(sizeof(uint16_t) * (block_size + DECODE_SLACK))
        self.coordinates = self.reserve(sizeof(uint16_t) * BATCH * self.masked.ndim)
        self.places = self.reserve(sizeof(int64_t) * BATCH)
        self.buffer = self.reserve(
            x.width * (batch * self.rest.tile_size if self.transposes else block_size)
        )

    cdef Py_ssize_t compress(
        self,
        Py_ssize_t bit,
        Py_ssize_t most_hits,
        const Box* run,
        const Box* tile,
        char* out,
        char* scratch,
    ) noexcept nogil:
        """Dense hits of single items: stream through all of them."""
        cdef const Operand* rest = self.rest.operands
        cdef Operand x = self.masked.operands[0]
        cdef char* first = locate(rest, tile)
        cdef Py_ssize_t n_hits = 0, _
        cdef Cursor cursor
        rewind(&cursor, tile.ndim)
        for _ in range(tile.size):
            x.data = first + cursor.a
            n_hits = leaves.compress[x.width](
                self.segment.bits,
                bit,
                as_items(load(&x, run, claim(scratch, self.buffer)), run.size, x.width),
                as_items(Span(out + cursor.b, most_hits * x.width), most_hits, x.width),
            )
            advance(&cursor, tile.ndim, tile.extent, rest[0].strides, rest[1].strides)
        return n_hits

    cdef void copy_hits(
        self,
        const char* source,
        int64_t[::1] room,
        Py_ssize_t n,
        const Box* tile,
        char* out,
        const Py_ssize_t* out_strides,
        Py_ssize_t hit_stride,
    ) noexcept nogil:
        """Copy a tile of the rest for each of n hits, whose places `room` starts with."""
        cdef const int64_t[::1] places = part(room, 0, n)
        cdef const Py_ssize_t* strides = self.rest.operands[0].strides
        cdef int width = self.rest.operands[0].width
        cdef int ndim = tile.ndim
        cdef Py_ssize_t i, _, n_runs = tile.size, run_bytes = width
        cdef Cursor cursor
        if strides[ndim - 1] == width and out_strides[ndim - 1] == width:
            ndim -= 1
            run_bytes *= tile.extent[ndim]
            n_runs //= tile.extent[ndim]
        cdef bint by_columns = run_bytes == width and n_runs >= 16
        by_columns &= n < 8 or self.rest_is_faster
        # Taking a byte or two costs more than its share of another pass over the cached tile.
        cdef bint is_narrow = width <= 2 and n * width <= 8
        if (
            ndim == 1
            and 1 < n <= BATCH // 8
            and n_runs * n >= BATCH
            and out_strides[0] == n * hit_stride
            and not self.rest_is_faster
            and not (by_columns and is_narrow)
        ):
            take_rows(run_bytes, source, room, n, n_runs, strides[0], out, hit_stride)
            return
        if by_columns:
            for i in range(n):
                copy_strided(
                    tile, width, out + i * hit_stride, out_strides, source + places[i], strides
                )
            return
        rewind(&cursor, ndim)
        for _ in range(n_runs):
            leaves.take(run_bytes, source + cursor.a, places, out + cursor.b, hit_stride)
            advance(&cursor, ndim, tile.extent, strides, out_strides)

    cdef void transpose_hits(
        self,
        const char* source,
        int64_t[::1] room,
        Py_ssize_t n,
        const Box* tile,
        char* out,
        Span buffer,
    ) noexcept nogil:
        """As copy_hits, through a buffer that is filled in the order of x and read in another."""
        cdef int width = self.rest.operands[0].width
        cdef Py_ssize_t strides[MAX_AXES]
        cdef Py_ssize_t out_strides[MAX_AXES]
        cdef Box block = tile[0]
        packed_strides(tile.extent, tile.ndim, width, strides)
        buffer = subspan(buffer, 0, n * tile.size * width)
        self.copy_hits(source, room, n, tile, buffer.data, strides, tile.size * width)
        memcpy(out_strides, self.rest.operands[1].strides, tile.ndim * sizeof(Py_ssize_t))
        block.ndim += 1
        block.extent[tile.ndim] = n
        strides[tile.ndim], out_strides[tile.ndim] = tile.size * width, self.hit_stride
        copy_strided(&block, width, out, out_strides, buffer.data, strides)

    cdef Py_ssize_t take(
        self, Py_ssize_t bit, bint sparse, const Box* run, const Box* tile, char* out, char* scratch
    ) noexcept nogil:
        """Sparse hits, or hits that are whole subarrays: go to each by its coordinates."""
        cdef const Operand* x = self.masked.operands
        cdef const char* source = locate(self.rest.operands, tile) + (locate(x, run) - x.data)
        cdef uint16_t[::1] offsets = as_offsets(claim(scratch, self.offsets))
        cdef uint16_t[::1] coordinates = as_offsets(claim(scratch, self.coordinates))
        cdef Py_ssize_t n_hits = leaves.decode(self.segment.bits, bit, run.size, sparse, offsets)
        cdef const Py_ssize_t* out_strides = self.rest.operands[1].strides
        cdef Py_ssize_t first = 0, n, i, stride
        cdef int64_t[::1] places = as_integers(claim(scratch, self.places))
        cdef int axis
        while first < n_hits:
            n = min(n_hits - first, <Py_ssize_t>BATCH)
            leaves.unravel(part(offsets, first, n), run.ndim, run.extent, coordinates)
            for axis in range(run.ndim):
                stride = x.strides[axis]
                for i in range(n):
                    places[i] = (places[i] if axis else 0) + coordinates[axis * BATCH + i] * stride
            if self.transposes:
                self.transpose_hits(source, places, n, tile, out, claim(scratch, self.buffer))
            else:
                self.copy_hits(source, places, n, tile, out, out_strides, self.hit_stride)
            out += n * self.hit_stride
            first += n
        return n_hits

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t block = task % self.segment.n_blocks
        cdef Py_ssize_t hit = self.segment.hits_before[block]
        cdef bint sparse = self.segment.is_sparse(block)
        cdef bint streams = self.hit_stride == self.masked.operands[0].width and not sparse
        cdef Py_ssize_t least = MIN_COMPRESSED_ROW if self.rest.size > 1 else MIN_COMPRESSED
        cdef Py_ssize_t bit = 0, n_left
        cdef Box run, tile
        cdef char* out
        self.rest.tile(task // self.segment.n_blocks, &tile)
        run.size = 0
        while (
            hit < <Py_ssize_t>self.segment.hits_before[block + 1]
            and self.segment.next_run(self.masked, block, &bit, &run)
        ):
            out = locate(self.rest.operands + 1, &tile) + hit * self.hit_stride
            n_left = self.segment.hits_before[block + 1] - hit
            if streams and run.size >= least and not self.transposes:
                hit += self.compress(bit, n_left, &run, &tile, out, scratch)
            else:
                hit += self.take(bit, sparse, &run, &tile, out, scratch)


def extract(
    Hits hits not None, cnp.ndarray x not None, int first, int stop, cnp.ndarray out not None
):
    """Copy the hits of a mask over the axes [first, stop) of x to axis `first` of `out`.

    `out` is C-contiguous and not empty. It receives the byte order of x.
    """
    cdef Extract job
    cdef Segment segment
    for segment in hits.segments:
        job = Extract.__new__(Extract)
        job.segment = segment
        job.lay_out(x, first, stop, out)
        job.plan()
        job.run_blocks(job.rest.tile_size * x.descr.itemsize, 0, job.rest.n_tiles)
