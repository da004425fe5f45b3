// A file of code, whatever its format: its names, lines and unwind rules. Each part is loaded when
// it is first asked for, and a part that cannot be loaded gives no answers.
//
// References are counted. Unwinding, naming and finding sources may each be done by a different
// thread, but none of the three by two threads at once. Strings live as long as the binary.
#pragma once

#include "binary/unwind_row.h"

#include <stdatomic.h>

enum {
    DEEPEST_INLINING = 128
};

typedef struct {
    const char *name; // mangled; NULL if there is no symbol
    uint64_t start;   // of the function, or the address itself if that is unknown
} Symbol;

typedef struct {
    const char *function;  // mangled; may be NULL
    const char *directory; // what `file` is relative to, or NULL
    const char *file;      // may be NULL
    uint32_t line;
} SourceFrame;

// The outermost function comes first, then those inlined into it.
typedef struct {
    SourceFrame frames[DEEPEST_INLINING];
    size_t count;
} SourceFrames;

typedef struct Binary Binary;

// Addresses are those of the binary's own symbols. `unwind_row` and `sources` may be NULL.
typedef struct {
    bool (*address_of)(Binary *binary, uint64_t file_offset, uint64_t *address);
    bool (*unwind_row)(Binary *binary, uint64_t address, UnwindRow *row);
    Symbol (*symbol)(Binary *binary, uint64_t address);
    void (*sources)(Binary *binary, uint64_t address, SourceFrames *sources);
    void (*destroy)(Binary *binary);
} BinaryFormat;

// The first member of each format's own struct.
struct Binary {
    const BinaryFormat *format;
    const char *build_id; // in hex; "" if it has none
    atomic_uint references;
};

static inline Binary *binary_retain(Binary *binary) {
    if (binary)
        atomic_fetch_add(&binary->references, 1);
    return binary;
}

static inline void binary_release(Binary *binary) {
    if (binary && atomic_fetch_sub(&binary->references, 1) == 1)
        binary->format->destroy(binary);
}
