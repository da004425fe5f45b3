// Time, always in nanoseconds.
#pragma once

#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

uint64_t clock_monotonic(void);
uint64_t clock_since_epoch(void);
uint64_t clock_thread_cpu(void);

static inline double in_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)SECOND;
}

static inline double in_milliseconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)MILLISECOND;
}
