from libc.stdint cimport int64_t, uint8_t, uint64_t


cdef extern from "system.h" nogil:
    const bint CYOPS_CHECKS  # from setup.py
    const bint HAS_OPENMP
    int omp_get_max_threads()
    int usable_cpus()
    int openmp_limit()
    void dismiss_workers()

    int64_t shared_load(const int64_t* cell)
    uint64_t shared_load_word "shared_load" (const uint64_t* cell)
    uint8_t shared_load_byte "shared_load" (const uint8_t* cell)
    void shared_store(int64_t* cell, int64_t value)
    void shared_store_byte "shared_store" (uint8_t* cell, uint8_t value)
    int64_t shared_add(int64_t* cell, int64_t value)
    uint64_t shared_xor(uint64_t* cell, uint64_t value)
    bint shared_swap_if(int64_t* cell, int64_t* expected, int64_t value)

    ctypedef struct float_mode:
        pass
    void get_float_mode(float_mode* mode)
    void set_float_mode(const float_mode* mode)

    int64_t clock_ns()
    int64_t thread_cpu_ns()
    bint call_in_new_thread(void* (*function)(void*) noexcept nogil, void* argument)
    bint can_start_threads(int count, size_t stack_bytes)
    size_t free_stack_bytes()
    void call_at_fork(void (*before)() noexcept nogil, void (*in_child)() noexcept nogil)

    const void* library_of(const void* address)

    bint cpu_runs_avx2()
    bint cpu_runs_avx512()
    bint cpu_runs_neon()
    bint cpu_is_amd()


cdef inline void shared_min(int64_t* cell, int64_t value) noexcept nogil:
    """Lower a position. The comparison is unsigned, so -1 ("none yet") loses to any other."""
    cdef int64_t seen = shared_load(cell)
    while <uint64_t>value < <uint64_t>seen and not shared_swap_if(cell, &seen, value):
        pass


cdef inline void shared_max(int64_t* cell, int64_t value) noexcept nogil:
    cdef int64_t seen = shared_load(cell)
    while value > seen and not shared_swap_if(cell, &seen, value):
        pass
