#include "base/hash.h"

const char HASH_SEED_ANCHOR = 0;

uint64_t hash_bytes(const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint64_t state = (uintptr_t)&HASH_SEED_ANCHOR + size;
    for (; size >= 8; bytes += 8, size -= 8) {
        uint64_t word;
        memcpy(&word, bytes, 8);
        state = hash_mix(state, word);
    }
    if (size == 0)
        return state;
    uint64_t tail = 0;
    for (size_t i = 0; i < size; i++)
        tail = tail << 8 | bytes[i];
    return hash_mix(state, tail);
}
