"""Producers for the order checks: a tile against itself, shifted by one step along the lanes."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t
from libc.string cimport memset

from ..engine.bits cimport clear_tail, low_bits, word_at, words_for
from ..engine.dispatch cimport *
from ..consume.lanes cimport reduce_scan
from .scan cimport Scan
from ..engine.schedule cimport whole_lines
from ..consume.searches cimport find_in
from ..engine.space cimport Box, Operand, Space, product
from ..engine.transfer cimport gather, load, locate, reads_in_place

cnp.import_array()

# What to make of a pair that holds a NaN.
cpdef enum:
    NAN_FAILS
    NAN_LAST
    NAN_PASSES

ctypedef struct Comparison:
    int predicate
    Items left
    Items right


cdef class OrderScan(Scan):
    cdef const Operand* x
    cdef bint strict
    cdef bint descending
    cdef int nan_rule

    cdef void set_rule(self, bint strict, bint descending, int nan_rule) noexcept:
        self.strict, self.descending = strict, descending
        # Where there is no NaN all rules agree, and this one is the cheapest.
        self.nan_rule = nan_rule if self.x.cast.source >= TIME else NAN_PASSES

    cdef Py_ssize_t scratch_bytes(self) noexcept nogil:
        return 3 * self.words_bytes() + whole_lines((self.tile_size + 1) * self.widest)

    cdef char* buffer(self, char* scratch) noexcept nogil:
        return scratch + 3 * self.words_bytes()

    cdef Comparison comparison(self, const char* items, Py_ssize_t shift) noexcept nogil:
        """The test of each item against the one `shift` bytes on.

        No test holds for a NaN. So where NaN passes it finds the breaks, and elsewhere the rest.
        """
        cdef Items before = Items(items, 64 * self.x.width)
        cdef Items after = Items(items + shift, before.step)
        cdef bint finds_breaks = self.nan_rule == NAN_PASSES
        cdef Comparison test
        test.predicate = LESS if self.strict != finds_breaks else LESS_EQUAL
        test.left = after if self.descending != finds_breaks else before
        test.right = before if self.descending != finds_breaks else after
        return test

    cdef uint64_t* find_breaks(
        self, const char* items, Py_ssize_t shift, Py_ssize_t n, char* scratch
    ) noexcept nogil:
        """Set bit i, for i below n, if item i is out of order with the one `shift` bytes on."""
        cdef Kind kind = self.x.cast.source
        cdef Comparison test = self.comparison(items, shift)
        cdef Items before = Items(items, test.left.step)
        cdef Items after = Items(items + shift, test.left.step)
        cdef uint64_t* bits = <uint64_t*>scratch
        cdef uint64_t* excused = <uint64_t*>(scratch + self.words_bytes())
        cdef uint64_t* numbers = <uint64_t*>(scratch + 2 * self.words_bytes())
        leaves.test(test.predicate, kind, test.left, test.right, n, bits)
        if self.nan_rule != NAN_PASSES:
            if self.nan_rule == NAN_LAST:
                leaves.test(IS_NAN, kind, after, after, n, excused)
                if self.strict:
                    leaves.test(IS_NAN, kind, before, before, n, numbers)
                    leaves.combine(NOT, numbers, NULL, words_for(n))
                    leaves.combine(AND, excused, numbers, words_for(n))
                leaves.combine(OR, bits, excused, words_for(n))
            leaves.combine(NOT, bits, NULL, words_for(n))
        clear_tail(bits, n)
        return bits


@cython.final
cdef class FlatOrderScan(OrderScan):
    """Its space is the n - 1 pairs of the flattened array, which has a space of its own."""

    cdef Space array

    cdef Py_ssize_t items_in(self, Py_ssize_t n_bytes) noexcept:
        # A run must span many rows of a transposed array to use whole cache lines.
        return n_bytes * (4 if self.array.is_transposed(self.x) else 1) // self.widest

    cdef uint64_t* evaluate(self, const Box* box, char* scratch) noexcept nogil:
        cdef char* buffer = self.buffer(scratch)
        cdef Py_ssize_t width = self.x.width
        cdef Py_ssize_t done = 0
        cdef Box run
        while done <= box.size:
            self.array.flat_box(box.start[0] + done, box.size + 1 - done, &run)
            if run.size > box.size:
                return self.find_breaks(load(self.x, &run, buffer, 0), width, box.size, scratch)
            gather(self.x, &run, buffer + done * width)
            done += run.size
        return self.find_breaks(buffer, width, box.size, scratch)

    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil:
        cdef Box run
        self.array.flat_box(box.start[0], box.size + 1, &run)
        if run.size <= box.size or not reads_in_place(self.x, &run):
            return False
        cdef Comparison test = self.comparison(locate(self.x, &run), self.x.width)
        cdef Py_ssize_t n_true = leaves.count_truths(
            test.predicate, self.x.cast.source, test.left, test.right, box.size
        )
        return n_true == (0 if self.nan_rule == NAN_PASSES else box.size)


cdef void clear_range(uint64_t* bits, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(start >> 6, words_for(stop)):
        bits[i] &= low_bits(max(start - 64 * i, 0)) | ~low_bits(stop - 64 * i)


cdef void clear_seams(
    uint64_t* bits, Py_ssize_t n_bits, Py_ssize_t period, Py_ssize_t seam
) noexcept nogil:
    """Clear the last `seam` bits of every `period`: they pair one lane with the next."""
    cdef uint64_t pattern[3]
    cdef Py_ssize_t i, phase = 0, step = 64 % period
    if period > 64:
        for i in range(1, n_bits // period + 1):
            clear_range(bits, i * period - seam, i * period)
        return
    memset(pattern, -1, sizeof(pattern))
    for i in range(1, 128 // period + 2):
        clear_range(pattern, min(i * period - seam, 128), min(i * period, 128))
    for i in range(words_for(n_bits)):
        bits[i] &= word_at(pattern, phase)
        phase += step - (period if phase + step >= period else 0)


@cython.final
cdef class LaneOrderScan(OrderScan):
    """Scans a tile as one long run, whatever the length of its lanes, then masks the seams."""

    cdef bint has_long_rows(self, const Box* box, Py_ssize_t row_size) noexcept nogil:
        """Whether a box is one stack of rows that can be read in place and fill whole words."""
        cdef Box row
        if row_size < 1024 or row_size & 63 or box.size != row_size * box.extent[self.overlap_axis]:
            return False
        row = box[0]
        row.extent[self.overlap_axis] = 1
        return reads_in_place(self.x, &row)

    cdef uint64_t* evaluate(self, const Box* box, char* scratch) noexcept nogil:
        cdef Py_ssize_t row_size = product(box.extent, self.overlap_axis + 1, box.ndim)
        cdef Py_ssize_t n_rows = box.extent[self.overlap_axis]
        cdef Py_ssize_t stride = self.x.strides[self.overlap_axis]
        cdef const char* items
        cdef Py_ssize_t row
        if self.has_long_rows(box, row_size):
            for row in range(n_rows - 1):
                items = locate(self.x, box) + row * stride
                self.find_breaks(items, stride, row_size, scratch + row * row_size // 8)
        else:
            items = load(self.x, box, self.buffer(scratch), 0)
            self.find_breaks(items, row_size * self.x.width, box.size - row_size, scratch)
        clear_seams(<uint64_t*>scratch, box.size, n_rows * row_size, row_size)
        return <uint64_t*>scratch


def first_break(cnp.ndarray x not None, bint strict, bint descending, int nan_rule):
    """The least flat index that is out of order with the one before it, or -1."""
    cdef FlatOrderScan scan = FlatOrderScan.__new__(FlatOrderScan)
    cdef Py_ssize_t n_pairs, pair
    scan.array = Space.__new__(Space)
    scan.array.open_like(x, 1)
    scan.x = scan.array.add(x)
    scan.array.merge_axes()
    n_pairs = max(scan.array.size - 1, 0)
    scan.open(1, &n_pairs, 0)
    scan.widest = scan.x.width
    scan.set_rule(strict, descending, nan_rule)
    pair = find_in(scan, False)
    return pair + (pair >= 0)


def lane_breaks(
    cnp.ndarray x not None,
    bint strict,
    bint descending,
    int nan_rule,
    int axis,
    cnp.ndarray out not None,
):
    """Write each lane's first break to an int64 `out`, or whether it has none to a bool one."""
    cdef LaneOrderScan scan = LaneOrderScan.__new__(LaneOrderScan)
    scan.open_like(x, 2)
    scan.x = scan.add(x)
    scan.pairs = True
    scan.set_rule(strict, descending, nan_rule)
    reduce_scan(scan, NONE if out.descr.kind == c"b" else FIRST, (axis,), out)
