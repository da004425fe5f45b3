#include "base/string_table.h"

#include "base/hash.h"

#include <stdlib.h>

void string_table_deinit(StringTable *table) {
    free(table->texts.items);
    id_index_deinit(&table->index);
    arena_deinit(&table->storage);
    *table = (StringTable){0};
}

static uint32_t fail(StringTable *table) {
    table->failed = true;
    return 0;
}

uint32_t string_table_intern(StringTable *table, const char *text) {
    if (!text || !*text)
        return 0;
    if (!id_index_make_room(&table->index, table->texts.count))
        return fail(table);
    size_t length = strlen(text);
    uint32_t hash = (uint32_t)hash_bytes(text, length);
    IdSlot *slots = table->index.slots;
    size_t at = hash & table->index.mask;
    for (; slots[at].id; at = (at + 1) & table->index.mask)
        if (slots[at].hash == hash && strcmp(string_table_text(table, slots[at].id), text) == 0)
            return slots[at].id;

    const char *copy = arena_copy_text(&table->storage, text, length);
    if (!copy || !VECTOR_PUSH(&table->texts, copy))
        return fail(table);
    slots[at] = (IdSlot){hash, (uint32_t)table->texts.count};
    return slots[at].id;
}
