// Which of perf's optional features this kernel gives us. Each is found by trying it alone.
#pragma once

#include "record/linux/engine.h"
#include "record/linux/perf/perf_call.h"

// Each `no_` member is the errno of the refusal, or 0 if the feature works.
typedef struct {
    int no_kernel; // samples in kernel mode
    int no_kernel_frames;
    bool kernel_names_hidden;
    int no_monotonic_clock;
    int no_lost_count;
    int no_cgroup_ids;
    uint64_t frequency; // the one asked for, or the kernel's limit
} PerfSupport;

// Fails if there are no perf events at all.
Error *perf_support_probe(PerfSupport *support, const EngineSetup *setup);

// A note for each feature that is missing.
Error *perf_support_report(const PerfSupport *support, const EngineSetup *setup);

// Sets what all events of a recording have in common.
void perf_support_apply(const PerfSupport *support, const Target *target,
                        PerfAttributes *attributes);
// And what those have that take samples.
void perf_support_ask_for_stacks(const PerfSupport *support, uint32_t stack_size,
                                 PerfAttributes *attributes);

static inline bool perf_support_has_kernel_frames(const PerfSupport *support) {
    return !support->no_kernel && !support->no_kernel_frames && !support->kernel_names_hidden;
}
