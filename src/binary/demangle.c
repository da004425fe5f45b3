#include "binary/demangle.h"

#include "base/text.h"
#include "binary/demangle_guard.h"
#include "binary/undecorate.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
    LONGEST_MANGLED = 8192,    // the demangler's use of the stack grows with the length
    LONGEST_DEMANGLED = 32768, // back-references let a short name expand without bound
    CPP_OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
};

typedef struct {
    Buffer *out;
    size_t limit;
    jmp_buf too_long;
} Collector;

static void collect(const char *text, size_t length, void *context) {
    Collector *collector = context;
    buffer_append(collector->out, text, length);
    if (collector->out->size > collector->limit || collector->out->failed)
        longjmp(collector->too_long, 1); // the demanglers have no other way to be stopped
}

static bool append_demangled(const char *mangled, Buffer *out) {
    const size_t start = out->size;
    Collector collector = {.out = out, .limit = start + LONGEST_DEMANGLED};
    if (setjmp(collector.too_long) == 0) {
        // Rust's older names are valid C++ names too, so it goes first.
        if (rust_demangle_callback(mangled, 0, collect, &collector))
            return true;
        out->size = start;
        if (demangle_guard_allows(mangled, CPP_OPTIONS) &&
            cplus_demangle_v3_callback(mangled, CPP_OPTIONS, collect, &collector))
            return true;
    }
    out->size = start;
    return false;
}

// The words alone are not enough: Go and Rust have dots between the parts of a name.
static bool is_clone_suffix(const char *dot) {
    static const struct {
        const char *word;
        bool may_be_bare; // the others always have a number after them
    } CLONES[] = {
        {".cold", true},       {".localalias", true}, {".isra", false}, {".part", false},
        {".constprop", false}, {".lto_priv", false},  {".llvm", false}, {".__uniq", false},
    };
    for (size_t i = 0; i < COUNT_OF(CLONES); i++) {
        if (!text_starts_with(dot, CLONES[i].word))
            continue;
        const char *after = dot + strlen(CLONES[i].word);
        if (after[0] == '.' && isdigit((unsigned char)after[1]))
            return true;
        return CLONES[i].may_be_bare &&
               (!after[0] || after[0] == '@' || strcmp(after, ".cold") == 0);
    }
    return false;
}

static size_t length_without_suffixes(const char *symbol) {
    // Go has import paths with these characters in its names.
    size_t length = strchr(symbol, '/') ? strlen(symbol) : strcspn(symbol, "@");
    for (const char *dot = strchr(symbol, '.'); dot && dot < symbol + length;
         dot = strchr(dot + 1, '.')) {
        if (dot > symbol && is_clone_suffix(dot))
            return (size_t)(dot - symbol);
    }
    return length ? length : strlen(symbol);
}

void demangle(const char *symbol, Buffer *out) {
    // Microsoft's names are full of the character that starts a version in others.
    size_t length = symbol[0] == '?' ? strlen(symbol) : length_without_suffixes(symbol);
    bool demangled = undecorate(symbol, out);
    if (length < LONGEST_MANGLED &&
        (text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R"))) {
        char mangled[LONGEST_MANGLED];
        memcpy(mangled, symbol, length);
        mangled[length] = '\0';
        demangled = append_demangled(mangled, out);
    }
    if (!demangled)
        buffer_append(out, symbol, MIN_OF(length, LONGEST_DEMANGLED));
    if (text_ends_with(symbol + length, "@plt"))
        buffer_append_text(out, "@plt");
}
