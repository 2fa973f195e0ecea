"""One pass over a long lane: counts the keys below some brackets, and keeps those inside them."""

import numpy

cimport cython
cimport numpy as cnp
from libc.math cimport log, pow
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from ..engine.memory cimport Part, Span, claim, subspan
from ..engine.rank_table cimport Census, Sifted, key_width, nan_key, random_share, rank_leaves
from ..engine.space cimport Box
from ..engine.system cimport clock_ns, shared_add
from ..engine.tiling cimport tile_bytes
from ..engine.views cimport as_items
from ..produce.evaluator cimport Evaluator
from ..produce.scan cimport ScanJob
from .quantile_keys cimport interpolate, list_ranks, load_keys, numbers_of

cnp.import_array()

cdef enum:
    MAX_SIEVES = 16
    SIFT_TILES = 2

MAX_BRACKETS = MAX_SIEVES

ctypedef struct Sieve:
    int64_t low
    int64_t high
    double rate  # the share of the keys between those two that it keeps, chosen at random
    # Where it keeps them, in keys from the start of the store.
    Py_ssize_t start
    Py_ssize_t room
    # Threads add to these.
    int64_t n_below
    int64_t n_low
    int64_t n_between
    int64_t n_high
    int64_t n_kept  # or that it would have kept, given room


cdef Py_ssize_t prime_up_to(Py_ssize_t n) noexcept:
    cdef Py_ssize_t factor = 2
    while factor * factor <= n:
        if n % factor:
            factor += 1
        else:
            n, factor = n - 1, 2
    return n


@cython.final
cdef class Pass(ScanJob):
    """Make one, `add` its brackets, `sift` once, and then read what it has found."""

    cdef Evaluator source
    cdef bint omits_nan
    cdef readonly int key_bytes
    cdef readonly int64_t count  # of the lane's numbers
    cdef readonly int64_t n_tiles_with_nan
    cdef Sieve sieves[MAX_SIEVES]
    cdef int n_sieves
    cdef cnp.ndarray memory
    cdef Span store  # spare room for `select`, and then that of each sieve
    cdef uint64_t seed
    cdef Part room
    cdef Part keys
    cdef Part inside

    def __cinit__(self, source, bint omits_nan):
        self.scan = self.source = numbers_of(source, 0)
        self.omits_nan, self.key_bytes = omits_nan, key_width(self.source.kind)
        self.seed = clock_ns()
        self.scan.sort_by_memory()
        self.scan.merge_axes()

    @property
    def size(self):
        """How many items the pass reads."""
        return self.scan.size

    @property
    def top(self):
        """The key of every number lies strictly between this and its negative."""
        return nan_key(self.key_bytes)

    def thin_out(self, Py_ssize_t n):
        """Read only a grid of n items or somewhat more. Prime steps seldom match a period."""
        cdef Evaluator scan = self.source
        cdef double power = 1 - log(n) / log(scan.size)
        cdef Py_ssize_t step
        cdef int axis, i
        if not 1 < n < scan.size:
            return
        scan.size = 1
        for axis in range(scan.ndim):
            step = prime_up_to(<Py_ssize_t>pow(scan.shape[axis], power))
            scan.shape[axis] = (scan.shape[axis] - 1) // step + 1
            scan.size *= scan.shape[axis]
            for i in range(scan.n_operands):
                scan.operands[i].strides[axis] *= step

    def add(self, int64_t low, int64_t high, double rate, Py_ssize_t room):
        if self.n_sieves == MAX_SIEVES or low > high or room < 0 or not 0 <= rate <= 1:
            raise ValueError("a pass cannot take this bracket")
        self.sieves[self.n_sieves] = Sieve(low, high, rate, 0, room, 0, 0, 0, 0, 0)
        self.n_sieves += 1

    def sift(self):
        cdef Evaluator scan = self.source
        cdef Py_ssize_t i, n_keys = 0
        for i in range(self.n_sieves):
            n_keys = max(n_keys, self.sieves[i].room)
        for i in range(self.n_sieves):
            self.sieves[i].start = n_keys
            n_keys += self.sieves[i].room
        self.memory = numpy.empty(n_keys * self.key_bytes, numpy.uint8)
        self.store = Span(self.memory.data, n_keys * self.key_bytes)
        scan.cut_tiles(SIFT_TILES * tile_bytes)
        self.room = self.reserve(scan.tile_size * scan.width)
        self.keys = self.reserve(scan.tile_size * self.key_bytes)
        self.inside = self.reserve(scan.tile_size * self.key_bytes)
        self.run_groups(scan.n_tiles, 1 + self.n_sieves)

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Span keys = claim(scratch, self.keys)
        cdef uint64_t seed = self.seed * (2 * self.source.flat_index(tile, 0) + 1)
        cdef int i, width = self.key_bytes
        load_keys(self.source, tile, self.omits_nan, scratch, claim(scratch, self.room), keys)
        cdef Census census = rank_leaves.take_census[width](as_items(keys, tile.size, width))
        shared_add(&self.count, census.count)
        shared_add(&self.n_tiles_with_nan, census.has_nan)
        for i in range(self.n_sieves if census.count else 0):
            self.pour(self.sieves + i, keys, tile.size, claim(scratch, self.inside), &seed)

    cdef void pour(
        self, Sieve* sieve, Span keys, Py_ssize_t n, Span inside, uint64_t* seed
    ) noexcept nogil:
        """Ties with either end are only counted, so that no number of them fills the room."""
        cdef int width = self.key_bytes
        cdef Sifted closed = rank_leaves.sift[width](
            as_items(keys, n, width), sieve.low, sieve.high, as_items(inside, n, width)
        )
        cdef Sifted opened = Sifted(closed.n_kept, 0)
        if sieve.low < sieve.high:
            opened = rank_leaves.sift[width](
                as_items(inside, closed.n_kept, width),
                sieve.low + 1,
                sieve.high - 1,
                as_items(inside, closed.n_kept, width),
            )
        shared_add(&sieve.n_below, closed.n_below)
        shared_add(&sieve.n_low, opened.n_below)
        shared_add(&sieve.n_between, opened.n_kept)
        shared_add(&sieve.n_high, closed.n_kept - opened.n_below - opened.n_kept)
        self.keep(sieve, inside, opened.n_kept, seed)

    cdef void keep(self, Sieve* sieve, Span keys, Py_ssize_t n, uint64_t* seed) noexcept nogil:
        cdef Py_ssize_t i, width = self.key_bytes, n_taken = n
        if sieve.rate < 1:
            n_taken = <Py_ssize_t>(n * sieve.rate + random_share(seed))
        cdef Py_ssize_t first = shared_add(&sieve.n_kept, n_taken)
        n_taken = min(n_taken, sieve.room - first)
        if n_taken <= 0:
            return
        cdef Span out = subspan(self.store, (sieve.start + first) * width, n_taken * width)
        if sieve.rate == 1:
            memcpy(out.data, keys.data, out.n_bytes)
            return
        for i in range(n_taken):
            first = <Py_ssize_t>(random_share(seed) * n)
            memcpy(out.data + i * width, subspan(keys, first * width, width).data, width)

    cdef const Sieve* sieve(self, int index) except NULL:
        if not 0 <= index < self.n_sieves or self.memory is None:
            raise IndexError(f"the pass has sifted no bracket {index}")
        return self.sieves + index

    def tally(self, int index):
        """How many keys lie below a bracket, at its low end, inside, at its high end; and kept."""
        cdef const Sieve* sieve = self.sieve(index)
        cdef int64_t n_kept = min(sieve.n_kept, sieve.room)
        return sieve.n_below, sieve.n_low, sieve.n_between, sieve.n_high, n_kept

    def select(self, int index, list wanted):
        """The keys of some rising ranks among those that a bracket kept. This spoils the rest."""
        cdef const Sieve* sieve = self.sieve(index)
        cdef Py_ssize_t n = min(sieve.n_kept, sieve.room), width = self.key_bytes
        if not wanted:
            return []
        if not 0 <= min(wanted) <= max(wanted) < n:
            raise IndexError(f"a rank is outside the {n} keys that were kept")
        cdef const int64_t[::1] ranks = numpy.array(wanted, numpy.int64)
        keys = numpy.empty(len(wanted), numpy.int64)
        cdef int64_t[::1] found = keys
        with nogil:
            rank_leaves.select[width](
                as_items(self.store, sieve.start + n, width), sieve.start, n, ranks, self.seed, found
            )
        return keys.tolist()


def ranks_around(const double[::1] q, Py_ssize_t count):
    """The rising ranks that some rising quantiles of `count` numbers need."""
    ranks = numpy.empty(2 * q.shape[0], numpy.int64)
    return ranks[:list_ranks(q, count, ranks)].tolist()


def quantiles_from(const double[::1] q, bint averages, Py_ssize_t count, list keys, int key_bytes):
    """The quantiles, given the key of each of those ranks."""
    cdef const int64_t[::1] ranks = numpy.array(ranks_around(q, count), numpy.int64)
    cdef const int64_t[::1] found = numpy.array(keys, numpy.int64)
    cdef Py_ssize_t i, cursor = 0
    if count < 1 or found.shape[0] != ranks.shape[0]:
        raise ValueError("there must be a key for each rank")
    return [
        interpolate(q[i] * (count - 1), averages, ranks, found, key_bytes, &cursor)
        for i in range(q.shape[0])
    ]
