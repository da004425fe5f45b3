// An untrusted XML file as a tree of elements and attributes. Text between elements is dropped.
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum {
    XML_LARGEST_FILE = 2 << 20,
    XML_DEEPEST_NESTING = 32,
    XML_MOST_ATTRIBUTES = 64,
    XML_LONGEST_TEXT = 4096 // of a name or a value
};

typedef struct XmlElement XmlElement;
struct XmlElement {
    const char *name;
    const char **attributes; // names and values in turn, then NULL
    size_t line;
    XmlElement *parent, *first_child, *last_child, *next;
    size_t descendant_count;
};

// Reads UTF-8, UTF-16 or Latin-1, going by the bytes and not by the declaration. The tree lives in
// `arena`. A DOCTYPE is refused, and with it every entity that could expand or name another file.
Error *xml_read(const char *path, Arena *arena, const XmlElement **root);

// Without the spaces around it; NULL if it is absent or empty. The name's case does not matter.
const char *xml_attribute(const XmlElement *element, const char *name);
