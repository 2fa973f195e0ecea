/* Moves bytes and computes nothing: the memory floor. floor.py builds it for this very CPU. */

#include <stdint.h>
#include <string.h>
#include <time.h>

enum { LINE = 64, PREFETCH_DISTANCE = 16 * LINE };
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

/* Mirrors _Job in floor.py. Sizes are in lines. Reading and writing take turns, a step at a time,
   so that they overlap, and the written lines are spread evenly over the target. */
struct job {
    const char *source;
    char *target;
    const int64_t *chunk_starts; /* The first step of each chunk, then the number of steps. */
    int64_t read, target_lines, written, streams, store, chunks;
    _Atomic int64_t absent_threads, next_chunk;
};

static void move_chunk(const struct job job, int64_t chunk) {
    const int64_t steps = job.chunk_starts[job.chunks];
    const int64_t stream_lines = job.read / job.streams;
    /* Lines per step, in 16-bit fixed point: dividing at every step would show in the time. */
    const int64_t read_step = (stream_lines << 16) / steps;
    const int64_t target_step = (job.target_lines << 16) / steps;
    const int64_t write_step = (job.written << 16) / steps;
    volatile uint64_t seen = 0;
    for (int64_t step = job.chunk_starts[chunk]; step < job.chunk_starts[chunk + 1]; step++) {
        seen += read_lines(job.source, step * read_step >> 16, (step + 1) * read_step >> 16,
                           job.streams, stream_lines);
        write_lines(job.target + (step * target_step >> 16) * LINE,
                    ((step + 1) * write_step >> 16) - (step * write_step >> 16), job.store);
    }
}

/* Take chunks until none is left, and return the seconds that it took. The clock starts only when
   every thread has arrived, so waking them is not counted. */
double work(struct job *job, int64_t first_chunk) {
    job->absent_threads--;
    while (job->absent_threads > 0) continue;

    const double start = now();
    for (int64_t chunk = first_chunk; chunk < job->chunks; chunk = job->next_chunk++)
        move_chunk(*job, chunk);
    return now() - start;
}
