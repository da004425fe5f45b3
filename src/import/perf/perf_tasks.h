// Turns perf's records of names, forks and exits into events.
#pragma once

#include "import/perf/perf_sources.h"

typedef struct {
    EventSink sink;
    Table processes;
} PerfTasks;

// Call perf_tasks_deinit even if it fails.
Error *perf_tasks_init(PerfTasks *tasks, EventSink sink);
void perf_tasks_deinit(PerfTasks *tasks);

Error *perf_tasks_name(PerfTasks *tasks, const PerfSource *source, uint64_t time,
                       PerfRecord *record);
Error *perf_tasks_fork_or_exit(PerfTasks *tasks, uint64_t time, PerfRecord *record);
