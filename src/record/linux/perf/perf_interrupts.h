// --interrupts: each hard and soft interrupt that takes time from the target.
#pragma once

#include "record/linux/perf/perf_rig.h"

enum {
    INTERRUPT_KINDS = 6,
    DEEPEST_INTERRUPT = 4
};

typedef struct {
    uint64_t start;
    uint64_t nested; // the time of those that interrupted it
    size_t kind;
    char name[64];
} RunningHandler;

typedef struct {
    RunningHandler handlers[DEEPEST_INTERRUPT];
    size_t depth;
} CpuHandlers;

typedef struct {
    PerfGroup groups[2]; // entry and exit
    int numbers[2];
    uint32_t number_offset, name_offset;
} InterruptTracepoints;

// A zeroed one does nothing.
typedef struct {
    PerfRig *rig;
    InterruptTracepoints kinds[INTERRUPT_KINDS];
    int refusal; // an errno
    VECTOR(CpuHandlers) cpus;
} PerfInterrupts;

void perf_interrupts_init(PerfInterrupts *interrupts, PerfRig *rig);
void perf_interrupts_deinit(PerfInterrupts *interrupts);

Error *perf_interrupts_start(PerfInterrupts *interrupts);
void perf_interrupts_stop(PerfInterrupts *interrupts);

// Takes the records of the timing channel that are its own.
Error *perf_interrupts_handle(PerfInterrupts *interrupts, uint32_t cpu, uint64_t time,
                              Bytes record);
