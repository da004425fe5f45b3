// The `pmu` and `clock` engines: perf events that copy the registers and the stack.
#pragma once

#include "record/linux/perf/perf_support.h"

typedef enum {
    SAMPLE_ON_CYCLES, // hands over to the clock if it starves, unless the engine was forced
    SAMPLE_ON_CLOCK,
    SAMPLE_ON_EVENT, // the one in the options
} SampleTrigger;

Error *perf_engine_open(const EngineSetup *setup, const PerfSupport *support, SampleTrigger trigger,
                        Engine **engine);
