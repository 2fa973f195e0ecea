/* What the kernels need from the compiler and the operating system, under one set of names. */
#ifndef CYOPS_SYSTEM_H
#define CYOPS_SYSTEM_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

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
#else
#define HAS_OPENMP 0
#define omp_get_max_threads() 1
#define usable_cpus() 1
#endif

/* Whether more threads want to run than the machine has CPUs. Only Linux tells. */
static inline int cpus_are_overbooked(void) {
    long runnable = 0;
    FILE *load = fopen("/proc/loadavg", "re");
    if (!load) return 0;
    const int is_known = fscanf(load, "%*s %*s %*s %ld", &runnable) == 1;
    fclose(load);
    return is_known && runnable > sysconf(_SC_NPROCESSORS_ONLN);
}

/* Relaxed order is enough: the barrier that ends a parallel region publishes every result. */
#define shared_load(cell) __atomic_load_n(cell, __ATOMIC_RELAXED)
#define shared_store(cell, value) __atomic_store_n(cell, value, __ATOMIC_RELAXED)
#define shared_add(cell, value) __atomic_fetch_add(cell, value, __ATOMIC_RELAXED)
#define shared_xor(cell, value) __atomic_fetch_xor(cell, value, __ATOMIC_RELAXED)
#define shared_swap_if(cell, expected, value) \
    __atomic_compare_exchange_n(cell, expected, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

static inline int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#define clock_ns() read_clock(CLOCK_MONOTONIC)
#define thread_cpu_ns() read_clock(CLOCK_THREAD_CPUTIME_ID)

/* Returns whether a thread could be started. */
static inline int call_in_new_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    return pthread_create(&thread, NULL, function, argument) == 0 && pthread_join(thread, NULL) == 0;
}

/* These must list every feature that setup.py turns on for the tier. */
#ifdef __x86_64__
#define CPU_HAS __builtin_cpu_supports
#define cpu_runs_avx2() (CPU_HAS("avx2") && CPU_HAS("bmi") && CPU_HAS("bmi2") && CPU_HAS("popcnt"))
#define cpu_runs_avx512()                                            \
    (cpu_runs_avx2() && CPU_HAS("avx512f") && CPU_HAS("avx512bw") && \
     CPU_HAS("avx512dq") && CPU_HAS("avx512vl"))
#else
#define cpu_runs_avx2() 0
#define cpu_runs_avx512() 0
#endif

#endif
