cimport cython
from libc.stdint cimport int64_t, uint64_t

from ..engine.kinds cimport Kind
from ..engine.memory cimport Part, Span
from ..engine.space cimport Box, Operand
from .instructions cimport Register
from .program cimport Instruction, Program
from .scan cimport Scan

cdef enum:
    RUN_ITEMS = 256  # starting on a box costs about as much as passing over this many items

ctypedef struct Input:
    # The operand of one OPEN instruction.
    const Operand* operand
    bint is_single  # whether the array has just one item
    bint prefetches
    Part buffer

ctypedef struct Opened:
    # What a thread knows of one input.
    Register tile
    const char* gathered_from  # where the whole tile in its buffer came from, if there is one
    # The memory that the thread will read after the first strip or this row, if it is one run; and
    # of the part that follows the current strip, what is still to be prefetched.
    const char* upcoming
    Span pending
    bint runs_on  # whether that part lies right after the strip


@cython.no_gc
cdef class Evaluator(Scan):
    cdef Program program
    cdef Input* inputs
    cdef const Operand* values_operand  # if the values are simply its items
    cdef Kind kind  # of the values
    cdef int width
    # The same for the labels.
    cdef const Operand* labels_operand
    cdef Kind label_kind
    cdef int label_width
    cdef bint by_rows  # whether a tile runs a row at a time
    cdef bint fetches_between_steps  # and not within chains
    cdef Py_ssize_t strip_size
    cdef Py_ssize_t register_bytes
    cdef Part registers
    cdef Part register_room
    cdef Part spare
    cdef Part packed
    cdef Part opened
    cdef Part words
    cdef Part rooms
    cdef int64_t failure  # the position of an error among the program's details, or -1
    cdef list loop_errors  # None if all loops are NumPy's own

    cdef int bind(self, object source, bint wants_values, int n_results) except -1
    cdef Py_ssize_t steps_cost(self) noexcept
    cdef const Operand* bare_operand(self) noexcept nogil

    @cython.final
    cdef inline bint is_cached(self, const Operand* operand) noexcept nogil

    @cython.final
    cdef const Instruction* giver(self, int output) noexcept nogil

    @cython.final
    cdef const Operand* operand_of(self, int output) noexcept nogil

    @cython.final
    cdef bint is_in_place(self, int output, const Box* box) noexcept nogil

    cdef const char* items_after(self, const Operand* operand, const Box* box) noexcept nogil
    cdef bint trails_another(self, const Operand* operand) noexcept
    cdef bint broadcasts(self) noexcept
    cdef bint selects_rows(self) noexcept
    cdef bint reads_memory_after_loop(self) noexcept
    cdef bint suits_rows(self) noexcept

    @cython.final
    cdef inline Register open_input(
        self, Py_ssize_t input, const Box* box, char* scratch, Span room
    ) noexcept nogil

    @cython.final
    cdef inline void open_tile(
        self, Py_ssize_t input, const Box* box, char* scratch, Span room, const char* overwritten
    ) noexcept nogil

    @cython.final
    cdef void offer(self, int output, Span room, char* scratch) noexcept nogil

    cdef void run(self, const Box* box, char* scratch) noexcept nogil
    cdef void run_until(self, Py_ssize_t stop, const Box* box, char* scratch) noexcept nogil
    cdef void run_watched(self, Py_ssize_t stop, const Box* box, char* scratch) noexcept with gil
    cdef bint runs_by_rows(self, const Box* box) noexcept nogil
    cdef void run_rows(self, Py_ssize_t stop, const Box* box, char* scratch) noexcept nogil
    cdef void run_strips(
        self, Py_ssize_t stop, const Box* box, Py_ssize_t offset, char* scratch
    ) noexcept nogil

    @cython.final
    cdef Span last_items(self, int output, const Box* box, char* scratch) noexcept nogil

    @cython.final
    cdef uint64_t[::1] last_mask(self, int output, char* scratch) noexcept nogil

    cdef Span values(self, const Box* box, char* scratch, Span room) noexcept nogil
    cdef uint64_t[::1] last_bits(self, char* scratch) noexcept nogil
    cdef const Instruction* only_test(self) noexcept nogil


cdef Evaluator condition_of(object source, int n_results=*)
cdef Evaluator values_of(object source, int n_results=*)
cdef Evaluator labels_of(object source, int n_results=*)
cdef Evaluator outputs_of(object source, int n_results)
