#include "query/function_search.h"

#include "base/text.h"

#include <stdlib.h>

enum {
    MOST_LISTED = 8
};

typedef bool Matcher(const char *function, const char *name);

static bool is_same(const char *function, const char *name) {
    return strcmp(function, name) == 0;
}

// As "draw" and "Shape::draw" are of "void gfx::Shape::draw<int>(int) const".
static bool is_short_for(const char *function, const char *name) {
    size_t length = strlen(name);
    for (const char *at = strstr(function, name); at; at = strstr(at + 1, name)) {
        bool starts = at == function || strchr(" :.", at[-1]);
        if (starts && strchr("(<", at[length]) && !memchr(function, '<', (size_t)(at - function)))
            return true;
    }
    return false;
}

static bool contains(const char *function, const char *name) {
    return strstr(function, name) != NULL;
}

static size_t mark(const Profile *profile, const char *name, Matcher *matcher, bool *matches,
                   uint32_t *first, Buffer *list) {
    size_t count = 0;
    for (uint32_t id = 1; id < profile_count(profile, TABLE_FRAMES); id++) {
        uint32_t function = profile_frame(profile, id)->function;
        if (matches[function] || !matcher(profile_text(profile, function), name))
            continue;
        matches[function] = true;
        if (count == 0)
            *first = function;
        if (count++ < MOST_LISTED)
            buffer_printf(list, "%s'%s'", count > 1 ? ", " : "", profile_text(profile, function));
    }
    return count;
}

static Error *not_found(const Profile *profile, const char *name) {
    Suggestion suggestion = {.typed = name};
    for (uint32_t id = 1; id < profile_count(profile, TABLE_FRAMES); id++)
        suggestion_offer(&suggestion, profile_text(profile, profile_frame(profile, id)->function));
    if (suggestion.best)
        return error_create("no sample has a function '%s'; did you mean '%s'?", name,
                            suggestion.best);
    return error_create("no sample has a function '%s'", name);
}

Error *function_search(const Profile *profile, const char *name, bool **matches, uint32_t *first) {
    bool *marked = calloc(string_table_count(&profile->strings), sizeof *marked);
    if (!marked)
        return error_no_memory();
    Buffer list = {0};
    Error *error = NULL;
    if (!*name) {
        error = error_usage("the function's name is empty");
    } else if (!mark(profile, name, is_same, marked, first, &list) &&
               !mark(profile, name, is_short_for, marked, first, &list)) {
        size_t count = mark(profile, name, contains, marked, first, &list);
        if (count == 0)
            error = not_found(profile, name);
        else if (count > 1)
            error = error_create("%zu functions have '%s' in their names; choose one, such as %s",
                                 count, name, buffer_text(&list));
    }
    buffer_deinit(&list);
    if (error)
        free(marked);
    else
        *matches = marked;
    return error;
}
