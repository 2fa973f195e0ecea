/* Turns four integers of 1 or 2 bytes into int64 or doubles. GCC doubles their width a step at a
 * time, which on AVX2 takes two to three times as long. All but the pointers are constants. */
#include "simd.h"

#ifdef CYOPS_TIER_AVX2
#define CAN_WIDEN_FOUR 1

LEAF void widen_four(void *out, const void *items, int width, int is_signed, int to_doubles) {
    int64_t bytes = 0;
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
