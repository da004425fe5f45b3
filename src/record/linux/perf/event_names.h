// Events by the names that perf gives them.
#pragma once

#include "base/error.h"
#include "record/linux/perf/perf_cpus.h"

typedef struct {
    PerfAttributes attributes;
    bool is_time; // it counts nanoseconds
    bool is_hardware;
    bool needs_kernel; // it only ever happens in kernel mode
    double scale;      // from counts to `unit`
    char unit[16];
} NamedEvent;

// Takes a generic name (cycles, LLC-load-misses), rNNNN, pmu/event/, pmu/term=value,.../ or
// subsystem:tracepoint, each with an optional :u or :k. `devices` is PERF_DEVICES, except in tests.
Error *event_names_parse(const char *name, const char *devices, NamedEvent *event);

// Gives the generic names, then those that the machine's PMUs publish.
typedef void EventNameVisitor(void *context, const char *name);
void event_names_visit(const char *devices, EventNameVisitor *visit, void *context);
