// The `pmu` and `clock` engines: perf events that copy the registers and the stack.
#pragma once

#include "record/linux/perf/perf_trigger.h"

Error *perf_engine_open(const EngineSetup *setup, const PerfSupport *support, SampleTrigger trigger,
                        Engine **engine);
