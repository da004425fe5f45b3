// Sentences for a person at a terminal. All text is made printable on the way.
#pragma once

#include "base/buffer.h"
#include "base/terminal.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_GOOD,
} Style;

// Holds until the next call. Does nothing where there is no colour.
void prose_style(const Terminal *terminal, Style style);

// Prints `lead` in `style`, then the text, broken to the terminal's width and indented to match.
void prose_paragraph(const Terminal *terminal, Style style, const char *lead, const char *format,
                     ...) PRINTF_LIKE(4, 5);

// A number with its thousands separated, as a value that can be an argument of printf.
typedef struct {
    char text[28];
} Count;

Count prose_count(uint64_t number);
// Such as "1.25 s" or "830 ms".
Count prose_duration(uint64_t nanoseconds);
Count prose_size(uint64_t bytes);
// Never rounds up to 100%.
Count prose_share(uint64_t part, uint64_t whole);
