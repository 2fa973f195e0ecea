/* See simd.h for the contract. */
#include "x86.h"

#define VECTOR_BYTES 32

LEAF __m256i load256(const void *from) { return _mm256_loadu_si256((const __m256i *)from); }
LEAF void store256(void *to, __m256i value) { _mm256_storeu_si256((__m256i *)to, value); }

/* Eight flags of 4 or 8 bytes as 32-bit lanes with the same signs. */
LEAF __m256i eight_flags(const char *flags, int width) {
    if (width == 4) return load256(flags);
    __m256 low = _mm256_castsi256_ps(load256(flags));
    __m256 high = _mm256_castsi256_ps(load256(flags + 32));
    return _mm256_castps_si256(_mm256_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1)));
}

LEAF __m256i sixteen_flags(const char *flags, int width) {
    if (width == 2) return load256(flags);
    return _mm256_packs_epi32(eight_flags(flags, width), eight_flags(flags + 8 * width, width));
}

/* Narrowing works within 128-bit halves. It deals the flags out between them, 16 / width at a
 * time, so a last permutation interleaves the halves again. */
LEAF __m256i flags_as_bytes(const char *flags, int width) {
    if (width == 1) return load256(flags);
    __m256i bytes = _mm256_packs_epi16(sixteen_flags(flags, width),
                                       sixteen_flags(flags + 16 * width, width));
    if (width == 4)
        return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    bytes = _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0));
    if (width == 2) return bytes;
    vec128 pairs = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(pairs));
}

LEAF uint64_t signs_to_word(const char *flags, int width) {
    uint32_t low = _mm256_movemask_epi8(flags_as_bytes(flags, width));
    uint32_t high = _mm256_movemask_epi8(flags_as_bytes(flags + 32 * width, width));
    return (uint64_t)high << 32 | low;
}

LEAF uint64_t nonzero_to_word(const char *bytes) {
    uint64_t zeros = 0;
    for (int i = 0; i < 64; i += 32) {
        __m256i is_zero = _mm256_cmpeq_epi8(load256(bytes + i), _mm256_setzero_si256());
        zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_zero) << i;
    }
    return ~zeros;
}

LEAF void word_to_flags(uint64_t word, int8_t *flags) {
    const int64_t each = 0x0101010101010101;
    const __m256i bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    const __m256i copies = _mm256_set1_epi64x((int64_t)word);
    for (int byte = 0; byte < 8; byte += 4) {
        __m256i source = _mm256_setr_epi64x(byte * each, (byte + 1) * each, (byte + 2) * each,
                                            (byte + 3) * each);
        __m256i spread = _mm256_shuffle_epi8(copies, source);
        store256(flags + 8 * byte, _mm256_cmpeq_epi8(_mm256_and_si256(spread, bit), bit));
    }
}

#define can_compress(width) ((width) <= 8)

LEAF void compress_word(char *out, const char *items, uint64_t word, int width,
                        const bit_positions *positions) {
    const int group = width == 8 ? 4 : 8;
    for (int i = 0; i < 64; i += group, items += group * width) {
        const unsigned chosen = (word >> i) & ((1u << group) - 1);
        if (width <= 2) {
            compress_narrow(out, items, positions[chosen], width);
        } else {
            vec128 bytes = _mm_loadl_epi64((const vec128 *)positions[chosen]);
            __m256i order = _mm256_cvtepu8_epi32(bytes);
            if (width == 8) { /* item p is the 32-bit lanes 2p and 2p + 1 */
                order = _mm256_cvtepu8_epi32(_mm_unpacklo_epi8(bytes, bytes));
                order = _mm256_add_epi32(_mm256_add_epi32(order, order),
                                         _mm256_set1_epi64x((int64_t)1 << 32));
            }
            store256(out, _mm256_permutevar8x32_epi32(load256(items), order));
        }
        out += __builtin_popcount(chosen) * width;
    }
}
