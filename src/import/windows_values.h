// The values that Windows and .NET put in their events: UTF-16 text, GUIDs and clock ticks.
#pragma once

#include "base/buffer.h"

enum {
    GUID_SIZE = 16
};

#define LATEST_TIME (UINT64_C(1) << 62)

typedef struct {
    char text[48];
} GuidText;

// Steps over text that ends in a zero unit, and gives its units without that one.
Bytes wide_text_read(Cursor *cursor);
// As UTF-8. Half a surrogate pair becomes U+FFFD.
void wide_text_append(Buffer *out, Bytes units);
// Reads text into `out`, in place of what that held.
const char *wide_text_convert(Cursor *cursor, Buffer *out);

// Reads a GUID and the age that follows it, and spells them as a symbol server does.
GuidText guid_read_symbol_key(Cursor *cursor);

// At most LATEST_TIME. The frequency must not be 0.
uint64_t ticks_in_nanoseconds(uint64_t ticks, uint64_t frequency);
