// What is being recorded.
#pragma once

#include "base/linux/procfs.h"
#include "record/linux/child.h"
#include "record/record.h"

typedef struct {
    TargetKind kind;
    NumberList pids; // of the command, or of the running processes
    Child child;
    Buffer description;
} Target;

// Checks that it exists, and holds a command at its gate. Call the deinit on failure too.
Error *target_init(Target *target, const RecordOptions *options);
void target_deinit(Target *target);

// True when the command has ended, or all of the processes have.
bool target_has_ended(Target *target);
