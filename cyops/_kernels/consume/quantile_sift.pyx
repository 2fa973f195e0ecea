"""One pass over some long lanes: counts the numbers below brackets, and keeps those inside."""

import numpy

cimport cython
cimport numpy as cnp
from libc.math cimport log, pow
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from ..engine.kinds cimport width_of
from ..engine.leaf_table cimport Block
from ..engine.memory cimport Part, Span, claim, subspan
from ..engine.rank_table cimport (
    MAX_CUTS,
    PACKING_SLACK,
    Census,
    Cut,
    Trimmed,
    random_share,
    rank_leaves,
)
from ..engine.space cimport Box, product
from ..engine.system cimport clock_ns, shared_add
from ..engine.tiling cimport tile_bytes
from ..engine.views cimport as_integers, as_items
from ..produce.evaluator cimport Evaluator
from .lane_job cimport LaneJob
from .quantile_tiles cimport (
    LEAST_SCRATCH,
    load_numbers,
    number_kind,
    numbers_of,
    room_for_numbers,
    selection_of,
)

cnp.import_array()

cdef enum:
    SIFT_TILES = 4
    # Scratch takes no more than the input's bytes over this.
    INPUT_SHARE = 32

MAX_BRACKETS = MAX_CUTS

ctypedef struct Sieve:
    double low
    double high
    double rate  # the share of the numbers between those two that it keeps, chosen at random
    # Where it keeps them, in numbers from the start of the store.
    Py_ssize_t start
    Py_ssize_t room
    # Threads add to these.
    int64_t n_below
    int64_t n_low
    int64_t n_between
    int64_t n_high
    int64_t n_kept  # or that it would have kept, given room

ctypedef struct Lane:
    int64_t n_numbers
    int64_t n_nan
    int n_sieves
    Sieve sieves[MAX_CUTS]


cdef Py_ssize_t prime_up_to(Py_ssize_t n) noexcept:
    cdef Py_ssize_t factor = 2
    while factor * factor <= n:
        if n % factor:
            factor += 1
        else:
            n, factor = n - 1, 2
    return max(n, 1)


cdef inline void add_to(int64_t* total, int64_t n) noexcept nogil:
    if n:
        shared_add(total, n)


@cython.final
cdef class Sift(LaneJob):
    """Make one, `add` its brackets, `sift` once, and then read what it has found.

    The source has a lane for each index of its first axis.
    """

    cdef Evaluator source
    cdef readonly int width  # of a number
    cdef readonly Py_ssize_t n_lanes
    cdef Lane* lanes
    cdef Span store  # spare room for `select`, and then that of each sieve
    cdef list arrays  # own those two
    cdef readonly cnp.ndarray numbers  # the store as an array
    cdef uint64_t seed
    cdef Part room
    cdef Part inside
    cdef Part trimmed

    def __cinit__(self, source):
        cdef Evaluator scan = numbers_of(source, 0)
        if scan.ndim < 2 or scan.size == 0:
            raise ValueError("a pass needs lanes, with items in them")
        self.source, self.width, self.n_lanes = scan, width_of(number_kind(scan)), scan.shape[0]
        self.arrays, self.seed = [], clock_ns()
        self.lanes = <Lane*>self.own(numpy.zeros(self.n_lanes * sizeof(Lane), numpy.uint8)).data
        self.take_lanes(scan, tuple(range(1, scan.ndim)))
        scan.sort_by_memory()
        self.merge_groups()

    cdef Span own(self, cnp.ndarray array) except *:
        self.arrays.append(array)
        return Span(array.data, cnp.PyArray_NBYTES(array))

    @property
    def length(self):
        """How many items of each lane the pass reads."""
        return self.scan.size // self.n_lanes

    def thin_out(self, Py_ssize_t n):
        """Read only a grid of n or more items a lane. Its steps are random, and prime."""
        cdef Evaluator scan = self.source
        cdef Py_ssize_t step, length = scan.size // self.n_lanes
        cdef double longest
        cdef int axis, i
        if not 1 < n < length:
            return
        for axis in range(1, scan.ndim):
            longest = pow(scan.shape[axis], 1 - log(n) / log(length))
            step = prime_up_to(<Py_ssize_t>(longest * (1 - random_share(&self.seed) / 4)))
            scan.shape[axis] = (scan.shape[axis] - 1) // step + 1
            for i in range(scan.n_operands):
                scan.operands[i].strides[axis] *= step
        scan.size = product(scan.shape, 0, scan.ndim)

    cdef Lane* lane(self, Py_ssize_t index) except NULL:
        if not 0 <= index < self.n_lanes:
            raise IndexError(f"the pass has no lane {index}")
        return self.lanes + index

    def add(self, Py_ssize_t index, double low, double high, double rate, Py_ssize_t room):
        """Give a lane a bracket, whose ends are infinite or are numbers that a pass has found."""
        cdef Lane* lane = self.lane(index)
        if self.store.data or lane.n_sieves == MAX_CUTS:
            raise ValueError("the pass takes no more brackets")
        if not (low <= high and room >= 0 and 0 <= rate <= 1):
            raise ValueError("a pass cannot take this bracket")
        lane.sieves[lane.n_sieves] = Sieve(low, high, rate, 0, room, 0, 0, 0, 0, 0)
        lane.n_sieves += 1

    def sift(self, bint selects=True):
        """Without `selects`, it leaves out the room that `select` needs."""
        cdef Evaluator scan = self.source
        cdef Py_ssize_t index, i, n_places = 0, most_sieves = 1, length
        cdef Lane* lane
        if self.store.data:
            raise ValueError("a pass sifts only once")
        for index in range(self.n_lanes):
            lane = self.lanes + index
            most_sieves = max(most_sieves, lane.n_sieves)
            for i in range(lane.n_sieves if selects else 0):
                n_places = max(n_places, lane.sieves[i].room)
        for index in range(self.n_lanes):
            lane = self.lanes + index
            for i in range(lane.n_sieves):
                lane.sieves[i].start = n_places
                n_places += lane.sieves[i].room
        self.numbers = numpy.empty(n_places, numpy.float32 if self.width == 4 else numpy.float64)
        self.store = self.own(self.numbers)
        scan.begin_tiles(scan.items_in(SIFT_TILES * tile_bytes))
        scan.widen(0, self.n_lanes)
        scan.widen_run(1, scan.ndim, scan.budget)
        scan.finish_tiles()
        length = scan.tile_size // scan.extent[0]
        self.room = self.reserve(room_for_numbers(scan))
        self.inside = self.reserve((length + PACKING_SLACK) * self.width)
        self.trimmed = self.reserve(length * self.width)
        self.most_scratch = max(scan.size // INPUT_SHARE * scan.width, <Py_ssize_t>LEAST_SCRATCH)
        self.run_groups(scan.n_tiles, 1 + most_sieves)

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Span numbers = load_numbers(self.source, tile, scratch, claim(scratch, self.room))
        cdef uint64_t seed = self.seed * (2 * self.source.flat_index(tile, 0) + 1)
        cdef Block block = self.block_of(tile.extent)
        cdef Py_ssize_t i
        for i in range(block.stacks):
            if self.lanes[tile.start[0] + i].n_sieves:
                self.pour(self.lanes + tile.start[0] + i, numbers, i, block.rows, scratch, &seed)

    cdef void pour(
        self, Lane* lane, Span numbers, Py_ssize_t index, Py_ssize_t n, char* scratch,
        uint64_t* seed,
    ) noexcept nogil:
        """Put one of a tile's stacks of n numbers through the sieves of its lane."""
        cdef Span inside = claim(scratch, self.inside), trimmed = claim(scratch, self.trimmed)
        cdef Py_ssize_t i, width = self.width
        cdef Cut cuts[MAX_CUTS]
        cdef Sieve* sieve
        cdef Trimmed counts
        for i in range(lane.n_sieves):
            cuts[i] = Cut(lane.sieves[i].low, lane.sieves[i].high, 0)
        cdef Census census = rank_leaves.sift[width](
            as_items(subspan(numbers, index * n * width, n * width), n, width),
            selection_of(self.source, scratch),
            index * n,
            cuts,
            lane.n_sieves,
            as_items(inside, n + PACKING_SLACK, width),
        )
        add_to(&lane.n_numbers, census.n_numbers)
        add_to(&lane.n_nan, census.n_nan)
        n = census.n_kept
        for i in range(lane.n_sieves):
            sieve = lane.sieves + i
            # Ties with either end are only counted, so that no number of them fills the room.
            counts = rank_leaves.trim[width](
                as_items(inside, n, width), sieve.low, sieve.high, as_items(trimmed, n, width)
            )
            add_to(&sieve.n_below, cuts[i].n_below)
            add_to(&sieve.n_low, counts.n_low)
            add_to(&sieve.n_between, counts.n_between)
            add_to(&sieve.n_high, counts.n_high)
            if counts.n_between:
                self.keep(sieve, trimmed, counts.n_between, seed)

    cdef void keep(self, Sieve* sieve, Span inside, Py_ssize_t n, uint64_t* seed) noexcept nogil:
        cdef Py_ssize_t i, width = self.width, n_taken = n
        if sieve.rate < 1:
            n_taken = <Py_ssize_t>(n * sieve.rate + random_share(seed))
        cdef Py_ssize_t first = shared_add(&sieve.n_kept, n_taken)
        n_taken = min(n_taken, sieve.room - first)
        if n_taken <= 0:
            return
        cdef Span out = subspan(self.store, (sieve.start + first) * width, n_taken * width)
        if sieve.rate == 1:
            memcpy(out.data, inside.data, out.n_bytes)
            return
        for i in range(n_taken):
            first = <Py_ssize_t>(random_share(seed) * n)
            memcpy(out.data + i * width, subspan(inside, first * width, width).data, width)

    def census(self, Py_ssize_t index):
        """How many numbers and how many NaN are selected in a lane that has a bracket."""
        cdef const Lane* lane = self.lane(index)
        return lane.n_numbers, lane.n_nan

    cdef const Sieve* sieve(self, Py_ssize_t lane, int index) except NULL:
        if not 0 <= index < self.lane(lane).n_sieves:
            raise IndexError(f"the lane has no bracket {index}")
        return self.lanes[lane].sieves + index

    def tally(self, Py_ssize_t lane, int index):
        """How many lie below a bracket, at its low end, inside, at its high end; and were kept."""
        cdef const Sieve* sieve = self.sieve(lane, index)
        cdef int64_t n_kept = min(sieve.n_kept, sieve.room)
        return sieve.n_below, sieve.n_low, sieve.n_between, sieve.n_high, n_kept

    def select(self, Py_ssize_t lane, int index, list wanted):
        """The numbers of some ranks among those that a bracket kept. This spoils the rest."""
        cdef const Sieve* sieve = self.sieve(lane, index)
        cdef Py_ssize_t n = min(sieve.n_kept, sieve.room), n_wanted = len(wanted)
        if not wanted:
            return []
        if sieve.start < n:
            raise ValueError("the pass has no room to select")
        if wanted != sorted(wanted) or not 0 <= wanted[0] <= wanted[n_wanted - 1] < n:
            raise IndexError(f"the ranks must rise within the {n} numbers that were kept")
        cdef Span ranks = self.own(numpy.array(wanted, numpy.int64))
        numbers = numpy.empty(n_wanted)
        cdef Span found = self.own(numbers)
        with nogil:
            rank_leaves.select[self.width](
                as_items(self.store, sieve.start + n, self.width),
                sieve.start,
                n,
                as_integers(ranks),
                self.seed,
                as_items(found, n_wanted, 8),
            )
        return numbers.tolist()
