/* select_group(out, word, items, others, width): item i of 64 comes from `items` where bit i is
 * set, and from `others` elsewhere. `out` may be either. `width` is a constant. */
#include "simd.h"

/* Zeros 64 items. Unlike a call of memset, it lets them stay in registers. */
LEAF void clear_group(void *group, int width) {
#pragma GCC unroll 64
    for (int i = 0; i < 64 * width; i += VECTOR_BYTES) VECTOR_AT((char *)group + i) = (any_vector){0};
}

#ifdef CYOPS_TIER_AVX512
LEAF void select_vector(char *out, uint64_t word, const char *items, const char *others, int width) {
    __m512i hit = _mm512_loadu_si512(items), miss = _mm512_loadu_si512(others);
    /* Or else the load would go under the blend's mask, which takes an EPYC up to 1.4 times as long
     * from memory. */
    __asm__("" : "+v"(hit));
    const unsigned doubled = _pdep_u32(word, 0x55) * 3; /* a 16-byte item is two lanes */
    _mm512_storeu_si512(out, width == 1   ? _mm512_mask_blend_epi8(word, miss, hit)
                             : width == 2 ? _mm512_mask_blend_epi16(word, miss, hit)
                             : width == 4 ? _mm512_mask_blend_epi32(word, miss, hit)
                                          : _mm512_mask_blend_epi64(width == 8 ? word : doubled,
                                                                    miss, hit));
}

LEAF void select_lines(char *out, uint64_t word, const char *items, const char *others, int width,
                       int n_lines) {
#pragma GCC unroll 16
    for (int i = 0; i < 64 * n_lines; i += 64)
        select_vector(out + i, word >> i / width, items + i, others + i, width);
}

#define CAN_STORE_GROUP 1

/* As select_group with `out` for the others, but it does not touch those. */
LEAF void store_group(char *out, uint64_t word, const char *items, int width) {
#pragma GCC unroll 16
    for (int i = 0; i < 64 * width; i += 64) {
        const __m512i hit = _mm512_loadu_si512(items + i);
        const uint64_t part = word >> i / width;
        if (width == 1) _mm512_mask_storeu_epi8(out + i, part, hit);
        else if (width == 2) _mm512_mask_storeu_epi16(out + i, part, hit);
        else if (width == 4) _mm512_mask_storeu_epi32(out + i, part, hit);
        else _mm512_mask_storeu_epi64(out + i, width == 8 ? part : _pdep_u32(part, 0x55) * 3, hit);
    }
}
#else
#define CAN_STORE_GROUP 0
LEAF void store_group(char *out, uint64_t word, const char *items, int width) {}

typedef int32_t select_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t select_pairs __attribute__((vector_size(VECTOR_BYTES)));

/* All ones over the items, from number `first` on, whose bit is set. Each lane tests its own bit
 * of a broadcast word, and items wider than a lane test the same bit in each of theirs. */
LEAF select_lanes chosen_lanes(uint64_t word, int first, int width) {
    select_lanes bits;
    select_pairs short_bits;
    if (width == 2) {
        for (int k = 0; k < VECTOR_BYTES / 2; k++) short_bits[k] = 1u << (first + k) % 16;
        return (select_lanes)((short_bits & (int16_t)(word >> (first & 48))) == short_bits);
    }
    for (int k = 0; k < VECTOR_BYTES / 4; k++) bits[k] = 1u << (first + 4 * k / width) % 32;
    return (bits & (int32_t)(word >> (first & 32))) == bits;
}

LEAF void select_lines(char *out, uint64_t word, const char *items, const char *others, int width,
                       int n_lines) {
    int8_t flags[64];
    if (width == 1) word_to_flags(word, flags);
#pragma GCC unroll 64
    for (int i = 0; i < 64 * n_lines; i += VECTOR_BYTES) {
        const select_lanes chosen =
            width == 1 ? (select_lanes)VECTOR_AT(flags + i) : chosen_lanes(word, i / width, width);
        VECTOR_AT(out + i) = (VECTOR_AT(items + i) & chosen) | (VECTOR_AT(others + i) & ~chosen);
    }
}
#endif

LEAF void select_group(char *out, uint64_t word, const char *items, const char *others, int width) {
    select_lines(out, word, items, others, width, width);
}

/* Likewise for the items of 64 bytes, with zeros for the others. */
LEAF void select_line(void *out, uint64_t word, const void *items, int width) {
    static const char zeros[64];
    select_lines(out, word, items, zeros, width, 1);
}
