# What each instruction does to one strip of items.

cimport numpy as cnp
from libc.stdint cimport uint64_t
from libc.string cimport memset

from ..engine.bits cimport bitmap_bytes
from ..engine.casts cimport convert
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport Plane, Span, any_item, subspan
from ..engine.views cimport as_bytes, as_items, as_words
from .edges cimport Edges
from .loops cimport ANY_STRIDES, ARRAY_AND_SCALARS, MAX_ARGUMENTS, Loop
from .members cimport Members
from .program cimport (
    ADD_TICKS,
    BLEND,
    CALL_LOOP,
    CLEAR,
    COMBINE,
    CONVERT,
    FIND_BINS,
    LOOK_UP,
    ORDER_TIMES,
    READ_ENTRIES,
    TEST,
    UNPACK,
    Entries,
    Instruction,
)

ctypedef struct Register:
    Span span
    Py_ssize_t n  # of items or bits; a single item stands for a scalar
    int width  # 0 for bits


cdef inline Register holding(Span span, Py_ssize_t n, int width) noexcept nogil:
    cdef Register register
    register.span, register.n, register.width = span, n, width
    return register


cdef inline any_item[::1] items_of(const Register* register) noexcept nogil:
    return as_items(register.span, register.n, register.width)


cdef inline void repeat(char* item, Span out, int width) noexcept nogil:
    leaves.copy_plane[width](
        NULL, Plane(out.data, 0, width), Plane(item, 0, 0), 1, out.n_bytes // width
    )


cdef inline void repeat_first(Span items, Py_ssize_t n, int width) noexcept nogil:
    repeat(items.data, subspan(items, width, (n - 1) * width), width)


cdef inline void call_loop(
    const Instruction* instruction, const Register* registers, const Register* out, Span spare
) noexcept nogil:
    """A loop that must see arrays gets copies of any scalars, in the two halves of `spare`."""
    cdef const Loop* loop = &instruction.detail.loop
    cdef char* arrays[MAX_ARGUMENTS + 1]
    cdef cnp.npy_intp strides[MAX_ARGUMENTS + 1]
    cdef cnp.npy_intp n = out.n
    cdef const Register* register
    cdef Py_ssize_t used = 0
    cdef int i
    for i in range(instruction.n_arguments):
        register = registers + instruction.arguments[i]
        arrays[i], strides[i] = register.span.data, register.width
        if loop.strides == ARRAY_AND_SCALARS:
            strides[i] = register.width if i == 0 and register.n == n else 0
        elif register.n < n and loop.strides == ANY_STRIDES:
            strides[i] = 0
        elif register.n < n:
            repeat(arrays[i], subspan(spare, used, n * register.width), register.width)
            arrays[i], used = spare.data + used, used + spare.n_bytes // 2
    arrays[instruction.n_arguments], strides[instruction.n_arguments] = out.span.data, out.width
    loop.function[0](arrays, &n, strides, <void*>loop.data[0] if loop.data else NULL)


cdef inline void read_entries(
    Entries entries, const Register* indices, const Register* out
) noexcept nogil:
    cdef Span table = Span(entries.data, entries.n * out.width)
    leaves.read_entries[entries.index_kind][out.width](
        items_of(indices), as_items(table, entries.n, out.width), items_of(out)
    )


cdef inline Register compute_items(
    const Instruction* instruction, const Register* registers, Py_ssize_t n, Span room, Span spare
) noexcept nogil:
    """The result is a scalar if all the arguments are. `spare` is for `call_loop`."""
    cdef const Register* a = registers + instruction.arguments[0]
    cdef const Register* b = registers + instruction.arguments[instruction.n_arguments > 1]
    cdef const Register* last = registers + instruction.arguments[instruction.n_arguments - 1]
    cdef Register out
    out.n, out.width = max(a.n, b.n, last.n), instruction.width
    out.span = subspan(room, 0, out.n * out.width)
    if instruction.opcode == CALL_LOOP:
        call_loop(instruction, registers, &out, spare)
    elif instruction.opcode == CONVERT:
        convert(&instruction.detail.cast, a.span, a.n, out.span)
    elif instruction.opcode == BLEND:
        leaves.blend[out.width](as_words(a.span), items_of(b), items_of(last), items_of(&out))
    elif instruction.opcode == UNPACK:
        leaves.unpack(as_words(a.span), as_bytes(out.span))
    elif instruction.opcode == ADD_TICKS:
        leaves.add_times(instruction.detail.time_sum, items_of(a), items_of(b), items_of(&out))
    elif instruction.opcode == ORDER_TIMES:
        leaves.compare_times(
            items_of(a),
            instruction.detail.scales[0],
            items_of(b),
            instruction.detail.scales[1],
            items_of(&out),
        )
    elif instruction.opcode == FIND_BINS:
        (<Edges>instruction.detail.edges).find_bins(items_of(a), items_of(&out))
    elif instruction.opcode == READ_ENTRIES:
        read_entries(instruction.detail.entries, a, &out)
    return out


cdef inline bint call_at_hits(
    const Instruction* instruction, Register* registers, Py_ssize_t n, Span room, Span packed,
    Span spare,
) noexcept nogil:
    """Run a costly loop on just the needed items, if those are few. Returns whether it did.

    `packed` has an equal part for each argument and for the result.
    """
    cdef const uint64_t[::1] bits = as_words(registers[instruction.needed_at].span)
    cdef Py_ssize_t n_hits = leaves.count_bits(bits, 0, n)
    cdef Py_ssize_t part_bytes = packed.n_bytes // (MAX_ARGUMENTS + 1)
    cdef Register given[MAX_ARGUMENTS]
    cdef Register* register
    cdef Register out
    cdef int i, n_packed = 0
    # A loop on narrow items is so quick that it takes fewer hits to pay.
    if not 0 < n_hits <= (n * 5 // 8 if instruction.width >= 8 else n // 4):
        return False
    for i in range(instruction.n_arguments):
        register = registers + instruction.arguments[i]
        given[i] = register[0]
        if register.n == n:
            out = holding(subspan(packed, i * part_bytes, part_bytes), n_hits, register.width)
            leaves.compress[out.width](bits, 0, items_of(register), items_of(&out))
            register[0], n_packed = out, n_packed + 1
    if n_packed == 0:
        return False
    packed = subspan(packed, MAX_ARGUMENTS * part_bytes, part_bytes)
    out = holding(packed, n_hits, instruction.width)
    call_loop(instruction, registers, &out, spare)
    leaves.expand[out.width](bits, items_of(&out), as_items(room, n, out.width))
    for i in range(instruction.n_arguments - 1, -1, -1):
        registers[instruction.arguments[i]] = given[i]
    return True


cdef inline Register compute_bits(
    const Instruction* instruction, const Register* registers, Py_ssize_t n, Span room
) noexcept nogil:
    cdef const Register* a = registers + instruction.arguments[0]
    cdef const Register* b = registers + instruction.arguments[instruction.n_arguments > 1]
    cdef Span out = subspan(room, 0, bitmap_bytes(n))
    if instruction.opcode == TEST:
        leaves.test[instruction.kind](
            instruction.detail.predicate, items_of(a), items_of(b), n, as_words(out)
        )
    elif instruction.opcode == COMBINE:
        leaves.combine(
            instruction.detail.connective, as_words(a.span), as_words(b.span), n, as_words(out)
        )
    elif instruction.opcode == LOOK_UP:
        (<Members>instruction.detail.members).look_up(items_of(a), as_words(out))
        if a.n < n:
            memset(out.data, -<int>((<uint64_t*>out.data)[0] & 1), out.n_bytes)
    elif instruction.opcode == CLEAR:
        memset(out.data, 0, out.n_bytes)
    return holding(out, n, 0)
