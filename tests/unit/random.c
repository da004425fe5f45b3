#include "random.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"

uint64_t random_next(Random *random) {
    random->state += UINT64_C(0x632be59bd9b4e019);
    return hash_mix(0, random->state);
}

uint32_t random_below(Random *random, uint64_t limit) {
    return limit ? (uint32_t)(random_next(random) % limit) : 0;
}

uint64_t random_magnitude(Random *random) {
    uint32_t shift = random_below(random, 64);
    return random_next(random) >> shift;
}

uint64_t random_seeds(uint64_t usual) {
    const char *text = getenv("EVERPROF_TEST_EFFORT");
    uint64_t effort;
    return text && text_to_unsigned(text, &effort) ? usual * effort : usual;
}
