"""A threaded copy between any two layouts, which is all that most diagonal ops need."""

cimport cython
cimport numpy as cnp

from .casts cimport changes_items
from .dispatch cimport distance
from .schedule cimport Job, tile_bytes
from .space cimport Box, Operand
from .tiling cimport TiledSpace
from .transfer cimport copy_strided, load, locate, store

cnp.import_array()

cdef enum:
    PAGE_BYTES = 4096


@cython.final
cdef class Copy(Job):
    cdef TiledSpace space
    cdef const Operand* source
    cdef const Operand* out

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Box box
        self.space.tile(task, &box)
        if self.scratch_bytes:
            store(self.out, &box, load(self.source, &box, scratch, self.scratch_bytes))
        else:
            copy_strided(
                &box,
                self.out.width,
                locate(self.out, &box),
                self.out.strides,
                locate(self.source, &box),
                self.source.strides,
            )


def copy(cnp.ndarray source not None, cnp.ndarray out not None):
    """Broadcast and cast `source` into `out`, which it overlaps exactly or not at all.

    `out` is written even if flagged read-only, as the views from ndarray.diagonal are.
    """
    cdef TiledSpace space = TiledSpace.__new__(TiledSpace)
    cdef Copy job = Copy.__new__(Copy)
    cdef Py_ssize_t stride, item_cost
    space.open((<object>out).shape, 2)
    if space.size == 0:
        return
    job.space, job.source, job.out = space, space.add(source, out.descr), space.add(out)
    space.sort_by_memory()
    space.merge_axes()
    # Items far apart, like those of a long diagonal, each cost a cache miss or a page fault.
    stride = max(distance(job.source.strides[space.ndim - 1]), distance(job.out.strides[space.ndim - 1]))
    item_cost = space.widest
    if not (space.is_transposed(job.source) or space.is_transposed(job.out)):
        item_cost = max(item_cost, min(stride, <Py_ssize_t>PAGE_BYTES) // 8)
    space.begin_tiles(tile_bytes // item_cost)
    space.finish_tiles()
    job.n_tasks = space.n_tiles
    job.task_bytes = 2 * space.tile_size * item_cost
    if job.source.swapped or changes_items(&job.source.cast):
        job.scratch_bytes = space.buffer_bytes()
    job.run()
