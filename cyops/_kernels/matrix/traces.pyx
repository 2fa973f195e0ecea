"""Sums the last axis of a view of diagonals."""

cimport cython
cimport numpy as cnp
from libc.string cimport memset

from ..engine.casts cimport Cast, convert, plain_cast
from ..engine.jobs cimport TileJob
from ..engine.kinds cimport COMPLEX128, FLOAT64, Kind, is_complex, is_inexact, width_of
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport CACHE_LINE, Part, Plane, Span, claim, distance, subspan
from ..engine.space cimport Box, Operand, product, resize
from ..engine.tiling cimport TiledSpace, tile_bytes
from ..engine.transfer cimport destination, gather, locate, store
from ..engine.views cimport as_words, view_plane

cnp.import_array()

cdef enum:
    # A diagonal of more tiles than this takes many tasks, so that Ctrl-C can stop it.
    MAX_TILES_PER_TASK = 1024
    # Widening and adding an item takes as long as moving this many bytes.
    ADDITION_COST = 24


@cython.final
cdef class Diagonals(TiledSpace):
    cdef Py_ssize_t item_cost(self) noexcept:
        """An item costs the bytes that are fetched along with it."""
        cdef Py_ssize_t gap = distance(self.operands[0].strides[self.ndim - 1])
        if self.is_transposed(self.operands):
            return CACHE_LINE // 2
        return min(max(gap, <Py_ssize_t>ADDITION_COST), <Py_ssize_t>CACHE_LINE)


@cython.final
cdef class Trace(TileJob):
    cdef const Operand* x
    cdef const Operand* out
    cdef Cast rounding  # from a sum to the result
    cdef Py_ssize_t tiles_per_task
    cdef Part sums
    cdef Part buffer

    cdef void add(self, const Box* box, Py_ssize_t n_sums, Span sums, Span buffer) noexcept nogil:
        cdef int last = box.ndim - 1
        cdef Py_ssize_t length = box.extent[last]
        cdef Plane plane = Plane(buffer.data, length * self.x.width, self.x.width)
        if self.x.aligned and not self.x.swapped and (last == 0 or box.extent[last - 1] == n_sums):
            plane.data = locate(self.x, box)
            plane.row_stride = self.x.strides[last - 1] if last else 0
            plane.column_stride = self.x.strides[last]
        else:
            gather(self.x, box, buffer)
        leaves.add_rows[self.x.cast.source](view_plane(plane, n_sums, length), as_words(sums))

    cdef void finish(self, Box* box, Span sums, Span buffer) noexcept nogil:
        resize(box, box.ndim - 1, 0, 1)
        if self.rounding.source != self.rounding.target:
            sums = convert(&self.rounding, sums, box.size, destination(self.out, box, buffer))
        store(self.out, box, sums, sums)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Span buffer = claim(scratch, self.buffer), sums
        cdef int last = self.space.ndim - 1
        cdef Py_ssize_t tile, n_sums
        cdef Box box
        for tile in range(task * self.tiles_per_task, (task + 1) * self.tiles_per_task):
            self.space.tile(tile, &box)
            n_sums = product(box.extent, 0, last)
            sums = subspan(claim(scratch, self.sums), 0, n_sums * width_of(self.rounding.source))
            if box.start[last] == 0:
                memset(sums.data, 0, sums.n_bytes)
            self.add(&box, n_sums, sums, buffer)
            if box.start[last] + box.extent[last] == self.space.shape[last]:
                self.finish(&box, sums, buffer)


def sum_diagonals(cnp.ndarray diagonals not None, cnp.ndarray out not None):
    """Sum the last axis, which is not empty, into a separate `out` of the trace's dtype."""
    cdef Diagonals space = Diagonals.__new__(Diagonals)
    cdef Trace job = Trace.__new__(Trace)
    cdef Operand* result
    cdef Kind kind
    cdef int axis
    space.open_like(diagonals, 2)
    if space.size == 0:
        return
    job.space, job.x = space, space.add(diagonals)
    job.out = result = space.add_unbound(out, None)
    result.passive = True
    for axis in range(out.ndim):
        result.strides[axis] = out.strides[axis]
    space.group[out.ndim] = 1
    space.sort_by_memory()
    space.sort_by_group()
    space.merge_axes()
    space.begin_tiles(8 * tile_bytes // space.item_cost())
    space.widen_run(0, space.ndim - 1, 4)
    space.finish_tiles()

    kind = result.cast.source
    job.rounding = plain_cast(
        COMPLEX128 if is_complex(kind) else FLOAT64 if is_inexact(kind) else kind, kind
    )
    job.tiles_per_task = space.counts[space.ndim - 1]
    if job.tiles_per_task > MAX_TILES_PER_TASK:
        job.tiles_per_task, job.sequential = 1, True
    job.sums = job.reserve(product(space.extent, 0, space.ndim - 1) * width_of(job.rounding.source))
    job.buffer = job.reserve(space.tile_size * space.widest)
    job.run_groups(space.n_tiles // job.tiles_per_task, job.tiles_per_task)
