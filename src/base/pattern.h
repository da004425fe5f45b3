// POSIX extended regular expressions.
#pragma once

#include "base/error.h"

#include <stdbool.h>

typedef struct Pattern Pattern;

Error *pattern_create(const char *expression, Pattern **pattern);
void pattern_destroy(Pattern *pattern);

// True if it matches anywhere in `text`.
bool pattern_matches(const Pattern *pattern, const char *text);
