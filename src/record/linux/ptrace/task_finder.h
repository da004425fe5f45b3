// Finds the threads and processes that the targets start, without tracing them.
#pragma once

#include "base/error.h"
#include "base/linux/procfs.h"
#include "base/map.h"

typedef Error *TaskFound(void *context, uint32_t pid, uint32_t tid);

typedef struct {
    const Map *processes, *threads; // those that are known, by id
    TaskFound *found;
    void *context;

    int load_average;            // /proc/loadavg, which ends with the newest id
    uint32_t checked, unchecked; // the newest id two looks ago, and one look ago
    uint64_t next_scan;
    NumberList seen, listed, tids;
    Buffer text;
} TaskFinder;

// Set the first four members beforehand. Processes that exist now will not be found.
void task_finder_init(TaskFinder *finder);
void task_finder_deinit(TaskFinder *finder);

// Reports the threads of a process that are not known yet.
Error *task_finder_add_process(TaskFinder *finder, uint32_t pid);
// Quick enough to be called for every sample.
Error *task_finder_look(TaskFinder *finder, uint64_t now);
