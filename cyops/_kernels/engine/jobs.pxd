cimport cython

from .memory cimport Part
from .schedule cimport Schedule
from .space cimport Box
from .tiling cimport TiledSpace


cdef class Job(Schedule):
    cdef Part reserve(self, Py_ssize_t n_bytes) noexcept
    cdef int run_tasks(self, Py_ssize_t n_tasks, Py_ssize_t cost) except -1


@cython.no_gc
cdef class TileJob(Job):
    cdef TiledSpace space

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil
    cdef int run_tiles(self) except -1
    cdef int run_groups(self, Py_ssize_t n_groups, Py_ssize_t tiles_per_group) except -1
