"""Runs a job's tasks, on a team of threads when that pays. Every Job is a Schedule.

Tasks are cut from the data alone and any thread may take any of them, so no result depends on
the size of the team.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from cython.parallel cimport prange
from libc.stdint cimport int64_t

from .system cimport (
    call_in_new_thread,
    clock_ns,
    get_float_mode,
    set_float_mode,
    shared_add,
    shared_load,
    shared_min,
    thread_cpu_ns,
)
from .teams cimport (
    always_threads,
    claim_team,
    in_forked_child,
    is_resting,
    note_job_ended,
    record_team_gain,
    release_team,
    repays_team,
    team_size,
)

cdef enum:
    # Small calls keep their scratch on the stack.
    STACK_SCRATCH_BYTES = 8192
    # A thread takes this much at a time.
    GRAIN_BYTES = 131072
    # Getting the GIL back can take milliseconds, so it is kept for a job this small, and for this
    # much at the start of one that expects a hit.
    BRIEF_BYTES = 262144
    BRIEF_SEARCH_BYTES = 1048576
    # A job this large is worth a team without timing it first.
    LARGE_BYTES = 8388608
    # The caller works alone for this long to learn the job's pace.
    PROBE_NS = 5000
    # One that expects a hit probes for longer.
    SEARCH_PROBE_NS = 15000
    # Signals such as Ctrl-C are handled between turns of this length.
    TURN_NS = 50000000


cdef inline char* line_after(char* address) noexcept nogil:
    return address + (-<size_t>address & 63)


cdef void* lead_turn_of(void* job) noexcept with gil:
    (<Schedule>job).take_turn(True)
    return NULL


cdef class Schedule:
    def __dealloc__(self):
        PyMem_RawFree(self.own_memory)
        PyMem_RawFree(self.team_memory)

    cdef void start(self, char* scratch) noexcept nogil:
        """Prepare a thread's scratch, once, before its first task."""

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        """Do one task, in well under a second. `scratch` is private to the thread."""

    cdef void stop_at(self, Py_ssize_t task) noexcept nogil:
        """Skip this task and all later ones, if they have not started. Earlier ones still run."""
        shared_min(&self.end, task)

    cdef int run(self) except -1:
        cdef char stack[STACK_SCRATCH_BYTES + 64]
        cdef Py_ssize_t n_brief, task = 0
        self.scratch_bytes = whole_lines(self.scratch_bytes)
        if self.scratch_bytes > STACK_SCRATCH_BYTES:
            self.own_memory = <char*>PyMem_RawMalloc(self.scratch_bytes + 64)
            if self.own_memory == NULL:
                raise MemoryError(f"cannot allocate {self.scratch_bytes} bytes of working memory")
        self.own_scratch = line_after(self.own_memory if self.own_memory else &stack[0])
        self.start(self.own_scratch)
        self.end = self.n_tasks
        self.task_bytes = max(self.task_bytes, 1)
        n_brief = (BRIEF_SEARCH_BYTES if self.expects_hit else BRIEF_BYTES) // self.task_bytes
        if (self.expects_hit or self.n_tasks <= n_brief) and not always_threads():
            while task < min(self.end, n_brief):
                self.work(task, self.own_scratch)
                task += 1
        if task >= self.end:
            return 0
        self.whole.next, self.whole.stop = task, self.n_tasks
        self.shares = &self.whole
        self.n_shares = 1
        while self.n_pending():
            # After a fork, libgomp would wait for ever for any workers that this thread had.
            self.take_turn(not in_forked_child())
            PyErr_CheckSignals()
        note_job_ended()
        return 0

    cdef int64_t n_pending(self) noexcept nogil:
        cdef int64_t total = 0
        cdef int share
        for share in range(self.n_shares):
            total += max(min(self.shares[share].stop, self.end) - self.shares[share].next, 0)
        return total

    cdef int64_t grain(self) noexcept nogil:
        """How many tasks a thread takes at a time."""
        return 1 if always_threads() else max(GRAIN_BYTES // self.task_bytes, 1)

    cdef char* scratch_of(self, int thread) noexcept nogil:
        if thread == 0:
            return self.own_scratch
        return <char*>(self.shares + self.team) + (thread - 1) * self.scratch_bytes

    cdef int64_t drain(self, int thread, int64_t grain) noexcept nogil:
        """Work off the thread's own share, then help with the others, until the deadline.

        Returns the number of tasks done.
        """
        cdef char* scratch = self.scratch_of(thread)
        cdef int64_t done = 0
        cdef int64_t first, task
        cdef Share* share
        cdef int offset
        for offset in range(self.n_shares):
            share = self.shares + (thread + offset) % self.n_shares
            while shared_load(&share.next) < min(share.stop, shared_load(&self.end)):
                first = shared_add(&share.next, grain)
                for task in range(first, min(first + grain, share.stop)):
                    if task < shared_load(&self.end):
                        self.work(task, scratch)
                        done += 1
                if clock_ns() > self.deadline:
                    return done
        return done

    cdef bint outlasts_probe(self) noexcept nogil:
        """Work alone until the job is done, or has proved long enough for a team."""
        cdef int64_t started, done, now = clock_ns()
        while self.n_pending() > 1:
            started = now
            self.deadline = started + (SEARCH_PROBE_NS if self.expects_hit else PROBE_NS)
            done = self.drain(0, 1)
            now = clock_ns()
            if repays_team(<double>(now - started) * self.n_pending() / done, now):
                return self.n_pending() > 1
        return False

    cdef void form_team(self) noexcept nogil:
        """Split what is left into one share a thread, if a team is to be had.

        Distant shares keep threads from faulting in the same huge page of a fresh result.
        """
        cdef int64_t first = self.whole.next
        cdef int64_t pending = self.n_pending()
        cdef int size = team_size()
        cdef int share
        if self.most_scratch and self.scratch_bytes:
            size = min(size, self.most_scratch // self.scratch_bytes)
        if size < 2 or pending < 2:
            return
        self.team_memory = <char*>PyMem_RawMalloc(
            64 + size * sizeof(Share) + (size - 1) * self.scratch_bytes
        )
        if self.team_memory == NULL:
            return
        self.team = size
        self.shares = <Share*>line_after(self.team_memory)
        for share in range(1, size):
            self.start(self.scratch_of(share))
        self.n_shares = 1 if self.searches else size
        for share in range(self.n_shares):
            self.shares[share].next = first
            first += (pending + share) // self.n_shares
            self.shares[share].stop = first

    cdef int64_t serve(self, int thread, const float_mode* callers_mode) noexcept nogil:
        """One member's part of a turn. Returns the CPU time that it took."""
        cdef int64_t started = thread_cpu_ns()
        cdef float_mode own_mode
        # The caller may be flushing subnormals to zero, and all members must agree with it.
        get_float_mode(&own_mode)
        set_float_mode(callers_mode)
        self.drain(thread, self.grain())
        set_float_mode(&own_mode)
        return thread_cpu_ns() - started

    cdef bint wants_team(self) noexcept nogil:
        cdef bint is_large = self.n_tasks >= LARGE_BYTES // self.task_bytes and not self.searches
        if self.sequential or is_resting():
            return False
        if not self.team and (always_threads() or is_large or self.outlasts_probe()):
            self.form_team()
        return self.team > 0

    cdef void take_turn(self, bint may_lead) noexcept:
        """Work for one turn without the GIL. If this thread may not lead a team, a new one does."""
        cdef int64_t started, working_ns = 0
        cdef float_mode callers_mode
        cdef int thread
        # The prange must stand in this block. In a nogil function Cython asks whether the GIL is
        # held, and Python 3.11 always says yes once a subinterpreter has existed.
        with nogil:
            if self.wants_team():
                if not may_lead:
                    if call_in_new_thread(lead_turn_of, <void*>self):
                        return
                elif claim_team(self.team):
                    get_float_mode(&callers_mode)
                    started = clock_ns()
                    self.deadline = started + TURN_NS
                    for thread in prange(self.team, num_threads=self.team, schedule="static"):
                        working_ns += self.serve(thread, &callers_mode)
                    # One thread would have taken about as long as all of them worked.
                    record_team_gain(working_ns - (clock_ns() - started))
                    release_team()
                    return
            self.deadline = clock_ns() + TURN_NS
            self.drain(0, self.grain())
