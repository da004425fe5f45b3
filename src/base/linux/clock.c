#include "base/clock.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_since_epoch(void) {
    return read_clock(CLOCK_REALTIME);
}

uint64_t clock_thread_cpu(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}
