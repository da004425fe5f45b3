#include "base/sorted.h"

#include <stdlib.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

static void distribute(const char *from, char *to, size_t count, size_t item_size, unsigned shift) {
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[(sorted_key(from, i, item_size) >> shift) % DIGITS]++;
    size_t position = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        size_t size = next[digit];
        next[digit] = position;
        position += size;
    }
    for (size_t i = 0; i < count; i++) {
        size_t digit = (sorted_key(from, i, item_size) >> shift) % DIGITS;
        memcpy(to + next[digit]++ * item_size, from + i * item_size, item_size);
    }
}

bool sorted_sort(void *items, size_t count, size_t item_size) {
    uint64_t varying_bits = 0;
    bool in_order = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t previous = sorted_key(items, i - 1, item_size);
        uint64_t key = sorted_key(items, i, item_size);
        varying_bits |= previous ^ key;
        in_order &= previous <= key;
    }
    if (in_order)
        return true;

    char *spare = malloc(count * item_size);
    if (!spare)
        return false;
    char *from = items;
    char *to = spare;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % DIGITS == 0)
            continue;
        distribute(from, to, count, item_size, shift);
        char *filled = to;
        to = from;
        from = filled;
    }
    if (from == spare)
        memcpy(items, spare, count * item_size);
    free(spare);
    return true;
}
