"""The second pass of boolean_mask: from a bitmap to the items that it selects.

The axes of x fall into two spaces: those that the mask covers, and the rest. A task copies the
hits of one block of the mask, for one tile of the rest.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint16_t, uint64_t

from .dispatch cimport BATCH, DECODE_SLACK, distance, leaves
from .hits cimport Hits, Segment
from .schedule cimport Job, tile_bytes, whole_lines
from .space cimport Box, Cursor, Operand, Space, advance, rewind
from .tiling cimport TiledSpace
from .transfer cimport copy_strided, load, locate

cnp.import_array()


@cython.final
cdef class Extract(Job):
    cdef Segment segment
    cdef Space masked  # operand 0 is x
    cdef TiledSpace rest  # operand 0 is x, and 1 the result
    cdef Py_ssize_t hit_stride  # in the result
    cdef Py_ssize_t offsets_bytes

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
        self, const char* source, const Py_ssize_t* places, Py_ssize_t n, const Box* tile, char* out
    ) noexcept nogil:
        """Copy a tile of the rest for each of n hits, which lie `places` bytes from `source`."""
        cdef const Py_ssize_t* strides = self.rest.operands[0].strides
        cdef const Py_ssize_t* out_strides = self.rest.operands[1].strides
        cdef int width = self.rest.operands[0].width
        cdef int ndim = tile.ndim
        cdef Py_ssize_t i, _, n_runs = tile.size, run_bytes = width
        cdef Cursor cursor
        if strides[ndim - 1] == width and out_strides[ndim - 1] == width:
            ndim -= 1
            run_bytes *= tile.extent[ndim]
            n_runs //= tile.extent[ndim]
        if run_bytes == width and n_runs >= 16 and (n < 8 or self.rest_is_faster()):
            for i in range(n):
                copy_strided(
                    tile, width, out + i * self.hit_stride, out_strides, source + places[i], strides
                )
            return
        rewind(&cursor, ndim)
        for _ in range(n_runs):
            leaves.take(run_bytes, source + cursor.a, places, n, out + cursor.b, self.hit_stride)
            advance(&cursor, ndim, tile.extent, strides, out_strides)

    cdef bint rest_is_faster(self) noexcept nogil:
        """Whether the memory of x runs along the last of the other axes, not along the mask."""
        cdef Py_ssize_t along_rest = self.rest.operands[0].strides[self.rest.ndim - 1]
        cdef Py_ssize_t along_mask = self.masked.operands[0].strides[self.masked.ndim - 1]
        return distance(along_rest) < distance(along_mask)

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
            self.copy_hits(source, places, n, tile, out + first * self.hit_stride)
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
            if streams and run.size >= 128:
                hit += self.compress(bit, &run, &tile, out, scratch)
            else:
                hit += self.take(bit, sparse, &run, &tile, out, scratch)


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


def extract(
    Hits hits not None, cnp.ndarray x not None, int first, int stop, cnp.ndarray out not None
):
    """Copy the hits of a mask over the axes [first, stop) of x to axis `first` of `out`.

    `out` is C-contiguous and not empty. It receives the byte order of x.
    """
    cdef Space masked = Space.__new__(Space)
    cdef TiledSpace rest = TiledSpace.__new__(TiledSpace)
    cdef int width = restrict_to(masked, x, first, stop, True).width
    cdef Py_ssize_t block_size = min(hits.block_size, masked.size)
    cdef Operand* result
    cdef Segment segment
    cdef Extract job
    cdef int axis
    restrict_to(rest, x, first, stop, False).passive = True
    result = rest.add_unbound(out, None)
    for axis in range(x.ndim):
        if rest.shape[axis] > 1:
            result.strides[axis] = out.strides[axis if axis < first else axis - (stop - first) + 1]
    masked.merge_axes()
    rest.cut_tiles(max(16 * tile_bytes // block_size, tile_bytes // 4))
    for segment in hits.segments:
        job = Extract.__new__(Extract)
        job.segment, job.masked, job.rest = segment, masked, rest
        job.hit_stride = out.strides[first]
        job.n_tasks = segment.n_blocks * rest.n_tiles
        job.task_bytes = block_size * rest.tile_size * width
        job.offsets_bytes = whole_lines(2 * (block_size + DECODE_SLACK))
        job.scratch_bytes = max(job.offsets_bytes + 2 * BATCH * masked.ndim, block_size * width)
        job.run()
