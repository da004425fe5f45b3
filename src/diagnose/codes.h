// The error codes that profilers end with, on Windows and on Linux, and what to do about each.
#pragma once

#include <stddef.h>

typedef struct {
    const char *code; // canonical spelling, "0x800700aa" or "EACCES"
    const char *name;
    const char *system; // "Windows" or "Linux"
    const char *meaning, *cause, *remedy;
    const char *fallback; // what everprof does about it; NULL if there is nothing to say
} CodeExplanation;

// `spelling` is a number, a symbolic name, or a message that holds them. Stores the matches, which
// are static, and gives their count: 0 if there are none, and never more than `capacity`.
size_t codes_explain(const char *spelling, const CodeExplanation **found, size_t capacity);
