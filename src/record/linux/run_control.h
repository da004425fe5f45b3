// The course of a measurement: it begins, and is over when the target ends, the time is up or the
// user says so. A command that is still running then is asked to end, and waited for.
#pragma once

#include "record/linux/signals.h"
#include "record/linux/target.h"

typedef struct {
    Target target;
    Signals signals;
    uint64_t duration;
    uint64_t began, deadline;
    uint64_t next_look; // at processes that are not our children
    bool timed_out;
    bool command_was_asked; // to end
} RunControl;

// Holds a command at its gate. Call the deinit on failure too.
Error *run_control_init(RunControl *run, const RecordOptions *options);
void run_control_deinit(RunControl *run);

Error *run_control_begin(RunControl *run);

// Waits for a signal, or for `other` unless that is -1; never past the deadline.
void run_control_wait(RunControl *run, int other, uint64_t timeout);
// `already_reaped` says that someone else waits for children, and tells the target's Child.
bool run_control_is_over(RunControl *run, bool already_reaped);

// Passes on to the command whatever ended the run.
void run_control_end_command(RunControl *run);
// Waits a second at most. True when there is nothing more to wait for: the command has ended, or a
// further signal says to leave it running.
bool run_control_await_command(RunControl *run, int *exit_status);
