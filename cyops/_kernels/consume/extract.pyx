"""The second pass of boolean_mask: from a bitmap to the items that it selects.

The axes of x fall into two spaces: those that the mask covers, and the rest. A task copies the
hits of one block of the mask, for one tile of the rest.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memcpy

from ..engine.dispatch cimport BATCH, DECODE_SLACK, MAX_AXES, distance, leaves
from ..produce.hits cimport Hits, Segment
from ..engine.schedule cimport Schedule as Job, whole_lines
from ..engine.tiling cimport tile_bytes
from ..engine.space cimport Box, Cursor, Operand, Space, advance, packed_strides, rewind
from ..engine.tiling cimport TiledSpace
from ..engine.transfer cimport copy_strided, load, locate

cnp.import_array()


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


@cython.final
cdef class Extract(Job):
    cdef Segment segment
    cdef Space masked  # operand 0 is x
    cdef TiledSpace rest  # operand 0 is x, and 1 the result
    cdef Py_ssize_t hit_stride  # in the result
    cdef bint rest_is_faster  # whether the memory of x runs along the rest, not along the mask
    cdef bint transposes  # ... while that of the result runs along the hits
    cdef Py_ssize_t offsets_bytes
    cdef Py_ssize_t decoding_bytes  # the offsets and their coordinates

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
        cdef Py_ssize_t block_size = min(self.segment.block_size, self.segment.size)
        self.rest_is_faster = 0 < along_rest < distance(x.strides[self.masked.ndim - 1])
        self.transposes = (
            self.rest_is_faster and self.hit_stride == x.width and self.rest.size * x.width >= 64
        )
        self.rest.begin_tiles(
            self.rest.items_in(256 if self.transposes else 16 * tile_bytes // block_size)
        )
        self.rest.finish_tiles()
        self.n_tasks = self.segment.n_blocks * self.rest.n_tiles
        self.task_bytes = block_size * self.rest.tile_size * x.width
        self.offsets_bytes = whole_lines(2 * (block_size + DECODE_SLACK))
        self.decoding_bytes = self.offsets_bytes + 2 * BATCH * self.masked.ndim
        self.scratch_bytes = max(self.decoding_bytes, block_size * x.width)
        if self.transposes:
            self.scratch_bytes = self.decoding_bytes + BATCH * self.rest.tile_size * x.width

    cdef Py_ssize_t compress(
        self, Py_ssize_t bit, const Box* run, const Box* tile, char* out, char* scratch
    ) noexcept nogil:
        """Dense hits of single items: stream through all of them."""
        cdef const Operand* rest = self.rest.operands
        cdef Operand x = self.masked.operands[0]
        cdef const uint64_t* bits = &self.segment.bits[0]
        cdef char* first = locate(rest, tile)
        cdef const char* items
        cdef Py_ssize_t n_hits = 0, _
        cdef Cursor cursor
        rewind(&cursor, tile.ndim)
        for _ in range(tile.size):
            x.data = first + cursor.a
            items = load(&x, run, scratch, 0)
            n_hits = leaves.compress(x.width, bits, bit, run.size, items, out + cursor.b)
            advance(&cursor, tile.ndim, tile.extent, rest[0].strides, rest[1].strides)
        return n_hits

    cdef void copy_hits(
        self,
        const char* source,
        const Py_ssize_t* places,
        Py_ssize_t n,
        const Box* tile,
        char* out,
        const Py_ssize_t* out_strides,
        Py_ssize_t hit_stride,
    ) noexcept nogil:
        """Copy a tile of the rest for each of n hits, which lie `places` bytes from `source`."""
        cdef const Py_ssize_t* strides = self.rest.operands[0].strides
        cdef int width = self.rest.operands[0].width
        cdef int ndim = tile.ndim
        cdef Py_ssize_t i, _, n_runs = tile.size, run_bytes = width
        cdef Cursor cursor
        if strides[ndim - 1] == width and out_strides[ndim - 1] == width:
            ndim -= 1
            run_bytes *= tile.extent[ndim]
            n_runs //= tile.extent[ndim]
        if run_bytes == width and n_runs >= 16 and (n < 8 or self.rest_is_faster):
            for i in range(n):
                copy_strided(
                    tile, width, out + i * hit_stride, out_strides, source + places[i], strides
                )
            return
        rewind(&cursor, ndim)
        for _ in range(n_runs):
            leaves.take(run_bytes, source + cursor.a, places, n, out + cursor.b, hit_stride)
            advance(&cursor, ndim, tile.extent, strides, out_strides)

    cdef void transpose_hits(
        self,
        const char* source,
        const Py_ssize_t* places,
        Py_ssize_t n,
        const Box* tile,
        char* out,
        char* buffer,
    ) noexcept nogil:
        """As copy_hits, through a buffer that is filled in the order of x and read in another."""
        cdef int width = self.rest.operands[0].width
        cdef Py_ssize_t strides[MAX_AXES]
        cdef Py_ssize_t out_strides[MAX_AXES]
        cdef Box block = tile[0]
        packed_strides(tile.extent, tile.ndim, width, strides)
        self.copy_hits(source, places, n, tile, buffer, strides, tile.size * width)
        memcpy(out_strides, self.rest.operands[1].strides, tile.ndim * sizeof(Py_ssize_t))
        block.ndim += 1
        block.extent[tile.ndim] = n
        strides[tile.ndim], out_strides[tile.ndim] = tile.size * width, self.hit_stride
        copy_strided(&block, width, out, out_strides, buffer, strides)

    cdef Py_ssize_t take(
        self, Py_ssize_t bit, bint sparse, const Box* run, const Box* tile, char* out, char* scratch
    ) noexcept nogil:
        """Sparse hits, or hits that are whole subarrays: go to each by its coordinates."""
        cdef const Operand* x = self.masked.operands
        cdef const char* source = locate(self.rest.operands, tile) + (locate(x, run) - x.data)
        cdef uint16_t* offsets = <uint16_t*>scratch
        cdef uint16_t* coordinates = <uint16_t*>(scratch + self.offsets_bytes)
        cdef const uint64_t* bits = &self.segment.bits[0]
        cdef Py_ssize_t n_hits = leaves.decode(bits, bit, run.size, sparse, offsets)
        cdef const Py_ssize_t* out_strides = self.rest.operands[1].strides
        cdef Py_ssize_t places[BATCH]
        cdef Py_ssize_t batch, first, n, i, stride
        cdef int axis
        for batch in range((n_hits + BATCH - 1) // BATCH):
            first = batch * BATCH
            n = min(n_hits - first, <Py_ssize_t>BATCH)
            leaves.unravel(offsets + first, n, run.ndim, run.extent, coordinates)
            for axis in range(run.ndim):
                stride = x.strides[axis]
                for i in range(n):
                    places[i] = (places[i] if axis else 0) + coordinates[axis * BATCH + i] * stride
            if self.transposes:
                self.transpose_hits(source, places, n, tile, out, scratch + self.decoding_bytes)
            else:
                self.copy_hits(source, places, n, tile, out, out_strides, self.hit_stride)
            out += n * self.hit_stride
        return n_hits

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t block = task % self.segment.n_blocks
        cdef Py_ssize_t hit = self.segment.hits_before[block]
        cdef bint sparse = self.segment.is_sparse(block)
        cdef bint streams = self.hit_stride == self.masked.operands[0].width and not sparse
        cdef Py_ssize_t bit = 0
        cdef Box run, tile
        cdef char* out
        self.rest.tile(task // self.segment.n_blocks, &tile)
        run.size = 0
        while (
            hit < <Py_ssize_t>self.segment.hits_before[block + 1]
            and self.segment.next_run(self.masked, block, &bit, &run)
        ):
            out = locate(self.rest.operands + 1, &tile) + hit * self.hit_stride
            if streams and run.size >= 128 and not self.transposes:
                hit += self.compress(bit, &run, &tile, out, scratch)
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
        job.run()
