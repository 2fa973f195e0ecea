"""Runs a Program over any box of its operands, and gives any of bits, values and labels.

Operands are opened once for the box: in place if they can be, and otherwise gathered. The
instructions then run on one strip of it after another, so that temporaries stay in the L1 cache.
Between instructions the next strip is prefetched, so that the memory works while they compute.
"""

cimport numpy as cnp
from cpython.exc cimport PyErr_Occurred
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memset

from ..engine.bits cimport bitmap_bytes, clear_tail
from ..engine.casts cimport kind_of
from ..engine.jobs cimport Job
from ..engine.leaf_table cimport NOT, leaves
from ..engine.memory cimport CACHE_LINE, claim, prefetch_later, subspan
from ..engine.schedule cimport whole_lines
from ..engine.system cimport shared_min
from ..engine.tiling cimport TiledSpace, tile_bytes
from ..engine.transfer cimport gather, has_pitch, in_place, load_first, locate, reads_in_place
from ..engine.views cimport as_words
from .instructions cimport compute_bits, compute_items, holding, items_of, repeat_first
from .loops cimport is_foreign
from .program cimport CALL_LOOP, CLEAR, COMBINE, FAIL, OPEN, TEST

from .operations import Operation

cnp.import_array()

cdef enum:
    # In units of tile_bytes, the most that all gathered operands take, and all registers.
    BUFFER_TILES = 32
    REGISTER_TILES = 16
    # Strips in a tile. Temporaries must fit in the L1 cache; tests alone write only bits.
    STRIPS_WITH_TEMPORARIES = 8
    STRIPS_OF_TESTS = 4
    # The most items times their cost in a tile, which keeps Ctrl-C prompt.
    MAX_TILE_WORK = 1 << 23
    # Up to this many tests go over a whole tile each, which lets them read several streams.
    FEW_TESTS = 3
    # An operand of fewer tiles than this is likely in a cache already.
    CACHED_TILES = 64
    # A core can have about this much on its way from memory. Asking for more would stall it.
    PREFETCH_BYTES = 32 * CACHE_LINE

cdef Instruction NO_HITS
NO_HITS.opcode = CLEAR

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
            if index == self.program.values:
                self.values_operand = self.inputs[n_inputs].operand
            if index == self.program.labels:
                self.labels_operand = self.inputs[n_inputs].operand
            n_inputs += 1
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

    cdef const char* values_after(self, const Box* box) noexcept nogil:
        """Where the values that follow a box lie, if they are one run of memory; else NULL."""
        cdef const Operand* operand = self.values_operand
        if operand == NULL or not has_pitch(operand, box, operand.width):
            return NULL
        if self.size * operand.width < CACHED_TILES * tile_bytes:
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
        cdef int n_strips = STRIPS_WITH_TEMPORARIES if program.has_temporaries else STRIPS_OF_TESTS
        cdef Py_ssize_t i, strip_bytes = tile_bytes // n_strips
        cdef Input* input
        self.strip_size = self.tile_size
        if program.has_temporaries or program.n_tests > FEW_TESTS:
            strip_bytes = min(strip_bytes, REGISTER_TILES * tile_bytes // program.n_registers)
            self.strip_size = min(max(strip_bytes // self.widest & ~63, 64), self.tile_size)
        self.register_bytes = bitmap_bytes(self.strip_size)
        if program.has_temporaries:
            # With no gap between two arrays, some of NumPy's loops take them to overlap.
            self.register_bytes = self.strip_size * self.widest + CACHE_LINE
        self.register_bytes = whole_lines(self.register_bytes)
        self.register_room = job.reserve(program.n_registers * self.register_bytes)
        self.spare = job.reserve(2 * self.register_bytes if program.repeats_scalars else 0)
        self.registers = job.reserve(program.n_registers * sizeof(Register))
        self.opened = job.reserve(program.n_opens * sizeof(Opened))
        self.words = job.reserve(bitmap_bytes(self.tile_size))
        for i in range(program.n_opens):
            input = self.inputs + i
            input.buffer = job.reserve(
                input.operand.width * (1 if input.is_single else self.tile_size) + CACHE_LINE // 4
            )

    cdef void start(self, char* scratch) noexcept nogil:
        cdef Span opened = claim(scratch, self.opened)
        memset(opened.data, 0, opened.n_bytes)

    cdef int raise_failure(self) except -1:
        if self.loop_errors:
            raise self.loop_errors[0]
        if self.failure >= 0:
            error, message = self.program.details[self.failure]
            raise error(message)
        return 0

    cdef Register open_input(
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

    cdef void open_tile(
        self, Py_ssize_t input, const Box* box, char* scratch, Span room
    ) noexcept nogil:
        """Open an input, and note what to prefetch. One that is gathered is read a tile at once."""
        cdef const Operand* operand = self.inputs[input].operand
        cdef Opened* opened = <Opened*>claim(scratch, self.opened).data + input
        cdef const char* start = locate(operand, box)
        opened.tile, opened.upcoming = self.open_input(input, box, scratch, room), NULL
        if self.strip_size < box.size and has_pitch(operand, box, operand.width):
            opened.upcoming = start + operand.width * (
                self.strip_size if opened.tile.span.data == start else box.size
            )

    cdef Span place_of(
        self, Py_ssize_t index, Py_ssize_t first, Py_ssize_t n, char* scratch, Span room
    ) noexcept nogil:
        """Where an instruction writes a strip: in an output, or else in its register."""
        cdef const Instruction* instruction = self.program.instructions + index
        cdef Py_ssize_t start = instruction.result * self.register_bytes
        if room.data:
            return subspan(room, first * instruction.width, n * instruction.width)
        if index == self.program.condition:
            return subspan(claim(scratch, self.words), first // 8, bitmap_bytes(n))
        return subspan(claim(scratch, self.register_room), start, self.register_bytes)

    cdef Span room_of(self, Py_ssize_t index, const Outputs* rooms) noexcept nogil:
        """The room for an instruction's items, if they are an output."""
        if index == self.program.values:
            return rooms.values
        if index == self.program.labels:
            return rooms.labels
        return Span(NULL, 0)

    cdef Outputs run(self, const Box* box, char* scratch, Outputs rooms) noexcept nogil:
        """Each output is in its room, or in an operand. One that is computed must have room."""
        if self.loop_errors is None:
            return self.run_strips(box, scratch, rooms)
        return self.run_watched(box, scratch, rooms)

    cdef Outputs run_watched(self, const Box* box, char* scratch, Outputs rooms) noexcept with gil:
        """Another library's loop may raise, and a worker needs a thread state to keep the error."""
        with nogil:
            rooms = self.run_strips(box, scratch, rooms)
        try:
            raise_pending()
        except BaseException as error:
            if not self.loop_errors:
                self.loop_errors.append(error)
        return rooms

    cdef Outputs run_strips(self, const Box* box, char* scratch, Outputs rooms) noexcept nogil:
        cdef Span spare = claim(scratch, self.spare)
        cdef Register* registers = <Register*>claim(scratch, self.registers).data
        cdef Opened* opened = <Opened*>claim(scratch, self.opened).data
        cdef Py_ssize_t first = 0, n_opened = 0, n, index, input, fetching, skip_to
        cdef const Instruction* instruction
        cdef const Instruction* step
        cdef Py_ssize_t last_output = max(self.program.values, self.program.labels)
        cdef Outputs outputs = rooms
        cdef Span room, place
        cdef Register* result
        while first < box.size:
            n, input, fetching, skip_to = min(self.strip_size, box.size - first), 0, 0, -1
            for index in range(self.program.length):
                instruction = self.program.instructions + index
                result = registers + instruction.result
                room = self.room_of(index, &rooms)
                if instruction.opcode == OPEN:
                    if input == n_opened:
                        self.open_tile(input, box, scratch, room)
                        if index == self.program.values:
                            outputs.values = opened[input].tile.span
                        elif index == self.program.labels:
                            outputs.labels = opened[input].tile.span
                        n_opened += 1
                    result[0] = open_strip(opened + input, first, n, index > skip_to)
                    input += 1
                    continue
                if index < skip_to:
                    continue
                fetching = prefetch_pending(opened, fetching, input, PREFETCH_BYTES)
                place = self.place_of(index, first, n, scratch, room)
                if instruction.opcode == FAIL:
                    if has_hit(registers + instruction.arguments[0]):
                        shared_min(&self.failure, instruction.detail.position)
                elif instruction.width:
                    result[0] = compute_items(instruction, registers, n, place, spare)
                    if result.n < n and room.data:
                        repeat_first(place, n, instruction.width)
                else:
                    step = &NO_HITS if index == skip_to else <Instruction*>instruction
                    result[0] = compute_bits(step, registers, n, place)
                    if last_output > index == self.program.condition:
                        if not has_hit(result):
                            break
                    elif instruction.skip and not has_hit(result):
                        skip_to = index + instruction.skip
            prefetch_pending(opened, fetching, input, PY_SSIZE_T_MAX)
            first += n
        if self.program.condition >= 0:
            clear_tail(self.last_bits(scratch), box.size)
        if self.program.labels == self.program.values:
            outputs.labels = outputs.values
        return outputs

    cdef Span values(self, const Box* box, char* scratch, Span room) noexcept nogil:
        """A box's values. If there is a condition, they hold only at the hits of `last_bits`."""
        room = subspan(room, 0, box.size * self.width)
        return self.run(box, scratch, Outputs(room, Span(NULL, 0))).values

    cdef uint64_t[::1] last_bits(self, char* scratch) noexcept nogil:
        return as_words(claim(scratch, self.words))

    cdef uint64_t[::1] bits(self, const Box* box, char* scratch) noexcept nogil:
        self.run(box, scratch, Outputs(Span(NULL, 0), Span(NULL, 0)))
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
        if test == NULL:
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
    Opened* opened, Py_ssize_t first, Py_ssize_t n, bint is_needed
) noexcept nogil:
    """If this strip is needed, the next one likely is."""
    cdef int width = opened.tile.width
    opened.pending = Span(NULL, 0)
    if opened.tile.n == 1:
        return opened.tile
    if opened.upcoming and is_needed:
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


cdef inline bint has_hit(const Register* bits) noexcept nogil:
    return leaves.first_bit(as_words(bits.span), 0, bits.n) >= 0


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
