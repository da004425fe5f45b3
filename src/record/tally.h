// Running totals of a recording, whose samples do not stay in memory.
#pragma once

#include "profile/profile.h"

typedef struct {
    const char *function;
    uint64_t weight;
} HotFunction;

// A zeroed tally is empty.
typedef struct {
    uint64_t samples, complete_stacks, weight;
    StringTable functions;
    VECTOR(uint64_t) weight_by_function;

    // Of the segment in hand.
    VECTOR(bool) stack_is_whole;
    VECTOR(uint64_t) weight_by_location;
} Tally;

void tally_deinit(Tally *tally);

// Counts the samples that the profile holds now. False when memory runs out.
bool tally_add_samples(Tally *tally, const Profile *profile);
// Credits the functions, once their names are final, and forgets the profile's ids.
bool tally_end_segment(Tally *tally, const Profile *profile);

// Fills `hottest` with up to `count` functions, by the weight of their own code.
size_t tally_hottest(const Tally *tally, HotFunction *hottest, size_t count);
