"""Producers for the order checks: a tile against itself, shifted by one step along the lanes."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from ..engine.bits cimport bitmap_bytes, clear_tail, low_bits, word_at, words_for
from ..engine.jobs cimport Job
from ..engine.kinds cimport Kind, has_nan, width_of
from ..engine.leaf_table cimport AND_NOT, IS_NAN, LESS, LESS_EQUAL, NOT, OR, Predicate, leaves
from ..engine.memory cimport Part, Span, any_item, claim, subspan
from ..engine.space cimport Box, Operand, product
from ..engine.transfer cimport in_place, reads_in_place
from ..engine.views cimport as_items, as_words, part, view
from .evaluator cimport Evaluator, values_of

cdef enum:
    # A row this long is compared with the next where it lies, rather than gathered.
    LONG_ROW = 1024

ctypedef struct Pairs:
    # n items, and the neighbour that follows each.
    Span before
    Span after
    Py_ssize_t n


@cython.final
cdef class OrderTest:
    """No test holds for a NaN. So where NaN passes it finds the breaks, and elsewhere the rest."""

    cdef Kind kind
    cdef Order order
    cdef Predicate predicate
    cdef bint swaps
    cdef Part items
    cdef Part breaks
    cdef Part excused
    cdef Part nans

    cdef void prepare(self, Order order, Kind kind) noexcept:
        self.kind, self.order = kind, order
        if not has_nan(kind):  # all rules agree, and this one is the cheapest
            self.order.nan_rule = PASS
        self.predicate = LESS if order.strict != self.finds_breaks() else LESS_EQUAL
        self.swaps = order.descending != self.finds_breaks()

    cdef bint finds_breaks(self) noexcept nogil:
        return self.order.nan_rule == PASS

    cdef void reserve(self, Job job, Py_ssize_t n_items) noexcept:
        self.items = job.reserve(n_items * width_of(self.kind))
        self.breaks = job.reserve(bitmap_bytes(n_items))
        self.excused = job.reserve(bitmap_bytes(n_items))
        self.nans = job.reserve(bitmap_bytes(n_items))

    cdef Pairs shifted(self, Span items, Py_ssize_t shift, Py_ssize_t n) noexcept nogil:
        """Each of the first n items, with the one `shift` items on."""
        cdef int width = width_of(self.kind)
        cdef Pairs pairs
        pairs.before, pairs.after, pairs.n = items, subspan(items, shift * width, n * width), n
        return pairs

    cdef any_item[::1] side(self, Pairs pairs, bint later) noexcept nogil:
        return as_items(pairs.after if later else pairs.before, pairs.n, width_of(self.kind))

    cdef void find_nans(self, Pairs pairs, bint later, uint64_t[::1] out) noexcept nogil:
        leaves.test[self.kind](
            IS_NAN, self.side(pairs, later), self.side(pairs, later), pairs.n, out
        )

    cdef void find_breaks(self, Pairs pairs, uint64_t[::1] out, char* scratch) noexcept nogil:
        """Set bit i if pair i is out of order."""
        cdef uint64_t[::1] excused = as_words(claim(scratch, self.excused))
        cdef uint64_t[::1] nans = as_words(claim(scratch, self.nans))
        cdef Py_ssize_t n = pairs.n
        leaves.test[self.kind](
            self.predicate, self.side(pairs, self.swaps), self.side(pairs, not self.swaps), n, out
        )
        if self.order.nan_rule == LAST:
            self.find_nans(pairs, True, excused)
            if self.order.strict:
                self.find_nans(pairs, False, nans)
                leaves.combine(AND_NOT, excused, nans, n, excused)
            leaves.combine(OR, out, excused, n, out)
        if not self.finds_breaks():
            leaves.combine(NOT, out, out, n, out)
        clear_tail(out, n)

    cdef bint plainly_holds(self, Pairs pairs) noexcept nogil:
        """Whether the one test shows every pair to be in order."""
        cdef Py_ssize_t n_true = leaves.count_truths[self.kind](
            self.predicate, self.side(pairs, self.swaps), self.side(pairs, not self.swaps), pairs.n
        )
        return n_true == (0 if self.finds_breaks() else pairs.n)


@cython.final
cdef class FlatBreaks(Scan):
    """Its space is the n - 1 pairs of the flattened array, which has a space of its own."""

    cdef Evaluator array
    cdef OrderTest test

    cdef Py_ssize_t items_in(self, Py_ssize_t n_bytes) noexcept:
        cdef int i
        for i in range(self.array.n_operands):
            # A run must span many rows of a transposed array to use whole cache lines.
            if self.array.is_transposed(self.array.operands + i):
                return self.array.items_in(4 * n_bytes)
        return self.array.items_in(n_bytes)

    cdef Py_ssize_t tile_cost(self) noexcept:
        return self.array.tile_cost()

    cdef void reserve(self, Job job) noexcept:
        self.array.tile_size = self.tile_size + 1
        self.array.reserve(job)
        self.test.reserve(job, self.tile_size + 1)

    cdef void start(self, char* scratch) noexcept nogil:
        self.array.start(scratch)

    cdef int raise_failure(self) except -1:
        return self.array.raise_failure()

    cdef Span items_in_place(self, const Box* pairs) noexcept nogil:
        """The items of a box of pairs, if they are one run of memory. Otherwise it has no data."""
        cdef const Operand* x = self.array.bare_operand()
        cdef Box run
        self.array.flat_box(pairs.start[0], pairs.size + 1, &run)
        if x == NULL or run.size <= pairs.size or not reads_in_place(x, &run):
            return Span(NULL, 0)
        return in_place(x, &run)

    cdef Span flat_items(self, Py_ssize_t start, Py_ssize_t n, char* scratch) noexcept nogil:
        cdef Span buffer = claim(scratch, self.test.items), room, items
        cdef Py_ssize_t done = 0
        cdef Box run
        while done < n:
            self.array.flat_box(start + done, n - done, &run)
            room = subspan(buffer, done * self.array.width, run.size * self.array.width)
            items = self.array.values(&run, scratch, room)
            if run.size == n:
                return items
            if items.data != room.data:
                memcpy(room.data, items.data, room.n_bytes)
            done += run.size
        return buffer

    cdef uint64_t[::1] bits(self, const Box* box, char* scratch) noexcept nogil:
        cdef Span items = self.items_in_place(box)
        cdef uint64_t[::1] breaks = as_words(claim(scratch, self.test.breaks))
        if items.data == NULL:
            items = self.flat_items(box.start[0], box.size + 1, scratch)
        self.test.find_breaks(self.test.shifted(items, 1, box.size), breaks, scratch)
        return breaks

    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil:
        cdef Span items = self.items_in_place(box)
        return items.data != NULL and self.test.plainly_holds(self.test.shifted(items, 1, box.size))


cdef void clear_range(uint64_t[::1] bits, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(start >> 6, words_for(stop)):
        bits[i] &= low_bits(max(start - 64 * i, 0)) | ~low_bits(stop - 64 * i)


cdef void clear_seams(
    uint64_t[::1] bits, Py_ssize_t n_bits, Py_ssize_t period, Py_ssize_t seam
) noexcept nogil:
    """Clear the last `seam` bits of every `period`: they pair one lane with the next."""
    cdef uint64_t room[3]
    cdef uint64_t[::1] pattern = view(&room[0], 3)
    cdef Py_ssize_t i, phase = 0, step = 64 % period
    if period > 64:
        for i in range(1, n_bits // period + 1):
            clear_range(bits, i * period - seam, i * period)
        return
    memset(room, -1, sizeof(room))
    for i in range(1, 128 // period + 2):
        clear_range(pattern, min(i * period - seam, 128), min(i * period, 128))
    for i in range(words_for(n_bits)):
        bits[i] &= word_at(pattern, phase)
        phase += step - (period if phase + step >= period else 0)


@cython.final
cdef class LaneBreaks(Evaluator):
    """Scans a tile as one long run, whatever the length of its lanes, then masks the seams."""

    cdef OrderTest test

    cdef void reserve(self, Job job) noexcept:
        Evaluator.reserve(self, job)
        self.test.reserve(job, self.tile_size)

    cdef bint has_long_rows(self, const Box* box, const Box* row) noexcept nogil:
        """Whether a box is one stack of rows that can be read in place and fill whole words."""
        return (
            row.size >= LONG_ROW
            and row.size % 64 == 0
            and box.size == row.size * box.extent[self.overlap_axis]
            and self.bare_operand() != NULL
            and reads_in_place(self.bare_operand(), row)
        )

    cdef uint64_t[::1] bits(self, const Box* box, char* scratch) noexcept nogil:
        cdef uint64_t[::1] breaks = as_words(claim(scratch, self.test.breaks))
        cdef Py_ssize_t i, n_rows = box.extent[self.overlap_axis]
        cdef Box row = box[0]
        cdef Pairs pairs
        row.extent[self.overlap_axis] = 1
        row.size = pairs.n = product(box.extent, self.overlap_axis + 1, box.ndim)
        if self.has_long_rows(box, &row):
            for i in range(n_rows - 1):
                pairs.before = in_place(self.bare_operand(), &row)
                row.start[self.overlap_axis] += 1
                pairs.after = in_place(self.bare_operand(), &row)
                self.test.find_breaks(
                    pairs, part(breaks, i * row.size // 64, row.size // 64 + 1), scratch
                )
        else:
            pairs.before = self.values(box, scratch, claim(scratch, self.test.items))
            pairs = self.test.shifted(pairs.before, row.size, box.size - row.size)
            self.test.find_breaks(pairs, breaks, scratch)
        clear_seams(breaks, box.size, n_rows * row.size, row.size)
        return breaks


cdef OrderTest order_test(Order order, Kind kind):
    cdef OrderTest test = OrderTest.__new__(OrderTest)
    test.prepare(order, kind)
    return test


cdef Scan flat_breaks(object source, Order order):
    """Bit i tells whether items i and i + 1 of the flattened values are out of order."""
    cdef FlatBreaks scan = FlatBreaks.__new__(FlatBreaks)
    cdef Py_ssize_t n_pairs
    scan.array = values_of(source)
    scan.array.merge_axes()
    scan.test = order_test(order, scan.array.kind)
    n_pairs = max(scan.array.size - 1, 0)
    scan.open(1, &n_pairs, 0)
    return scan


cdef Scan lane_breaks(object source, Order order):
    """The same along the axis that the consumer makes the scan's overlap_axis."""
    cdef LaneBreaks scan = LaneBreaks.__new__(LaneBreaks)
    scan.bind(source, True, 1)
    scan.pairs, scan.test = True, order_test(order, scan.kind)
    return scan
