#include "base/cursor.h"

enum {
    LONGEST_LEB128_BITS = 70
};

// Gives the value, and in *bits how many bits were written down (0 on failure).
static uint64_t read_leb128(Cursor *cursor, unsigned *bits) {
    uint64_t value = 0;
    size_t at = cursor->position;
    for (unsigned shift = 0; shift < LONGEST_LEB128_BITS && at < cursor->size; shift += 7) {
        uint8_t byte = cursor->data[at++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            cursor->position = at;
            *bits = shift + 7;
            return value;
        }
    }
    cursor_fail(cursor);
    *bits = 0;
    return 0;
}

uint64_t cursor_long_uleb128(Cursor *cursor) {
    unsigned bits;
    return read_leb128(cursor, &bits);
}

int64_t cursor_sleb128(Cursor *cursor) {
    unsigned bits;
    uint64_t value = read_leb128(cursor, &bits);
    if (bits > 0 && bits < 64 && (value >> (bits - 1)))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

const char *cursor_string(Cursor *cursor) {
    size_t remaining = cursor_remaining(cursor);
    const uint8_t *end = remaining ? memchr(cursor->data + cursor->position, 0, remaining) : NULL;
    if (!end) {
        cursor_fail(cursor);
        return "";
    }
    const char *text = (const char *)cursor->data + cursor->position;
    cursor->position = (size_t)(end - cursor->data) + 1;
    return text;
}

bool cursor_seek(Cursor *cursor, uint64_t position) {
    if (cursor->failed || position > cursor->size) {
        cursor_fail(cursor);
        return false;
    }
    cursor->position = position;
    return true;
}

Cursor cursor_slice(Cursor *cursor, uint64_t size) {
    Cursor slice = *cursor;
    if (cursor_skip(cursor, size))
        slice.size = cursor->position;
    else
        cursor_fail(&slice);
    return slice;
}
