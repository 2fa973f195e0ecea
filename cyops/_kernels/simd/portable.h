/* The baseline off x86-64: plain C for any CPU. See simd.h for the contract. */
#define SIGN_BYTE(width) (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? (width) - 1 : 0)

typedef struct {
    char bytes[16];
} vec128;

LEAF vec128 load128(const void *from) { return *(const vec128 *)from; }
LEAF void store128(void *to, vec128 value) { *(vec128 *)to = value; }

LEAF vec128 zip_from(vec128 a, vec128 b, int first, int width) {
    vec128 zipped;
    for (int i = 0; i < 8; i += width) {
        memcpy(zipped.bytes + 2 * i, a.bytes + first + i, width);
        memcpy(zipped.bytes + 2 * i + width, b.bytes + first + i, width);
    }
    return zipped;
}

#define zip_low(a, b, width) zip_from(a, b, 0, width)
#define zip_high(a, b, width) zip_from(a, b, 8, width)

LEAF uint64_t signs_to_word(const char *flags, int width) {
    uint64_t word = 0;
    for (int i = 0; i < 64; i++)
        word |= (uint64_t)((uint8_t)flags[i * width + SIGN_BYTE(width)] >> 7) << i;
    return word;
}

LEAF uint64_t nonzero_to_word(const char *bytes) {
    uint64_t word = 0;
    for (int i = 0; i < 64; i++) word |= (uint64_t)(bytes[i] != 0) << i;
    return word;
}

LEAF void word_to_flags(uint64_t word, int8_t *flags) {
    for (int i = 0; i < 64; i++) flags[i] = -(int8_t)((word >> i) & 1);
}

#define can_compress(width) 0
#define compress_word(out, items, word, width, positions) ((void)0)
