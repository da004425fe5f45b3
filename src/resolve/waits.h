// Turns the time that threads spend blocked or ready into samples. A wait is written when it ends,
// with the time at which it began.
#pragma once

#include "resolve/sample_writer.h"
#include "resolve/symboliser.h"

void waits_change(SampleWriter *writer, Task *task, uint64_t time, const SwitchEvent *change);

// Writes the part of a wait that lies before `time`, and lets it go on.
void waits_settle(SampleWriter *writer, Task *task, uint64_t time);

// Copies the stacks of the waiting threads into the next profile.
void waits_carry_over(TaskSet *tasks, const Profile *old, const Symboliser *old_symboliser,
                      Profile *profile, Symboliser *symboliser);
