// --off-cpu: when threads stop, wake and run again, and the stacks at which they stop.
#pragma once

#include "record/linux/blocked_stack.h"
#include "record/linux/perf/perf_rig.h"

enum {
    WAITS_SWITCHES,
    WAITS_STOPS,
    WAITS_WAKEUPS,
    WAITS_GROUP_COUNT
};

// A zeroed one does nothing.
typedef struct {
    PerfRig *rig;
    PerfGroup groups[WAITS_GROUP_COUNT];
    int refusals[WAITS_GROUP_COUNT]; // errnos
    int wakeup_number;
    uint32_t woken_offset;
    uint64_t blocks, wakeups;

    Map stackless; // by tid: blocked threads whose stacks must be read from /proc
    NumberList due;
    BlockedStack stack;
} PerfWaits;

// Opens what is permitted.
void perf_waits_init(PerfWaits *waits, PerfRig *rig);
void perf_waits_deinit(PerfWaits *waits);

// Notes what is missing. For a running target it enables the events, and announces the threads
// that are blocked already.
Error *perf_waits_start(PerfWaits *waits);
void perf_waits_stop(const PerfWaits *waits);
// After the last records: notes if the kernel kept wakeups from us.
Error *perf_waits_report(const PerfWaits *waits);

// Takes the records of the timing channel that are its own.
Error *perf_waits_handle(PerfWaits *waits, uint32_t cpu, uint64_t time, Bytes record);

// Reads some of the stacks that no event gave. `drain` brings the records up to date.
Error *perf_waits_read_stacks(PerfWaits *waits, Error *(*drain)(void *context), void *context);
