"""Runs a Program over any box of its operands, and gives its outputs as items or bits.

Operands are opened once for the box: in place if they can be, and otherwise gathered. A box of long
rows that do not follow each other runs a row at a time, so that those are read in place too. The
instructions run on one strip after another, so that temporaries stay in the L1 cache. Meanwhile the
next strip is prefetched, so that the memory works while they compute.
"""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_Occurred
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memcmp, memset

from ..engine.bits cimport append_bits, bitmap_bytes, clear_tail, next_unlike
from ..engine.casts cimport kind_of
from ..engine.jobs cimport Job
from ..engine.leaf_table cimport NOT, leaves
from ..engine.memory cimport CACHE_LINE, claim, prefetch_later, subspan
from ..engine.schedule cimport whole_lines
from ..engine.space cimport first_row, next_row
from ..engine.system cimport shared_min
from ..engine.tiling cimport TiledSpace, tile_bytes
from ..engine.transfer cimport gather, has_pitch, in_place, load_first, locate, reads_in_place
from ..engine.views cimport as_words
from .chains cimport Chain, add_fetch, extend_chain, run_chain
from .instructions cimport (
    call_at_hits,
    compute_bits,
    compute_items,
    holding,
    items_of,
    repeat_first,
)
from .loops cimport MAX_ARGUMENTS, is_foreign
from .program cimport BLEND, CALL_LOOP, COMBINE, CONDITION, FAIL, LABELS, OPEN, TEST, VALUES, Skip

from .operations import Operation

cnp.import_array()

cdef enum:
    # In units of tile_bytes, the most that all gathered operands take, and all registers.
    BUFFER_TILES = 32
    REGISTER_TILES = 16
    # Strips in tile_bytes. A few temporaries must fit in the L1 cache.
    STRIPS = 4
    # A longer program gains more from starting each step half as often.
    SHORT_PROGRAM = 20
    # Gathering tile_bytes takes as long as starting this many instructions, and a row as long as
    # this many to start.
    STARTS_PER_TILE = 128
    ROW_STARTS = 16
    # The most items times their cost in a tile, which keeps Ctrl-C prompt.
    MAX_TILE_WORK = 1 << 23
    # Up to this many tests go over a whole tile each, which lets them read several streams.
    FEW_TESTS = 3
    # An operand of fewer tiles than this is likely in a cache already.
    CACHED_TILES = 64
    # What was read this many tiles ago is still in the L2 cache.
    NEAR_TILES = 2
    # One of this many likely comes from memory.
    UNCACHED_TILES = 512
    # A core can have about this much on its way from memory. Asking for more would stall it.
    PREFETCH_BYTES = 32 * CACHE_LINE

cdef Span NO_ROOM = Span(NULL, 0)

# For a plain array of each kind, the programs that give its hits and its values.
cdef dict BARE_PROGRAMS = {}


cdef Program bare_program(cnp.dtype dtype, bint wants_values):
    """An entry is never replaced, since without the GIL another thread may be reading it."""
    key = 2 * kind_of(dtype) + wants_values
    program = BARE_PROGRAMS.get(key)
    if program is None:
        outputs = (None, 0) if wants_values else (0, None)
        program = BARE_PROGRAMS.setdefault(key, Program([(Operation.LOAD, dtype, (), 0)], *outputs))
    return program


@cython.no_gc
cdef class Evaluator(Scan):
    def __dealloc__(self):
        PyMem_Free(self.inputs)

    cdef int bind(self, object source, bint wants_values, int n_results) except -1:
        """Lay a source's operands over its shape, and leave room for some results."""
        cdef const Instruction* instruction
        cdef Py_ssize_t index, n_inputs = 0
        cdef cnp.ndarray array = None
        cdef tuple operands = None
        if cnp.PyArray_Check(source):
            array = source
            self.program = bare_program(array.descr, wants_values)
            self.open_like(array, 1 + n_results)
        else:
            program, operands, shape = <tuple?>source
            self.program = <Program?>program
            self.open_shape(<tuple?>shape, self.program.n_opens + n_results)
        self.inputs = <Input*>PyMem_Malloc(self.program.n_opens * sizeof(Input))
        if self.inputs == NULL:
            raise MemoryError(f"cannot allocate room for {self.program.n_opens} operands")
        for index in range(self.program.length):
            instruction = self.program.instructions + index
            if instruction.opcode == CALL_LOOP and is_foreign(&instruction.detail.loop):
                self.loop_errors = []
            if instruction.opcode != OPEN:
                continue
            if operands is not None:
                if not 0 <= instruction.detail.position < len(operands):
                    raise ValueError(f"there is no operand {instruction.detail.position}")
                array = <cnp.ndarray?>operands[instruction.detail.position]
            self.inputs[n_inputs].operand = self.add(array)
            self.inputs[n_inputs].is_single = cnp.PyArray_SIZE(array) == 1
            if self.inputs[n_inputs].operand.cast.source != instruction.kind:
                raise TypeError(f"an operand of dtype {array.descr} does not suit its program")
            n_inputs += 1
        self.values_operand, self.labels_operand = self.operand_of(VALUES), self.operand_of(LABELS)
        if self.program.values >= 0:
            instruction = self.program.instructions + self.program.values
            self.kind, self.width = instruction.kind, instruction.width
        if self.program.labels >= 0:
            instruction = self.program.instructions + self.program.labels
            self.label_kind, self.label_width = instruction.kind, instruction.width
        self.widest = max(self.widest, self.program.widest)
        self.failure = -1
        return 0

    cdef const Operand* bare_operand(self) noexcept nogil:
        """The operand whose items are the values, if the program does nothing else."""
        return self.inputs[0].operand if self.program.length == 1 else NULL

    @cython.final
    cdef inline bint is_cached(self, const Operand* operand) noexcept nogil:
        cdef Py_ssize_t n_items = 1
        cdef int axis
        for axis in range(self.ndim):
            n_items *= self.shape[axis] if operand.strides[axis] else 1
        return n_items < CACHED_TILES * tile_bytes // operand.width

    @cython.final
    cdef const Instruction* giver(self, int output) noexcept nogil:
        """The instruction that gives an output, or NULL if the program has no such."""
        if not 0 <= output < self.program.n_outputs or self.program.outputs[output] < 0:
            return NULL
        return self.program.instructions + self.program.outputs[output]

    @cython.final
    cdef const Operand* operand_of(self, int output) noexcept nogil:
        """The operand, if an output is simply its items; else NULL."""
        cdef const Instruction* giver = self.giver(output)
        return self.inputs[giver.input].operand if giver != NULL and giver.opcode == OPEN else NULL

    @cython.final
    cdef bint is_in_place(self, int output, const Box* box) noexcept nogil:
        """Whether an output's items in a box are read where they lie in an operand."""
        return self.operand_of(output) != NULL and reads_in_place(self.operand_of(output), box)

    cdef const char* items_after(self, const Operand* operand, const Box* box) noexcept nogil:
        """Where the items after a box lie, if they are one run of memory and in no cache."""
        cdef Py_ssize_t last = 0
        cdef int axis
        if operand == NULL or self.is_cached(operand):
            return NULL
        for axis in range(box.ndim):  # in any order, as short lanes are turned sideways
            last += (box.extent[axis] - 1) * operand.strides[axis]
        if last != (box.size - 1) * operand.width:
            return NULL
        return locate(operand, box) + box.size * operand.width

    cdef Py_ssize_t items_in(self, Py_ssize_t n_bytes) noexcept:
        cdef Py_ssize_t i, most, gathered_bytes = 1
        for i in range(self.program.n_opens):
            gathered_bytes += 0 if self.inputs[i].is_single else self.inputs[i].operand.width
        most = BUFFER_TILES * tile_bytes // gathered_bytes
        most = min(most, MAX_TILE_WORK // (self.program.n_opens + self.program.cost))
        return min(n_bytes // self.widest, max(most, 64))

    cdef Py_ssize_t tile_cost(self) noexcept:
        return TiledSpace.tile_cost(self) + self.tile_size * self.steps_cost()

    cdef Py_ssize_t steps_cost(self) noexcept:
        """The work of computing one item, in bytes moved."""
        return self.widest * (self.program.cost // 3)

    cdef void reserve(self, Job job) noexcept:
        cdef Program program = self.program
        cdef Py_ssize_t i, strip_bytes = tile_bytes // STRIPS
        cdef bint repeats = program.repeats_scalars and self.broadcasts()
        cdef bint has_temporaries = program.has_temporaries or program.packs or repeats
        cdef Input* input
        # NumPy's loops cannot prefetch, so memory idles through them. Shorter strips, with some
        # prefetches before each step, then take a tenth less time.
        self.fetches_between_steps = self.reads_memory_after_loop()
        if self.fetches_between_steps:
            strip_bytes //= 2
        if program.length > SHORT_PROGRAM:
            strip_bytes *= 2
        self.strip_size, self.by_rows = self.tile_size, self.suits_rows()
        if has_temporaries or program.n_tests > FEW_TESTS:
            strip_bytes = min(strip_bytes, REGISTER_TILES * tile_bytes // program.n_registers)
            self.strip_size = min(max(strip_bytes // self.widest & ~63, 64), self.tile_size)
        self.register_bytes = bitmap_bytes(self.strip_size)
        if has_temporaries:
            # With no gap between two arrays, some of NumPy's loops take them to overlap.
            self.register_bytes = self.strip_size * self.widest + CACHE_LINE
        self.register_bytes = whole_lines(self.register_bytes)
        self.register_room = job.reserve(program.n_registers * self.register_bytes)
        self.spare = job.reserve(2 * self.register_bytes if repeats else 0)
        self.packed = job.reserve((MAX_ARGUMENTS + 1) * self.register_bytes * program.packs)
        self.registers = job.reserve(program.n_registers * sizeof(Register))
        self.opened = job.reserve(program.n_opens * sizeof(Opened))
        self.words = job.reserve(bitmap_bytes(self.tile_size))
        self.rooms = job.reserve(program.n_outputs * sizeof(Span))
        for i in range(program.n_opens):
            input = self.inputs + i
            input.prefetches = not (
                self.is_cached(input.operand) or self.trails_another(input.operand)
            )
            input.buffer = job.reserve(
                input.operand.width * (1 if input.is_single else self.tile_size) + CACHE_LINE // 4
            )

    cdef void start(self, char* scratch) noexcept nogil:
        cdef Span opened = claim(scratch, self.opened), rooms = claim(scratch, self.rooms)
        memset(opened.data, 0, opened.n_bytes)
        memset(rooms.data, 0, rooms.n_bytes)
        self.offer(CONDITION, claim(scratch, self.words), scratch)

    cdef int raise_failure(self) except -1:
        if self.loop_errors:
            raise self.loop_errors.pop()  # or its traceback could hold this object in a cycle
        if self.failure >= 0:
            error, message = self.program.details[self.failure]
            raise error(message)
        return 0

    cdef bint trails_another(self, const Operand* operand) noexcept:
        """Whether it reads what another operand has just read, as the slices of a stencil do."""
        cdef const Operand* other
        cdef Py_ssize_t input
        for input in range(self.program.n_opens):
            other = self.inputs[input].operand
            if 0 < other.data - operand.data <= NEAR_TILES * tile_bytes:
                if memcmp(other.strides, operand.strides, self.ndim * sizeof(Py_ssize_t)) == 0:
                    return True
        return False

    cdef bint broadcasts(self) noexcept:
        """Whether some operand may be a scalar over a box of several items."""
        cdef Py_ssize_t input
        cdef int axis
        for input in range(self.program.n_opens):
            for axis in range(self.ndim):
                if self.inputs[input].operand.strides[axis] == 0:
                    return True
        return False

    cdef bint selects_rows(self) noexcept:
        """Whether there is a condition, and it is the same all along the last axis."""
        cdef Py_ssize_t index, input = 0
        for index in range(self.program.condition):
            if self.program.instructions[index].opcode == OPEN:
                if self.inputs[input].operand.strides[self.ndim - 1]:
                    return False
                input += 1
        return self.program.condition >= 0

    cdef bint reads_memory_after_loop(self) noexcept:
        """Whether an operand that no cache holds is opened after a step that is NumPy's loop."""
        cdef const Instruction* instruction
        cdef Py_ssize_t index, input = 0
        cdef bint has_looped = False
        if self.size * self.widest < UNCACHED_TILES * tile_bytes:
            return False
        for index in range(self.program.length):
            instruction = self.program.instructions + index
            if instruction.opcode == OPEN:
                if has_looped and not self.inputs[input].is_single:
                    return True
                input += 1
            elif instruction.opcode == CALL_LOOP and not instruction.detail.loop.action:
                has_looped = True
        return False

    cdef bint suits_rows(self) noexcept:
        """Whether rows of a tile can be read and written where they lie, and that spares enough."""
        cdef Py_ssize_t gathered_bytes = 0  # for each item
        cdef const Operand* operand
        cdef int i, last = self.ndim - 1
        cdef Box tile
        if self.n_tiles == 0 or self.extent[last] == self.tile_size or self.program.cost == 0:
            return False
        self.tile(0, &tile)
        for i in range(self.n_operands):
            operand = self.operands + i
            if operand.passive or has_pitch(operand, &tile, 0):
                continue
            if operand.strides[last] == 0:
                gathered_bytes += operand.width
            elif operand.strides[last] != operand.width or operand.swapped or not operand.aligned:
                return False
            elif operand.strides[last - 1] and not reads_in_place(operand, &tile):
                gathered_bytes += operand.width  # but a row that all share is gathered only once
        return (
            gathered_bytes * self.extent[last] * STARTS_PER_TILE
            >= tile_bytes * (ROW_STARTS + self.program.length)
        )

    @cython.final
    cdef inline Register open_input(
        self, Py_ssize_t input, const Box* box, char* scratch, Span room
    ) noexcept nogil:
        """An input's items in a box. If there is `room`, they are an output, and go there."""
        cdef const Operand* operand = self.inputs[input].operand
        cdef Opened* opened = <Opened*>claim(scratch, self.opened).data + input
        cdef Span buffer = claim(scratch, self.inputs[input].buffer)
        if reads_in_place(operand, box):
            return holding(in_place(operand, box), box.size, operand.width)
        if room.data:
            return holding(gather(operand, box, room), box.size, operand.width)
        if has_pitch(operand, box, 0):
            opened.gathered_from = NULL
            return holding(load_first(operand, box, buffer), 1, operand.width)
        # A row that broadcasts over many tiles is gathered for the first of them alone.
        if opened.gathered_from != locate(operand, box) or not self.is_whole_tile(box):
            gather(operand, box, buffer)
            opened.gathered_from = locate(operand, box) if self.is_whole_tile(box) else NULL
        return holding(subspan(buffer, 0, box.size * operand.width), box.size, operand.width)

    @cython.final
    cdef inline void open_tile(
        self, Py_ssize_t input, const Box* box, char* scratch, Span room, const char* overwritten
    ) noexcept nogil:
        """Open an input, and note what to prefetch. One that is gathered is read a tile at once.

        One that a choice overwrites may be left as it is, and then need not be read.
        """
        cdef const Operand* operand = self.inputs[input].operand
        cdef Opened* opened = <Opened*>claim(scratch, self.opened).data + input
        cdef const char* start
        opened.tile, opened.upcoming = self.open_input(input, box, scratch, room), NULL
        opened.runs_on = False
        if not (self.inputs[input].prefetches and has_pitch(operand, box, operand.width)):
            return
        start = locate(operand, box)
        if start == overwritten:
            return
        if self.by_rows and box.size == box.extent[box.ndim - 1]:
            opened.upcoming = start + operand.strides[box.ndim - 2]
        elif self.strip_size < box.size:
            opened.runs_on = opened.tile.span.data == start
            opened.upcoming = start + operand.width * (
                self.strip_size if opened.runs_on else box.size
            )

    @cython.final
    cdef void offer(self, int output, Span room, char* scratch) noexcept nogil:
        """Say where an output is to go from now on. Each needs a room before `run`."""
        cdef const Instruction* giver = self.giver(output)
        if giver:
            (<Span*>claim(scratch, self.rooms).data)[giver.output] = room

    cdef void run(self, const Box* box, char* scratch) noexcept nogil:
        """Compute all outputs. If there is a condition, they hold only at its hits."""
        self.run_until(self.program.length, box, scratch)

    cdef void run_until(self, Py_ssize_t stop, const Box* box, char* scratch) noexcept nogil:
        """Run the instructions before `stop`."""
        cdef const Instruction* giver
        cdef int output
        if self.loop_errors is None:
            self.run_rows(stop, box, scratch)
        else:
            self.run_watched(stop, box, scratch)
        for output in range(CONDITION, self.program.n_outputs):
            giver = self.giver(output)
            if giver != NULL and not giver.width:
                clear_tail(self.last_mask(output, scratch), box.size)

    cdef void run_watched(self, Py_ssize_t stop, const Box* box, char* scratch) noexcept with gil:
        """Another library's loop may raise, and a worker needs a thread state to keep the error."""
        with nogil:
            self.run_rows(stop, box, scratch)
        try:
            raise_pending()
        except BaseException as error:
            if not self.loop_errors:
                self.loop_errors.append(error)

    cdef bint runs_by_rows(self, const Box* box) noexcept nogil:
        cdef int output
        if not self.by_rows or box.extent[box.ndim - 1] in (1, box.size):
            return False
        # An output must be packed, so such an operand is gathered in any case.
        for output in range(self.program.n_outputs):
            if self.operand_of(output) != NULL and not self.is_in_place(output, box):
                return False
        return True

    cdef void run_rows(self, Py_ssize_t stop, const Box* box, char* scratch) noexcept nogil:
        cdef Py_ssize_t offset = 0
        cdef Box row
        if not self.runs_by_rows(box):
            self.run_strips(stop, box, 0, scratch)
            return
        first_row(box, &row)
        while offset < box.size:
            self.run_strips(stop, &row, offset, scratch)
            offset += row.size
            next_row(box, &row)

    cdef void run_strips(
        self, Py_ssize_t stop, const Box* box, Py_ssize_t offset, char* scratch
    ) noexcept nogil:
        """What is computed goes to the rooms, from item `offset` on."""
        cdef const Span* rooms = <Span*>claim(scratch, self.rooms).data
        cdef Span spare = claim(scratch, self.spare)
        cdef Span register_room = claim(scratch, self.register_room)
        cdef Register* registers = <Register*>claim(scratch, self.registers).data
        cdef Opened* opened = <Opened*>claim(scratch, self.opened).data
        cdef Py_ssize_t first = 0, n_opened = 0, n, index, input, fetching, skip_to, at
        cdef Py_ssize_t condition = self.program.condition
        cdef bint stops = self.program.may_stop
        cdef bint chains = self.loop_errors is None
        cdef const Instruction* instructions = self.program.instructions
        cdef const Instruction* instruction
        cdef Span room, place
        cdef Register* result
        cdef Chain chain
        cdef const char* overwritten = NULL
        if instructions[stop - 1].opcode == BLEND:
            overwritten = rooms[VALUES].data
        chain.n_links = 0
        while first < box.size:
            n, input, fetching, skip_to = min(self.strip_size, box.size - first), 0, 0, 0
            at = offset + first
            for index in range(stop):
                instruction = instructions + index
                result = registers + instruction.result
                if instruction.skip.length and index >= skip_to:
                    if not is_needed(&instruction.skip, registers):
                        skip_to = index + instruction.skip.length
                room = rooms[instruction.output] if instruction.output >= 0 else NO_ROOM
                if instruction.opcode == OPEN:
                    if input == n_opened:
                        self.open_tile(input, box, scratch, room, overwritten)
                        n_opened += 1
                    result[0] = open_strip(opened + input, first, n, index >= skip_to)
                    input += 1
                    continue
                if room.data and instruction.width:
                    place = subspan(room, at * instruction.width, n * instruction.width)
                elif room.data and at & 63 == 0:
                    place = subspan(room, at // 8, bitmap_bytes(n))
                else:
                    place = subspan(
                        register_room, instruction.result * self.register_bytes, self.register_bytes
                    )
                if index < skip_to:  # any items will do, as none is chosen
                    result[0] = holding(place, 1 if instruction.width else n, instruction.width)
                    continue
                if instruction.opcode == CALL_LOOP and instruction.detail.loop.action and chains:
                    result[0] = extend_chain(&chain, instruction, registers, n, place)
                    if instruction.ends_chain:
                        if self.fetches_between_steps:
                            fetching = prefetch_pending(opened, fetching, input, PREFETCH_BYTES)
                        else:
                            fetching = fetch_in_chain(&chain, result, opened, fetching, input)
                        run_chain(&chain, result)
                    continue
                fetching = prefetch_pending(opened, fetching, input, PREFETCH_BYTES)
                if instruction.needed_at >= 0 and call_at_hits(
                    instruction, registers, n, place, claim(scratch, self.packed), spare
                ):
                    result[0] = holding(place, n, instruction.width)
                elif instruction.width:
                    result[0] = compute_items(instruction, registers, n, place, spare)
                    if result.n < n and room.data:
                        repeat_first(place, n, instruction.width)
                elif instruction.opcode == FAIL:
                    if has_hit(registers + instruction.arguments[0]):
                        shared_min(&self.failure, instruction.detail.position)
                else:
                    result[0] = compute_bits(instruction, registers, n, place)
                    if room.data and at & 63:
                        append_bits(as_words(room), at, as_words(result.span), n)
                    if index == condition and stops and not has_hit(result):
                        break
            prefetch_pending(opened, fetching, input, PY_SSIZE_T_MAX)
            first += n

    @cython.final
    cdef Span last_items(self, int output, const Box* box, char* scratch) noexcept nogil:
        """Of the box that has just run: in their room, or in an operand. None has no bytes."""
        cdef const Instruction* giver = self.giver(output)
        if giver == NULL:
            return NO_ROOM
        if self.is_in_place(output, box):
            return in_place(self.operand_of(output), box)
        cdef Span room = (<Span*>claim(scratch, self.rooms).data)[giver.output]
        return subspan(room, 0, box.size * giver.width)

    @cython.final
    cdef uint64_t[::1] last_mask(self, int output, char* scratch) noexcept nogil:
        """Likewise an output's bits, or no words."""
        cdef const Instruction* giver = self.giver(output)
        cdef const Span* rooms = <Span*>claim(scratch, self.rooms).data
        return as_words(rooms[giver.output] if giver else NO_ROOM)

    cdef Span values(self, const Box* box, char* scratch, Span room) noexcept nogil:
        """A box's values. If there is a condition, they hold only at the hits of `last_bits`."""
        self.offer(VALUES, subspan(room, 0, box.size * self.width), scratch)
        self.run(box, scratch)
        return self.last_items(VALUES, box, scratch)

    cdef uint64_t[::1] last_bits(self, char* scratch) noexcept nogil:
        return as_words(claim(scratch, self.words))

    cdef uint64_t[::1] bits(self, const Box* box, char* scratch) noexcept nogil:
        cdef Py_ssize_t stop = self.program.length
        if self.program.values >= 0 or self.program.labels >= 0:
            stop = self.program.condition + 1
            self.offer(VALUES, NO_ROOM, scratch)
            self.offer(LABELS, NO_ROOM, scratch)
        self.run_until(stop, box, scratch)
        return self.last_bits(scratch)

    cdef const Instruction* only_test(self) noexcept nogil:
        """The test, if the program is one test of its operands, or the negation of that."""
        cdef const Instruction* test = self.program.instructions + self.program.n_opens
        cdef Py_ssize_t n_left = self.program.length - self.program.n_opens
        if self.program.condition + 1 != self.program.length or test.opcode != TEST:
            return NULL
        if n_left == 2 and test[1].opcode == COMBINE and test[1].detail.connective == NOT:
            return test
        return test if n_left == 1 else NULL

    cdef Py_ssize_t count(self, const Box* box, char* scratch) noexcept nogil:
        cdef const Instruction* test = self.only_test()
        cdef Register* registers = <Register*>claim(scratch, self.registers).data
        cdef Py_ssize_t input, n_true
        if test == NULL or self.by_rows:
            return Scan.count(self, box, scratch)
        for input in range(self.program.n_opens):
            registers[self.program.instructions[input].result] = self.open_input(
                input, box, scratch, Span(NULL, 0)
            )
        n_true = leaves.count_truths[test.kind](
            test.detail.predicate,
            items_of(registers + test.arguments[0]),
            items_of(registers + test.arguments[test.n_arguments - 1]),
            box.size,
        )
        return n_true if self.program.condition == self.program.n_opens else box.size - n_true

    cdef bint rules_out(self, const Box* box, char* scratch) noexcept nogil:
        cdef const Operand* operand
        cdef Py_ssize_t input
        if self.only_test() == NULL:
            return False
        for input in range(self.program.n_opens):
            operand = self.inputs[input].operand
            if not (has_pitch(operand, box, 0) or reads_in_place(operand, box)):
                return False
        return self.count(box, scratch) == 0


cdef int raise_pending() except -1:
    return -1 if PyErr_Occurred() else 0


cdef inline Register open_strip(
    Opened* opened, Py_ssize_t first, Py_ssize_t n, bint prefetches
) noexcept nogil:
    """If this strip is needed, the next one likely is."""
    cdef int width = opened.tile.width
    opened.pending = Span(NULL, 0)
    if opened.tile.n == 1:
        return opened.tile
    if opened.upcoming and prefetches:
        opened.pending = Span(<char*>opened.upcoming + first * width, n * width)
    return holding(subspan(opened.tile.span, first * width, n * width), n, width)


cdef inline Py_ssize_t prefetch_pending(
    Opened* opened, Py_ssize_t input, Py_ssize_t stop, Py_ssize_t most
) noexcept nogil:
    """Ask for at most so many bytes of the inputs before `stop`. Returns where to go on."""
    cdef Py_ssize_t n_bytes
    cdef Span* pending
    while input < stop and most:
        pending = &opened[input].pending
        n_bytes = min(pending.n_bytes, most)
        prefetch_later(pending.data, n_bytes)
        pending[0] = Span(pending.data + n_bytes, pending.n_bytes - n_bytes)
        input, most = input + (pending.n_bytes == 0), most - n_bytes
    return input


cdef inline Py_ssize_t fetch_in_chain(
    Chain* chain, const Register* result, Opened* opened, Py_ssize_t input, Py_ssize_t stop
) noexcept nogil:
    """As `prefetch_pending`, for all that a chain can ask for while it runs."""
    cdef Span pending
    while input < stop:
        pending = opened[input].pending
        if opened[input].runs_on:  # a chain fetches into the L1 cache, where a shorter lead is best
            pending.data -= pending.n_bytes // 2
        if pending.n_bytes and not add_fetch(chain, pending, result):
            break
        input += 1
    return input


cdef inline bint has_hit(const Register* bits) noexcept nogil:
    return leaves.first_bit(as_words(bits.span), 0, bits.n) >= 0


cdef inline bint is_needed(const Skip* skip, const Register* registers) noexcept nogil:
    cdef const Register* bits = registers + skip.guard
    if skip.needs_hit:
        return has_hit(bits)
    return next_unlike(as_words(bits.span), 0, bits.n, ~(<uint64_t>0)) < bits.n


cdef Evaluator condition_of(object source, int n_results=0):
    """The scan of a source's hits."""
    cdef Evaluator evaluator = Evaluator.__new__(Evaluator)
    evaluator.bind(source, False, n_results)
    if evaluator.program.condition < 0:
        raise ValueError("the program gives no condition")
    if evaluator.program.values >= 0 or evaluator.program.labels >= 0:
        raise ValueError("the program gives values or labels, which nothing would take")
    return evaluator


cdef Evaluator values_of(object source, int n_results=0):
    cdef Evaluator evaluator = Evaluator.__new__(Evaluator)
    evaluator.bind(source, True, n_results)
    if evaluator.program.values < 0:
        raise ValueError("the program gives no values")
    if evaluator.program.labels >= 0:
        raise ValueError("the program gives labels, which nothing would take")
    return evaluator


cdef Evaluator labels_of(object source, int n_results=0):
    """The scan of a source's labels, and of its values and condition if it has them."""
    cdef Evaluator evaluator = Evaluator.__new__(Evaluator)
    evaluator.bind(source, True, n_results)
    if evaluator.program.labels < 0:
        raise ValueError("the program gives no labels")
    return evaluator


cdef Evaluator outputs_of(object source, int n_results):
    """The scan of whatever outputs a source has."""
    cdef Evaluator evaluator = Evaluator.__new__(Evaluator)
    evaluator.bind(source, True, n_results)
    return evaluator
