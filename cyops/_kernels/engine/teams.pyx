"""How many threads a job may use, and whether it may use them just now."""

from libc.stdint cimport int64_t

from .system cimport (
    HAS_OPENMP,
    clock_ns,
    cpu_runs_avx2,
    cpu_runs_avx512,
    cpus_are_overbooked,
    omp_get_max_threads,
    shared_add,
    shared_load,
    shared_store,
    usable_cpus,
)

cdef enum:
    # The least work that repays waking a team, and the least that repays one already awake.
    WORTH_WAKING_NS = 200000
    WORTH_SHARING_NS = 25000
    # OpenMP's workers spin for at least this long before they sleep.
    AWAKE_NS = 1000000
    # Time that teams have saved excuses later losses, up to this much.
    MAX_CREDIT_NS = 4000000
    # A team back from a rest starts with enough to pay for waking it.
    FRESH_CREDIT_NS = 500000
    # A loss beyond the credit keeps jobs on one thread for a multiple of that loss. The multiple
    # grows while losses go on, so a hiccup costs little and a busy machine is seldom tried.
    FIRST_REST_FACTOR = 8
    MAX_REST_FACTOR = 512
    MAX_REST_NS = 1000000000
    # While every CPU is taken, a rest goes on in steps, for at most this many seconds after the
    # loss: the count of CPUs can mislead in a container.
    REST_STEP_NS = 10000000
    MAX_WARY_SECONDS = 60

has_openmp = HAS_OPENMP

cdef int requested = 0
cdef int cpu_quota = 0
cdef bint forked = False
cdef bint forced = False
cdef int64_t n_claims = 0
cdef int64_t credit_ns = MAX_CREDIT_NS
cdef int64_t rest_until = 0
cdef int64_t wary_until = 0
cdef int64_t rest_factor = FIRST_REST_FACTOR
cdef int64_t last_job_ended = 0


cdef extern from * nogil:
    "static _Thread_local int stays_serial;"
    bint stays_serial


def cpu_runs(str tier):
    """Whether this CPU and its operating system can run a tier that was built."""
    if tier == "avx2":
        return cpu_runs_avx2()
    if tier == "avx512":
        return cpu_runs_avx512()
    return True


def set_requested(int n_threads):
    """Fix the size of teams; 0 leaves it to the default. Returns the old setting."""
    global requested
    old, requested = requested, n_threads
    return old


def set_cpu_quota(int n_cpus):
    """Cap the default at this and at the CPU affinity; 0 leaves it to OpenMP alone."""
    global cpu_quota
    cpu_quota = n_cpus


def set_forced(bint on):
    """Give every job a team, however small it is. Returns the old setting."""
    global forced
    old, forced = forced, on
    return old


def set_serial(bint on):
    """Keep the calling thread's jobs off teams. Returns the old setting."""
    global stays_serial
    old, stays_serial = stays_serial, on
    return old


def note_fork():
    """Start this process afresh as a forked child."""
    global forked, requested, n_claims
    forked, requested, n_claims = True, 0, 0


cpdef int team_size() noexcept nogil:
    if not HAS_OPENMP or stays_serial:
        return 1
    if requested:
        return requested
    if forked:
        return 1
    # Asked on every call, since threadpoolctl and the affinity can change at any time.
    if cpu_quota:
        return min(omp_get_max_threads(), usable_cpus(), cpu_quota)
    return omp_get_max_threads()


cdef bint always_threads() noexcept nogil:
    return forced


cdef bint in_forked_child() noexcept nogil:
    return forked


cdef bint repays_team(double work_ns, int64_t now) noexcept nogil:
    """A lone job must pay for waking the team. Jobs in quick succession keep it awake."""
    return work_ns > (
        WORTH_SHARING_NS if now - shared_load(&last_job_ended) < AWAKE_NS else WORTH_WAKING_NS
    )


cdef void note_job_ended() noexcept nogil:
    shared_store(&last_job_ended, clock_ns())


cpdef bint is_resting(bint is_long) noexcept nogil:
    """Whether a job should stay off the team after a loss.

    Trying a team on a busy machine costs a time slice, which only a long job can afford.
    """
    cdef int64_t now = clock_ns()
    if now < shared_load(&rest_until):
        return True
    if is_long or now > shared_load(&wary_until):
        return False
    if not cpus_are_overbooked():
        shared_store(&wary_until, 0)
        return False
    shared_store(&rest_until, now + REST_STEP_NS)
    return True


cdef bint claim_team(bint is_long) noexcept nogil:
    """One team at a time: it fills the machine, so other callers do better alone."""
    if (shared_add(&n_claims, 1) == 0 and not is_resting(is_long)) or forced:
        return True
    release_team()
    return False


cdef void release_team() noexcept nogil:
    shared_add(&n_claims, -1)


cpdef void record_team_gain(int64_t gain_ns) noexcept nogil:
    """Rest the teams when they lose to one thread, as when other processes hold the cores.

    A region ends only once every member has had a time slice, however little work is left.
    """
    cdef int64_t credit = min(shared_load(&credit_ns) + gain_ns, <int64_t>MAX_CREDIT_NS)
    cdef int64_t factor = shared_load(&rest_factor)
    if forced:
        return
    if credit < 0:
        shared_store(&rest_until, clock_ns() + min(-credit * factor, <int64_t>MAX_REST_NS))
        shared_store(&wary_until, clock_ns() + <int64_t>MAX_WARY_SECONDS * 1000000000)
        shared_store(&rest_factor, min(4 * factor, <int64_t>MAX_REST_FACTOR))
        credit = FRESH_CREDIT_NS
    elif credit == MAX_CREDIT_NS:
        shared_store(&rest_factor, FIRST_REST_FACTOR)
    shared_store(&credit_ns, credit)
