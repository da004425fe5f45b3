// Interned rows of one size. Equal keys get equal ids, ids count up from 1, and id 0 is a zeroed
// row that stands for "none".
//
// Running out of memory is sticky: the call gives id 0 and sets `failed`, so a caller can intern
// many rows and check once.
#pragma once

#include "base/id_index.h"

typedef struct {
    char *rows;
    uint32_t count; // with row 0
    uint32_t row_size;
    uint32_t key_size; // the leading bytes that identify a row; they must hold no padding
    bool failed;
    size_t capacity;
    IdIndex index;
} Table;

MUST_CHECK bool table_init(Table *table, size_t row_size, size_t key_size);
void table_deinit(Table *table);

// The id of the row with this key. In a new row, what follows the key is zero.
uint32_t table_intern(Table *table, const void *key);

// Valid until the next table_intern.
static inline void *table_row(const Table *table, uint32_t id) {
    return table->rows + (size_t)id * table->row_size;
}
