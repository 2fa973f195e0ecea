"""Cuts a space into cache-sized boxes whose shape suits the layout of every operand.

Over C-ordered operands a tile is one run of memory, which leaves read in place. A transposed
operand makes it roughly square, so that whole cache lines are used in both orders.
"""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport sqrt

from .memory cimport distance
from .schedule cimport whole_lines
from .system cimport cpu_is_amd, cpu_runs_avx512

cdef enum:
    # The unit of tile sizes. It fits the L1 cache, and offsets into so many items fit 15 bits.
    MAX_TILE_BYTES = 32768

tile_bytes = MAX_TILE_BYTES
# From how many places in a tile its leaves read at once. With four, a Xeon's core reads memory 1.4
# times as fast as with one, since its prefetcher runs only so far ahead. That of an EPYC without
# AVX-512 reads 1.2 times as fast, but that of a newer one takes 1.7 times as long.
n_streams = 1 if cpu_is_amd() and cpu_runs_avx512() else MAX_STREAMS


def get_tile_bytes():
    return tile_bytes


def set_tile_bytes(Py_ssize_t n_bytes):
    """Shrink tiles, so that small test arrays have many seams. Returns the old setting."""
    global tile_bytes
    if not 64 <= n_bytes <= MAX_TILE_BYTES or n_bytes & (n_bytes - 1):
        raise ValueError(f"tile_bytes must be a power of two from 64 to 32768, not {n_bytes}")
    old, tile_bytes = tile_bytes, n_bytes
    return old


def set_streams(int count):
    """Let tests read as another CPU does. Returns the old setting."""
    global n_streams
    if count not in (1, MAX_STREAMS):
        raise ValueError(f"streams must be 1 or {MAX_STREAMS}, not {count}")
    old, n_streams = n_streams, count
    return old


cdef class TiledSpace(Space):
    cdef int open(self, int ndim, const Py_ssize_t* shape, Py_ssize_t capacity) except -1:
        Space.open(self, ndim, shape, capacity)
        self.region_start, self.region_extent = self.new_row(), self.new_row()
        self.extent, self.counts = self.new_row(), self.new_row()
        return 0

    cdef Py_ssize_t items_in(self, Py_ssize_t n_bytes) noexcept:
        return n_bytes // self.widest

    cdef void begin_tiles(self, Py_ssize_t budget, const Box* region=NULL) noexcept:
        """Start from a tile of one item, over a region or else the whole space."""
        cdef int axis
        self.budget = max(budget, 4)  # an overlapping tile must still advance
        self.tile_size = 1
        self.overlap_axis = -1
        for axis in range(self.ndim):
            self.region_start[axis] = region.start[axis] if region else 0
            self.region_extent[axis] = region.extent[axis] if region else self.shape[axis]
            self.extent[axis] = 1

    cdef bint widen(self, int axis, Py_ssize_t extent) noexcept:
        """Widen the tile along an axis, within the budget. Returns whether it spans the axis."""
        cdef Py_ssize_t others = self.tile_size // self.extent[axis]
        extent = min(extent, self.budget // others)
        if extent >= self.region_extent[axis]:
            extent = self.region_extent[axis]
        elif extent >= 32:
            extent &= ~15 if extent < 256 else ~63  # whole vectors, and whole words of bits
        self.extent[axis] = max(self.extent[axis], extent)
        self.tile_size = others * self.extent[axis]
        return self.extent[axis] == self.region_extent[axis]

    cdef void widen_run(self, int first, int stop, Py_ssize_t n_items) noexcept:
        """Widen until the tile holds a C-ordered run of `n_items` over the axes [first, stop)."""
        cdef int axis
        for axis in range(stop - 1, first - 1, -1):
            if not self.widen(axis, n_items):
                return
            n_items = (n_items - 1) // self.extent[axis] + 1

    cdef void widen_in_memory(self, const Operand* operand, Py_ssize_t n_items) noexcept:
        """Widen until the tile holds `n_items` that are neighbours in an operand's memory."""
        cdef Py_ssize_t stride, least, covered = 0
        cdef int axis, fastest
        while True:
            fastest, least = -1, PY_SSIZE_T_MAX
            for axis in range(self.ndim):
                stride = distance(operand.strides[axis])
                if covered < stride < least:
                    fastest, least = axis, stride
            if fastest < 0 or not self.widen(fastest, n_items):
                return
            n_items = (n_items - 1) // self.extent[fastest] + 1
            covered = least

    cdef void finish_tiles(self) noexcept:
        """Spend the rest of the budget, and count the tiles."""
        cdef Py_ssize_t side = <Py_ssize_t>sqrt(<double>self.budget)
        cdef bint overlaps
        cdef int axis, i
        for i in range(self.n_operands):
            if not self.operands[i].passive and self.is_transposed(self.operands + i):
                self.widen_in_memory(self.operands + i, side)
        self.widen_run(0, self.ndim, self.budget)
        self.n_tiles = 1
        for axis in range(self.ndim):
            overlaps = axis == self.overlap_axis
            self.counts[axis] = (
                (self.region_extent[axis] - overlaps - 1) // (self.extent[axis] - overlaps) + 1
            )
            self.n_tiles *= self.counts[axis]

    cdef void cut_tiles(self, Py_ssize_t n_bytes) noexcept:
        """Merge the axes and tile the whole space, which must not be empty."""
        self.merge_axes()
        self.begin_tiles(self.items_in(n_bytes))
        self.finish_tiles()

    cdef void tile(self, Py_ssize_t index, Box* box) noexcept nogil:
        """Tiles are numbered in C order, so the flat indices of their corners rise."""
        cdef Py_ssize_t offset
        cdef int axis
        box.ndim = self.ndim
        box.size = 1
        for axis in range(self.ndim - 1, -1, -1):
            offset = index % self.counts[axis] * (self.extent[axis] - (axis == self.overlap_axis))
            index //= self.counts[axis]
            box.start[axis] = self.region_start[axis] + offset
            box.extent[axis] = min(self.extent[axis], self.region_extent[axis] - offset)
            box.size *= box.extent[axis]

    cdef bint is_whole_tile(self, const Box* box) noexcept nogil:
        cdef int axis
        for axis in range(box.ndim):
            if box.extent[axis] != self.extent[axis]:
                return False
        return True

    cdef Py_ssize_t tile_cost(self) noexcept:
        """The work of visiting one tile, in bytes moved."""
        return self.tile_size * self.item_cost()

    cdef Py_ssize_t buffer_bytes(self) noexcept:
        """The scratch that `load` needs for one tile: two halves, for casts."""
        return 2 * whole_lines(self.tile_size * self.widest)
