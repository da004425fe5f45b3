// Judges whether a hardware counter keeps up with the CPU time that the targets use.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Totals since the start.
typedef struct {
    uint64_t cpu_time;
    uint64_t scheduled; // how long the counter should have been on the PMU
    uint64_t running;   // how long it was
    uint64_t cycles;
    uint64_t samples; // with the lost ones
} CounterProgress;

typedef struct {
    uint64_t period;   // cycles between samples
    uint64_t interval; // the time that this was meant to take
    bool counts_kernel;
    double nanoseconds_per_cycle; // starts as measured on a spinning thread, and follows the load
    CounterProgress judged;
    uint64_t missed_time; // set with the verdict
} Starvation;

// True if the counter has starved since the last verdict. Too little to go by is no verdict.
bool starvation_check(Starvation *starvation, CounterProgress now);
