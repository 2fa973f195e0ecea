"""The quantiles of each lane, in one of three ways by the lanes' length.

Short lanes are sorted many at a time by a network. The selected numbers of a lane that fits a
thread's scratch are packed there, and partitioned. Longer lanes take all threads, in
quantile_search.py. For very many quantiles, each lane is simply sorted.
"""

from functools import partial

import numpy

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cython cimport floating
from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memset

from ..engine.kinds cimport FLOAT64, INT64, is_complex, is_inexact, width_of
from ..engine.leaf_table cimport Block, leaves
from ..engine.memory cimport CACHE_LINE, Part, Span, claim, subspan
from ..engine.rank_table cimport (
    GROUP_LANES,
    PACKING_SLACK,
    Census,
    Cut,
    Method,
    between,
    rank_leaves,
)
from ..engine.space cimport Box, Operand
from ..engine.system cimport clock_ns, shared_store
from ..engine.teams cimport team_size
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport destination, store
from ..engine.views cimport as_integers, as_items
from ..produce.evaluator cimport Evaluator
from .lane_job cimport COLUMNS, MAX_SLICE_COST, ROWS, LaneJob
from .quantile_tiles cimport (
    LEAST_SCRATCH,
    load_numbers,
    number_kind,
    numbers_of,
    room_for_numbers,
    selection_of,
    shares_lines,
)

from .quantile_integers import fill_in_cancelled
from .quantile_search import CHANGED_INPUT, Query, search_lanes, sorted_lanes
from .reduce import reduce

cnp.import_array()

cdef enum:
    # A network's work for each item grows with the lane. It loses beyond this many bytes of
    # numbers, and with too few lanes to fill its vectors.
    MAX_NETWORK_BYTES = 1024
    MIN_NETWORK_LANES = 16
    # In units of tile_bytes: a tile, and the least and the most numbers that a thread may hold.
    NUMBER_TILES = 4
    MIN_HELD_TILES = 32
    MAX_HELD_TILES = 256
    # Of lanes that share their cache lines, holding fewer would read each line too often.
    MIN_HELD_NEIGHBOURS = 3
    # The input's bytes over these bound the numbers that are held, and all scratch.
    INPUT_SHARE = 12
    SCRATCH_SHARE = 9
    # Ranking a tile takes about as long as reading this many.
    RANKING_COST = 4
    # Lanes are sorted for this many quantiles, if there is also one for every so many items.
    MANY_QUANTILES = 8192
    ITEMS_PER_QUANTILE = 512


cdef void round_answers(Span answers, const Operand* like, Span out) noexcept nogil:
    """Round doubles once, to the kind of a result."""
    cdef Py_ssize_t n = answers.n_bytes // 8
    leaves.convert[FLOAT64][like.cast.source](as_items(answers, n, 8), as_items(out, n, like.width))


cdef class QuantileJob(LaneJob):
    cdef Evaluator source
    cdef const double[::1] q  # rising
    cdef const Py_ssize_t[::1] planes  # for each q, its index in the result
    cdef Method method
    cdef int width  # of a number
    cdef Py_ssize_t length  # of a lane
    cdef const Operand* out  # the result's first plane
    cdef Py_ssize_t plane_bytes
    cdef Part room
    cdef Part answers
    cdef Part rounded

    cdef Py_ssize_t cut_tiles(self, Py_ssize_t n_lanes, int first, int stop) noexcept:
        """Give a tile up to this many lanes, from these axes. Returns how many it has."""
        cdef Evaluator scan = self.source
        # Many quantiles must not make the answers outgrow the tile.
        n_lanes = min(n_lanes, NUMBER_TILES * tile_bytes // 2 // self.q.shape[0])
        scan.begin_tiles(0)
        scan.budget = max(n_lanes, 1)
        scan.widen_run(first, stop, scan.budget)
        n_lanes = scan.tile_size
        scan.budget = max(scan.items_in(NUMBER_TILES * tile_bytes), n_lanes)
        scan.widen_run(self.first_row_axis, self.first_column_axis, self.length)
        scan.budget = scan.tile_size
        scan.finish_tiles()
        self.count_tiles()
        self.room = self.reserve(room_for_numbers(scan))
        self.answers = self.reserve(8 * n_lanes * self.q.shape[0])
        self.rounded = self.reserve(self.out.width * n_lanes)
        return n_lanes

    cdef void store_answers(self, const Box* lanes, char* scratch) noexcept nogil:
        """Round each q's row of doubles into its plane of the result."""
        cdef Operand plane = self.out[0]
        cdef Py_ssize_t i, row_bytes = 8 * lanes.size
        cdef Span row
        for i in range(self.q.shape[0]):
            plane.data = self.out.data + self.planes[i] * self.plane_bytes
            row = destination(&plane, lanes, claim(scratch, self.rounded))
            round_answers(
                subspan(claim(scratch, self.answers), i * row_bytes, row_bytes), &plane, row
            )
            store(&plane, lanes, row, row)

    def interpolate(self, double low, double high, double share):
        return between(low, high, share, self.method)

    cdef int rank(self) except -1:
        """Plan the tiles, and run."""
        return 0


cdef cnp.ndarray sorting_network(int n):
    """Where the rows start that Batcher's merge exchange pairs up: Knuth's algorithm 5.2.2M."""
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
                    rows[n_listed], rows[n_listed + 1] = GROUP_LANES * i, GROUP_LANES * (i + d)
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
        cdef Py_ssize_t n_lanes = scan.items_in(NUMBER_TILES * tile_bytes) // self.length
        cdef int axis
        for axis in range(scan.ndim):
            scan.group[axis] = ROWS if scan.group[axis] == ROWS else COLUMNS
        self.merge_groups()
        if n_lanes > GROUP_LANES:
            n_lanes -= n_lanes % GROUP_LANES
        self.cut_tiles(n_lanes, self.first_column_axis, scan.ndim)
        self.network = sorting_network(self.length)
        self.group = self.reserve((self.length + 1) * GROUP_LANES * self.width)
        return self.run_groups(self.lane_tiles, RANKING_COST)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Span group = claim(scratch, self.group)
        cdef Box box
        self.tile_at(task, 0, &box)
        cdef Span numbers = load_numbers(self.source, &box, scratch, claim(scratch, self.room))
        cdef Block block = self.block_of(box.extent)
        rank_leaves.rank_columns[self.width](
            as_items(numbers, box.size, self.width),
            selection_of(self.source, scratch),
            block,
            self.network,
            as_items(group, group.n_bytes // self.width, self.width),
            self.q,
            self.method,
            as_items(claim(scratch, self.answers), self.q.shape[0] * block.columns, 8),
        )
        self.lanes_of(task, &box)
        self.store_answers(&box, scratch)


ctypedef struct Held:
    # What a task has of one lane.
    Py_ssize_t count
    bint has_nan


cdef Py_ssize_t list_ranks(
    const double[::1] q, Py_ssize_t count, int64_t[::1] ranks
) noexcept nogil:
    """List the ranks on both sides of rising quantiles, once each. Returns their number."""
    cdef Py_ssize_t i, n = 0
    cdef int64_t rank, unlisted = 0
    for i in range(q.shape[0]):
        rank = <int64_t>(q[i] * (count - 1))
        for rank in range(max(rank, unlisted), min(rank + 2, count)):
            ranks[n], unlisted = rank, rank + 1
            n += 1
    return n


@cython.final
cdef class PartitionLanes(QuantileJob):
    """Every lane is a stack of a tile. A task holds the numbers of a few, after a spare place."""

    cdef Py_ssize_t most_held  # lanes
    cdef Py_ssize_t pitch  # from one lane's place to the next, in numbers
    cdef uint64_t seed
    cdef int64_t has_changed  # whether a NaN got in between the test and the copy of an item
    cdef Part lanes
    cdef Part places
    cdef Part ranks
    cdef Part found

    cdef int rank(self) except -1:
        cdef Evaluator scan = self.source
        cdef Py_ssize_t n_lanes = scan.items_in(NUMBER_TILES * tile_bytes) // self.length
        if shares_lines(scan):
            n_lanes = max(n_lanes, 2 * CACHE_LINE // scan.width)
        self.pitch = self.length + PACKING_SLACK
        n_lanes = self.cut_tiles(min(n_lanes, self.most_held), 0, self.first_row_axis)
        self.lanes = self.reserve(n_lanes * sizeof(Held))
        self.places = self.reserve((n_lanes + 1) * self.pitch * self.width)
        self.ranks = self.reserve(16 * self.q.shape[0])
        self.found = self.reserve(16 * self.q.shape[0])
        self.seed = clock_ns()
        self.run_groups(self.lane_tiles, RANKING_COST * self.row_tiles)
        if self.has_changed:
            raise RuntimeError(CHANGED_INPUT)
        return 0

    cdef void hold(self, const Box* box, char* scratch) noexcept nogil:
        cdef Span numbers = load_numbers(self.source, box, scratch, claim(scratch, self.room))
        cdef Span places = claim(scratch, self.places)
        cdef Held* held = <Held*>claim(scratch, self.lanes).data
        cdef Block block = self.block_of(box.extent)
        cdef Py_ssize_t lane, start, width = self.width, n = block.rows, room = n + PACKING_SLACK
        cdef Cut everything = Cut(-INFINITY, INFINITY, 0)
        cdef Census census
        for lane in range(block.stacks):
            start = (lane + 1) * self.pitch + held[lane].count
            census = rank_leaves.sift[width](
                as_items(subspan(numbers, lane * n * width, n * width), n, width),
                selection_of(self.source, scratch),
                lane * n,
                &everything,
                1,
                as_items(subspan(places, start * width, room * width), room, width),
            )
            held[lane].count += census.n_kept
            held[lane].has_nan |= census.n_nan > 0

    cdef void answer(self, Py_ssize_t lane, Py_ssize_t n_lanes, char* scratch) noexcept nogil:
        cdef Held held = (<Held*>claim(scratch, self.lanes).data)[lane]
        cdef Span ranks = claim(scratch, self.ranks), found = claim(scratch, self.found)
        cdef double* answers = <double*>claim(scratch, self.answers).data + lane
        cdef Py_ssize_t i, at = 0, count = held.count
        cdef double place, low, high
        if count == 0 or (held.has_nan and not self.method.omits_nan):
            for i in range(self.q.shape[0]):
                answers[i * n_lanes] = NAN
            return
        ranks.n_bytes = 8 * list_ranks(self.q, count, as_integers(ranks))
        rank_leaves.select[self.width](
            as_items(claim(scratch, self.places), (lane + 2) * self.pitch, self.width),
            (lane + 1) * self.pitch,
            count,
            as_integers(ranks),
            self.seed + lane,
            as_items(found, ranks.n_bytes // 8, 8),
        )
        cdef const int64_t* listed = <int64_t*>ranks.data
        cdef const double* numbers = <double*>found.data
        for i in range(self.q.shape[0]):
            place = self.q[i] * (count - 1)
            while listed[at] < <int64_t>place:
                at += 1
            place -= listed[at]
            low, high = numbers[at], numbers[at + (place > 0)]
            answers[i * n_lanes] = between(low, high, place, self.method)
            if isnan(low) or isnan(high):
                shared_store(&self.has_changed, True)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Span held = claim(scratch, self.lanes)
        cdef Py_ssize_t i
        cdef Box box
        memset(held.data, 0, held.n_bytes)
        for i in range(self.row_tiles):
            self.tile_at(task, i, &box)
            self.hold(&box, scratch)
        self.lanes_of(task, &box)
        for i in range(box.size):
            self.answer(i, box.size, scratch)
        self.store_answers(&box, scratch)


cdef int write_searched(
    QuantileJob job, source, tuple axes, q, planes, Py_ssize_t memory, cnp.ndarray out
) except -1:
    query = Query(q.tolist(), job.interpolate, job.method.omits_nan)
    cdef cnp.ndarray answers = search_lanes(source, axes, query, memory)
    cdef cnp.ndarray rounded = numpy.empty_like(answers, out.descr)
    round_answers(
        Span(answers.data, cnp.PyArray_NBYTES(answers)),
        job.out,
        Span(rounded.data, cnp.PyArray_NBYTES(rounded)),
    )
    out.reshape(len(q), -1)[planes] = rounded.reshape(-1, len(q)).T
    return 0


cdef void read_sorted(
    const floating[::1] numbers, const double[::1] q, Method method, double[::1] answers
) noexcept nogil:
    cdef Py_ssize_t i, rank
    cdef double place
    for i in range(q.shape[0]):
        place = min(q[i], 1) * (numbers.shape[0] - 1) if q[i] > 0 else 0
        rank = <Py_ssize_t>place
        answers[i] = between(numbers[rank], numbers[rank + (place > rank)], place - rank, method)


cdef int write_sorted(QuantileJob job, source, tuple axes, q, cnp.ndarray out) except -1:
    cdef cnp.ndarray answers = numpy.empty(MANY_QUANTILES)
    cdef cnp.ndarray rounded = numpy.empty_like(answers, out.descr)
    cdef Py_ssize_t n
    for lane, numbers in enumerate(sorted_lanes(source, axes, job.method.omits_nan)):
        column = out.reshape(len(q), -1)[:, lane]
        for start in range(0, len(q), MANY_QUANTILES):
            PyErr_CheckSignals()
            some = numpy.ascontiguousarray(q[start : start + MANY_QUANTILES])
            if not len(numbers):
                answers[:] = NAN
            elif job.width == 4:
                read_sorted[float](numbers, some, job.method, answers)
            else:
                read_sorted[double](numbers, some, job.method, answers)
            n = len(some)
            round_answers(Span(answers.data, 8 * n), job.out, Span(rounded.data, n * out.itemsize))
            column[start : start + n] = rounded[:n]
    return 0


cdef object HALF = numpy.array([0.5]), FIRST = numpy.zeros(1, numpy.intp)


cdef int write_planes(
    Evaluator scan, source, tuple axes, q, Method method, cnp.ndarray out
) except -1:
    cdef int width = width_of(number_kind(scan))
    cdef Py_ssize_t n_lanes = cnp.PyArray_SIZE(out) // len(q), length = scan.size // n_lanes
    cdef Py_ssize_t allowance = scan.size // INPUT_SHARE * scan.width
    cdef Py_ssize_t least = MIN_HELD_TILES * tile_bytes
    cdef Py_ssize_t held = max(least, min(allowance // team_size(), MAX_HELD_TILES * tile_bytes))
    cdef Py_ssize_t most_held = held // width // (length + PACKING_SLACK) - 1
    cdef bint is_short = n_lanes >= MIN_NETWORK_LANES and length <= min(
        MAX_NETWORK_BYTES // width, scan.items_in(NUMBER_TILES * tile_bytes)
    )
    cdef QuantileJob job
    job = SortLanes.__new__(SortLanes) if is_short else PartitionLanes.__new__(PartitionLanes)
    job.take_lanes(scan, axes)
    job.out, job.plane_bytes = job.add_answers(out[0, ...]), n_lanes * out.itemsize
    if not is_inexact(job.out.cast.source) or is_complex(job.out.cast.source):
        raise TypeError(f"an out of dtype {out.descr} cannot hold quantiles")
    job.source, job.method, job.width, job.length = scan, method, width, length
    if len(q) >= max(length // ITEMS_PER_QUANTILE, <Py_ssize_t>MANY_QUANTILES):
        return write_sorted(job, source, axes, q, out)
    planes = FIRST if len(q) == 1 else q.argsort()
    q = q if q is HALF else q[planes]
    job.q, job.planes = q, planes
    job.most_scratch = max(scan.size // SCRATCH_SHARE * scan.width, <Py_ssize_t>LEAST_SCRATCH)
    scan.sort_by_memory()
    if not is_short:
        job.merge_groups()
        if most_held < (min(<Py_ssize_t>MIN_HELD_NEIGHBOURS, n_lanes) if shares_lines(scan) else 1):
            most_held = 0
        most_held = min(most_held, MAX_SLICE_COST // length // max(scan.steps_cost(), 1))
        (<PartitionLanes>job).most_held = most_held
        if most_held == 0:
            return write_searched(job, source, axes, q, planes, max(2 * least, allowance), out)
    return job.rank()


def write_quantiles(source, tuple axes, q, bint omits_nan, cnp.ndarray out not None):
    """Write a plane of `out` for each q, with an item for each lane along `axes`.

    Without a q, write the median. `out` is C-contiguous and native, and holds floats.
    """
    cdef Evaluator scan = numbers_of(source, 1)
    cdef bint may_cancel = scan.kind == INT64 and out.descr.num == cnp.NPY_DOUBLE
    cdef Method method = Method(omits_nan, q is None, 2.0 ** 52 if may_cancel else INFINITY)
    cdef const double[:] shares = q
    cdef Py_ssize_t i
    for i in range(0 if q is None else shares.shape[0]):
        if not 0 <= shares[i] <= 1:
            raise ValueError("q must be within [0, 1]")
    q = HALF if q is None else q
    if out.ndim == 0 or out.shape[0] != len(q) or not cnp.PyArray_ISCARRAY(out):
        raise ValueError("out must be contiguous, with a plane for each q")
    if scan.size == 0 or cnp.PyArray_SIZE(out) == 0:
        out[...] = NAN
        return
    write_planes(scan, source, axes, q, method, out)
    if may_cancel:
        fill_in_cancelled(partial(reduce, source, axes), q, out)
