"""The bases of every kernel. They own the scratch, the loop over tiles and its cost.

A job reserves the parts of scratch that it needs, then runs. Each thread has its own copy of all
parts, and `claim` gives one as a span that knows its end.

Jobs and spaces form no cycles of references. So the common ones are `no_gc`, which saves a small
call a twentieth of its time.
"""

cimport cython

from .schedule cimport whole_lines


cdef class Job(Schedule):
    cdef Part reserve(self, Py_ssize_t n_bytes) noexcept:
        """Add a part to the scratch. It starts on a cache line."""
        cdef Part part = Part(self.scratch_bytes, n_bytes)
        self.scratch_bytes += whole_lines(n_bytes)
        return part

    cdef int run_tasks(self, Py_ssize_t n_tasks, Py_ssize_t cost) except -1:
        """Call `work` for each task, which takes as long as moving `cost` bytes."""
        self.n_tasks, self.task_bytes = n_tasks, cost
        return self.run()


@cython.no_gc
cdef class TileJob(Job):
    """Overriding `visit` is enough, unless the order of tiles matters; then override `work`."""

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        """Handle one tile, on any thread."""

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Box tile
        self.space.tile(task, &tile)
        self.visit(&tile, scratch)

    cdef int run_tiles(self) except -1:
        """Run a task for each tile of the space, once those are cut."""
        return self.run_groups(self.space.n_tiles, 1)

    cdef int run_groups(self, Py_ssize_t n_groups, Py_ssize_t tiles_per_group) except -1:
        """Run tasks that each take several tiles."""
        return self.run_tasks(n_groups, tiles_per_group * self.space.tile_cost())
