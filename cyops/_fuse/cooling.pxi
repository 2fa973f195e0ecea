# Cold code: a function or a loop in which cyops takes no step runs a plain copy of itself.
#
# It does so for a short rest at a time. Then one fused turn finds out whether that still holds.

cdef extern from *:
    """
    static _Thread_local int64_t n_asked, last_taken;
    static _Thread_local int n_idle;
    #define next_of(iterator) Py_TYPE(iterator)->tp_iternext(iterator)
    #define owned(item) (item)
    #define raise_any_error() ((void)0)
    """
    # This thread's questions and turns; their number when a step was last taken; and how many
    # that were not trivial have come since.
    int64_t n_asked, last_taken
    int n_idle
    # A new reference, or NULL at the end or after an error. `next` would slow a plain turn.
    PyObject* next_of(PyObject* iterator)
    object owned(PyObject* item)
    void raise_any_error() except *
    PyTypeObject* Py_TYPE(PyObject* value)
    PyTypeObject PyTuple_Type

ctypedef struct Rest:
    double started, checked  # by the clock
    int n_turns, n_unchecked  # so far, and until the next look at the clock
    int stride

cdef int PATIENCE = costs.PATIENCE, COLD_CALLS = costs.COLD_CALLS
cdef int64_t COLD_QUESTIONS = costs.COLD_QUESTIONS
cdef int64_t WAITING_QUESTIONS = costs.WAITING_QUESTIONS
cdef int REST_TURNS = costs.REST_TURNS
cdef double REST_SECONDS = costs.REST_SECONDS, CHECK_SECONDS = costs.CHECK_SECONDS
cdef int64_t n_holding_off = 0
cdef object END = object()


def set_cooling(int64_t n_questions, int n_calls, int n_turns):
    """For tests: how soon code goes cold, and for how long. It gives the earlier settings."""
    global COLD_QUESTIONS, COLD_CALLS, REST_TURNS
    earlier = COLD_QUESTIONS, COLD_CALLS, REST_TURNS
    COLD_QUESTIONS, COLD_CALLS, REST_TURNS = n_questions, n_calls, n_turns
    return earlier


def hold_off(int change):
    """While the changes add up to more than 0, each fused function runs its plain copy."""
    shared_add(&n_holding_off, change)


cpdef void note_taken() noexcept:
    """A step has been worth asking about, so the code around it stays fused."""
    global last_taken, n_idle
    last_taken, n_idle = n_asked, 0


cdef bint loses_patience() noexcept:
    """Count one more question that has deferred nothing."""
    global n_idle
    n_idle = 0 if n_idle == PATIENCE else n_idle + 1
    return n_idle == 0


cdef Rest new_rest() noexcept:
    cdef double now = perf_counter()
    return Rest(now, now, 0, 0, 1)


cdef inline bint goes_on(Rest* rest) noexcept:
    """Whether another turn is plain."""
    rest.n_unchecked -= 1
    return rest.n_unchecked > 0 or has_time_left(rest)


cdef bint has_time_left(Rest* rest) noexcept:
    """Turns on large arrays are slow, and so soon end a rest. Quick ones rarely read the clock."""
    cdef double now = perf_counter()
    rest.n_unchecked = 0
    if rest.n_turns >= REST_TURNS or now > rest.started + REST_SECONDS:
        return False
    if rest.n_turns and now < rest.checked + CHECK_SECONDS:
        rest.stride *= 2
    rest.checked, rest.n_unchecked, rest.n_turns = now, rest.stride, rest.n_turns + rest.stride
    return True


cdef inline bint may_be_large(PyObject* item) noexcept:
    """Whether it is an array, or a tuple with one, as `zip` gives."""
    cdef Py_ssize_t at
    if Py_TYPE(item) == &PyTuple_Type:
        for at in range(min(PyTuple_GET_SIZE(<object>item), 4)):
            if Py_TYPE(PyTuple_GET_ITEM(<object>item, at)) == <PyTypeObject*>ndarray:
                return True
    return Py_TYPE(item) == <PyTypeObject*>ndarray


cdef class Warmth(Sizes):
    """Of a function. Threads share it without a lock, since it decides only the speed."""

    cdef int n_idle_calls  # in a row, in which no step was taken
    cdef int64_t n_running  # fused calls
    cdef int64_t entered_at  # `n_asked` at the start of the latest one
    cdef int64_t* entered_on  # that counter, which tells the thread
    cdef Rest rest

    @cython.final
    cdef inline int notice(self, object argument) except -1:
        """A large one makes it warm, unless it is calling itself, as a search does."""
        if self.holds_large(argument, 2):
            if not (shared_load(&self.n_running) and self.entered_on == &n_asked):
                self.n_idle_calls = 0
        return 0

    @cython.final
    cdef inline bint is_cold(self) noexcept:
        return self.n_idle_calls >= COLD_CALLS and goes_on(&self.rest)

    @cython.final
    cdef bint is_cold_for(self, tuple arguments) except -1:
        """Of a twin. It reads the clock each time, since a cold caller asks only once in a rest."""
        for argument in arguments:
            self.notice(argument)
        self.rest.n_unchecked = 0
        return self.is_cold()

    @cython.final
    cdef void note_entry(self) noexcept:
        self.entered_at, self.entered_on = n_asked, &n_asked
        shared_add(&self.n_running, 1)

    @cython.final
    cdef void note_exit(self) noexcept:
        shared_add(&self.n_running, -1)
        self.n_idle_calls = 0 if last_taken > self.entered_at else min(self.n_idle_calls + 1, 2**30)
        if self.n_idle_calls >= COLD_CALLS:
            self.rest = new_rest()


@cython.final
cdef class Loop:
    """A loop, which runs in stretches of turns: fused ones and plain ones by turns."""

    cdef Gate gate
    cdef bint always_acts  # binding its target may run code, or be seen by another thread
    cdef bint has_placeholders  # or may have, in its function's variables
    cdef bint is_statement  # a `for`, which is told after each stretch whether another comes
    cdef bint was_cold  # and has taken no step since, so a later run need not wait as long

    def __cinit__(self, Gate gate not None, always_acts, has_placeholders, is_statement):
        self.gate, self.always_acts = gate, always_acts
        self.has_placeholders, self.is_statement = has_placeholders, is_statement

    def __reduce__(self):
        return Loop, (self.gate, self.always_acts, self.has_placeholders, self.is_statement)

    def over(self, value):
        """For each stretch, whether it is fused, and its turns."""
        value = self.gate.materialised(value)
        cdef bint acts = self.always_acts or not (is_builtin(value) or is_plain_array(value))
        if acts:
            self.gate.settle()
        return Turns.stretches(self, iter(value), acts)

    def forever(self):
        """The same for a `while`, whose turns are empty tuples."""
        return Turns.stretches(self, repeat(()), False)


@cython.final
cdef class Turns:
    """One run of a loop. As an iterator it stops at the end of each stretch."""

    cdef Loop loop
    cdef object iterator  # None once it is exhausted
    cdef object large_item  # which has ended a rest, and is the next turn's
    cdef bint acts, is_cold
    cdef bint ignores_items  # since a large one has led to no step
    cdef int n_due  # fused turns, before the stretch may end
    cdef int64_t idle_since
    cdef Rest rest

    @staticmethod
    cdef object stretches(Loop loop, object iterator, bint acts):
        cdef Turns turns = Turns.__new__(Turns)
        turns.loop, turns.iterator, turns.acts, turns.large_item = loop, iterator, acts, END
        turns.n_due, turns.idle_since = 2, n_asked
        return iter(turns.next_stretch, None)

    def __del__(self):
        """A loop that is left early closes its generator, which may write or free an array."""
        if self.acts and self.loop.is_statement and self.iterator is not None:
            self.loop.gate.settle()

    def next_stretch(self):
        if self.iterator is None:
            return None
        if self.is_cold:
            self.rest = new_rest()
            if self.loop.has_placeholders:
                put_values_in(self.loop.gate)
        return not self.is_cold, self

    def __iter__(self):
        return self

    def __next__(self):
        cdef PyObject* item = NULL
        if self.is_cold and goes_on(&self.rest):  # all that a plain turn usually needs
            item = next_of(<PyObject*>self.iterator)
            if item != NULL and (not may_be_large(item) or self.ignores_items):
                return owned(item)
        result = self.other_turn(item)
        if result is END:
            raise StopIteration
        return result

    cdef object other_turn(self, PyObject* taken):
        if not self.is_cold:
            item = self.fused_turn()
        elif self.rest.n_unchecked <= 0:
            item = END
        else:
            item = self.checked(taken)
            if not self.ignores_items and self.loop.gate.holds_large(item, 1):
                self.large_item, self.ignores_items, item = item, True, END
        if item is END:
            self.is_cold, self.n_due = not self.is_cold, 1
            if self.loop.is_statement:
                hand_over((self.iterator is not None,))
        return item

    cdef object checked(self, PyObject* item):
        """What `next_of` has given."""
        if item != NULL:
            return owned(item)
        try:
            raise_any_error()
        except StopIteration:
            pass
        self.iterator = None
        return END

    cdef object fused_turn(self):
        global n_asked
        n_asked += 1
        cdef int64_t n_in_vain = n_asked - max(self.idle_since, last_taken)
        if last_taken > self.idle_since:
            self.loop.was_cold = self.ignores_items = False
        if self.acts or n_in_vain > WAITING_QUESTIONS:
            self.loop.gate.settle()
        if self.n_due:
            self.n_due -= 1
        elif (self.loop.was_cold or n_in_vain > COLD_QUESTIONS) and not has_deferred():
            self.loop.was_cold, self.idle_since = True, n_asked
            return END
        item, self.large_item = self.large_item, END
        return self.checked(next_of(<PyObject*>self.iterator)) if item is END else item
