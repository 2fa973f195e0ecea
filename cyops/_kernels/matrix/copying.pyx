"""A threaded copy between any two layouts."""

cimport cython
cimport numpy as cnp

from ..engine.dispatch cimport CACHE_LINE, distance
from ..engine.schedule cimport Schedule as Job
from ..engine.tiling cimport tile_bytes
from ..engine.space cimport Box, Operand
from ..engine.tiling cimport TiledSpace
from ..engine.transfer cimport converts, copy_box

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
        copy_box(self.source, self.out, &box, scratch, self.scratch_bytes)


def copy(cnp.ndarray source not None, cnp.ndarray out not None):
    """Broadcast and cast `source` into `out`, which it overlaps exactly or not at all.

    `out` is written even if flagged read-only, as the views from ndarray.diagonal are.
    """
    cdef TiledSpace space = TiledSpace.__new__(TiledSpace)
    cdef Copy job = Copy.__new__(Copy)
    cdef Py_ssize_t item_cost
    space.open_like(out, 2)
    if space.size == 0:
        return
    job.space, job.source, job.out = space, space.add(source, out.descr), space.add(out)
    space.sort_by_memory()
    space.merge_axes()
    item_cost = space.widest
    if not (space.is_transposed(job.source) or space.is_transposed(job.out)):
        # Items far apart, like a diagonal's, each cost a cache miss or, in a result, a page fault.
        item_cost = max(
            item_cost,
            min(distance(job.source.strides[space.ndim - 1]), <Py_ssize_t>CACHE_LINE),
            min(distance(job.out.strides[space.ndim - 1]), <Py_ssize_t>PAGE_BYTES),
        )
    space.begin_tiles(4 * tile_bytes // item_cost)
    space.finish_tiles()
    job.n_tasks = space.n_tiles
    job.task_bytes = space.tile_size * item_cost
    if converts(job.source):
        job.scratch_bytes = space.buffer_bytes()
    job.run()
