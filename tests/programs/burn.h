// Ways to use CPU time. Amounts are of CPU time, so that a busy machine changes no count.
#pragma once

#include <stdint.h>
#include <time.h>

#define KEEP __attribute__((noinline))
// After a call, it stops the compiler from making that call a jump.
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static inline double thread_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void churn(uint64_t rounds) {
    uint64_t state = rounds;
    for (uint64_t i = 0; i < rounds; i++) {
        state = state * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static inline __attribute__((always_inline)) void burn(double milliseconds) {
    for (double end = thread_milliseconds() + milliseconds; thread_milliseconds() < end;)
        churn(100000);
}
