"""The quantiles of each lane, in one of three ways by the lanes' length.

Short lanes are sorted many at a time by a network. A lane that fits a thread's scratch is copied
there as keys, and partitioned. A longer one takes all threads, in quantile_search.py.
"""

import numpy

cimport cython
cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memcpy

from ..engine.casts cimport Cast, apply_cast, plain_cast
from ..engine.kinds cimport FLOAT64, is_complex, is_inexact
from ..engine.leaf_table cimport Block
from ..engine.memory cimport CACHE_LINE, Part, Span, claim, subspan
from ..engine.rank_table cimport GROUP_BYTES, Census, key_width, rank_leaves
from ..engine.space cimport Box, Operand
from ..engine.system cimport clock_ns
from ..engine.teams cimport team_size
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport store
from ..engine.views cimport as_integers, as_items
from ..produce.evaluator cimport Evaluator
from .lane_job cimport COLUMNS, ROWS, LaneJob
from .quantile_keys cimport interpolate, list_ranks, load_keys, numbers_of

from .quantile_search import search_lanes

cnp.import_array()

cdef enum:
    # A network's work for each item grows with the lane. It loses beyond this many bytes of keys,
    # and with too few lanes to fill its vectors.
    MAX_NETWORK_BYTES = 1024
    MIN_NETWORK_LANES = 8
    # In units of tile_bytes: a tile, and the least and the most keys that a thread may hold.
    KEY_TILES = 4
    MIN_HELD_TILES = 32
    MAX_HELD_TILES = 256
    # Keys take no more than the input's bytes over this, which leaves the rest of an eighth.
    INPUT_SHARE = 9
    # Ranking a tile takes about as long as reading this many.
    RANKING_COST = 8


cdef class QuantileJob(LaneJob):
    cdef Evaluator source
    cdef const double[::1] q  # rising
    cdef const Py_ssize_t[::1] planes  # for each q, its index in the result
    cdef bint averages
    cdef bint omits_nan
    cdef int width  # of a key
    cdef Py_ssize_t length  # of a lane
    cdef const Operand* out  # the result's first plane
    cdef Py_ssize_t plane_bytes
    cdef Part room
    cdef Part keys
    cdef Part answers
    cdef Part rounded

    cdef Py_ssize_t cut_tiles(self, Py_ssize_t n_lanes, int first, int stop) noexcept:
        """Give a tile up to this many lanes, from these axes. Returns how many it has."""
        cdef Evaluator scan = self.source
        # Many quantiles must not make the answers outgrow the tile.
        n_lanes = min(n_lanes, KEY_TILES * tile_bytes // self.q.shape[0])
        scan.begin_tiles(0)
        scan.budget = max(n_lanes, 1)
        scan.widen_run(first, stop, scan.budget)
        n_lanes = scan.tile_size
        scan.budget = max(scan.items_in(KEY_TILES * tile_bytes), n_lanes)
        scan.widen_run(self.first_row_axis, self.first_column_axis, self.length)
        scan.budget = scan.tile_size
        scan.finish_tiles()
        self.count_tiles()
        self.room = self.reserve(scan.tile_size * scan.width)
        self.keys = self.reserve(scan.tile_size * self.width + GROUP_BYTES)
        self.answers = self.reserve(8 * n_lanes * self.q.shape[0])
        self.rounded = self.reserve(4 * n_lanes)
        return n_lanes

    cdef void load(self, const Box* box, char* scratch, Span keys) noexcept nogil:
        load_keys(self.source, box, self.omits_nan, scratch, claim(scratch, self.room), keys)

    cdef void store_answers(self, const Box* lanes, char* scratch) noexcept nogil:
        """Round each q's row of doubles into its plane of the result."""
        cdef Operand plane = self.out[0]
        cdef Cast cast = plain_cast(FLOAT64, plane.cast.source)
        cdef Py_ssize_t i
        cdef Span row
        for i in range(self.q.shape[0]):
            row = subspan(claim(scratch, self.answers), 8 * i * lanes.size, 8 * lanes.size)
            row = apply_cast(&cast, row, lanes.size, claim(scratch, self.rounded), row)
            plane.data = self.out.data + self.planes[i] * self.plane_bytes
            store(&plane, lanes, row, row)

    cdef int rank(self) except -1:
        """Plan the tiles, and run."""
        return 0


cdef cnp.ndarray sorting_network(int n):
    """The pairs of rows that Batcher's merge exchange compares: Knuth's algorithm 5.2.2M."""
    cdef int top = 1, n_bits = 1, n_listed = 0, p, q, r, d, i
    while 2 * top < n:
        top, n_bits = 2 * top, n_bits + 1
    network = numpy.empty(n * n_bits * n_bits, numpy.uint16)
    cdef uint16_t[::1] rows = network
    p = top
    while p:
        q, r, d = top, 0, p
        while d:
            for i in range(n - d):
                if i & p == r:
                    rows[n_listed], rows[n_listed + 1] = i, i + d
                    n_listed += 2
            q, r, d = q // 2, p, q - p
        p //= 2
    return network[:n_listed]


@cython.final
cdef class SortLanes(QuantileJob):
    """Every lane is a column of a tile."""

    cdef const uint16_t[::1] network
    cdef Part group

    cdef int rank(self) except -1:
        cdef Evaluator scan = self.source
        cdef int axis
        for axis in range(scan.ndim):
            scan.group[axis] = ROWS if scan.group[axis] == ROWS else COLUMNS
        self.merge_groups()
        self.cut_tiles(
            scan.items_in(KEY_TILES * tile_bytes) // self.length, self.first_column_axis, scan.ndim
        )
        self.network = sorting_network(self.length)
        self.group = self.reserve((self.length + 1) * GROUP_BYTES)
        return self.run_groups(self.lane_tiles, RANKING_COST)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Span keys = claim(scratch, self.keys), group = claim(scratch, self.group)
        cdef Box box
        self.tile_at(task, 0, &box)
        self.load(&box, scratch, keys)
        cdef Block block = self.block_of(box.extent)
        rank_leaves.rank_columns[self.width](
            as_items(keys, keys.n_bytes // self.width, self.width),
            block,
            self.network,
            as_items(group, group.n_bytes // self.width, self.width),
            self.q,
            self.averages,
            as_items(claim(scratch, self.answers), self.q.shape[0] * block.columns, 8),
        )
        self.lanes_of(task, &box)
        self.store_answers(&box, scratch)


@cython.final
cdef class PartitionLanes(QuantileJob):
    """Every lane is a stack of a tile. A task holds a few whole, after a spare one."""

    cdef Py_ssize_t most_held  # lanes
    cdef uint64_t seed
    cdef Part held
    cdef Part ranks
    cdef Part found

    cdef int rank(self) except -1:
        cdef Evaluator scan = self.source
        cdef Py_ssize_t i, n_lanes = scan.items_in(KEY_TILES * tile_bytes) // self.length
        self.merge_groups()
        for i in range(scan.program.n_opens):
            if scan.is_transposed(scan.inputs[i].operand):  # its lanes share their cache lines
                n_lanes = max(n_lanes, 2 * CACHE_LINE // scan.inputs[i].operand.width)
        n_lanes = self.cut_tiles(min(n_lanes, self.most_held - 1), 0, self.first_row_axis)
        self.held = self.reserve((n_lanes + 1) * self.length * self.width)
        self.ranks = self.reserve(16 * self.q.shape[0])
        self.found = self.reserve(16 * self.q.shape[0])
        self.seed = clock_ns()
        return self.run_groups(self.lane_tiles, RANKING_COST * self.row_tiles)

    cdef Span place(self, char* scratch, Py_ssize_t start, Py_ssize_t n) noexcept nogil:
        """Where n of the lanes' keys are held."""
        start += self.length
        return subspan(claim(scratch, self.held), start * self.width, n * self.width)

    cdef void hold(self, Py_ssize_t lane_tile, char* scratch) noexcept nogil:
        cdef Span keys = claim(scratch, self.keys), piece
        cdef Py_ssize_t row_tile, lane, row = 0
        cdef Block block
        cdef Box box
        for row_tile in range(self.row_tiles):
            self.tile_at(lane_tile, row_tile, &box)
            block = self.block_of(box.extent)
            if block.stacks == 1 or self.row_tiles == 1:
                self.load(&box, scratch, self.place(scratch, row, box.size))
            else:
                self.load(&box, scratch, keys)
                for lane in range(block.stacks):
                    piece = self.place(scratch, lane * self.length + row, block.rows)
                    memcpy(piece.data, keys.data + lane * piece.n_bytes, piece.n_bytes)
            row += block.rows

    cdef void answer(self, Py_ssize_t lane, Py_ssize_t n_lanes, char* scratch) noexcept nogil:
        cdef Span ranks = claim(scratch, self.ranks), found = claim(scratch, self.found)
        cdef double* answers = <double*>claim(scratch, self.answers).data + lane
        cdef Py_ssize_t i, cursor = 0, length = self.length
        cdef Census census = rank_leaves.take_census[self.width](
            as_items(self.place(scratch, lane * length, length), length, self.width)
        )
        if census.has_nan or census.count == 0:
            for i in range(self.q.shape[0]):
                answers[i * n_lanes] = NAN
            return
        ranks.n_bytes = 8 * list_ranks(self.q, census.count, as_integers(ranks))
        rank_leaves.select[self.width](
            as_items(claim(scratch, self.held), (lane + 2) * length, self.width),
            (lane + 1) * length,
            length,
            as_integers(ranks),
            self.seed + lane,
            as_integers(found),
        )
        for i in range(self.q.shape[0]):
            answers[i * n_lanes] = interpolate(
                self.q[i] * (census.count - 1),
                self.averages,
                as_integers(ranks),
                as_integers(found),
                self.width,
                &cursor,
            )

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t lane
        cdef Box lanes
        self.hold(task, scratch)
        self.lanes_of(task, &lanes)
        for lane in range(lanes.size):
            self.answer(lane, lanes.size, scratch)
        self.store_answers(&lanes, scratch)


def write_quantiles(source, tuple axes, q, bint omits_nan, cnp.ndarray out not None):
    """Write a plane of `out` for each q, with an item for each lane along `axes`.

    Without a q, write the median. `out` is C-contiguous and native, and holds floats.
    """
    cdef Evaluator scan = numbers_of(source, 1)
    cdef bint averages = q is None
    cdef QuantileJob job
    q = numpy.array([0.5] if averages else q, numpy.float64)
    planes = q.argsort()
    q = q[planes]
    if out.ndim == 0 or out.shape[0] != len(q) or not cnp.PyArray_ISCARRAY(out):
        raise ValueError("out must be contiguous, with a plane for each q")
    if len(q) and not 0 <= q[0] <= q[len(q) - 1] <= 1:
        raise ValueError("q must be within [0, 1]")
    if scan.size == 0 or cnp.PyArray_SIZE(out) == 0:
        out[...] = NAN
        return

    cdef int width = key_width(scan.kind)
    cdef Py_ssize_t n_lanes = cnp.PyArray_SIZE(out) // len(q), length = scan.size // n_lanes
    cdef Py_ssize_t allowance = scan.size // INPUT_SHARE * scan.width
    cdef Py_ssize_t least = MIN_HELD_TILES * tile_bytes
    cdef Py_ssize_t held = max(least, min(allowance // team_size(), MAX_HELD_TILES * tile_bytes))
    if (
        length <= min(MAX_NETWORK_BYTES // width, scan.items_in(KEY_TILES * tile_bytes))
        and n_lanes >= MIN_NETWORK_LANES
    ):
        job = SortLanes.__new__(SortLanes)
    else:
        job = PartitionLanes.__new__(PartitionLanes)
        (<PartitionLanes>job).most_held = held // width // length
    job.take_lanes(scan, axes)
    job.out, job.plane_bytes = job.add_answers(out[0, ...]), n_lanes * out.itemsize
    if not is_inexact(job.out.cast.source) or is_complex(job.out.cast.source):
        raise TypeError(f"an out of dtype {out.descr} cannot hold quantiles")
    if length > held // width // 2:
        answers = search_lanes(source, axes, q, averages, omits_nan, max(2 * least, allowance))
        with numpy.errstate(under="ignore"):
            out.reshape(len(q), n_lanes)[planes] = answers
        return
    job.source, job.q, job.planes, job.width, job.length = scan, q, planes, width, length
    job.averages, job.omits_nan = averages, omits_nan
    scan.sort_by_memory()
    job.rank()
