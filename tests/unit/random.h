// Numbers that are the same on every run. Start with {seed}.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

uint64_t random_next(Random *random);
uint32_t random_below(Random *random, uint64_t limit);
// As likely to be short as long, in bits.
uint64_t random_magnitude(Random *random);

// How many seeds to try: `usual`, times EVERPROF_TEST_EFFORT if that is set for a longer search.
uint64_t random_seeds(uint64_t usual);
