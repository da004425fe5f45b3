// A hash map from numbers to pointers, for things that come and go. A zeroed Map is empty.
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    void *value; // NULL marks a free slot
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

void map_deinit(Map *map);

void *map_get(const Map *map, uint64_t key);
// `value` must not be NULL. False when memory runs out.
MUST_CHECK bool map_put(Map *map, uint64_t key, void *value);
// Gives the value that was removed, or NULL.
void *map_remove(Map *map, uint64_t key);

// Steps through the values, from *position == 0 until it gives NULL. The map must not change.
void *map_next(const Map *map, size_t *position);
