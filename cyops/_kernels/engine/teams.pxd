from libc.stdint cimport int64_t

cpdef int team_size() noexcept nogil
cdef bint always_threads() noexcept nogil
cdef bint in_forked_child() noexcept nogil
cdef bint repays_team(double work_ns, int64_t now) noexcept nogil
cdef void note_job_ended() noexcept nogil
cpdef bint is_resting() noexcept nogil
cpdef void record_team_gain(int64_t gain_ns) noexcept nogil
cdef bint claim_team(int size) noexcept nogil
cdef void release_team() noexcept nogil
