// Named address ranges: add them in any order, seal the table, then look addresses up.
#pragma once

#include "base/vector.h"

#include <stdint.h>

typedef struct {
    uint64_t start;
    const char *name; // not copied
    uint32_t size;
    uint8_t rank;       // among aliases the highest wins
    bool size_is_guess; // it had none, and reaches to the next symbol at most
} SymbolEntry;

typedef VECTOR(SymbolEntry) SymbolTable;

MUST_CHECK bool symbol_table_seal(SymbolTable *table);

// NULL if no symbol covers the address.
const SymbolEntry *symbol_table_find(const SymbolTable *table, uint64_t address);
