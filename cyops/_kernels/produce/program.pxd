from ..engine.casts cimport Cast
from ..engine.leaf_table cimport Connective, Predicate, TickScale, TimeSum
from .loops cimport MAX_ARGUMENTS, Loop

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

ctypedef struct Instruction:
    Opcode opcode
    int kind  # of the items that it gives, or that it tests
    int width  # of an item that it gives; 0 if it gives bits
    int n_arguments
    int arguments[MAX_ARGUMENTS]  # registers
    int result  # a register
    int skip  # where it has no hit, so has the AND this far on, which alone needs what is between
    Detail detail


cdef class Program:
    cdef Instruction* instructions
    cdef Py_ssize_t length
    # The instructions that give the outputs, or -1.
    cdef Py_ssize_t condition
    cdef Py_ssize_t values
    cdef Py_ssize_t labels
    cdef int n_registers
    cdef int widest
    cdef Py_ssize_t n_opens
    cdef Py_ssize_t n_tests
    cdef Py_ssize_t cost  # for each item, in cheap steps
    cdef bint repeats_scalars  # for a loop that must see arrays
    cdef bint has_temporaries  # whether any register holds items of its own
    cdef list details  # keeps alive what the instructions point to

    cdef list last_uses(self)
    cdef void plan_skips(self, list last_use) except *
    cdef void allocate_registers(self, list last_use) except *
    cdef void survey(self) noexcept
