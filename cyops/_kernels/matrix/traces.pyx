"""Sums the last axis of a view of diagonals."""

cimport cython
cimport numpy as cnp
from libc.string cimport memset

from ..engine.dispatch cimport *
from ..engine.schedule cimport Schedule as Job, whole_lines
from ..engine.tiling cimport tile_bytes
from ..engine.space cimport Box, Operand, product, resize
from ..engine.tiling cimport TiledSpace
from ..engine.transfer cimport destination, gather, locate, store

cnp.import_array()

cdef enum:
    # A diagonal of more tiles than this takes many tasks, so that Ctrl-C can stop it.
    MAX_TILES_PER_TASK = 1024


@cython.final
cdef class Trace(Job):
    cdef TiledSpace space
    cdef const Operand* x
    cdef const Operand* out
    cdef Kind sum_kind
    cdef Py_ssize_t tiles_per_task
    cdef Py_ssize_t sums_bytes

    cdef void add(self, const Box* box, Py_ssize_t n_sums, char* sums, char* buffer) noexcept nogil:
        cdef int last = box.ndim - 1
        cdef Py_ssize_t length = box.extent[last]
        cdef Plane plane = Plane(buffer, length * self.x.width, self.x.width)
        if self.x.aligned and not self.x.swapped and (last == 0 or box.extent[last - 1] == n_sums):
            plane.data = locate(self.x, box)
            plane.row_stride = self.x.strides[last - 1] if last else 0
            plane.column_stride = self.x.strides[last]
        else:
            gather(self.x, box, buffer)
        leaves.add_rows(self.x.cast.source, plane, n_sums, length, sums)

    cdef void finish(self, Box* box, const char* sums, char* buffer) noexcept nogil:
        resize(box, box.ndim - 1, 0, 1)
        if self.sum_kind != self.out.cast.source:
            buffer = destination(self.out, box, buffer)
            leaves.convert(self.sum_kind, self.out.cast.source, sums, box.size, buffer)
            sums = buffer
        store(self.out, box, sums)

    cdef void work(self, Py_ssize_t task, char* sums) noexcept nogil:
        cdef char* buffer = sums + self.sums_bytes
        cdef int last = self.space.ndim - 1
        cdef Py_ssize_t tile, n_sums
        cdef Box box
        for tile in range(task * self.tiles_per_task, (task + 1) * self.tiles_per_task):
            self.space.tile(tile, &box)
            n_sums = product(box.extent, 0, last)
            if box.start[last] == 0:
                memset(sums, 0, n_sums * width_of(self.sum_kind))
            self.add(&box, n_sums, sums, buffer)
            if box.start[last] + box.extent[last] == self.space.shape[last]:
                self.finish(&box, sums, buffer)


def sum_diagonals(cnp.ndarray diagonals not None, cnp.ndarray out not None):
    """Sum the last axis, which is not empty, into a separate `out` of the trace's dtype."""
    cdef TiledSpace space = TiledSpace.__new__(TiledSpace)
    cdef Trace job = Trace.__new__(Trace)
    cdef Operand* result
    cdef Py_ssize_t n_sums, item_cost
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
    # An item costs the bytes that are fetched along with it.
    item_cost = min(max(distance(job.x.strides[space.ndim - 1]), 24), 64)
    if space.is_transposed(job.x):
        item_cost = 32
    space.begin_tiles(8 * tile_bytes // item_cost)
    space.widen_run(0, space.ndim - 1, 4)
    space.finish_tiles()

    job.sum_kind = result.cast.source
    if job.sum_kind >= FLOAT16:
        job.sum_kind = FLOAT64 if job.sum_kind == part_of(job.sum_kind) else COMPLEX128
    job.tiles_per_task = space.counts[space.ndim - 1]
    if job.tiles_per_task > MAX_TILES_PER_TASK:
        job.tiles_per_task, job.sequential = 1, True
    job.n_tasks = space.n_tiles // job.tiles_per_task
    job.task_bytes = job.tiles_per_task * space.tile_size * item_cost
    n_sums = product(space.extent, 0, space.ndim - 1)
    job.sums_bytes = whole_lines(n_sums * width_of(job.sum_kind))
    job.scratch_bytes = job.sums_bytes + space.tile_size * space.widest
    job.run()
