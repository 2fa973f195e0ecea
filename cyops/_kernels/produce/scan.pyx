"""A Scan turns any box of its space into bits, and a ScanJob is the base of all that take them."""

cimport cython

from ..engine.leaf_table cimport leaves
from ..engine.tiling cimport tile_bytes


cdef class Scan(TiledSpace):
    cdef void reserve(self, Job job) noexcept:
        """Take the scratch that boxes as large as a tile need."""

    cdef void start(self, char* scratch) noexcept nogil:
        """Prepare a thread's scratch."""

    cdef int raise_failure(self) except -1:
        """Raise the error that an item has caused, if there is one."""
        return 0

    cdef uint64_t[::1] bits(self, const Box* box, char* scratch) noexcept nogil:
        """One bit for each item of a box no larger than a tile, in C order, within `scratch`."""
        return None

    cdef Py_ssize_t count(self, const Box* box, char* scratch) noexcept nogil:
        """How many of those bits are set."""
        return leaves.count_bits(self.bits(box, scratch), 0, box.size)

    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil:
        """Whether a quick look shows that a box has no hit.

        A box that may have one is read again, so the look must not gather or compute.
        """
        return False


@cython.no_gc
cdef class ScanJob(TileJob):
    cdef void start(self, char* scratch) noexcept nogil:
        self.scan.start(scratch)

    cdef int run_groups(self, Py_ssize_t n_groups, Py_ssize_t tiles_per_group) except -1:
        self.space = self.scan
        self.scan.reserve(self)
        TileJob.run_groups(self, n_groups, tiles_per_group)
        return self.scan.raise_failure()

    cdef int run_tiles(self) except -1:
        return self.run_groups(self.scan.n_tiles, 1)

    cdef int consume(self, Scan scan) except -1:
        """Cut the whole of a scan into the usual tiles, and run a task for each."""
        if scan.size == 0:
            return 0
        scan.cut_tiles(SCAN_TILES * tile_bytes)
        self.scan = scan
        return self.run_tiles()
