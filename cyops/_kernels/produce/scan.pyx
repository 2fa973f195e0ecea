"""Producers. A Scan turns any box of its space into bits, which any consumer can take."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.string cimport memcmp, memset

from ..engine.bits cimport clear_tail, words_for
from ..engine.dispatch cimport EQUAL, NEVER, NONZERO, NOT, Items, leaves
from ..engine.schedule cimport whole_lines
from ..engine.space cimport Operand
from ..engine.transfer cimport converts, has_pitch, load_items, reads_in_place

cnp.import_array()

ctypedef struct Step:
    int instruction
    const Operand* left
    const Operand* right

ctypedef struct Slot:
    # A tile's items stay loaded from one test to the next, as in (x > 0) & (x < 1).
    const Operand* operand
    Items items
    char* buffer


cdef inline bint are_same(const Operand* a, const Operand* b, int ndim) noexcept:
    return (
        a.data == b.data
        and a.swapped == b.swapped
        and memcmp(&a.cast, &b.cast, sizeof(a.cast)) == 0
        and memcmp(a.strides, b.strides, ndim * sizeof(Py_ssize_t)) == 0
    )


cdef inline bint loads_freely(const Operand* operand, const Box* box) noexcept nogil:
    return has_pitch(operand, box, 0) or (reads_in_place(operand, box) and not converts(operand))


cdef class Scan(TiledSpace):
    cdef Py_ssize_t tile_cost(self) noexcept:
        """The work of evaluating one tile, in bytes read."""
        return self.tile_size * self.widest

    cdef Py_ssize_t words_bytes(self) noexcept nogil:
        """The room for one tile's bits."""
        return whole_lines(self.tile_size // 8 + 16)

    cdef Py_ssize_t scratch_bytes(self) noexcept nogil:
        """The scratch that evaluate needs, once the tiles are cut."""
        return 0

    cdef uint64_t* evaluate(self, const Box* box, char* scratch) noexcept nogil:
        """One bit for each item of a box no larger than a tile, in C order, within `scratch`."""
        return NULL

    cdef Py_ssize_t count(self, const Box* box, char* scratch) noexcept nogil:
        """How many bits evaluate would set."""
        return leaves.count_bits(self.evaluate(box, scratch), 0, box.size)

    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil:
        """Whether a quick look shows that a box has no hit.

        A box that may have one is read again, so the look must not gather or cast.
        """
        return False


@cython.final
cdef class ConditionScan(Scan):
    """Runs a postfix program on a stack of bitmaps, one tile at a time."""

    cdef Step* steps
    cdef Py_ssize_t n_steps
    cdef Py_ssize_t depth

    def __dealloc__(self):
        PyMem_Free(self.steps)

    cdef int reserve(self, tuple shape, Py_ssize_t n_steps, int n_extra_operands) except -1:
        self.open_shape(shape, 2 * n_steps + n_extra_operands)
        self.steps = <Step*>PyMem_Malloc(n_steps * sizeof(Step))
        if self.steps == NULL:
            raise MemoryError(f"cannot allocate a program of {n_steps} steps")
        self.n_steps = n_steps
        self.depth = 1
        return 0

    cdef const Operand* bind(self, array, dtype, const Step* previous) except NULL:
        """Add an operand. If the previous test has the same one, give that, so it loads once."""
        cdef const Operand* operand = self.add(array, dtype)
        if previous and are_same(operand, previous.left, self.ndim):
            return previous.left
        if previous and are_same(operand, previous.right, self.ndim):
            return previous.right
        return operand

    cdef int compile(self, list program) except -1:
        """Take steps of (instruction, left, right, dtype to compare in)."""
        cdef Py_ssize_t height = 0
        cdef const Step* previous = NULL
        cdef Step* step = self.steps
        for instruction, left, right, dtype in program:
            step.instruction = instruction
            if step.instruction <= EQUAL:
                step.left = self.bind(left, dtype, previous)
                step.right = step.left if right is None else self.bind(right, dtype, previous)
                previous = step
            height += (step.instruction < NOT) - (step.instruction > NOT)
            self.depth = max(self.depth, height)
            step += 1
        return 0

    cdef Py_ssize_t items_in(self, Py_ssize_t n_bytes) noexcept:
        # A long program goes over its tile many times, so the tile should be in the L1 cache.
        # This also keeps a task short enough for Ctrl-C.
        return n_bytes // (self.widest * min(1 + self.n_steps // 8, 128))

    cdef Py_ssize_t tile_cost(self) noexcept:
        return self.tile_size * self.widest * (1 + self.n_steps // 3)

    cdef Py_ssize_t scratch_bytes(self) noexcept nogil:
        return self.depth * self.words_bytes() + 2 * self.buffer_bytes()

    cdef Items fetch(
        self, const Operand* operand, const Operand* keep, const Box* box, Slot* slots
    ) noexcept nogil:
        cdef Slot* slot = slots + (slots[1].operand == operand)
        if slot.operand != operand:
            slot = slots + (slots[0].operand == keep)
            slot.operand = operand
            slot.items = load_items(operand, box, slot.buffer, self.buffer_bytes())
        return slot.items

    cdef uint64_t* evaluate(self, const Box* box, char* scratch) noexcept nogil:
        cdef Py_ssize_t n_words = words_for(box.size)
        cdef Py_ssize_t level = self.words_bytes() // 8
        cdef uint64_t* free = <uint64_t*>scratch  # the first unused level of the stack
        cdef Slot slots[2]
        cdef const Step* step
        cdef Items left, right
        cdef Py_ssize_t i
        for i in range(2):
            slots[i].operand = NULL
            slots[i].buffer = <char*>(free + self.depth * level) + i * self.buffer_bytes()
        for i in range(self.n_steps):
            step = self.steps + i
            if step.instruction <= EQUAL:
                left = self.fetch(step.left, step.right, box, slots)
                right = self.fetch(step.right, step.left, box, slots)
                leaves.test(step.instruction, step.left.cast.target, left, right, box.size, free)
                free += level
            elif step.instruction == NEVER:
                memset(free, 0, 8 * n_words)
                free += level
            elif step.instruction == NOT:
                leaves.combine(NOT, free - level, NULL, n_words)
            else:
                free -= level
                leaves.combine(step.instruction, free - level, free, n_words)
        clear_tail(<uint64_t*>scratch, box.size)
        return <uint64_t*>scratch

    cdef bint is_one_test(self) noexcept nogil:
        """Whether the program is a test or its negation."""
        return self.n_steps <= 2 and self.steps[0].instruction <= EQUAL

    cdef Py_ssize_t count(self, const Box* box, char* scratch) noexcept nogil:
        if not self.is_one_test():
            return Scan.count(self, box, scratch)
        cdef const Step* step = self.steps
        cdef Py_ssize_t room = self.buffer_bytes()
        cdef Items left = load_items(step.left, box, scratch, room)
        cdef Items right = left
        if step.right != step.left:
            right = load_items(step.right, box, scratch + room, room)
        cdef Py_ssize_t n_true = leaves.count_truths(
            step.instruction, step.left.cast.target, left, right, box.size
        )
        return n_true if self.n_steps == 1 else box.size - n_true

    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil:
        return (
            self.is_one_test()
            and loads_freely(self.steps[0].left, box)
            and loads_freely(self.steps[0].right, box)
            and self.count(box, scratch) == 0
        )


cdef Scan condition_scan(object condition, tuple shape, int n_extra_operands=0):
    """The scan of an array, true where nonzero, or of a program."""
    cdef ConditionScan scan = ConditionScan.__new__(ConditionScan)
    cdef const Operand* operand
    if type(condition) is list:
        scan.reserve(shape, len(<list>condition), n_extra_operands)
        scan.compile(condition)
    else:
        scan.reserve(shape, 1, n_extra_operands)
        operand = scan.add(condition)
        scan.steps[0] = Step(NONZERO, operand, operand)
    return scan
