// Chooses the event that samples are taken on.
#pragma once

#include "record/linux/perf/perf_support.h"
#include "record/linux/perf/starvation.h"

typedef enum {
    SAMPLE_ON_CYCLES, // hands over to the clock if it starves, unless the engine was forced
    SAMPLE_ON_CLOCK,
    SAMPLE_ON_EVENT, // the one in the options
} SampleTrigger;

typedef struct {
    SampleTrigger kind;
    const char *engine_name;
    const char *event_name;
    PerfAttributes attributes;
    SampleSource source;
    Starvation starvation; // for cycles
} PerfTrigger;

// Cycles are tried for real, and fail here if they yield nothing.
Error *perf_trigger_choose(PerfTrigger *trigger, SampleTrigger kind, const EngineSetup *setup,
                           const PerfSupport *support);

// Sets the recording's properties.
Error *perf_trigger_describe(const PerfTrigger *trigger, const EngineSetup *setup,
                             const PerfSupport *support);
