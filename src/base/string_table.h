// Interned strings. Id 0 is the empty string, and a zeroed table is ready for use. Strings never
// move. Failure is sticky, as in Table.
#pragma once

#include "base/arena.h"
#include "base/id_index.h"
#include "base/vector.h"

typedef struct {
    VECTOR(const char *) texts; // the string with id N is item N - 1
    IdIndex index;
    Arena storage;
    bool failed;
} StringTable;

void string_table_deinit(StringTable *table);

// NULL counts as empty.
uint32_t string_table_intern(StringTable *table, const char *text);

static inline const char *string_table_text(const StringTable *table, uint32_t id) {
    return id ? table->texts.items[id - 1] : "";
}

// One more than the highest id.
static inline uint32_t string_table_count(const StringTable *table) {
    return (uint32_t)table->texts.count + 1;
}
