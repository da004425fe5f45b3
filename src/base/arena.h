// Memory with one lifetime. A zeroed Arena is empty, and its allocations never move.
#pragma once

#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *newest;
    size_t used, capacity; // of the newest block
} Arena;

void arena_deinit(Arena *arena);

// Both give NULL when memory runs out.
void *arena_allocate(Arena *arena, size_t size);
char *arena_copy_text(Arena *arena, const char *text, size_t length);
