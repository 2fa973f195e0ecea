/* What the kernels need from the compiler and the operating system, under one set of names.
 * Windows has POSIX threads and clocks from MinGW-w64. */
#ifndef CYOPS_SYSTEM_H
#define CYOPS_SYSTEM_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* ---- Atomics. Relaxed order is enough: the barrier that ends a team publishes every result. */

#define shared_load(cell) __atomic_load_n(cell, __ATOMIC_RELAXED)
#define shared_store(cell, value) __atomic_store_n(cell, value, __ATOMIC_RELAXED)
#define shared_add(cell, value) __atomic_fetch_add(cell, value, __ATOMIC_RELAXED)
#define shared_xor(cell, value) __atomic_fetch_xor(cell, value, __ATOMIC_RELAXED)
#define shared_swap_if(cell, expected, value) \
    __atomic_compare_exchange_n(cell, expected, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

/* ---- A thread's rounding, and its handling of subnormals */

#ifdef _WIN32 /* MinGW's fesetenv leaves the SSE unit as it is */
typedef unsigned float_mode;
#define get_float_mode(mode) (*(mode) = __builtin_ia32_stmxcsr())
#define set_float_mode(mode) __builtin_ia32_ldmxcsr(*(mode))
#else
#include <fenv.h>
typedef fenv_t float_mode;
#define get_float_mode fegetenv
#define set_float_mode fesetenv
#endif

/* ---- Clocks */

static inline int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#define clock_ns() read_clock(CLOCK_MONOTONIC)
#ifdef _WIN32
#define thread_cpu_ns() clock_ns() /* Windows counts CPU time in steps of 16 ms */
#else
#define thread_cpu_ns() read_clock(CLOCK_THREAD_CPUTIME_ID)
#endif

/* ---- The CPU. The tests of tiers must list every feature that setup.py turns on. */

#ifdef __x86_64__
#define CPU_HAS __builtin_cpu_supports
#define cpu_runs_avx2()                                     \
    (CPU_HAS("avx2") && CPU_HAS("fma") && CPU_HAS("bmi") && \
     CPU_HAS("bmi2") && CPU_HAS("popcnt"))
#define cpu_runs_avx512()                                            \
    (cpu_runs_avx2() && CPU_HAS("avx512f") && CPU_HAS("avx512bw") && \
     CPU_HAS("avx512dq") && CPU_HAS("avx512vl"))
#define cpu_is_amd() __builtin_cpu_is("amd")
#else
#define cpu_is_amd() 0
#define cpu_runs_avx2() 0
#define cpu_runs_avx512() 0
#endif

#ifdef __AARCH64EL__
#define cpu_runs_neon() 1
#else
#define cpu_runs_neon() 0
#endif

/* ---- Threads */

/* Returns whether a thread could be started. */
static inline int call_in_new_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    return pthread_create(&thread, NULL, function, argument) == 0 && pthread_join(thread, NULL) == 0;
}

static inline void *pass_gate(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* Whether this many more threads can exist at once. A stack size of 0 means the default. */
static inline int can_start_threads(int count, size_t stack_bytes) {
    pthread_t *threads = malloc(count * sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t options;
    int started = 0;
    if (!threads) return 0;
    pthread_attr_init(&options);
    if (stack_bytes) pthread_attr_setstacksize(&options, stack_bytes);
    pthread_mutex_lock(&gate);
    while (started < count && pthread_create(threads + started, &options, pass_gate, &gate) == 0)
        started++;
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    pthread_mutex_destroy(&gate);
    pthread_attr_destroy(&options);
    free(threads);
    return started == count;
}

/* What is left of the calling thread's stack. Only Linux gives threads tiny ones. */
static inline size_t free_stack_bytes(void) {
#ifdef __linux__
    static _Thread_local void *lowest; /* kept, as glibc reads /proc to find the main thread's */
    pthread_attr_t options;
    size_t size;
    if (!lowest && pthread_getattr_np(pthread_self(), &options) == 0) {
        pthread_attr_getstack(&options, &lowest, &size);
        pthread_attr_destroy(&options);
    }
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
#else
    return SIZE_MAX;
#endif
}

/* Unlike Python's hooks, these also run when a server written in C forks. */
static inline void call_at_fork(void (*before)(void), void (*in_child)(void)) {
#ifndef _WIN32
    pthread_atfork(before, NULL, in_child);
#endif
}

/* ---- The shared library that holds an address. On Windows they all look alike. */

#ifdef _WIN32
#define library_of(address) NULL
#else
#include <dlfcn.h>
static inline const void *library_of(const void *address) {
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fbase : NULL;
}
#endif

/* ---- OpenMP */

#ifdef _OPENMP
#include <omp.h>
#define HAS_OPENMP 1

/* The CPUs that this process may run on now. LLVM's omp_get_num_procs reads them only once, but
 * it is the one to ask if OpenMP has itself pinned the calling thread. */
static inline int usable_cpus(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (!omp_get_proc_bind() && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return omp_get_num_procs();
}

/* The largest team that OpenMP would grant here. Inside another library's team, that is 1. */
static inline int openmp_limit(void) {
    return omp_in_parallel() || omp_get_max_active_levels() < 1 ? 1 : omp_get_thread_limit();
}
#else
#define HAS_OPENMP 0
#define omp_get_max_threads() 1
#define usable_cpus() 1
#define openmp_limit() 1
#endif

#if defined(_OPENMP) && !defined(_WIN32)
/* Ends the calling thread's idle workers. The function is looked up, since linking to it would
 * stop cyops from loading after a library that brings a runtime older than OpenMP 5. */
static inline void dismiss_workers(void) {
    enum { SOFT_PAUSE = 1 };
    Dl_info runtime;
    if (!dladdr((void *)omp_get_max_threads, &runtime)) return;
    void *library = dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return;
    int (*pause)(int) = (int (*)(int))dlsym(library, "omp_pause_resource_all");
    if (pause) pause(SOFT_PAUSE);
    dlclose(library);
}
#else
#define dismiss_workers() ((void)0)
#endif

#endif
