"""How many threads a job may use, and whether it may use them just now."""

from libc.stdint cimport int64_t

from .system cimport (
    CYOPS_CHECKS,
    HAS_OPENMP,
    call_at_fork,
    can_start_threads,
    clock_ns,
    cpu_runs_avx2,
    cpu_runs_avx512,
    cpu_runs_neon,
    dismiss_workers,
    free_stack_bytes,
    omp_get_max_threads,
    openmp_limit,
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
    # Teams rest for this many times what they lose, so losses take 3% of the time at most.
    REST_FACTOR = 32
    MAX_REST_NS = 1000000000
    # A lone loss of up to one time slice is a hiccup, and earns no rest.
    HICCUP_NS = 4000000
    # libgomp puts about 200 bytes on the leader's stack for each worker that it starts.
    STACK_BYTES_PER_WORKER = 512

has_openmp = HAS_OPENMP
is_checked = CYOPS_CHECKS

cdef int limit = 1
cdef int default_limit = 1
cdef bint follows_affinity = True
cdef size_t worker_stack_bytes = 0
cdef int requested = 0
cdef bint forked = False
cdef bint forced = False
cdef int64_t n_claims = 0
cdef int64_t rest_until = 0
cdef int64_t last_job_ended = 0


cdef extern from * nogil:
    "static _Thread_local int stays_serial, n_workers;"
    bint stays_serial
    int n_workers  # those that OpenMP keeps for this thread, from the last team that it led


# ---- The policy

cpdef int team_size() noexcept nogil:
    cdef size_t size = requested
    if stays_serial or (forked and not requested):
        return 1
    if not requested:
        # Asked on every call, since threadpoolctl and the affinity can change at any time.
        size = min(omp_get_max_threads(), default_limit)
        if follows_affinity:
            size = min(size, <size_t>usable_cpus())
    size = min(size, 1 + free_stack_bytes() // STACK_BYTES_PER_WORKER)
    return min(<int>size, limit, openmp_limit())


cdef bint repays_team(double work_ns, int64_t now) noexcept nogil:
    """A lone job must pay for waking the team. Jobs in quick succession keep it awake."""
    return work_ns > (
        WORTH_SHARING_NS if now - shared_load(&last_job_ended) < AWAKE_NS else WORTH_WAKING_NS
    )


cdef void note_job_ended() noexcept nogil:
    shared_store(&last_job_ended, clock_ns())


cpdef bint is_resting() noexcept nogil:
    return clock_ns() < shared_load(&rest_until) and not forced


cpdef void record_team_gain(int64_t gain_ns) noexcept nogil:
    """Back off when teams lose to one thread, as they do when other processes hold the cores.

    A team ends only once every member has had a time slice, however little work is left.
    """
    cdef int64_t now = clock_ns()
    cdef int64_t start = max(shared_load(&rest_until), now - REST_FACTOR * HICCUP_NS)
    if not forced:
        shared_store(&rest_until, min(start - REST_FACTOR * gain_ns, now + MAX_REST_NS))


cdef bint claim_team(int size) noexcept nogil:
    """One team at a time: it fills the machine, so other callers do better alone."""
    if (shared_add(&n_claims, 1) == 0 or forced) and can_have_workers(size - 1):
        return True
    release_team()
    return False


cdef void release_team() noexcept nogil:
    shared_add(&n_claims, -1)


# ---- Keeping the host process safe

cdef bint can_have_workers(int count) noexcept nogil:
    """OpenMP ends the process if it cannot start a worker, so try first, with as many to spare."""
    global n_workers
    if count > n_workers and not can_start_threads(2 * (count - n_workers), worker_stack_bytes):
        shared_store(&rest_until, clock_ns() + MAX_REST_NS)
        return False
    n_workers = count
    return True


cdef void before_fork() noexcept nogil:
    """Any library that shares libgomp would wait for ever in the child for our workers."""
    global n_workers
    if n_workers:
        dismiss_workers()
        n_workers = 0


cdef void after_fork() noexcept nogil:
    global forked, requested, n_claims
    forked, requested, n_claims = True, 0, 0


cdef bint in_forked_child() noexcept nogil:
    return forked


call_at_fork(before_fork, after_fork)


# ---- Settings

def note_fork():
    """Treat this process as a forked child, although the fork came before the import."""
    after_fork()


def cpu_runs(str tier):
    """Whether this CPU and its operating system can run a tier."""
    return {
        "baseline": True,
        "neon": cpu_runs_neon(),
        "avx2": cpu_runs_avx2(),
        "avx512": cpu_runs_avx512(),
    }[tier]


def openmp_default():
    return omp_get_max_threads()


def set_limits(int always, int by_default, bint affinity, size_t stack_bytes):
    """Cap every team, and cap the default size, at the CPU affinity too if `affinity`.

    `stack_bytes` is what OpenMP gives each worker, or 0 for the system's default.
    """
    global limit, default_limit, follows_affinity, worker_stack_bytes
    limit, default_limit = always, by_default
    follows_affinity, worker_stack_bytes = affinity, stack_bytes


def set_requested(int n_threads):
    """Fix the size of teams; 0 leaves it to the default. Returns the old setting."""
    global requested
    old, requested = requested, n_threads
    return old


def set_serial(bint on):
    """Keep the calling thread's jobs off teams. Returns the old setting."""
    global stays_serial
    old, stays_serial = stays_serial, on
    return old


def set_forced(bint on):
    """Give every job a team, however small it is. Returns the old setting."""
    global forced
    old, forced = forced, on
    return old


cdef bint always_threads() noexcept nogil:
    return forced
