from ..engine.casts cimport Cast
from ..engine.leaf_table cimport Connective, Predicate, TickScale, TimeSum
from .loops cimport MAX_ARGUMENTS, Loop

cdef enum:
    LONGEST_CHAIN = 16  # in instructions

cdef enum:
    # The numbers of a program's first outputs. Those for the sinks of a pass follow.
    VALUES
    LABELS
    CONDITION

cdef enum Opcode:
    # These give items.
    OPEN
    CONVERT
    UNPACK
    BLEND
    CALL_LOOP
    ADD_TICKS
    ORDER_TIMES
    FIND_BINS
    READ_ENTRIES
    # These give bits.
    TEST
    LOOK_UP
    COMBINE
    CLEAR
    # This gives nothing.
    FAIL

ctypedef struct Entries:
    char* data
    Py_ssize_t n
    int index_kind

ctypedef union Detail:
    Py_ssize_t position  # of OPEN's operand, or of FAIL's error
    Cast cast
    Predicate predicate
    Connective connective
    Loop loop
    TimeSum time_sum
    TickScale scales[2]
    void* members
    void* edges
    Entries entries

ctypedef struct Skip:
    # This many instructions, from here on, give only a branch of a BLEND or an argument of an AND.
    int length
    # They are not needed in a strip where this register has no hit, or else has only hits.
    int guard
    bint needs_hit

ctypedef struct Instruction:
    Opcode opcode
    int kind  # of the items that it gives, or that it tests
    int width  # of an item that it gives; 0 if it gives bits
    int n_arguments
    int arguments[MAX_ARGUMENTS]  # registers
    int result  # a register
    int output  # the first that it gives, or -1
    int input  # of OPEN: how many come before it
    Skip skip
    int needed_at  # of a costly loop: a register, at whose hits alone it is needed; or -1
    # In a chain: the argument that the instruction before it gave, or -1, and what follows it.
    int held
    bint is_stored
    bint ends_chain
    Detail detail


cdef class Program:
    cdef Instruction* instructions
    cdef Py_ssize_t length
    # The instruction that gives each output, or -1; and again those of the first three.
    cdef Py_ssize_t* outputs
    cdef int n_outputs
    cdef Py_ssize_t condition
    cdef Py_ssize_t values
    cdef Py_ssize_t labels
    cdef bint packs  # some costly loop may run on the hits alone
    cdef bint may_stop  # some output follows the condition
    cdef int n_registers
    cdef int widest
    cdef Py_ssize_t n_opens
    cdef Py_ssize_t n_tests
    cdef Py_ssize_t cost  # for each item, in cheap steps
    cdef bint repeats_scalars  # for a loop that must see arrays
    cdef bint has_temporaries  # whether any register holds items of its own
    cdef list details  # keeps alive what the instructions point to

    cdef tuple count_uses(self)
    cdef void mark_outputs(self, list outputs) except *
    cdef void plan_skip(
        self, int guard, int last, bint needs_hit, list last_use, list n_uses
    ) except *
    cdef void plan_packing(self, int guard, int first, int last, list last_use) except *
    cdef void plan_skips(self, list last_use, list n_uses) except *
    cdef void plan_chains(self, list n_uses) except *
    cdef void allocate_registers(self, list last_use) except *
    cdef void survey(self) noexcept
