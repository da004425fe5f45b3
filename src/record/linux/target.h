// What is being recorded.
#pragma once

#include "base/linux/procfs.h"
#include "record/linux/child.h"
#include "record/record.h"

typedef struct {
    TargetKind kind; // a container becomes its cgroup, or else its processes
    NumberList pids; // for a cgroup or the machine, as last listed
    Child child;
    int cgroup; // a descriptor, or -1
    bool ends_when_empty;
    bool was_narrowed; // to the processes that were there at the start
    Buffer description;
} Target;

// Checks that it exists, and holds a command at its gate. Call the deinit on failure too.
Error *target_init(Target *target, const RecordOptions *options);
void target_deinit(Target *target);

static inline bool target_is_wide(const Target *target) {
    return target->kind == TARGET_CGROUP || target->kind == TARGET_MACHINE;
}

// Brings the `pids` of a wide target up to date.
void target_list_processes(Target *target);
// Turns a wide target into those of its processes that are ours to see. False if there are none.
bool target_narrow(Target *target);

bool target_has_ended(Target *target);
