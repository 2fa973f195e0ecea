# Gathers a run of arithmetic instructions into the links of one chain; see leaves/chains.pxi.

from libc.float cimport FLT_MIN_EXP
from libc.math cimport fabs, frexp
from libc.string cimport memcpy

from ..engine.leaf_table cimport (
    DIVIDE_INTO,
    FETCH,
    KEEP_MAXIMUM,
    KEEP_MINIMUM,
    MAXIMUM,
    MINIMUM,
    MINUS,
    OVER,
    PUT,
    SUBTRACT_FROM,
    TAKE,
    TIMES,
    Action,
    Link,
    leaves,
)
from ..engine.memory cimport Span, check_inside, subspan
from .instructions cimport Register, holding
from .program cimport LONGEST_CHAIN, Instruction

cdef enum:
    MAX_LINKS = 3 * LONGEST_CHAIN  # an instruction may take, act and put

ctypedef struct Chain:
    int n_links
    Link links[MAX_LINKS]


cdef inline void multiply_if_exact(Link* link, int width) noexcept nogil:
    """The reciprocal of a power of two gives the same bits, in a fraction of the time.

    Within float32's range, either width holds it exactly.
    """
    cdef float* single = <float*>&link.scalar
    cdef double* double_ = <double*>&link.scalar
    cdef double divisor = single[0] if width == 4 else double_[0]
    cdef int exponent
    if fabs(frexp(divisor, &exponent)) != 0.5 or not FLT_MIN_EXP <= exponent <= -FLT_MIN_EXP:
        return
    link.action = TIMES
    if width == 4:
        single[0] = 1 / divisor
    else:
        double_[0] = 1 / divisor


cdef inline Action with_operands_swapped(Action action) noexcept nogil:
    return (
        SUBTRACT_FROM if action == MINUS
        else DIVIDE_INTO if action == OVER
        else KEEP_MAXIMUM if action == MAXIMUM
        else KEEP_MINIMUM if action == MINIMUM
        else action
    )


cdef inline void add_link(
    Chain* chain, Action action, const Register* operand, Py_ssize_t n
) noexcept nogil:
    cdef Link* link = &chain.links[chain.n_links]
    check_inside(chain.n_links, 1, MAX_LINKS)
    chain.n_links += 1
    link.action, link.items, link.is_scalar = action, operand.span.data, operand.n < n
    if link.is_scalar and operand.width == 4:
        memcpy(&link.scalar, operand.span.data, 4)
    elif link.is_scalar:
        memcpy(&link.scalar, operand.span.data, 8)
    if link.is_scalar and action == OVER:
        multiply_if_exact(link, operand.width)


cdef inline Register extend_chain(
    Chain* chain, const Instruction* instruction, const Register* registers, Py_ssize_t n, Span room
) noexcept nogil:
    """The result is there only once the chain has run, and only if a later instruction needs it."""
    cdef const Register* a = registers + instruction.arguments[0]
    cdef const Register* b = registers + instruction.arguments[instruction.n_arguments - 1]
    cdef Register out = holding(subspan(room, 0, n * instruction.width), n, instruction.width)
    cdef Action action = instruction.detail.loop.action
    if instruction.held < 0:
        add_link(chain, TAKE, a, n)
    if instruction.held == 1:
        action = with_operands_swapped(action)
    add_link(chain, action, a if instruction.held == 1 else b, n)
    if instruction.is_stored:
        add_link(chain, PUT, &out, n)
    return out


cdef inline bint add_fetch(Chain* chain, Span upcoming, const Register* result) noexcept nogil:
    """Prefetch in step with the arithmetic, if there is room and the memory is as long."""
    if chain.n_links == MAX_LINKS or upcoming.n_bytes != result.span.n_bytes:
        return False
    chain.links[chain.n_links] = Link(FETCH, False, upcoming.data, 0)
    chain.n_links += 1
    return True


cdef inline void run_chain(Chain* chain, const Register* result) noexcept nogil:
    leaves.run_chain[result.width](NULL, chain.links, chain.n_links, result.n)
    chain.n_links = 0
