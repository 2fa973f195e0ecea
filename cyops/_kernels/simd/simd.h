/* The vector instructions that compilers do not find alone. Each tier's header defines:
 *
 *   signs_to_word(flags, width)   bit i is the sign of the i-th of 64 flags, `width` bytes each
 *   nonzero_to_word(bytes)        bit i tells whether the i-th of 64 bytes is nonzero
 *   word_to_flags(word, flags)    byte i of 64 is 0xFF where bit i is set, else 0
 *   can_compress(width)           whether compress_word handles items of this width
 *   compress_word(out, items, word, width, positions)
 *                                 packs those of 64 items whose bit is set, and may clobber the
 *                                 64 bytes after them; positions[b] lists the set bits of byte b
 *   vec128, load128, store128, zip_low, zip_high
 *                                 the parts of transpose_square
 *
 * `width` is a constant at every call, so its branches vanish. No pointer need be aligned.
 */
#ifndef CYOPS_SIMD_H
#define CYOPS_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LEAF static inline __attribute__((always_inline))

typedef uint8_t bit_positions[8];

#if defined(CYOPS_TIER_AVX512)
#include "avx512.h"
#elif defined(CYOPS_TIER_AVX2)
#include "avx2.h"
#elif defined(CYOPS_TIER_NEON)
#include "neon.h"
#elif defined(__SSE2__)
#include "sse2.h"
#else
#include "portable.h"
#endif

/* The widest instructions that the compiler itself may use in this module, for a test to check. */
#if defined(__AVX512F__)
#define TIER "avx512"
#elif defined(__AVX__)
#define TIER "avx2"
#elif defined(CYOPS_TIER_NEON)
#define TIER "neon"
#else
#define TIER "baseline"
#endif

#ifndef WANTS_DOUBLE_FLAGS
#define WANTS_DOUBLE_FLAGS 0
#endif

#ifndef OPAQUE
#define OPAQUE(vector) ((void)0)
#endif
#ifndef VECTOR_BYTES
#define VECTOR_BYTES 16
#endif

/* A vector at any address. GCC may split a memcpy in halves, and a load of the whole then stalls. */
typedef int32_t any_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
#define VECTOR_AT(address) (*(any_vector *)(address))

typedef double doubles __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));

/* a - b, with the same bits. A multiplier can do it, while AMD's separate adders are all busy. */
LEAF doubles subtract_aside(doubles a, doubles b) {
#ifdef CYOPS_TIER_AVX512
    __m512d one = _mm512_set1_pd(1);
    OPAQUE(one);
    return _mm512_fnmadd_pd(b, one, a);
#elif defined(CYOPS_TIER_AVX2)
    __m256d one = _mm256_set1_pd(1);
    OPAQUE(one);
    return _mm256_fnmadd_pd(b, one, a);
#else
    return a - b;
#endif
}

/* Adds n items to as many sums, by Knuth's two-sum. `lost` gains the rounding errors, and `more`
 * unless that is NULL. It takes whole vectors, of which GCC would make none for a loop so short. */
LEAF void add_exactly(double *sums, double *lost, const double *items, const double *more, int n) {
#pragma GCC unroll 16
    for (int i = 0; i < n; i += VECTOR_BYTES / 8) {
        const doubles a = *(doubles *)(sums + i), b = *(const doubles *)(items + i);
        const doubles sum = a + b, part_of_b = sum - a;
        if (more) *(doubles *)(lost + i) += *(const doubles *)(more + i);
        *(doubles *)(lost + i) +=
            subtract_aside(a, subtract_aside(sum, part_of_b)) + subtract_aside(b, part_of_b);
        *(doubles *)(sums + i) = sum;
    }
}

/* Adds a cache line of floats to as many doubles, which stay in registers. */
LEAF void add_line(double *sums, const float *line) {
    enum { LANES = VECTOR_BYTES / 8 };
#pragma GCC unroll 8
    for (int i = 0; i < 16; i += LANES) {
        doubles wide;
        for (int k = 0; k < LANES; k++) wide[k] = line[i + k];
        *(doubles *)(sums + i) += wide;
    }
}

/* Adds 16 or 64 doubles in halves. From a plain loop, GCC would take the last 16 one by one. */
LEAF double sum_of_doubles(const double *group, int size) {
    enum { LANES = VECTOR_BYTES / 8 };
    doubles parts[64 / LANES];
#pragma GCC unroll 32
    for (int i = 0; i < size / LANES; i++) parts[i] = *(const doubles *)(group + i * LANES);
#pragma GCC unroll 5
    for (int n = size / 2 / LANES; n; n /= 2)
#pragma GCC unroll 16
        for (int i = 0; i < n; i++) parts[i] += parts[n + i];
    double last[LANES];
    memcpy(last, parts, sizeof last);
    for (int n = LANES / 2; n; n /= 2)
        for (int i = 0; i < n; i++) last[i] += last[n + i];
    return last[0];
}

/* Copies 64 items. */
LEAF void copy_group(void *out, const void *items, int width) {
#pragma GCC unroll 64
    for (int i = 0; i < 64 * width; i += VECTOR_BYTES)
        VECTOR_AT((char *)out + i) = VECTOR_AT((const char *)items + i);
}

/* One counter for each byte of a vector, so they overflow after 255 vectors of flags. */
typedef uint8_t byte_counts __attribute__((vector_size(VECTOR_BYTES)));

LEAF byte_counts no_counts(void) { return (byte_counts){0}; }

/* Counts the bytes of 64 flags that are each all ones or zero, so `width` for each true one. */
LEAF byte_counts add_flags(byte_counts counts, const char *flags, int width) {
#pragma GCC unroll 32
    for (int i = 0; i < 64 * width; i += VECTOR_BYTES) {
        byte_counts minus_ones = (byte_counts)VECTOR_AT(flags + i);
        if (width == 1) OPAQUE(minus_ones); /* or GCC blends constants rather than subtract */
        counts -= minus_ones;
    }
    return counts;
}

LEAF ptrdiff_t sum_counts(byte_counts counts) {
    typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES)));
    const uint64_t even = 0x00FF00FF00FF00FF;
    const words pairs = ((words)counts & even) + ((words)counts >> 8 & even);
    uint64_t quarters = 0;
    for (int i = 0; i < VECTOR_BYTES / 8; i++) quarters += pairs[i];
    return quarters * 0x0001000100010001 >> 48;
}

typedef uint16_t bit_offsets __attribute__((vector_size(16)));

/* Lists base + i for each set bit i, and returns the end of the list. Each byte writes all eight
 * offsets of its row in `table` and keeps counts[byte] of them, so no branch sees the data.
 * Lane k of the table holds its offset less k: with equal lanes in `bases`, GCC would broadcast
 * it afresh for every byte. */
LEAF uint16_t *list_word(uint16_t *out, uint64_t word, uint16_t base, const uint16_t table[][8],
                         const uint8_t *counts) {
    bit_offsets bases = (bit_offsets){0, 1, 2, 3, 4, 5, 6, 7} + base, offsets;
    for (int i = 0; i < 64; i += 8, bases += 8) {
        const uint8_t byte = word >> i;
        memcpy(&offsets, table[byte], sizeof offsets);
        offsets += bases;
        memcpy(out, &offsets, sizeof offsets);
        out += counts[byte];
    }
    return out;
}

/* Transposes a square of 16 bytes a row. Each round is a perfect shuffle of the rows, which
 * rotates the bits of (row, column) by one; log2(side) rounds exchange the two. */
LEAF void transpose_square(char *out, ptrdiff_t out_stride, const char *in, ptrdiff_t in_stride,
                           int width) {
    const int side = 16 / width;
    vec128 rows[16], zipped[16];
    for (int i = 0; i < side; i++) rows[i] = load128(in + i * in_stride);
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
        for (int i = 0; i < side / 2; i++) {
            zipped[2 * i] = zip_low(rows[i], rows[i + side / 2], width);
            zipped[2 * i + 1] = zip_high(rows[i], rows[i + side / 2], width);
        }
        for (int i = 0; i < side; i++) rows[i] = zipped[i];
    }
    for (int i = 0; i < side; i++) store128(out + i * out_stride, rows[i]);
}

#endif
