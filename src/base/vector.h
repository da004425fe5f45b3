// Growable arrays. A zeroed vector is empty; free(vector.items) ends it.
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// These two yield false when memory runs out, and then leave the vector as it was.
#define VECTOR_RESERVE(vector, needed)                                                             \
    ((needed) <= (vector)->capacity ||                                                             \
     vector_grow(&(vector)->items, &(vector)->capacity, (needed), sizeof *(vector)->items))
#define VECTOR_PUSH(vector, item)                                                                  \
    (VECTOR_RESERVE(vector, (vector)->count + 1) &&                                                \
     ((vector)->items[(vector)->count] = (item), ++(vector)->count))

// Makes the count at least `needed`; new items are zero.
#define VECTOR_EXTEND(vector, needed)                                                              \
    ((needed) <= (vector)->count ||                                                                \
     vector_extend(&(vector)->items, &(vector)->count, &(vector)->capacity, (needed),              \
                   sizeof *(vector)->items))

MUST_CHECK bool vector_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size);
MUST_CHECK bool vector_extend(void *items_address, size_t *count, size_t *capacity, size_t needed,
                              size_t item_size);
