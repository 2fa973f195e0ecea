/* AVX-512 F, BW, DQ and VL: Skylake-X, Zen 4 and later. See simd.h for the contract. */
#include "x86.h"

#define VECTOR_BYTES 64

LEAF uint64_t signs_to_word(const char *flags, int width) {
    uint64_t word = 0;
    for (int i = 0; i < 64; i += 64 / width) {
        __m512i lanes = _mm512_loadu_si512(flags + i * width);
        uint64_t signs = width == 1   ? _mm512_movepi8_mask(lanes)
                         : width == 2 ? _mm512_movepi16_mask(lanes)
                         : width == 4 ? _mm512_movepi32_mask(lanes)
                                      : _mm512_movepi64_mask(lanes);
        word |= signs << i;
    }
    return word;
}

LEAF uint64_t nonzero_to_word(const char *bytes) {
    __m512i lanes = _mm512_loadu_si512(bytes);
    return _mm512_test_epi8_mask(lanes, lanes);
}

LEAF void word_to_flags(uint64_t word, int8_t *flags) {
    _mm512_storeu_si512(flags, _mm512_movm_epi8(word));
}

#define can_compress(width) ((width) <= 8)

/* Compresses in a register, merge-masked, then stores: compressing to memory is slow on Zen 4
 * and Sapphire Rapids, and the zero-masked form has a false dependency on Zen 4 and 5. */
LEAF void compress_word(char *out, const char *items, uint64_t word, int width,
                        const bit_positions *positions) {
    const int group = width == 4 ? 16 : 8;
    for (int i = 0; i < 64; i += group, items += group * width) {
        const unsigned chosen = (word >> i) & ((1u << group) - 1);
        if (width <= 2) {
            compress_narrow(out, items, positions[chosen], width);
        } else {
            __m512i lanes = _mm512_loadu_si512(items);
            _mm512_storeu_si512(out, width == 4 ? _mm512_mask_compress_epi32(lanes, chosen, lanes)
                                                : _mm512_mask_compress_epi64(lanes, chosen, lanes));
        }
        out += __builtin_popcount(chosen) * width;
    }
}
