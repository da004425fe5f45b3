// Hashing for in-memory tables. Values differ from run to run, so that a hostile file cannot be
// built to collide; nothing may store them or depend on their order.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

extern const char HASH_SEED_ANCHOR; // its address is randomised with the program's

static inline uint64_t hash_mix(uint64_t state, uint64_t word) {
    uint64_t mixed = (state ^ word) * 0x9e3779b97f4a7c15u;
    mixed ^= mixed >> 32;
    mixed *= 0xd6e8feb86659fd93u;
    return mixed ^ (mixed >> 32);
}

static inline uint64_t hash_word(uint64_t word) {
    return hash_mix((uintptr_t)&HASH_SEED_ANCHOR, word);
}

uint64_t hash_bytes(const void *data, size_t size);
