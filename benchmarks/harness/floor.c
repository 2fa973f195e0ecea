/* Moves bytes and computes nothing: the memory floor. floor.py builds it for this very CPU. */

#include <stdint.h>
#include <time.h>

enum { LINE = 64, STEP_LINES = 32, PREFETCH_DISTANCE = 16 * LINE };

typedef char line_t __attribute__((vector_size(LINE), aligned(1)));

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Read `read` lines of the source and write `written` lines, spread evenly over the target's `lines`.
   The two take turns, a step at a time, so that they overlap. Returns the seconds that it took. */
double move(const char *source, int64_t read, line_t *target, int64_t lines, int64_t written,
            int64_t streams) {
    const double start = now();
    const int64_t steps = (read > lines ? read : lines) / STEP_LINES + 1;
    const int64_t stream_lines = read / streams;
    /* Lines per step, in 16-bit fixed point: dividing at every step would show in the time. */
    const int64_t read_step = (stream_lines << 16) / steps;
    const int64_t target_step = (lines << 16) / steps, write_step = (written << 16) / steps;
    uint64_t seen = 0;
    for (int64_t step = 0; step < steps; step++) {
        /* One load brings in a whole line. Several streams, far apart, keep more in flight. */
        for (int64_t line = step * read_step >> 16; line < (step + 1) * read_step >> 16; line++)
            for (int stream = 0; stream < streams; stream++) {
                const char *address = source + (stream * stream_lines + line) * LINE;
                __builtin_prefetch(address + PREFETCH_DISTANCE);
                seen += *address;
            }
        const int64_t count = ((step + 1) * write_step >> 16) - (step * write_step >> 16);
        for (int64_t line = 0; line < count; line++) /* A constant would become a memset call. */
            target[(step * target_step >> 16) + line] = (line_t){0} + (char)line;
    }
    volatile uint64_t kept = seen;
    (void)kept;
    return now() - start;
}
