// The hash index behind Table and StringTable: from a hash to the ids that may have it.
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t hash;
    uint32_t id; // 0 marks a free slot
} IdSlot;

typedef struct {
    IdSlot *slots;
    size_t mask; // slot count - 1
} IdIndex;

void id_index_deinit(IdIndex *index);
MUST_CHECK bool id_index_grow(IdIndex *index);

// Call before probing for an id that may be added to `count` others.
static inline bool id_index_make_room(IdIndex *index, size_t count) {
    return (count + 1) * 4 < index->mask * 3 || id_index_grow(index);
}
