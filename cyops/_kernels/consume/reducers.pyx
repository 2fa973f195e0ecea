"""A Reducer runs the statistics that some answers need, side by side, on the states of lanes."""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy, memset

from ..engine.casts cimport Cast, convert, kind_of, plain_cast, step_towards
from ..engine.kinds cimport INT64, MAX_WIDTH, width_of
from ..engine.leaf_table cimport COUNT, NONZERO, leaves, stack_length
from ..engine.memory cimport Plane, subspan
from ..engine.schedule cimport whole_lines
from ..engine.statistic_table cimport KindStatistics, statistics
from ..engine.views cimport as_integers, as_items, as_words

from ..engine.statistic_table import Answer

cnp.import_array()


cdef const Reading* reading_of(const KindStatistics* row, answer) except NULL:
    cdef const Reading* readings[8]
    readings[:] = [
        &row.sum, &row.mean, &row.variance, &row.deviation,
        &row.min, &row.max, &row.argmin, &row.argmax,
    ]
    return readings[<int>(
        Answer.SUM, Answer.MEAN, Answer.VARIANCE, Answer.DEVIATION,
        Answer.MIN, Answer.MAX, Answer.ARGMIN, Answer.ARGMAX,
    ).index(answer)]


cdef Span span_of(cnp.ndarray array, Py_ssize_t n_items, Py_ssize_t width) except *:
    if not cnp.PyArray_IS_C_CONTIGUOUS(array) or <size_t>array.data % min(width, 8):
        raise ValueError("states and answers must be contiguous and aligned")
    if cnp.PyArray_SIZE(array) != n_items or array.descr.itemsize != width:
        raise ValueError(f"states and answers must have {n_items} items, here of {width} bytes")
    return Span(array.data, n_items * width)


@cython.final
cdef class Reducer:
    """Gives these answers for values of this dtype. It holds no state, and never changes."""

    def __cinit__(self, dtype, tuple answers not None, bint counts=True):
        cdef const Reading* reading
        cdef int index
        if len(answers) > MAX_ANSWERS:
            raise ValueError(f"a reducer gives at most {MAX_ANSWERS} answers")
        self.dtype, self.answers, self.kind = dtype, answers, kind_of(dtype)
        self.n_arrays, self.n_answers, self.widths[0] = 1, len(answers), counts * sizeof(int64_t)
        for position, answer in enumerate(answers):
            if answer == Answer.COUNT:
                continue
            self.readings[position] = reading = reading_of(&statistics[self.kind], answer)
            if reading.statistic == NULL:
                raise TypeError(f"no kernel gives the {Answer(answer).name.lower()} of {dtype}")
            index = 1
            while index < self.n_arrays and self.statistics[index] != reading.statistic:
                index += 1
            self.statistics[index] = reading.statistic
            self.widths[index] = reading.statistic.state_bytes
            self.holds_places[index] = answer in (Answer.ARGMIN, Answer.ARGMAX)
            self.has_positions |= self.holds_places[index]
            self.array_of[position], self.n_arrays = index, max(self.n_arrays, index + 1)
        self.has_only_positions = set(answers) <= {Answer.ARGMIN, Answer.ARGMAX}
        if set(answers) <= {Answer.SUM, Answer.MIN, Answer.MAX}:
            self.uncounted = Reducer(dtype, answers, False) if counts and answers else None
        elif not counts:
            raise ValueError(f"the answers {answers} need counts")

    def __reduce__(self):
        return Reducer, (self.dtype, self.answers)

    cdef Py_ssize_t bytes_for(self, Py_ssize_t n_lanes) noexcept nogil:
        cdef Py_ssize_t total = 0
        cdef int index
        for index in range(self.n_arrays):
            total += whole_lines(n_lanes * self.widths[index])
        return total

    cdef States lay_out(self, Span memory, Py_ssize_t n_lanes) noexcept nogil:
        cdef Py_ssize_t used = 0
        cdef States states
        cdef int index
        states.n = n_lanes
        for index in range(self.n_arrays):
            states.arrays[index] = subspan(memory, used, n_lanes * self.widths[index])
            used += whole_lines(n_lanes * self.widths[index])
        return states

    cdef any_item[::1] array(self, const States* states, int index) noexcept nogil:
        return as_items(states.arrays[index], states.n, self.widths[index])

    cdef void fold_tile(
        self, const States* states, Span items, const uint64_t[::1] bits, Block block,
        Ahead ahead,
    ) noexcept nogil:
        """Set the states to those of a tile. Without any words of bits, every item counts.

        Each statistic prefetches as much as `ahead` says, from where the one before has stopped.
        """
        cdef int64_t[::1] counts = as_integers(states.arrays[0])
        cdef int64_t n_rows = block.rows
        cdef Py_ssize_t size = block.stacks * stack_length(block)
        cdef int index
        if bits.shape[0]:
            memset(states.arrays[0].data, 0, states.arrays[0].n_bytes)
            leaves.fold_lanes[<int>COUNT](bits, block, 0, self.array(states, 0))
        elif counts.shape[0]:
            leaves.copy_plane[8](
                NULL, Plane(states.arrays[0].data, 0, 8), Plane(<char*>&n_rows, 0, 0), 1, states.n
            )
        for index in range(1, self.n_arrays):
            self.statistics[index].fold(
                as_items(items, size, width_of(self.kind)),
                bits,
                block,
                counts,
                self.array(states, index),
                ahead,
            )
            ahead.start += size * width_of(self.kind) * ahead.pace >> 6

    cdef void clear(self, const States* states) noexcept nogil:
        cdef Span nothing = Span(NULL, 0)
        self.fold_tile(states, nothing, as_words(nothing), Block(1, 0, states.n, 0), Ahead(NULL, 0))

    cdef void merge_into(self, const States* states, const States* others) noexcept nogil:
        cdef int64_t[::1] counts = as_integers(states.arrays[0])
        cdef const int64_t[::1] other_counts = as_integers(others.arrays[0])
        cdef Py_ssize_t i
        cdef int index
        for index in range(1, self.n_arrays):
            self.statistics[index].merge(
                self.array(states, index), counts, self.array(others, index), other_counts
            )
        for i in range(counts.shape[0]):
            counts[i] += other_counts[i]

    cdef void shift_positions(self, const States* states, Py_ssize_t shift) noexcept nogil:
        cdef int64_t[::1] places
        cdef Py_ssize_t i
        cdef int index
        for index in range(self.n_arrays):
            if self.holds_places[index] and shift:
                places = as_integers(states.arrays[index])
                for i in range(1, places.shape[0], 2):
                    places[i] += shift if places[i] >= 0 else 0

    cdef bint has_empty_lane(self, const States* states) noexcept nogil:
        cdef any_item[::1] counts = self.array(states, 0)
        return leaves.count_truths[INT64](NONZERO, counts, counts, states.n) < states.n

    cdef bint is_settled(self, const States* states) noexcept nogil:
        """Whether the answers are positions that no later item can take, such as a NaN's."""
        cdef int64_t[::1] places
        cdef Py_ssize_t i
        cdef int index
        if not self.has_only_positions:
            return False
        for index in range(1, self.n_arrays):
            places = as_integers(states.arrays[index])
            for i in range(0, places.shape[0], 2):
                if places[i] != INT64_MAX:
                    return False
        return True

    cdef Span read(
        self, const States* states, int answer, Options options, Kind kind, Span out, Span buffer
    ) noexcept nogil:
        """Write an answer to `out`, as items of this kind. `buffer` has two of any kind a lane."""
        cdef const Reading* reading = self.readings[answer]
        cdef Span spare = subspan(buffer, buffer.n_bytes // 2, buffer.n_bytes // 2)
        cdef Cast step = plain_cast(kind, reading.kind if reading else INT64)
        cdef Span items = out if step.target == kind else subspan(buffer, 0, spare.n_bytes)
        if reading:
            reading.finish(
                self.array(states, self.array_of[answer]),
                as_integers(states.arrays[0]),
                options,
                as_items(items, states.n, width_of(reading.kind)),
            )
        else:
            memcpy(subspan(items, 0, 8 * states.n).data, states.arrays[0].data, 8 * states.n)
        while step.target != kind:
            step.source, step.target = step.target, kind  # in one step, so as to round once
            if leaves.convert[step.source][kind] == NULL:
                step.target = step_towards(step.source, kind)
            convert(&step, items, states.n, out if step.target == kind else spare)
            items, spare = spare, items
        return out

    cdef States states_in(self, tuple arrays) except *:
        cdef States states
        cdef int index
        if len(arrays) != self.n_arrays:
            raise ValueError(f"the states are {self.n_arrays} arrays, not {len(arrays)}")
        states.n = cnp.PyArray_SIZE(<cnp.ndarray?>arrays[0])
        for index in range(self.n_arrays):
            array = <cnp.ndarray?>arrays[index]
            states.arrays[index] = span_of(array, states.n, self.widths[index])
        return states

    cdef Options options(self, double ddof, object initial) except *:
        """They point into `initial`, which must outlive them."""
        if initial is None:
            return Options(ddof, NULL)
        if kind_of((<cnp.ndarray?>initial).descr) != self.kind or not initial.dtype.isnative:
            raise TypeError(f"initial must have dtype {self.dtype}, not {initial.dtype}")
        return Options(ddof, span_of(initial, 1, width_of(self.kind)).data)

    @property
    def state_dtypes(self):
        """One for each array of states. All but the counts are opaque."""
        sizes = [self.widths[index] for index in range(1, self.n_arrays)]
        return numpy.dtype(numpy.int64), *[numpy.dtype((numpy.void, size)) for size in sizes]

    def merge(self, tuple states not None, tuple others not None, Py_ssize_t shift):
        """Take other states of the same lanes into these. `shift` is added to their positions."""
        if shift and self.has_positions:
            others = tuple([array.copy() for array in others])
        cdef States own = self.states_in(states), other = self.states_in(others)
        if own.n != other.n or not all([array.flags.writeable for array in states]):
            raise ValueError("states must be writeable, and as many as the others")
        self.shift_positions(&other, shift)
        self.merge_into(&own, &other)

    def finish(self, tuple states not None, tuple outs not None, double ddof, initial):
        """Write each answer to its `out`. Returns whether any lane is empty."""
        cdef States own = self.states_in(states)
        cdef cnp.ndarray out, buffer = numpy.empty(2 * MAX_WIDTH * own.n, numpy.uint8)
        cdef Options options = self.options(ddof, initial)
        cdef Span room = Span(buffer.data, len(buffer)), place
        cdef int answer
        if len(outs) != self.n_answers:
            raise ValueError(f"there must be an out for each of {self.n_answers} answers")
        if own.n == 0:
            return False
        for answer, out in enumerate(outs):
            place = span_of(out, own.n, out.descr.itemsize)
            self.read(&own, answer, options, kind_of(out.descr), place, room)
        return self.has_empty_lane(&own)
