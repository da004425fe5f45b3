// The machine's CPUs, and which PMU counts on each.
#pragma once

#include "base/linux/procfs.h"
#include "record/linux/perf/perf_call.h"

#define PERF_DEVICES "/sys/bus/event_source/devices"

bool perf_cpus_online(NumberList *cpus);

// True if there are several kinds of core, each with a PMU of its own.
bool perf_cpus_are_mixed(const char *devices);

// On a hybrid processor each kind of core has its own PMU, and a generic hardware event must say
// which one it means. Elsewhere this changes nothing. `devices` is PERF_DEVICES, except in tests.
void perf_cpus_aim(PerfAttributes *attributes, const char *devices, uint32_t cpu);
