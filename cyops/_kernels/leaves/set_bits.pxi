# The positions of the set bits of each byte, as compress_word and list_word want them.

cdef bit_positions BYTE_POSITIONS[256]
cdef uint16_t BYTE_OFFSETS[256][8]
cdef uint8_t BYTE_COUNTS[256]


cdef void list_set_bits() noexcept nogil:
    cdef int byte, bit
    for byte in range(256):
        for bit in range(8):
            if byte >> bit & 1:
                BYTE_POSITIONS[byte][BYTE_COUNTS[byte]] = bit
                BYTE_OFFSETS[byte][BYTE_COUNTS[byte]] = bit - BYTE_COUNTS[byte]
                BYTE_COUNTS[byte] += 1


list_set_bits()
