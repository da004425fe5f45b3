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

// Steps over one character, or over brackets with all that is in them.
static const char *step_over(const char *at) {
    size_t depth = 0;
    do {
        if (*at == '<' || *at == '(')
            depth++;
        else if ((*at == '>' || *at == ')') && depth > 0)
            depth--;
    } while (*++at && depth > 0);
    return at;
}

// True if only template arguments, parameters and qualifiers are left.
static bool ends_the_name(const char *rest) {
    if (*rest == '<') {
        rest = step_over(rest);
        if (rest[-1] != '>') // it was the end of "operator<<"
            return false;
    }
    return !*rest || (*rest == '(' && *step_over(rest) != ':');
}

// As "draw" and "Shape::draw" are of "void gfx::Shape::draw<int>(int) const".
static bool is_short_for(const char *function, const char *name) {
    size_t length = strlen(name);
    for (const char *at = function; *at; at = step_over(at)) {
        bool starts = at == function || strchr(" :.", at[-1]);
        if (starts && strncmp(at, name, length) == 0 && ends_the_name(at + length))
            return true;
    }
    return false;
}

static bool contains(const char *function, const char *name) {
    return strstr(function, name) != NULL;
}

typedef struct {
    const Profile *profile;
    const char *name;
    VECTOR(uint32_t) functions; // each string once, however many frames have it
    bool *matches;
    uint32_t first;
    Buffer list;
} Search;

static bool list_functions(Search *search) {
    bool *seen = calloc(string_table_count(&search->profile->strings), sizeof *seen);
    bool fits = seen != NULL;
    for (uint32_t id = 1; fits && id < profile_count(search->profile, TABLE_FRAMES); id++) {
        uint32_t function = profile_frame(search->profile, id)->function;
        fits = seen[function] || VECTOR_PUSH(&search->functions, function);
        seen[function] = true;
    }
    free(seen);
    return fits;
}

static size_t mark(Search *search, Matcher *matcher) {
    size_t count = 0;
    for (size_t i = 0; i < search->functions.count; i++) {
        uint32_t function = search->functions.items[i];
        const char *text = profile_text(search->profile, function);
        if (!matcher(text, search->name))
            continue;
        search->matches[function] = true;
        if (count == 0)
            search->first = function;
        if (count++ < MOST_LISTED)
            buffer_printf(&search->list, "%s'%s'", count > 1 ? ", " : "", text);
    }
    return count;
}

static Error *not_found(const Search *search) {
    Suggestion suggestion = {.typed = search->name};
    for (size_t i = 0; i < search->functions.count; i++)
        suggestion_offer(&suggestion, profile_text(search->profile, search->functions.items[i]));
    if (suggestion.best)
        return error_create("no sample has a function '%s'; did you mean '%s'?", search->name,
                            suggestion.best);
    return error_create("no sample has a function '%s'", search->name);
}

static Error *mark_best(Search *search) {
    if (mark(search, is_same) || mark(search, is_short_for))
        return NULL;
    size_t count = mark(search, contains);
    if (count > 1)
        return error_create("%zu functions have '%s' in their names; choose one, such as %s", count,
                            search->name, buffer_text(&search->list));
    return count ? NULL : not_found(search);
}

Error *function_search(const Profile *profile, const char *name, bool **matches, uint32_t *first) {
    if (!*name)
        return error_usage("the function's name is empty");
    Search search = {
        .profile = profile,
        .name = name,
        .matches = calloc(string_table_count(&profile->strings), sizeof *search.matches),
    };
    Error *error =
        search.matches && list_functions(&search) ? mark_best(&search) : error_no_memory();
    free(search.functions.items);
    buffer_deinit(&search.list);
    if (error) {
        free(search.matches);
        return error;
    }
    *matches = search.matches;
    *first = search.first;
    return NULL;
}
