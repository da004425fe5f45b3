// Tries an event for real, on this thread while it spins. Opening one proves nothing: a PMU that
// someone else holds opens without an error, and stays silent.
#pragma once

#include "record/linux/perf/perf_call.h"

typedef struct {
    int code; // the errno if it could not be tried
    uint64_t samples;
    uint64_t cpu_time;
    PerfReading reading;
} PerfTrial;

// Spins until it has `enough` samples, or has used `longest` nanoseconds of CPU time.
PerfTrial perf_trial_run(PerfAttributes attributes, uint64_t enough, uint64_t longest);

// Finds the most precise way in which the event yields samples, and sets it in `attributes`.
PerfTrial perf_trial_most_precise(PerfAttributes *attributes);
