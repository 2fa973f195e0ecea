/* The 128-bit operations that all x86-64 tiers share. */
#include <immintrin.h>

typedef __m128i vec128;

LEAF vec128 load128(const void *from) { return _mm_loadu_si128((const vec128 *)from); }
LEAF void store128(void *to, vec128 value) { _mm_storeu_si128((vec128 *)to, value); }

/* Makes the optimiser forget how a vector came about. It costs no instruction. */
#define OPAQUE(vector) __asm__("" : "+v"(vector))

LEAF vec128 zip_low(vec128 a, vec128 b, int width) {
    return width == 1   ? _mm_unpacklo_epi8(a, b)
           : width == 2 ? _mm_unpacklo_epi16(a, b)
           : width == 4 ? _mm_unpacklo_epi32(a, b)
                        : _mm_unpacklo_epi64(a, b);
}

LEAF vec128 zip_high(vec128 a, vec128 b, int width) {
    return width == 1   ? _mm_unpackhi_epi8(a, b)
           : width == 2 ? _mm_unpackhi_epi16(a, b)
           : width == 4 ? _mm_unpackhi_epi32(a, b)
                        : _mm_unpackhi_epi64(a, b);
}

#ifdef __AVX2__
/* Packs the chosen of eight 1- or 2-byte items. AVX-512 would need VBMI2 to do better. */
LEAF void compress_narrow(char *out, const char *items, const uint8_t *positions, int width) {
    vec128 order = _mm_loadl_epi64((const vec128 *)positions);
    if (width == 1) {
        vec128 bytes = _mm_loadl_epi64((const vec128 *)items);
        _mm_storel_epi64((vec128 *)out, _mm_shuffle_epi8(bytes, order));
    } else {
        vec128 low = _mm_add_epi8(order, order);
        vec128 pairs = _mm_unpacklo_epi8(low, _mm_add_epi8(low, _mm_set1_epi8(1)));
        store128(out, _mm_shuffle_epi8(load128(items), pairs));
    }
}
#endif
