"""Consumers with one answer for the whole array: how many hits, which is first, and where."""

from math import gcd

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t

from ..engine.bits cimport low_bits, word_at, words_for
from ..engine.leaf_table cimport MIN_SEARCH_BYTES, BitQuery, ByteSearch, leaves
from ..engine.memory cimport Span
from ..engine.space cimport Box, Operand
from ..engine.system cimport shared_add, shared_load, shared_max, shared_min
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport in_place, reads_in_place
from ..engine.views cimport as_bytes, as_integers
from ..produce.evaluator cimport condition_of
from ..produce.scan cimport ScanJob
from .flags cimport flags_of

cnp.import_array()

cdef enum:
    # A sample has runs of so many items: at least a few, and at most one in so many or else some.
    SAMPLE_RUN = 128
    FEW_RUNS = 16
    SOME_RUNS = 64
    ONE_RUN_IN = 64


@cython.final
cdef class Count(ScanJob):
    cdef int64_t total

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        shared_add(&self.total, self.scan.count(tile, scratch))


def count(source):
    """The number of hits."""
    cdef Scan scan = condition_of(source)
    cdef Count job = Count.__new__(Count)
    scan.sort_by_memory()
    scan.reverse_if_backward()
    job.consume(scan)
    return job.total


@cython.final
cdef class Sample(ScanJob):
    """Counts the hits of runs that lie far apart, until it has enough or is unlikely to."""

    cdef Py_ssize_t n_runs
    cdef Py_ssize_t step  # from one run to the next; it has no factor in common with their number
    cdef Py_ssize_t enough
    cdef Py_ssize_t n_hits
    cdef Py_ssize_t n_seen

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t start, stop, run = 0, n_done = 0
        cdef Py_ssize_t most = min(max(self.n_runs // ONE_RUN_IN, SOME_RUNS), self.n_runs)
        cdef Box box
        while n_done < most and (n_done < FEW_RUNS or self.n_hits < self.enough):
            if n_done >= SOME_RUNS and 2 * self.n_hits * most < self.enough * n_done:
                return
            start, stop = run * SAMPLE_RUN, min((run + 1) * SAMPLE_RUN, self.scan.size)
            self.n_seen += stop - start
            while start < stop:
                self.scan.flat_box(start, min(stop - start, self.scan.tile_size), &box)
                self.n_hits += self.scan.count(&box, scratch)
                start += box.size
            run, n_done = (run + self.step) % self.n_runs, n_done + 1


def sample(source, Py_ssize_t enough):
    """The hits among some of the items, and how many items that was. It seeks `enough` hits."""
    cdef Scan scan = condition_of(source)
    cdef Sample job = Sample.__new__(Sample)
    if scan.size:
        scan.sort_by_memory()
        scan.merge_axes()
        scan.tile_size = min(scan.items_in(tile_bytes), <Py_ssize_t>SAMPLE_RUN)
        job.scan, job.enough, job.n_runs = scan, enough, (scan.size - 1) // SAMPLE_RUN + 1
        job.step = <Py_ssize_t>(0.618034 * job.n_runs)
        while gcd(job.step, job.n_runs) != 1:
            job.step += 1
        scan.reserve(job)
        job.run_tasks(1, 1)
        scan.raise_failure()
    return job.n_hits, job.n_seen


@cython.final
cdef class Find(ScanJob):
    """Transposed tiles interleave, so the search ends only at a tile wholly past the best hit."""

    cdef bint last
    cdef const Operand* flags
    cdef int64_t best  # as a distance from the end at which the search starts

    cdef int64_t distance(self, const Box* box, Py_ssize_t offset) noexcept nogil:
        cdef Py_ssize_t index = self.scan.flat_index(box, offset)
        return self.scan.size - 1 - index if self.last else index

    cdef bint search(self, const Box* box, char* scratch) noexcept nogil:
        cdef const uint64_t[::1] bits = self.scan.bits(box, scratch)
        cdef BitQuery end_bit = leaves.last_bit if self.last else leaves.first_bit
        return self.note(box, end_bit(bits, 0, box.size))

    cdef bint note(self, const Box* box, Py_ssize_t offset) noexcept nogil:
        if offset >= 0:
            shared_min(&self.best, self.distance(box, offset))
        return offset >= 0

    cdef bint peek(self, char* scratch) noexcept nogil:
        """Search a few short runs at the near end, so that an early hit costs no whole tile."""
        cdef Py_ssize_t n_items = self.scan.tile_size // 128
        cdef Box box
        cdef int axis
        while 64 <= n_items <= self.scan.tile_size // 16:
            self.scan.flat_box(0, n_items, &box)
            for axis in range(box.ndim if self.last else 0):
                box.start[axis] = self.scan.shape[axis] - box.extent[axis]
            if self.search(&box, scratch):
                return True
            n_items *= 8
        return False

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef int64_t best = shared_load(&self.best)
        cdef ByteSearch end_byte = leaves.last_byte if self.last else leaves.first_byte
        cdef Box box
        self.scan.tile(self.n_tasks - 1 - task if self.last else task, &box)
        if best >= 0 and self.distance(&box, box.size - 1 if self.last else 0) > best:
            self.stop_at(task)
        elif self.flags and box.size >= MIN_SEARCH_BYTES and reads_in_place(self.flags, &box):
            self.note(&box, end_byte(as_bytes(in_place(self.flags, &box))))
        elif task == 0 and self.peek(scratch):
            self.stop_at(1)
        elif not self.scan.rules_out(&box, scratch):
            self.search(&box, scratch)


cdef Py_ssize_t find_in(Scan scan, bint last) except -2:
    cdef Find job = Find.__new__(Find)
    job.last, job.best = last != scan.reverse_if_backward(), -1
    job.searches = job.expects_hit = True
    job.flags = flags_of(scan)
    job.consume(scan)
    return scan.size - 1 - job.best if last and job.best >= 0 else job.best


def find(source, bint last):
    """The flat index of the first or last hit, or -1."""
    return find_in(condition_of(source), last)


cdef void fold_rows(uint64_t[::1] bits, Py_ssize_t rows, Py_ssize_t columns) noexcept nogil:
    """OR all rows into the first. Halving keeps whole words busy however short the rows are."""
    cdef Py_ssize_t kept, n_bits, i
    while rows > 1:
        kept = (rows + 1) // 2
        n_bits = (rows - kept) * columns
        for i in range(words_for(n_bits)):
            bits[i] |= word_at(bits, kept * columns + 64 * i) & low_bits(n_bits - 64 * i)
        rows = kept


@cython.final
cdef class Bound(ScanJob):
    cdef int64_t[::1] bounds  # a start and a stop for each axis

    cdef bint encloses(self, const Box* box) noexcept nogil:
        cdef Py_ssize_t axis, row
        for axis in range(box.ndim):
            row = self.scan.group[axis]
            if (
                <uint64_t>shared_load(&self.bounds[2 * row]) > <uint64_t>box.start[axis]
                or shared_load(&self.bounds[2 * row + 1]) < box.start[axis] + box.extent[axis]
            ):
                return False
        return True

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t n_bits, first, last
        cdef uint64_t[::1] bits
        cdef Py_ssize_t axis, row
        cdef Box box
        # Both ends come first: hits there enclose the tiles between, which then go unread.
        self.scan.tile((task or self.n_tasks) - 1, &box)
        if self.encloses(&box):
            return
        bits = self.scan.bits(&box, scratch)
        n_bits = box.size
        for axis in range(box.ndim):
            first = leaves.first_bit(bits, 0, n_bits)
            if first < 0:
                return
            last = leaves.last_bit(bits, 0, n_bits)
            n_bits //= box.extent[axis]
            row = self.scan.group[axis]
            shared_min(&self.bounds[2 * row], box.start[axis] + first // n_bits)
            shared_max(&self.bounds[2 * row + 1], box.start[axis] + last // n_bits + 1)
            if axis < box.ndim - 1:
                fold_rows(bits, box.extent[axis], n_bits)


def bound(source, cnp.ndarray bounds not None):
    """Write each axis's (start, stop) around all hits to int64 `bounds`; zeros without hits."""
    cdef Scan scan = condition_of(source)
    cdef Bound job = Bound.__new__(Bound)
    cdef int axis, ndim = scan.ndim
    if cnp.PyArray_NBYTES(bounds) != 16 * ndim or not cnp.PyArray_ISCARRAY(bounds):
        raise ValueError(f"bounds must be contiguous, with two int64 for each of {ndim} axes")
    job.bounds = as_integers(Span(bounds.data, 16 * ndim))
    for axis in range(ndim):
        scan.group[axis] = axis
        job.bounds[2 * axis], job.bounds[2 * axis + 1] = -1, 0
    scan.sort_by_memory()
    job.consume(scan)
    for axis in range(ndim):
        job.bounds[2 * axis] = max(job.bounds[2 * axis], 0)
