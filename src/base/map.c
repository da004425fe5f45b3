#include "base/map.h"

#include "base/hash.h"

#include <stdlib.h>

void map_deinit(Map *map) {
    free(map->slots);
    *map = (Map){0};
}

// The slot that holds `key`, or the free one where it belongs.
static MapSlot *probe(const Map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t at = hash_word(key) & mask;
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

void *map_get(const Map *map, uint64_t key) {
    return map->count ? probe(map, key)->value : NULL;
}

static bool grow(Map *map) {
    Map grown = {.count = map->count, .capacity = MAX_OF(map->capacity * 2, 16)};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *probe(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

bool map_put(Map *map, uint64_t key, void *value) {
    if (map->count * 2 >= map->capacity && !grow(map))
        return false;
    MapSlot *slot = probe(map, key);
    map->count += slot->value == NULL;
    *slot = (MapSlot){key, value};
    return true;
}

void *map_remove(Map *map, uint64_t key) {
    if (!map->count)
        return NULL;
    MapSlot *slot = probe(map, key);
    void *value = slot->value;
    if (!value)
        return NULL;
    slot->value = NULL;
    map->count--;

    // The rest of the run may have probed past this slot, so each is placed afresh.
    size_t mask = map->capacity - 1;
    for (size_t at = ((size_t)(slot - map->slots) + 1) & mask; map->slots[at].value;
         at = (at + 1) & mask) {
        MapSlot moved = map->slots[at];
        map->slots[at].value = NULL;
        *probe(map, moved.key) = moved;
    }
    return value;
}

void *map_next(const Map *map, size_t *position) {
    while (*position < map->capacity) {
        void *value = map->slots[(*position)++].value;
        if (value)
            return value;
    }
    return NULL;
}
