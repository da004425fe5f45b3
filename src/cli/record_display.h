// What a person sees of a recording, on standard error: a status line, notes and a summary.
#pragma once

#include "base/terminal.h"
#include "record/record.h"

typedef struct {
    const RecordOptions *options;
    Terminal terminal;
    bool status_is_shown;
    uint64_t next_status;
} RecordDisplay;

// The observer refers to `display`.
RecordObserver record_display_init(RecordDisplay *display, const RecordOptions *options);

// Names the command that shows a recording.
void record_display_next_step(const Terminal *terminal, const char *path);
