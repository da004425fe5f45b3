#include "binary/symbol_table.h"

#include "base/sorted.h"

enum {
    MOST_NESTED = 16,
    MOST_ALIASES = 64
};

bool symbol_table_seal(SymbolTable *table) {
    return VECTOR_SORT(table);
}

// Prefers the name that a programmer would know: malloc over __libc_malloc.
static bool is_better_alias(const SymbolEntry *a, const SymbolEntry *b) {
    if (a->size_is_guess != b->size_is_guess)
        return b->size_is_guess;
    size_t a_underscores = strspn(a->name, "_");
    size_t b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    if (a->rank != b->rank)
        return a->rank > b->rank;
    size_t a_length = strcspn(a->name, "@");
    size_t b_length = strcspn(b->name, "@");
    return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

const SymbolEntry *symbol_table_find(const SymbolTable *table, uint64_t address) {
    size_t end = VECTOR_COUNT_UP_TO(table, address);
    const SymbolEntry *best = NULL;
    // Looks back a little, because a label inside a function may come between.
    for (size_t looked = 0; looked < end && looked < MOST_ALIASES; looked++) {
        const SymbolEntry *entry = &table->items[end - 1 - looked];
        bool is_nearest = entry->start == table->items[end - 1].start;
        bool settled = best && !best->size_is_guess;
        if (settled ? entry->start != best->start : !is_nearest && looked >= MOST_NESTED)
            break;
        if (address - entry->start >= entry->size || (entry->size_is_guess && !is_nearest))
            continue;
        if (!best || is_better_alias(entry, best))
            best = entry;
    }
    return best;
}
