/* Little-endian aarch64. See simd.h for the contract. */
#include <arm_neon.h>

typedef uint8x16_t vec128;

LEAF vec128 load128(const void *from) { return vld1q_u8((const uint8_t *)from); }
LEAF void store128(void *to, vec128 value) { vst1q_u8((uint8_t *)to, value); }

LEAF vec128 zip_low(vec128 a, vec128 b, int width) {
    return width == 1   ? vzip1q_u8(a, b)
           : width == 2 ? (vec128)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b)
           : width == 4 ? (vec128)vzip1q_u32((uint32x4_t)a, (uint32x4_t)b)
                        : (vec128)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b);
}

LEAF vec128 zip_high(vec128 a, vec128 b, int width) {
    return width == 1   ? vzip2q_u8(a, b)
           : width == 2 ? (vec128)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b)
           : width == 4 ? (vec128)vzip2q_u32((uint32x4_t)a, (uint32x4_t)b)
                        : (vec128)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b);
}

#define BIT_OF_BYTE ((vec128)vdupq_n_u64(0x8040201008040201))

/* NEON has no movemask: weigh each all-ones byte by its bit, then add neighbours three times. */
LEAF uint64_t masks_to_word(vec128 masks[4]) {
    for (int i = 0; i < 4; i++) masks[i] = vandq_u8(masks[i], BIT_OF_BYTE);
    vec128 sums = vpaddq_u8(vpaddq_u8(masks[0], masks[1]), vpaddq_u8(masks[2], masks[3]));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(sums, sums), 0);
}

LEAF uint64_t signs_to_word(const char *flags, int width) {
    vec128 masks[4];
    for (int i = 0; i < 4; i++) {
        vec128 parts[8];
        for (int k = 0; k < width; k++) parts[k] = load128(flags + 16 * (i * width + k));
        /* Keeping the odd bytes halves a flag and keeps its sign. */
        for (int left = width / 2; left > 0; left /= 2)
            for (int k = 0; k < left; k++) parts[k] = vuzp2q_u8(parts[2 * k], parts[2 * k + 1]);
        masks[i] = vcltzq_s8((int8x16_t)parts[0]);
    }
    return masks_to_word(masks);
}

LEAF uint64_t nonzero_to_word(const char *bytes) {
    vec128 masks[4];
    for (int i = 0; i < 4; i++) masks[i] = vtstq_u8(load128(bytes + 16 * i), vdupq_n_u8(0xFF));
    return masks_to_word(masks);
}

LEAF void word_to_flags(uint64_t word, int8_t *flags) {
    for (int i = 0; i < 64; i += 16) {
        vec128 spread = vcombine_u8(vdup_n_u8(word >> i), vdup_n_u8(word >> (i + 8)));
        store128(flags + i, vtstq_u8(spread, BIT_OF_BYTE));
    }
}

/* A register holds only two 8-byte items, which a scalar loop moves as fast. */
#define can_compress(width) ((width) <= 4)

LEAF void compress_word(char *out, const char *items, uint64_t word, int width,
                        const bit_positions *positions) {
    const int group = width == 4 ? 4 : 8;
    for (int i = 0; i < 64; i += group, items += group * width) {
        const unsigned chosen = (word >> i) & ((1u << group) - 1);
        uint8x8_t order = vld1_u8(positions[chosen]);
        if (width == 1) {
            vst1_u8((uint8_t *)out, vtbl1_u8(vld1_u8((const uint8_t *)items), order));
        } else {
            vec128 bytes = vcombine_u8(order, order);
            for (int split = 1; split < width; split *= 2) { /* p becomes 2p, 2p + 1 */
                bytes = vaddq_u8(bytes, bytes);
                bytes = vzip1q_u8(bytes, vaddq_u8(bytes, vdupq_n_u8(1)));
            }
            store128(out, vqtbl1q_u8(load128(items), bytes));
        }
        out += __builtin_popcount(chosen) * width;
    }
}
