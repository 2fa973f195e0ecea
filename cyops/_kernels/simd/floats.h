/* Arithmetic on a vector of floats of 4 or 8 bytes. `width` is a constant. */
#include "simd.h"

typedef int32_t floats __attribute__((vector_size(VECTOR_BYTES)));
typedef float as_singles __attribute__((vector_size(VECTOR_BYTES)));
typedef double as_doubles __attribute__((vector_size(VECTOR_BYTES)));

#define FLOAT_OPERATOR(name, sign)                                        \
    LEAF floats name(floats a, floats b, int width) {                     \
        return width == 4 ? (floats)((as_singles)a sign (as_singles)b)    \
                          : (floats)((as_doubles)a sign (as_doubles)b);   \
    }
FLOAT_OPERATOR(add_floats, +)
FLOAT_OPERATOR(subtract_floats, -)
FLOAT_OPERATOR(multiply_floats, *)
FLOAT_OPERATOR(divide_floats, /)

/* NaN if either item is, and b if they are equal. */
#define FLOAT_EXTREME(name, sign)                                                    \
    LEAF floats name(floats a, floats b, int width) {                                \
        const as_singles s = (as_singles)a;                                          \
        const as_doubles d = (as_doubles)a;                                          \
        const floats is_a = width == 4 ? (floats)((s sign (as_singles)b) | (s != s)) \
                                       : (floats)((d sign (as_doubles)b) | (d != d)); \
        return (a & is_a) | (b & ~is_a);                                             \
    }
FLOAT_EXTREME(greater_floats, >)
FLOAT_EXTREME(lesser_floats, <)

LEAF floats repeat_float(const void *item, int width) {
    typedef int64_t words __attribute__((vector_size(VECTOR_BYTES)));
    return width == 4 ? (floats){0} + *(const int32_t *)item
                      : (floats)((words){0} + *(const int64_t *)item);
}

LEAF floats sign_bits(int width) {
    return width == 4 ? repeat_float(&(float){-0.0f}, 4) : repeat_float(&(double){-0.0}, 8);
}

LEAF floats negate_floats(floats a, int width) { return a ^ sign_bits(width); }
LEAF floats absolute_floats(floats a, int width) { return a & ~sign_bits(width); }

LEAF floats root_floats(floats a, int width) {
#if defined(CYOPS_TIER_AVX512)
    return width == 4 ? (floats)_mm512_sqrt_ps((__m512)a) : (floats)_mm512_sqrt_pd((__m512d)a);
#elif defined(CYOPS_TIER_AVX2)
    return width == 4 ? (floats)_mm256_sqrt_ps((__m256)a) : (floats)_mm256_sqrt_pd((__m256d)a);
#else
    as_singles singles = (as_singles)a;
    as_doubles doubles = (as_doubles)a;
    for (int i = 0; i < 4; i++) singles[i] = __builtin_sqrtf(singles[i]);
    for (int i = 0; i < 2; i++) doubles[i] = __builtin_sqrt(doubles[i]);
    return width == 4 ? (floats)singles : (floats)doubles;
#endif
}

/* These touch only the first n_bytes, a multiple of 4. */
LEAF floats load_floats(const char *items, int n_bytes) {
    if (n_bytes == VECTOR_BYTES) return VECTOR_AT(items);
#ifdef CYOPS_TIER_AVX512
    return (floats)_mm512_maskz_loadu_epi32((1u << n_bytes / 4) - 1, items);
#else
    floats some = {0};
    memcpy(&some, items, n_bytes);
    return some;
#endif
}

LEAF void store_floats(char *out, floats a, int n_bytes) {
    if (n_bytes == VECTOR_BYTES) {
        VECTOR_AT(out) = a;
        return;
    }
#ifdef CYOPS_TIER_AVX512
    _mm512_mask_storeu_epi32(out, (1u << n_bytes / 4) - 1, (__m512i)a);
#else
    memcpy(out, &a, n_bytes);
#endif
}
