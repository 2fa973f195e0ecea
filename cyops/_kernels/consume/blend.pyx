"""The three-argument where."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t

from ..engine.dispatch cimport Items, leaves
from ..produce.scan cimport Scan, condition_scan
from ..engine.schedule cimport Schedule as Job
from ..engine.tiling cimport tile_bytes
from ..engine.space cimport Box, Operand
from ..engine.transfer cimport destination, load_items, store

cnp.import_array()


@cython.final
cdef class Blend(Job):
    cdef Scan scan
    cdef const Operand* x
    cdef const Operand* y
    cdef const Operand* out

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t room = self.scan.buffer_bytes()
        cdef const uint64_t* bits
        cdef Items x, y
        cdef char* out
        cdef Box box
        self.scan.tile(task, &box)
        bits = self.scan.evaluate(&box, scratch + 3 * room)
        x = load_items(self.x, &box, scratch, room)
        y = load_items(self.y, &box, scratch + room, room)
        out = destination(self.out, &box, scratch + 2 * room)
        leaves.blend(self.out.width, bits, x, y, box.size, out)
        store(self.out, &box, out)


def blend(condition, cnp.ndarray x not None, cnp.ndarray y not None, cnp.ndarray out not None):
    """Write x at the hits and y elsewhere. An input overlaps `out` exactly or not at all."""
    cdef Scan scan = condition_scan(condition, (<object>out).shape, 3)
    cdef Blend job = Blend.__new__(Blend)
    if scan.size == 0:
        return
    job.scan = scan
    job.x, job.y, job.out = scan.add(x, out.descr), scan.add(y, out.descr), scan.add(out)
    scan.sort_by_memory()
    scan.cut_tiles(2 * tile_bytes)
    job.n_tasks = scan.n_tiles
    job.task_bytes = scan.tile_cost() + 2 * scan.tile_size * scan.widest
    job.scratch_bytes = 3 * scan.buffer_bytes() + scan.scratch_bytes()
    job.run()
