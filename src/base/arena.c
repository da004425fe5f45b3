#include "base/arena.h"

#include "base/compiler.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK = 4096,
    LARGEST_BLOCK = 1 << 20,
    ALIGNMENT = 8
};

struct ArenaBlock {
    ArenaBlock *older;
    uint64_t data[];
};

void arena_deinit(Arena *arena) {
    while (arena->newest) {
        ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (Arena){0};
}

void *arena_allocate(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->newest || size > arena->capacity - arena->used) {
        size_t capacity = MIN_OF(arena->capacity * 2 + FIRST_BLOCK, LARGEST_BLOCK);
        capacity = MAX_OF(capacity, size);
        ArenaBlock *block = malloc(sizeof *block + capacity);
        if (!block)
            return NULL;
        block->older = arena->newest;
        *arena = (Arena){block, 0, capacity};
    }
    void *memory = (char *)arena->newest->data + arena->used;
    arena->used += size;
    return memory;
}

char *arena_copy_text(Arena *arena, const char *text, size_t length) {
    char *copy = arena_allocate(arena, length + 1);
    if (!copy)
        return NULL;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}
