/* The baseline on x86-64, where every CPU has SSE2. See simd.h for the contract. */
#include "x86.h"

/* With SSE2 alone, GCC vectorises a comparison of doubles only if it chooses between doubles. */
#define WANTS_DOUBLE_FLAGS 1

/* Four flags of 4 or 8 bytes as 32-bit lanes with the same signs. */
LEAF vec128 four_flags(const char *flags, int width) {
    if (width == 4) return load128(flags);
    __m128 low = _mm_castsi128_ps(load128(flags)), high = _mm_castsi128_ps(load128(flags + 16));
    return _mm_castps_si128(_mm_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1)));
}

LEAF vec128 eight_flags(const char *flags, int width) {
    if (width == 2) return load128(flags);
    return _mm_packs_epi32(four_flags(flags, width), four_flags(flags + 4 * width, width));
}

LEAF uint64_t signs_to_word(const char *flags, int width) {
    uint64_t word = 0;
    for (int i = 0; i < 64; i += 16, flags += 16 * width) {
        vec128 bytes = width == 1 ? load128(flags)
                                  : _mm_packs_epi16(eight_flags(flags, width),
                                                    eight_flags(flags + 8 * width, width));
        word |= (uint64_t)_mm_movemask_epi8(bytes) << i;
    }
    return word;
}

LEAF uint64_t nonzero_to_word(const char *bytes) {
    uint64_t zeros = 0;
    for (int i = 0; i < 64; i += 16) {
        vec128 is_zero = _mm_cmpeq_epi8(load128(bytes + i), _mm_setzero_si128());
        zeros |= (uint64_t)_mm_movemask_epi8(is_zero) << i;
    }
    return ~zeros;
}

LEAF void word_to_flags(uint64_t word, int8_t *flags) {
    const vec128 bit = _mm_set1_epi64x((int64_t)0x8040201008040201);
    for (int i = 0; i < 64; i += 16) {
        vec128 spread = _mm_cvtsi32_si128((uint16_t)(word >> i));
        for (int width = 1; width < 8; width *= 2) spread = zip_low(spread, spread, width);
        store128(flags + i, _mm_cmpeq_epi8(_mm_and_si128(spread, bit), bit));
    }
}

/* SSE2 has no variable shuffle. */
#define can_compress(width) 0
#define compress_word(out, items, word, width, positions) ((void)0)
