"""A threaded copy between any two layouts."""

cimport cython
cimport numpy as cnp

from ..engine.jobs cimport TileJob
from ..engine.memory cimport Part, claim
from ..engine.space cimport Box, Operand
from ..engine.tiling cimport TiledSpace, tile_bytes
from ..engine.transfer cimport converts, copy_box

cnp.import_array()


@cython.final
cdef class Copy(TileJob):
    cdef const Operand* source
    cdef const Operand* out
    cdef Part buffer

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        copy_box(self.source, self.out, tile, claim(scratch, self.buffer))


def copy(cnp.ndarray source not None, cnp.ndarray out not None):
    """Broadcast and cast `source` into `out`, which it overlaps exactly or not at all.

    `out` is written even if flagged read-only, as the views from ndarray.diagonal are.
    """
    cdef TiledSpace space = TiledSpace.__new__(TiledSpace)
    cdef Copy job = Copy.__new__(Copy)
    space.open_like(out, 2)
    if space.size == 0:
        return
    job.space, job.source, job.out = space, space.add(source, out.descr), space.add_result(out)
    space.sort_by_memory()
    space.merge_axes()
    space.begin_tiles(min(8 * tile_bytes // space.item_cost(), space.items_in(4 * tile_bytes)))
    space.finish_tiles()
    if converts(job.source, job.out):
        job.buffer = job.reserve(space.buffer_bytes())
    job.run_tiles()
