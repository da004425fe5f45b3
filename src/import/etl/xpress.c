#include "import/etl/xpress.h"

#include "base/compiler.h"

enum {
    NO_NIBBLE = 16,
    SHORTEST_MATCH = 3
};

// Lengths from 7 up continue in half a byte; two matches share that byte.
static inline uint64_t read_long_length(Cursor *input, unsigned *spare_nibble) {
    uint64_t length = *spare_nibble;
    *spare_nibble = NO_NIBBLE;
    if (length == NO_NIBBLE) {
        uint8_t both = cursor_u8(input);
        length = both & 15;
        *spare_nibble = both >> 4;
    }
    if (length < 15)
        return length + 7;
    length = cursor_u8(input);
    if (length < 255)
        return length + 22;
    length = cursor_u16(input);
    if (length == 0)
        length = cursor_u32(input);
    if (length < 22)
        cursor_fail(input);
    return length;
}

static inline void copy_match(uint8_t *to, size_t distance, size_t length) {
    const uint8_t *from = to - distance;
    if (distance >= 16) {
        for (size_t i = 0; i < length; i += 16)
            memcpy(to + i, from + i, 16);
    } else if (distance >= 8) {
        for (size_t i = 0; i < length; i += 8)
            memcpy(to + i, from + i, 8);
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
}

size_t xpress_expand(Bytes input, uint8_t *out, size_t size) {
    // The flags sit at the top of a word, with a set bit after the last of them.
    const uint64_t no_flags = UINT64_C(1) << 63;
    uint64_t flags = no_flags;
    unsigned spare_nibble = NO_NIBBLE;
    Cursor cursor = cursor_over(input);
    size_t done = 0;
    while (done < size) {
        if (flags == no_flags)
            flags = (uint64_t)cursor_u32(&cursor) << 32 | no_flags >> 32;
        size_t literals = (size_t)__builtin_clzll(flags);
        size_t remaining = cursor_remaining(&cursor);
        flags <<= literals;
        if (remaining >= XPRESS_SLACK)
            memcpy(out + done, cursor.data + cursor.position, XPRESS_SLACK);
        else if (remaining)
            memcpy(out + done, cursor.data + cursor.position, remaining);
        done += MIN_OF(literals, remaining);
        if (!cursor_skip(&cursor, literals) || done >= size)
            break;
        if (flags == no_flags)
            continue;

        flags <<= 1;
        uint16_t token = cursor_u16(&cursor);
        size_t distance = (size_t)(token >> 3) + 1;
        uint64_t length = (token & 7) == 7 ? read_long_length(&cursor, &spare_nibble) : token & 7u;
        if (cursor.failed || distance > done)
            break;
        length = MIN_OF(length + SHORTEST_MATCH, size - done);
        copy_match(out + done, distance, length);
        done += length;
    }
    return MIN_OF(done, size);
}
