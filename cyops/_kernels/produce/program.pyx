"""Turns the steps of an expression into instructions over registers.

A bool step may be wanted as bits or as bytes, and a cast may take several leaves. Both are settled
here, once, so that a step means the same to its author whatever consumes it.
"""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from libc.stdint cimport INT32_MAX
from libc.string cimport memset

from ..engine cimport leaf_table
from ..engine.casts cimport kind_of, plain_cast, plan_cast, rescales, step_towards
from ..engine.kinds cimport BOOL, FLOAT32, INT32, TIME, Kind, width_of
from .edges cimport Edges
from .loops cimport ARRAY_AND_SCALARS, FULL_ARRAYS, find_loop
from .members cimport Members

import numpy

from .operations import Operation

cnp.import_array()


cdef enum:
    LONGEST_SKIP = 64  # in instructions, which keeps planning linear

cdef dict PREDICATES = {
    Operation.NONZERO: (leaf_table.NONZERO, 1),
    Operation.IS_NAN: (leaf_table.IS_NAN, 1),
    Operation.IS_INF: (leaf_table.IS_INF, 1),
    Operation.IS_FINITE: (leaf_table.IS_FINITE, 1),
    Operation.LESS: (leaf_table.LESS, 2),
    Operation.LESS_EQUAL: (leaf_table.LESS_EQUAL, 2),
    Operation.EQUAL: (leaf_table.EQUAL, 2),
}
cdef dict CONNECTIVES = {
    Operation.NOT: (leaf_table.NOT, 1),
    Operation.AND: (leaf_table.AND, 2),
    Operation.OR: (leaf_table.OR, 2),
    Operation.XOR: (leaf_table.XOR, 2),
}
cdef tuple GUARDED = (Operation.WHERE, Operation.AND)
cdef tuple LOOP_CALLS = (Operation.UFUNC, Operation.SCALAR_POWER, Operation.SCALAR_CLIP)


def has_loop(ufunc, tuple dtypes not None):
    """Whether a ufunc has a C loop for these dtypes: those of its inputs, then of its result."""
    return find_loop(ufunc, dtypes).function != NULL


cdef Entries entries_of(table, dtype, index_dtype) except *:
    cdef cnp.ndarray entries = <cnp.ndarray?>table
    if entries.descr != dtype:
        raise TypeError(f"a table of dtype {entries.descr} gives no {dtype}")
    if entries.ndim != 1 or not len(entries) or not cnp.PyArray_ISCARRAY_RO(entries):
        raise ValueError("a table must be a contiguous, aligned vector with at least one entry")
    if len(entries) > INT32_MAX:
        raise ValueError("a table must have under 2**31 entries")
    return Entries(entries.data, len(entries), kind_of(index_dtype))


@cython.final
cdef class Assembler:
    """Appends to a program. Until registers are allocated, an argument is an instruction."""

    cdef Program program
    cdef Py_ssize_t capacity
    # For each step so far: its dtype, and the instructions that give it as items and as bits.
    cdef list dtypes
    cdef list item_forms
    cdef list bit_forms

    def __cinit__(self, Program program):
        self.program, self.dtypes, self.item_forms, self.bit_forms = program, [], [], []

    cdef Instruction* emit(self, Opcode opcode, Kind kind, list arguments) except NULL:
        cdef Program program = self.program
        cdef Instruction* added
        cdef int i
        if program.length == self.capacity:
            self.capacity = 2 * self.capacity + 8
            added = <Instruction*>PyMem_Realloc(
                program.instructions, self.capacity * sizeof(Instruction)
            )
            if added == NULL:
                raise MemoryError(f"cannot allocate a program of {self.capacity} instructions")
            program.instructions = added
        added = program.instructions + program.length
        program.length += 1
        memset(added, 0, sizeof(Instruction))
        added.opcode, added.kind, added.n_arguments = opcode, kind, len(arguments)
        added.output = added.needed_at = -1
        if opcode not in (TEST, LOOK_UP, COMBINE, CLEAR, FAIL):
            added.width = width_of(kind)
        for i in range(added.n_arguments):
            added.arguments[i] = arguments[i]
        return added

    cdef Py_ssize_t latest(self) noexcept:
        return self.program.length - 1

    cdef object items(self, Py_ssize_t step):
        if self.item_forms[step] is None:
            self.emit(UNPACK, BOOL, [self.bit_forms[step]])
            self.item_forms[step] = self.latest()
        return self.item_forms[step]

    cdef object bits(self, Py_ssize_t step):
        """The instruction that tells where a step is not zero."""
        cdef Instruction* test
        if self.bit_forms[step] is None:
            test = self.emit(TEST, kind_of(self.dtypes[step]), [self.item_forms[step]])
            test.detail.predicate = leaf_table.NONZERO
            self.bit_forms[step] = self.latest()
        return self.bit_forms[step]

    cdef list items_of_kind(self, tuple steps, Kind kind, int n_steps):
        if len(steps) != n_steps or [step for step in steps if kind_of(self.dtypes[step]) != kind]:
            raise TypeError(f"a step needs {n_steps} arguments of one dtype")
        return [self.items(step) for step in steps]

    cdef object cast(self, Py_ssize_t step, cnp.dtype dtype):
        cdef Cast cast, link
        result = self.items(step)
        plan_cast(&cast, self.dtypes[step], dtype)
        if rescales(&cast):
            self.emit(CONVERT, TIME, [result]).detail.cast = cast
            return self.latest()
        while cast.source != cast.target:
            link = plain_cast(cast.source, step_towards(cast.source, cast.target))
            self.emit(CONVERT, link.target, [result]).detail.cast = link
            cast.source, result = link.target, self.latest()
        return result

    cdef object truth(self, operation, tuple arguments, detail):
        """Emit a step that gives bits. Returns None if the operation is no such."""
        cdef Kind kind = kind_of(self.dtypes[arguments[0]]) if arguments else BOOL
        cdef Instruction* added
        if operation is Operation.NONZERO or operation is Operation.CAST:
            return self.bits(arguments[0])
        if operation in PREDICATES:
            predicate, arity = PREDICATES[operation]
            added = self.emit(TEST, kind, self.items_of_kind(arguments, kind, arity))
            added.detail.predicate = <Predicate><int>predicate
        elif operation in CONNECTIVES and len(arguments) == CONNECTIVES[operation][1]:
            added = self.emit(COMBINE, BOOL, [self.bits(step) for step in arguments])
            added.detail.connective = <Connective><int>CONNECTIVES[operation][0]
        elif operation is Operation.IS_IN:
            kind = (<Members?>detail).kind
            added = self.emit(LOOK_UP, kind, self.items_of_kind(arguments, kind, 1))
            added.detail.members = <void*>detail
        elif operation is Operation.NEVER:
            self.emit(CLEAR, BOOL, [])
        elif operation is Operation.FAIL_IF:
            added = self.emit(FAIL, BOOL, [self.bits(arguments[0])])
            added.detail.position = len(self.program.details) - 1
            return self.bits(arguments[0])
        else:
            return None
        return self.latest()

    cdef object value(self, operation, cnp.dtype dtype, tuple arguments, detail):
        """Emit a step that gives items."""
        cdef Kind kind = kind_of(dtype)
        cdef Instruction* added
        cdef Cast cast
        cdef Loop loop
        dtypes = [self.dtypes[step] for step in arguments]
        if operation is Operation.LOAD:
            self.emit(OPEN, kind, []).detail.position = detail
        elif operation is Operation.CAST:
            return self.cast(arguments[0], dtype)
        elif operation is Operation.WHERE:
            choices = self.items_of_kind(arguments[1:], kind, 2)
            self.emit(BLEND, kind, [self.bits(arguments[0]), *choices])
        elif operation in LOOP_CALLS and has_loop(detail, (*dtypes, dtype)):
            loop = find_loop(detail, (*dtypes, dtype))
            if operation is not Operation.UFUNC:
                loop.strides = ARRAY_AND_SCALARS
            self.emit(CALL_LOOP, kind, [self.items(step) for step in arguments]).detail.loop = loop
        elif operation in (Operation.ADD_TIMES, Operation.SUBTRACT_TIMES) and kind == TIME:
            added = self.emit(ADD_TICKS, TIME, self.items_of_kind(arguments, TIME, 2))
            added.detail.time_sum.subtracts = operation is Operation.SUBTRACT_TIMES
            added.detail.time_sum.overflows_to_nat = detail
        elif operation is Operation.COMPARE_TIMES and kind == FLOAT32:
            added = self.emit(ORDER_TIMES, FLOAT32, self.items_of_kind(arguments, TIME, 2))
            for i in range(2):
                plan_cast(&cast, dtypes[i], numpy.promote_types(*dtypes))
                added.detail.scales[<int>i] = cast.scale
        elif operation is Operation.BIN and kind == INT32:
            items = self.items_of_kind(arguments, (<Edges?>detail).kind, 1)
            self.emit(FIND_BINS, INT32, items).detail.edges = <void*>detail
        elif operation is Operation.TAKE and len(dtypes) == 1 and dtypes[0].kind in "iu":
            entries = entries_of(detail, dtype, dtypes[0])
            self.emit(READ_ENTRIES, kind, [self.items(arguments[0])]).detail.entries = entries
        else:
            raise TypeError(f"no step {operation!r} takes {dtypes} and {detail!r} to {dtype}")
        return self.latest()

    cdef int add(self, operation, cnp.dtype dtype, tuple arguments, detail) except -1:
        for step in arguments:
            if not 0 <= step < len(self.dtypes):
                raise ValueError(f"step {len(self.dtypes)} takes step {step}, which is not earlier")
        if not arguments and operation not in (Operation.LOAD, Operation.NEVER):
            raise ValueError(f"{operation!r} needs arguments")
        self.program.details.append(detail)
        bits = self.truth(operation, arguments, detail) if kind_of(dtype) == BOOL else None
        items = self.value(operation, dtype, arguments, detail) if bits is None else None
        self.dtypes.append(dtype)
        self.item_forms.append(items)
        self.bit_forms.append(bits)
        return 0


@cython.final
cdef class Program:
    """Steps of (operation, dtype, arguments, detail), some of which are outputs.

    A program holds no operands and never changes. Steps run in the order given; those after the
    condition are skipped where it has no hit. Labels are integers or bools. Further outputs are
    the `items` of some steps, and then the `masks` of where others are not zero.
    """

    def __cinit__(self, steps, condition, values, labels=None, items=(), masks=()):
        cdef Assembler assembler = Assembler(self)
        self.condition = self.values = self.labels = -1
        self.details = []
        # A guard's bits must come before the steps that it may skip.
        guards = {step[2][0] for step in steps if step[0] in GUARDED and step[2]}
        for position, (operation, dtype, arguments, detail) in enumerate(steps):
            assembler.add(operation, dtype, arguments, detail)
            if position in guards or position in masks:
                assembler.bits(position)
            if position in items:
                assembler.items(position)
            if position == condition:
                self.condition = assembler.bits(position)
        if values is not None and 0 <= values < len(assembler.dtypes):
            self.values = assembler.items(values)
        if (self.condition < 0, self.values < 0) != (condition is None, values is None):
            raise ValueError(f"the outputs, {condition} and {values}, must be steps")
        if labels is not None:
            if not 0 <= labels < len(assembler.dtypes):
                raise ValueError(f"the labels, {labels}, must be a step")
            if assembler.dtypes[labels].kind not in "biu":
                raise TypeError(f"labels cannot have dtype {assembler.dtypes[labels]}")
            self.labels = assembler.items(labels)
        if not all([0 <= step < len(assembler.dtypes) for step in (*items, *masks)]):
            raise ValueError(f"the outputs, {items} and {masks}, must be steps")
        further = [assembler.items(at) for at in items] + [assembler.bits(at) for at in masks]
        self.mark_outputs([self.values, self.labels, self.condition, *further])
        last_use, n_uses = self.count_uses()
        self.plan_skips(last_use, n_uses)
        self.plan_chains(n_uses)
        self.allocate_registers(last_use)
        self.survey()
        # One light step only waits for memory, which NumPy's loop does a little better, unless
        # that needs copies of a scalar.
        cdef Instruction* last = self.instructions + self.length - 1
        if self.cost == 1 and last.opcode == CALL_LOOP and not self.repeats_scalars:
            if last.detail.loop.action != leaf_table.ROOT:
                last.detail.loop.action = leaf_table.NO_ACTION

    def __dealloc__(self):
        PyMem_Free(self.instructions)
        PyMem_Free(self.outputs)

    cdef tuple count_uses(self):
        """For each instruction, the last one that takes it, and how many times it is taken."""
        cdef list last_use = list(range(self.length)), n_uses = [0] * self.length
        cdef Py_ssize_t index
        cdef int i
        for index in range(self.length):
            for i in range(self.instructions[index].n_arguments):
                last_use[self.instructions[index].arguments[i]] = index
                n_uses[self.instructions[index].arguments[i]] += 1
        return last_use, n_uses

    cdef void mark_outputs(self, list outputs) except *:
        cdef int output
        self.outputs = <Py_ssize_t*>PyMem_Malloc(len(outputs) * sizeof(Py_ssize_t))
        if self.outputs == NULL:
            raise MemoryError(f"cannot allocate room for {len(outputs)} outputs")
        self.n_outputs, self.may_stop = len(outputs), max(outputs) > self.condition
        for output in reversed(range(self.n_outputs)):
            self.outputs[output] = outputs[output]
            if self.outputs[output] >= 0:
                self.instructions[self.outputs[output]].output = output

    cdef void plan_skip(
        self, int guard, int last, bint needs_hit, list last_use, list n_uses
    ) except *:
        """Guard the instructions up to `last` that serve only it. Operands still open."""
        cdef int first = last + 1
        cdef Opcode opcode
        if n_uses[last] > 1:
            return
        while first - 1 > guard and last - first < LONGEST_SKIP:
            if self.instructions[first - 1].output >= 0:
                break
            opcode = self.instructions[first - 1].opcode
            if opcode == FAIL or (opcode != OPEN and first <= last and last_use[first - 1] > last):
                break
            first -= 1
        if first <= last:
            self.instructions[first].skip = Skip(last + 1 - first, guard, needs_hit)
        if needs_hit:
            self.plan_packing(guard, first, last, last_use)

    cdef void plan_packing(self, int guard, int first, int last, list last_use) except *:
        """Let the costly loops among these instructions run on the guard's hits alone."""
        cdef Instruction* instruction
        cdef int index
        for index in range(first, last + 1):
            instruction = self.instructions + index
            if instruction.opcode == CALL_LOOP and instruction.detail.loop.cost > 1:
                if instruction.needed_at < 0:
                    instruction.needed_at, self.packs = guard, True
                    if last_use[guard] <= index:  # no other result may take its register
                        last_use[guard] = self.length

    cdef void plan_skips(self, list last_use, list n_uses) except *:
        cdef Instruction* joint
        cdef const int* taken
        cdef Py_ssize_t index
        for index in range(self.length):
            joint = self.instructions + index
            taken = joint.arguments
            if joint.opcode == BLEND:
                self.plan_skip(taken[0], taken[1], True, last_use, n_uses)
                self.plan_skip(taken[0], taken[2], False, last_use, n_uses)
            elif joint.opcode == COMBINE and joint.detail.connective == leaf_table.AND:
                self.plan_skip(
                    min(taken[0], taken[1]), max(taken[0], taken[1]), True, last_use, n_uses
                )
        if self.condition >= 0:
            self.plan_packing(self.condition, self.condition + 1, self.length - 1, last_use)

    cdef void plan_chains(self, list n_uses) except *:
        """A chain is a run of arithmetic on one kind, that no skip enters or leaves."""
        cdef Instruction* instruction
        cdef Instruction* before = NULL
        cdef Py_ssize_t index, source, length = 0
        cdef set after_skips = set()
        for index in range(self.length):
            instruction = self.instructions + index
            if instruction.skip.length or index in after_skips:
                after_skips.add(index + instruction.skip.length)
                before = NULL
            if instruction.opcode == OPEN:
                continue
            if instruction.opcode != CALL_LOOP or not instruction.detail.loop.action:
                before = NULL
                continue
            instruction.held, instruction.is_stored, instruction.ends_chain = -1, True, True
            if before and before.kind == instruction.kind and length < LONGEST_CHAIN:
                source, before.ends_chain, length = before - self.instructions, False, length + 1
                if source in (instruction.arguments[0], instruction.arguments[1]):
                    instruction.held = instruction.arguments[0] != source
                    before.is_stored = n_uses[source] > 1 or before.output >= 0
            else:
                length = 1
            before = instruction

    cdef void allocate_registers(self, list last_use) except *:
        """A register is free after its last use. A result never shares one with its inputs."""
        cdef list free = []
        cdef Instruction* instruction
        cdef Py_ssize_t index, source
        cdef int i
        for index in range(self.length):
            instruction = self.instructions + index
            if instruction.skip.length:
                instruction.skip.guard = self.instructions[instruction.skip.guard].result
            if instruction.needed_at >= 0:
                instruction.needed_at = self.instructions[instruction.needed_at].result
            instruction.result = free.pop() if free else self.n_registers
            self.n_registers = max(self.n_registers, instruction.result + 1)
            for i in range(instruction.n_arguments):
                source = instruction.arguments[i]
                instruction.arguments[i] = self.instructions[source].result
                if last_use[source] == index:
                    last_use[source] = None
                    free.append(instruction.arguments[i])
            if last_use[index] == index:
                free.append(instruction.result)

    cdef void survey(self) noexcept:
        cdef Instruction* instruction
        cdef Py_ssize_t index
        for index in range(self.length):
            instruction = self.instructions + index
            instruction.input = self.n_opens
            self.widest = max(self.widest, instruction.width)
            self.n_opens += instruction.opcode == OPEN
            self.n_tests += instruction.opcode == TEST
            self.cost += instruction.opcode != OPEN
            if instruction.opcode == CALL_LOOP:
                self.cost += instruction.detail.loop.cost - 1
                if instruction.detail.loop.strides == FULL_ARRAYS and instruction.n_arguments > 1:
                    self.repeats_scalars = True
            if instruction.width and instruction.opcode != OPEN:
                self.has_temporaries |= instruction.output < 0
