/* Compares 64 floats of 4 or 8 bytes with bounds. Every comparison with NaN is false.
 *
 *   beyond_word(items, bound, above, width)
 *       bit i tells whether item i lies strictly above the bound, or else strictly below it
 *   within_word(items, chosen, ends, n_ranges, counts, width)
 *       bit i tells whether item i lies in any of some closed ranges, whose ends are pairs of such
 *       floats. If `chosen` is not NULL, it has the bits of the items that take part. counts[0]
 *       gains the numbers among them, and counts[1 + r] those from the low end of range r up.
 */
#include "simd.h"

/* Each float has a counter in each 4 of its bytes. */
typedef int32_t float_counts __attribute__((vector_size(VECTOR_BYTES)));

LEAF ptrdiff_t sum_float_counts(float_counts counts, int width) {
    int32_t sum = 0;
    for (int i = 0; i < VECTOR_BYTES / 4; i++) sum += counts[i];
    return sum / (width / 4);
}

#ifdef CYOPS_TIER_AVX512
/* From vector code, GCC would expand each mask to a vector and then extract it again. */

LEAF __m512 repeated(const char *item, int width) {
    return width == 4 ? _mm512_set1_ps(*(const float *)item)
                      : (__m512)_mm512_set1_pd(*(const double *)item);
}

#define COMPARED(mask, a, relation, b)                       \
    (width == 4 ? _mm512_mask_cmp_ps_mask(mask, a, b, relation) \
                : _mm512_mask_cmp_pd_mask(mask, (__m512d)(a), (__m512d)(b), relation))

LEAF float_counts counted(float_counts counts, __mmask16 mask, int width) {
    const __m512i old = (__m512i)counts, ones = _mm512_set1_epi32(1);
    return (float_counts)(width == 4 ? _mm512_mask_add_epi32(old, mask, old, ones)
                                     : _mm512_mask_add_epi64(old, mask, old, ones));
}

LEAF uint64_t beyond_word(const char *items, const char *bound, int above, int width) {
    const __m512 bounds = repeated(bound, width);
    uint64_t word = 0;
    for (int i = 0; i < width; i++) {
        const __m512 lanes = _mm512_loadu_ps(items + 64 * i);
        const uint64_t mask = above ? COMPARED(-1, lanes, _CMP_GT_OQ, bounds)
                                    : COMPARED(-1, lanes, _CMP_LT_OQ, bounds);
        word |= mask << i * (64 / width);
    }
    return word;
}

LEAF uint64_t within_word(const char *items, const uint64_t *chosen, const char *ends, int n_ranges,
                          float_counts *counts, int width) {
    uint64_t word = 0;
    for (int first = 0; first < width; first += 4) { /* there are too few masks for eight */
        __m512 lanes[4];
        __mmask16 within[4] = {0};
        for (int i = 0; i < 4; i++) {
            const __mmask16 mask = chosen ? *chosen >> (first + i) * (64 / width) : 0xFFFF;
            const __m512 nan = (__m512)_mm512_set1_epi32(-1);
            const char *from = items + 64 * (first + i);
            lanes[i] = width == 4 ? _mm512_mask_loadu_ps(nan, mask, from)
                                  : (__m512)_mm512_mask_loadu_pd((__m512d)nan, mask, from);
            counts[0] = counted(counts[0], COMPARED(-1, lanes[i], _CMP_ORD_Q, lanes[i]), width);
        }
        for (int r = 0; r < n_ranges; r++) {
            const __m512 low = repeated(ends + 2 * r * width, width);
            const __m512 high = repeated(ends + (2 * r + 1) * width, width);
            float_counts count = counts[1 + r];
            for (int i = 0; i < 4; i++) {
                const __mmask16 reaches = COMPARED(-1, lanes[i], _CMP_GE_OQ, low);
                count = counted(count, reaches, width);
                within[i] = _kor_mask16(within[i], COMPARED(reaches, lanes[i], _CMP_LE_OQ, high));
            }
            counts[1 + r] = count;
        }
        for (int i = 0; i < 4; i++) word |= (uint64_t)within[i] << (first + i) * (64 / width);
    }
    return word;
}

#else

typedef float singles __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));

#define COMPARED(a, relation, bound)                                       \
    (width == 4 ? (float_counts)((singles)(a) relation *(const float *)(bound)) \
                : (float_counts)((doubles)(a) relation *(const double *)(bound)))

LEAF uint64_t beyond_word(const char *items, const char *bound, int above, int width) {
    float_counts flags[64 * 8 / VECTOR_BYTES];
#pragma GCC unroll 32
    for (int i = 0; i < 64 * width / VECTOR_BYTES; i++) {
        const float_counts lanes = VECTOR_AT(items + i * VECTOR_BYTES);
        flags[i] = above ? COMPARED(lanes, >, bound) : COMPARED(lanes, <, bound);
    }
    return signs_to_word((const char *)flags, width);
}

/* All ones, which is a NaN, for each float whose bit is clear. */
LEAF float_counts left_out(uint64_t bits, int width) {
    float_counts own_bits;
    for (int i = 0; i < VECTOR_BYTES / 4; i++) own_bits[i] = 1 << i / (width / 4);
    return (own_bits & (int32_t)bits) == 0;
}

LEAF uint64_t within_word(const char *items, const uint64_t *chosen, const char *ends, int n_ranges,
                          float_counts *counts, int width) {
    float_counts flags[64 * 8 / VECTOR_BYTES];
#pragma GCC unroll 8
    for (int first = 0; first < 64 * width / VECTOR_BYTES; first += 4) {
        float_counts lanes[4], within[4] = {0}, count = counts[0];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            lanes[i] = VECTOR_AT(items + (first + i) * VECTOR_BYTES);
            if (chosen) lanes[i] |= left_out(*chosen >> (first + i) * VECTOR_BYTES / width, width);
            count -= width == 4 ? (float_counts)((singles)lanes[i] == (singles)lanes[i])
                                : (float_counts)((doubles)lanes[i] == (doubles)lanes[i]);
        }
        counts[0] = count;
        for (int r = 0; r < n_ranges; r++) {
            count = counts[1 + r];
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                float_counts reaches = COMPARED(lanes[i], >=, ends + 2 * r * width);
                OPAQUE(reaches); /* or GCC blends rather than masks */
                count -= reaches;
                within[i] |= reaches & COMPARED(lanes[i], <=, ends + (2 * r + 1) * width);
            }
            counts[1 + r] = count;
        }
        for (int i = 0; i < 4; i++) flags[first + i] = within[i];
    }
    return signs_to_word((const char *)flags, width);
}

#endif
