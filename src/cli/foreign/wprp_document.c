#include "cli/foreign/wprp_document.h"

#include "base/text.h"
#include "cli/foreign/names.h"

#include <stdlib.h>

enum {
    MOST_STEPS = 5000000
};

static const XmlElement *next_in_file(const XmlElement *element) {
    if (element->first_child)
        return element->first_child;
    while (element && !element->next)
        element = element->parent;
    return element ? element->next : NULL;
}

Error *wprp_document_init(WprpDocument *document, const char *path) {
    *document = (WprpDocument){.path = path};
    const XmlElement *root;
    TRY(xml_read(path, &document->storage, &root));
    if (!wprp_is(root, "WindowsPerformanceRecorder"))
        return wprp_error(document, root,
                          "this is no WPR profile: it begins with <%s>, not "
                          "<WindowsPerformanceRecorder>",
                          root->name);
    for (const XmlElement *element = root; element; element = next_in_file(element))
        if (xml_attribute(element, "Id") && !VECTOR_PUSH(&document->definitions, element))
            return error_no_memory();
    return NULL;
}

void wprp_document_deinit(WprpDocument *document) {
    free(document->definitions.items);
    arena_deinit(&document->storage);
}

Error *wprp_error(const WprpDocument *document, const XmlElement *element, const char *format,
                  ...) {
    Buffer cause = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&cause, format, args);
    va_end(args);
    Error *error = cause.failed ? error_no_memory()
                                : error_create("%s:%zu: %s", document->path, element->line,
                                               buffer_text(&cause));
    buffer_deinit(&cause);
    return error;
}

bool wprp_is(const XmlElement *element, const char *name) {
    return names_equal(element->name, name);
}

Error *wprp_spend(WprpDocument *document, const XmlElement *element, size_t steps) {
    document->steps += steps;
    if (document->steps > MOST_STEPS)
        return wprp_error(document, element, "the profile takes more than %d steps to work out",
                          MOST_STEPS);
    return NULL;
}

// Leaves *definition NULL if there is none.
static Error *look_up(WprpDocument *document, const char *kind, const XmlElement *user,
                      const char *id, const XmlElement **definition) {
    *definition = NULL;
    TRY(wprp_spend(document, user, document->definitions.count));
    for (size_t i = 0; i < document->definitions.count; i++) {
        const XmlElement *candidate = document->definitions.items[i];
        if (!wprp_is(candidate, kind) || !names_equal(xml_attribute(candidate, "Id"), id))
            continue;
        if (*definition)
            return wprp_error(document, candidate, "line %zu already has a %s with the Id '%s'",
                              (*definition)->line, kind, id);
        *definition = candidate;
    }
    return NULL;
}

static NEVER_NULL Error *not_defined(const WprpDocument *document, const char *kind,
                                     const XmlElement *user, const char *id) {
    Suggestion suggestion = {.typed = id};
    for (size_t i = 0; i < document->definitions.count; i++)
        if (document->definitions.items[i] != user && wprp_is(document->definitions.items[i], kind))
            suggestion_offer(&suggestion, xml_attribute(document->definitions.items[i], "Id"));
    if (suggestion.best)
        return wprp_error(document, user, "no %s has the Id '%s'; did you mean '%s'?", kind, id,
                          suggestion.best);
    return wprp_error(document, user, "no %s has the Id '%s'", kind, id);
}

Error *wprp_find(WprpDocument *document, const char *kind, const XmlElement *user,
                 const char *attribute, const XmlElement **definition) {
    const char *id = xml_attribute(user, attribute);
    if (!id)
        return wprp_error(document, user, "<%s> needs a %s", user->name, attribute);
    TRY(look_up(document, kind, user, id, definition));
    return *definition ? NULL : not_defined(document, kind, user, id);
}

static Error *prepend(WprpDocument *document, const XmlElement *member, Lineage *lineage) {
    for (size_t i = 0; i < lineage->count; i++)
        if (lineage->members[i] == member)
            return wprp_error(document, member, "'%s' inherits from itself, through Base",
                              xml_attribute(member, "Id"));
    if (lineage->count == WPRP_LONGEST_LINEAGE)
        return wprp_error(document, member, "more than %d definitions inherit from one another",
                          WPRP_LONGEST_LINEAGE);
    memmove(lineage->members + 1, lineage->members, lineage->count++ * sizeof *lineage->members);
    lineage->members[0] = member;
    return wprp_spend(document, member, member->descendant_count);
}

Error *wprp_lineage(WprpDocument *document, const XmlElement *definition, Lineage *lineage) {
    *lineage = (Lineage){0};
    for (const XmlElement *member = definition, *base; member; member = base) {
        TRY(prepend(document, member, lineage));
        const char *id = xml_attribute(member, "Base");
        if (!id)
            break;
        TRY(look_up(document, member->name, member, id, &base));
        if (!base && !wprp_is(member, "Profile"))
            return not_defined(document, member->name, member, id);
        if (!base)
            lineage->outside_base = id;
    }
    return NULL;
}

Error *wprp_operation(const WprpDocument *document, const XmlElement *list, Operation *operation) {
    static const char *const NAMES[] = {
        [OPERATION_SET] = "Set", [OPERATION_ADD] = "Add", [OPERATION_REMOVE] = "Remove"};
    const char *name = xml_attribute(list, "Operation");
    for (*operation = OPERATION_SET; *operation < COUNT_OF(NAMES); ++*operation)
        if (!name || names_equal(name, NAMES[*operation]))
            return NULL;
    return wprp_error(document, list, "Operation must be Set, Add or Remove, not '%s'", name);
}

const char *wprp_entry_name(const XmlElement *entry) {
    const char *value = xml_attribute(entry, "Value");
    return value ? value : xml_attribute(entry, "Id");
}

Error *wprp_edit(WprpDocument *document, Operation operation, const XmlElement *entry,
                 ElementList *entries) {
    const char *name = wprp_entry_name(entry);
    if (!name)
        return wprp_error(document, entry, "<%s> needs a Value", entry->name);
    TRY(wprp_spend(document, entry, entries->count));
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (!wprp_is(entries->items[i], entry->name) ||
            !names_equal(wprp_entry_name(entries->items[i]), name))
            entries->items[kept++] = entries->items[i];
    entries->count = kept;
    return operation == OPERATION_REMOVE || VECTOR_PUSH(entries, entry) ? NULL : error_no_memory();
}

static Error *apply_list(WprpDocument *document, const XmlElement *list, ElementList *entries) {
    Operation operation;
    TRY(wprp_operation(document, list, &operation));
    if (operation == OPERATION_SET)
        entries->count = 0;
    for (const XmlElement *entry = list->first_child; entry; entry = entry->next)
        TRY(wprp_edit(document, operation, entry, entries));
    return NULL;
}

Error *wprp_inherited_list(WprpDocument *document, const Lineage *lineage, const char *name,
                           ElementList *entries) {
    entries->count = 0;
    for (size_t i = 0; i < lineage->count; i++)
        for (const XmlElement *list = lineage->members[i]->first_child; list; list = list->next)
            if (wprp_is(list, name))
                TRY(apply_list(document, list, entries));
    return NULL;
}
