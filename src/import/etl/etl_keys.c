#include "import/etl/etl_keys.h"

#include "base/hash.h"
#include "base/sorted.h"

#include <stdlib.h>

void etl_keys_deinit(EtlKeys *keys) {
    for (size_t half = 0; half < COUNT_OF(keys->histories); half++) {
        size_t position = 0;
        for (EtlKeyHistory *history; (history = map_next(&keys->histories[half], &position));)
            free(history->items);
        map_deinit(&keys->histories[half]);
    }
    map_deinit(&keys->stacks);
    arena_deinit(&keys->storage);
}

static const Bytes *intern_frames(EtlKeys *keys, Bytes frames) {
    uint64_t hash = hash_bytes(frames.data, frames.size);
    Bytes *kept = map_get(&keys->stacks, hash);
    if (kept && kept->size == frames.size && memcmp(kept->data, frames.data, frames.size) == 0)
        return kept;
    kept = arena_allocate(&keys->storage, sizeof *kept + frames.size);
    if (!kept || !map_put(&keys->stacks, hash, kept))
        return NULL;
    *kept = (Bytes){memcpy(kept + 1, frames.data, frames.size), frames.size};
    return kept;
}

bool etl_keys_define(EtlKeys *keys, const EtlRecord *record, uint64_t time) {
    Cursor cursor = cursor_over(record->payload);
    uint64_t key = etl_pointer(&cursor, record);
    Cursor frames = cursor;
    bool is_kernel = etl_is_kernel_address(etl_pointer(&cursor, record), record->pointer_size);
    if (cursor.failed)
        return true;
    EtlKeyHistory *history = map_get(&keys->histories[is_kernel], key);
    if (!history) {
        history = arena_allocate(&keys->storage, sizeof *history);
        if (!history || !map_put(&keys->histories[is_kernel], key, history))
            return false;
        *history = (EtlKeyHistory){0};
    }
    EtlKeyDefinition definition = {
        time, intern_frames(keys, cursor_bytes(&frames, cursor_remaining(&frames)))};
    return definition.frames && VECTOR_PUSH(history, definition);
}

bool etl_keys_finish(EtlKeys *keys) {
    for (size_t half = 0; half < COUNT_OF(keys->histories); half++) {
        size_t position = 0;
        for (EtlKeyHistory *history; (history = map_next(&keys->histories[half], &position));)
            if (!VECTOR_SORT(history))
                return false;
    }
    return true;
}

Bytes etl_keys_find(const EtlKeys *keys, uint64_t key, bool is_kernel, uint64_t time) {
    const EtlKeyHistory *history = map_get(&keys->histories[is_kernel], key);
    size_t earlier = history ? VECTOR_COUNT_UP_TO(history, time - 1) : 0;
    return history && earlier < history->count ? *history->items[earlier].frames : (Bytes){0};
}
