// The rules of a .wprp file: definitions with an Id, inheritance by Base, and lists that a derived
// definition may set, add to or remove from.
#pragma once

#include "base/vector.h"
#include "cli/foreign/xml.h"

enum {
    WPRP_LONGEST_LINEAGE = 32
};

typedef VECTOR(const XmlElement *) ElementList;

typedef struct {
    const char *path;
    ElementList definitions; // every element with an Id, in the file's order
    size_t steps;
    Arena storage;
} WprpDocument;

// Call the deinit on failure too.
Error *wprp_document_init(WprpDocument *document, const char *path);
void wprp_document_deinit(WprpDocument *document);

// An error that names the file and the element's line.
NEVER_NULL Error *wprp_error(const WprpDocument *document, const XmlElement *element,
                             const char *format, ...) PRINTF_LIKE(3, 4);
bool wprp_is(const XmlElement *element, const char *name);

// The definition of `kind` that an attribute of `user` names.
Error *wprp_find(WprpDocument *document, const char *kind, const XmlElement *user,
                 const char *attribute, const XmlElement **definition);

// A definition and its bases, the furthest base first.
typedef struct {
    const XmlElement *members[WPRP_LONGEST_LINEAGE];
    size_t count;
    const char *outside_base; // a profile's Base that the file does not define, or NULL
} Lineage;

Error *wprp_lineage(WprpDocument *document, const XmlElement *definition, Lineage *lineage);

typedef enum {
    OPERATION_SET,
    OPERATION_ADD,
    OPERATION_REMOVE,
} Operation;

Error *wprp_operation(const WprpDocument *document, const XmlElement *list, Operation *operation);
// Its Value, or the Id of a definition in its place. Every entry of an edited list has one.
const char *wprp_entry_name(const XmlElement *entry);
// Drops the entry of the same name, and then appends `entry` unless it is being removed.
Error *wprp_edit(WprpDocument *document, Operation operation, const XmlElement *entry,
                 ElementList *entries);
// Replaces `entries` with those that the lists called `name` come to, down a lineage.
Error *wprp_inherited_list(WprpDocument *document, const Lineage *lineage, const char *name,
                           ElementList *entries);
// Counts work against a limit, since a small file can inherit the same long list many times over.
Error *wprp_spend(WprpDocument *document, const XmlElement *element, size_t steps);
