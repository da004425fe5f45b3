// Sorting and searching arrays of structs whose first member is a uint64_t key, such as an address.
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// A stable sort in linear time. False when memory runs out.
MUST_CHECK bool sorted_sort(void *items, size_t count, size_t item_size);

static inline uint64_t sorted_key(const void *items, size_t index, size_t item_size) {
    uint64_t key;
    memcpy(&key, (const char *)items + index * item_size, sizeof key);
    return key;
}

// How many items have a key at or below `key`: the last of them is the one that may cover it.
static inline size_t sorted_count_up_to(const void *items, size_t count, size_t item_size,
                                        uint64_t key) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (sorted_key(items, middle, item_size) <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#define VECTOR_SORT(vector) sorted_sort((vector)->items, (vector)->count, sizeof *(vector)->items)
#define VECTOR_COUNT_UP_TO(vector, key)                                                            \
    sorted_count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, (key))
