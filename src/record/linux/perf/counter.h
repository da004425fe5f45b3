// One event that is being counted.
#pragma once

#include "record/linux/engine.h"
#include "record/linux/perf/event_names.h"
#include "record/linux/perf/perf_group.h"

typedef struct {
    NamedEvent event;
    PerfGroup group;
    bool is_machine_wide; // its PMU belongs to no core, as a memory controller's
    bool user_only;       // the kernel's share was refused
    Error *refusal;       // NULL if it is open
} OpenCounter;

// A refusal is no error; a name that means nothing is. Call the deinit on failure too.
Error *open_counter_init(OpenCounter *counter, const char *name, const Target *target,
                         const Machine *machine);
void open_counter_deinit(OpenCounter *counter);

// Sets *value and *counted_share, or else the refusal. `cpu_time` is what the target used.
void open_counter_read(OpenCounter *counter, const Machine *machine, uint64_t cpu_time,
                       double *value, double *counted_share);
