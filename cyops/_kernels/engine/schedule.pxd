from libc.stdint cimport int64_t

from .system cimport float_mode

ctypedef struct Share:
    # The tasks [next, stop) that one thread starts on, padded to keep it off others' cache lines.
    int64_t next
    int64_t stop
    char padding[112]


cdef class Schedule:
    # Set by the subclass before run().
    cdef Py_ssize_t n_tasks
    cdef Py_ssize_t task_bytes  # roughly how much memory one task goes through
    cdef Py_ssize_t scratch_bytes
    cdef Py_ssize_t most_scratch  # of all threads together, or 0 for no limit
    cdef bint searches  # may stop early, so tasks start in order
    cdef bint expects_hit  # may well stop before a team would be awake
    cdef bint sequential  # a task needs the scratch that the one before it left

    cdef int64_t end
    cdef int64_t deadline
    cdef int team
    cdef int n_shares
    cdef Share* shares
    cdef Share whole
    cdef char* own_scratch
    cdef char* own_memory
    cdef char* team_memory

    cdef void start(self, char* scratch) noexcept nogil
    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil
    cdef void stop_at(self, Py_ssize_t task) noexcept nogil
    cdef int run(self) except -1

    cdef int64_t n_pending(self) noexcept nogil
    cdef int64_t grain(self) noexcept nogil
    cdef char* scratch_of(self, int thread) noexcept nogil
    cdef int64_t drain(self, int thread, int64_t grain) noexcept nogil
    cdef bint outlasts_probe(self) noexcept nogil
    cdef void form_team(self) noexcept nogil
    cdef int64_t serve(self, int thread, const float_mode* callers_mode) noexcept nogil
    cdef bint wants_team(self) noexcept nogil
    cdef void take_turn(self, bint may_lead) noexcept


cdef inline Py_ssize_t whole_lines(Py_ssize_t n_bytes) noexcept nogil:
    """Round up to whole cache lines, which keeps each piece of a scratch area aligned."""
    return (n_bytes + 63) & ~63
