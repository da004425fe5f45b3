// Attaches groups of events to all of a target.
#pragma once

#include "record/linux/perf/perf_group.h"
#include "record/linux/target.h"

// Gives 0 or the errno. *may_overlap says that threads were starting meanwhile, so that one may
// have both inherited the events and been given its own.
int perf_attach(PerfGroup *groups, size_t group_count, const Target *target, bool *may_overlap);
