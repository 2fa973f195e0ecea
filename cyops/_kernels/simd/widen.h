/* Turns four integers of 1 or 2 bytes into int64 or doubles, or four int64 into doubles. On AVX2,
 * GCC's own code takes two to three times as long. All but the pointers are constants. */
#include "simd.h"

#ifdef CYOPS_TIER_AVX2
#define CAN_WIDEN_FOUR 1

/* Each half goes into the last bits of a large double. Only their sum rounds. */
LEAF __m256d doubles_of_int64(__m256i items) {
    const __m256i low = _mm256_blend_epi32(items, (__m256i)_mm256_set1_pd(0x1p52), 0xAA);
    const __m256i high = _mm256_srli_epi64(items, 32) ^ (__m256i)_mm256_set1_pd(0x1p84 + 0x1p63);
    return ((__m256d)high - (0x1p84 + 0x1p63 + 0x1p52)) + (__m256d)low;
}

LEAF void widen_four(void *out, const void *items, int width, int is_signed, int to_doubles) {
    int64_t bytes = 0;
    if (width == 8) {
        store256(out, (__m256i)doubles_of_int64(load256(items)));
        return;
    }
    memcpy(&bytes, items, 4 * width);
    const vec128 narrow = _mm_cvtsi64_si128(bytes);
    const vec128 ints = width == 1 ? (is_signed ? _mm_cvtepi8_epi32(narrow) : _mm_cvtepu8_epi32(narrow))
                        : is_signed ? _mm_cvtepi16_epi32(narrow)
                                    : _mm_cvtepu16_epi32(narrow);
    store256(out, to_doubles ? (__m256i)_mm256_cvtepi32_pd(ints) : _mm256_cvtepi32_epi64(ints));
}
#else
#define CAN_WIDEN_FOUR 0
LEAF void widen_four(void *out, const void *items, int width, int is_signed, int to_doubles) {}
#endif
