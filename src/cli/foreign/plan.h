// What a foreign command line asks to record, in everprof's terms.
#pragma once

#include "cli/foreign/translation.h"

enum {
    DEFAULT_RING_KIB = 256 << 10,
    LARGEST_SIZE_FACTOR = 1 << 20 // for megabytes, and for the size and count of buffers
};

typedef enum {
    WANTS_SAMPLES = 1,
    WANTS_OFF_CPU = 2,
    WANTS_INTERRUPTS = 4,
} Want;

// Zero and NULL stand for everprof's defaults, and for the whole machine.
typedef struct {
    unsigned wants;
    const char *output; // as it was typed
    const char *event;
    uint64_t frequency, seconds, ring_kib, pid;
    char *const *command;
} Plan;

// Each adds the command of its name. `session` and `output` are as they were typed.
void plan_record(Translation *translation, const Plan *plan);
void plan_start(Translation *translation, const char *session, const Plan *plan);
// `verb` is stop, save or cancel; `output` may be NULL.
void plan_control(Translation *translation, const char *verb, const char *session,
                  const char *output);
void plan_report(Translation *translation, const char *input);
void plan_list_counters(Translation *translation);
