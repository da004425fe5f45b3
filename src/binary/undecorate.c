// NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and DEEPEST_NESTING bounds it.
#include "binary/undecorate.h"

#include "base/arena.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    REMEMBERED_NAMES = 10,
    MOST_SCOPES = 32,
    DEEPEST_NESTING = 32,
    LONGEST_RESULT = 4096, // back-references let a short name expand without bound
    MOST_TEXT = 1 << 18,
};

// A digit stands for an earlier name. The arguments of each template start afresh.
typedef struct {
    const char *names[REMEMBERED_NAMES];
    size_t count;
} Memory;

typedef struct {
    const char *at;
    Memory memory;
    unsigned depth;
    Arena texts;
    size_t text_size;
    bool failed;
} Parser;

typedef struct {
    const char *code, *text;
} Spelling;

// clang-format off
static const Spelling SPECIAL_NAMES[] = {
    {"?2", "operator new"}, {"?3", "operator delete"}, {"?4", "operator="}, {"?5", "operator>>"},
    {"?6", "operator<<"}, {"?7", "operator!"}, {"?8", "operator=="}, {"?9", "operator!="},
    {"?A", "operator[]"}, {"?C", "operator->"}, {"?D", "operator*"}, {"?E", "operator++"},
    {"?F", "operator--"}, {"?G", "operator-"}, {"?H", "operator+"}, {"?I", "operator&"},
    {"?K", "operator/"}, {"?L", "operator%"}, {"?M", "operator<"}, {"?N", "operator<="},
    {"?O", "operator>"}, {"?P", "operator>="}, {"?R", "operator()"}, {"?S", "operator~"},
    {"?T", "operator^"}, {"?U", "operator|"}, {"?X", "operator*="}, {"?Y", "operator+="},
    {"?Z", "operator-="}, {"?_0", "operator/="}, {"?_U", "operator new[]"},
    {"?_V", "operator delete[]"}, {"?_E", "`vector deleting destructor'"},
    {"?_G", "`scalar deleting destructor'"}, {0},
};
static const Spelling SIMPLE_TYPES[] = {
    {"C", "signed char"}, {"D", "char"}, {"E", "unsigned char"}, {"F", "short"},
    {"G", "unsigned short"}, {"H", "int"}, {"I", "unsigned int"}, {"J", "long"},
    {"K", "unsigned long"}, {"M", "float"}, {"N", "double"}, {"O", "long double"}, {"X", "void"},
    {"_J", "__int64"}, {"_K", "unsigned __int64"}, {"_N", "bool"}, {"_Q", "char8_t"},
    {"_S", "char16_t"}, {"_U", "char32_t"}, {"_W", "wchar_t"}, {"$$T", "std::nullptr_t"}, {0},
};
static const Spelling INDIRECTIONS[] = {
    {"P", " *"}, {"Q", " * const"}, {"A", " &"}, {"$$Q", " &&"}, {"$$C", ""}, {0},
};
static const Spelling QUALIFIERS[] = {
    {"A", ""}, {"B", " const"}, {"C", " volatile"}, {"D", " const volatile"}, {0},
};
// clang-format on

static const char *fail(Parser *parser) {
    parser->failed = true;
    parser->at = "";
    return "";
}

static bool take(Parser *parser, const char *code) {
    bool is_next = text_starts_with(parser->at, code);
    parser->at += is_next ? strlen(code) : 0;
    return is_next;
}

static const char *take_one_of(Parser *parser, const Spelling *spellings) {
    for (; spellings->code; spellings++)
        if (take(parser, spellings->code))
            return spellings->text;
    return NULL;
}

PRINTF_LIKE(2, 3)
static const char *spell(Parser *parser, const char *format, ...) {
    Buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    parser->text_size += text.size;
    const char *contents = buffer_text(&text);
    const char *kept = text.failed || text.size > LONGEST_RESULT || parser->text_size > MOST_TEXT
                           ? NULL
                           : arena_copy_text(&parser->texts, contents, text.size);
    buffer_deinit(&text);
    return kept ? kept : fail(parser);
}

static const char *remember(Parser *parser, const char *name) {
    Memory *memory = &parser->memory;
    for (size_t i = 0; i < memory->count; i++)
        if (strcmp(memory->names[i], name) == 0)
            return name;
    if (memory->count < REMEMBERED_NAMES)
        memory->names[memory->count++] = name;
    return name;
}

static const char *read_identifier(Parser *parser) {
    const char *start = parser->at;
    size_t length = strcspn(start, "@?");
    if (length == 0 || length > LONGEST_RESULT || start[length] != '@')
        return fail(parser);
    parser->at += length + 1;
    return remember(parser, spell(parser, "%.*s", (int)length, start));
}

// One digit stands for 1 to 10; anything else is in hex, with the letters A to P.
static const char *read_number(Parser *parser) {
    const char *sign = take(parser, "?") ? "-" : "";
    uint64_t value = 0;
    if (*parser->at >= '0' && *parser->at <= '9')
        return spell(parser, "%s%d", sign, *parser->at++ - '0' + 1);
    while (*parser->at >= 'A' && *parser->at <= 'P')
        value = value << 4 | (uint64_t)(*parser->at++ - 'A');
    return take(parser, "@") ? spell(parser, "%s%" PRIu64, sign, value) : fail(parser);
}

static const char *read_scopes(Parser *parser, const char *name, const char **innermost);
static const char *read_component(Parser *parser);

static const char *read_type(Parser *parser) {
    const char *type = take_one_of(parser, SIMPLE_TYPES);
    if (type)
        return type;
    if (++parser->depth > DEEPEST_NESTING)
        return fail(parser);
    const char *indirection = take_one_of(parser, INDIRECTIONS);
    if (indirection) {
        take(parser, "E"); // of 64 bits
        const char *qualifier = take_one_of(parser, QUALIFIERS);
        type = qualifier ? spell(parser, "%s%s%s", read_type(parser), qualifier, indirection)
                         : fail(parser);
    } else if (take(parser, "V") || take(parser, "U") || take(parser, "T") || take(parser, "W4")) {
        const char *innermost;
        type = read_scopes(parser, read_component(parser), &innermost);
    } else {
        type = take(parser, "$0") ? read_number(parser) : fail(parser);
    }
    parser->depth--;
    return type;
}

static const char *read_template(Parser *parser) {
    Memory outer = parser->memory;
    parser->memory.count = 0;
    const char *name = take_one_of(parser, SPECIAL_NAMES);
    name = name ? name : read_identifier(parser);
    const char *arguments = "";
    while (!parser->failed && !take(parser, "@"))
        if (!take(parser, "$$V") && !take(parser, "$$Z") && !take(parser, "$S")) // empty packs
            arguments =
                spell(parser, "%s%s%s", arguments, *arguments ? "," : "", read_type(parser));
    parser->memory = outer;
    return spell(parser, "%s<%s%s>", name, arguments, text_ends_with(arguments, ">") ? " " : "");
}

static const char *read_component(Parser *parser) {
    if (*parser->at >= '0' && *parser->at <= '9') {
        size_t index = (size_t)(*parser->at++ - '0');
        return index < parser->memory.count ? parser->memory.names[index] : fail(parser);
    }
    if (take(parser, "?$"))
        return remember(parser, read_template(parser));
    if (!take(parser, "?A"))
        return read_identifier(parser);
    read_identifier(parser);
    return "`anonymous namespace'";
}

// They are listed from the inside out.
static const char *read_scopes(Parser *parser, const char *name, const char **innermost) {
    *innermost = "";
    for (int count = 0; !parser->failed && !take(parser, "@"); count++) {
        const char *scope = count < MOST_SCOPES ? read_component(parser) : fail(parser);
        *innermost = count == 0 ? scope : *innermost;
        name = spell(parser, "%s::%s", scope, name);
    }
    return name;
}

bool undecorate(const char *decorated, Buffer *out) {
    Parser parser = {.at = decorated};
    if (!take(&parser, "?"))
        return false;
    // A constructor or destructor takes the name of its class.
    const char *name = take(&parser, "?0") ? "" : take(&parser, "?1") ? "~" : NULL;
    bool is_named_after_class = name != NULL;
    if (!name)
        name = take(&parser, "?$") ? read_template(&parser) : take_one_of(&parser, SPECIAL_NAMES);
    const char *class_name;
    name = read_scopes(&parser, name ? name : read_identifier(&parser), &class_name);
    if (!parser.failed)
        buffer_printf(out, "%s%s", name, is_named_after_class ? class_name : "");
    arena_deinit(&parser.texts);
    return !parser.failed;
}
// NOLINTEND(misc-no-recursion)
