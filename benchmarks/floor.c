/* Moves bytes and computes nothing: the memory floor. floor.py builds it for this very CPU. */

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

enum { LINE = 64, PREFETCH_DISTANCE = 32 * LINE };
enum store { VECTOR_STORES, MEMSET, STREAMING_STORES };

typedef char line_t __attribute__((vector_size(LINE)));

#ifdef __SSE2__
#include <emmintrin.h>
static void stream_line(char *line) {
    for (int part = 0; part < LINE / 16; part++)
        _mm_stream_si128((__m128i *)line + part, _mm_set1_epi8(1));
}
#else
static void stream_line(char *line) { memset(line, 1, LINE); }
#endif

/* One load brings in a whole line. Several streams, far apart, keep more of them in flight. */
static uint64_t read_lines(const char *source, int64_t first, int64_t end, int64_t streams,
                           int64_t stream_lines) {
    uint64_t seen = 0;
    for (int64_t line = first; line < end; line++)
        for (int64_t stream = 0; stream < streams; stream++) {
            const char *address = source + (stream * stream_lines + line) * LINE;
            __builtin_prefetch(address + PREFETCH_DISTANCE);
            seen += *(const uint64_t *)address;
        }
    return seen;
}

static void write_lines(char *target, int64_t lines, enum store store) {
    if (store == MEMSET)
        memset(target, 1, lines * LINE);
    else if (store == STREAMING_STORES)
        for (int64_t line = 0; line < lines; line++) stream_line(target + line * LINE);
    else /* The value varies, or the compiler would call memset. */
        for (int64_t line = 0; line < lines; line++) ((line_t *)target)[line] = (line_t){0} + (char)line;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Do one thread's share and return the seconds it took. The clock starts only when every thread
   has arrived, so starting them is not counted. Reading and writing take turns in `steps` steps so
   that they overlap, and the written lines are spread evenly over the target. Sizes are in lines. */
double move_share(atomic_int *absent_threads, const char *source, int64_t read, char *target,
                  int64_t target_lines, int64_t written, int64_t steps, int64_t streams,
                  int64_t store) {
    atomic_fetch_sub(absent_threads, 1);
    while (atomic_load(absent_threads) > 0) continue;

    const double start = now();
    const int64_t stream_lines = read / streams;
    /* Lines per step, in 16-bit fixed point: dividing at every step would show in the time. */
    const int64_t read_step = (stream_lines << 16) / steps;
    const int64_t target_step = (target_lines << 16) / steps;
    const int64_t write_step = (written << 16) / steps;
    volatile uint64_t seen = 0;
    for (int64_t step = 0; step < steps; step++) {
        seen += read_lines(source, step * read_step >> 16, (step + 1) * read_step >> 16, streams,
                           stream_lines);
        write_lines(target + (step * target_step >> 16) * LINE,
                    ((step + 1) * write_step >> 16) - (step * write_step >> 16), store);
    }
    return now() - start;
}
