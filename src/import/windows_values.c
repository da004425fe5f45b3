#include "import/windows_values.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

Bytes wide_text_read(Cursor *cursor) {
    Cursor ahead = *cursor;
    size_t size = 0;
    while (cursor_u16(&ahead) != 0)
        size += 2;
    Bytes units = cursor_bytes(cursor, size);
    return cursor_skip(cursor, 2) ? units : (Bytes){0};
}

static uint32_t next_character(Cursor *units) {
    uint32_t first = cursor_u16(units);
    if (first < 0xd800 || first > 0xdfff)
        return first;
    Cursor after = *units;
    uint32_t second = cursor_u16(&after);
    if (first > 0xdbff || second < 0xdc00 || second > 0xdfff)
        return 0xfffd;
    *units = after;
    return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

void wide_text_append(Buffer *out, Bytes units) {
    uint8_t *next = buffer_reserve(out, units.size / 2 * 3);
    if (!next)
        return;
    for (Cursor cursor = cursor_over(units); cursor_remaining(&cursor) >= 2;) {
        uint32_t character = next_character(&cursor);
        if (character < 0x80) {
            *next++ = (uint8_t)character;
            continue;
        }
        unsigned more = 1u + (character >= 0x800) + (character >= 0x10000);
        *next++ = (uint8_t)(0xff80u >> more | character >> 6 * more);
        while (more-- > 0)
            *next++ = (uint8_t)(0x80 | (character >> 6 * more & 0x3f));
    }
    out->size = (size_t)(next - out->data);
}

const char *wide_text_convert(Cursor *cursor, Buffer *out) {
    out->size = 0;
    wide_text_append(out, wide_text_read(cursor));
    return buffer_text(out);
}

GuidText guid_read_symbol_key(Cursor *cursor) {
    uint32_t first = cursor_u32(cursor);
    uint16_t second = cursor_u16(cursor);
    uint16_t third = cursor_u16(cursor);
    uint64_t rest = __builtin_bswap64(cursor_u64(cursor));
    GuidText key;
    snprintf(key.text, sizeof key.text, "%08X%04X%04X%016" PRIX64 "%X", first, second, third, rest,
             cursor_u32(cursor));
    return key;
}

uint64_t ticks_in_nanoseconds(uint64_t ticks, uint64_t frequency) {
    enum {
        USUAL_FREQUENCY = 10000000
    };
    if (frequency == USUAL_FREQUENCY && ticks < LATEST_TIME / 100)
        return ticks * 100;
    uint64_t seconds = ticks / frequency;
    if (seconds >= LATEST_TIME / SECOND)
        return LATEST_TIME;
    uint64_t rest = ticks % frequency;
    return seconds * SECOND + (rest <= UINT64_MAX / SECOND ? rest * SECOND / frequency
                                                           : rest / (frequency / SECOND + 1));
}
