// What the parts of a perf engine share: the features, the rings and the decoder.
#pragma once

#include "record/linux/perf/perf_decoder.h"
#include "record/linux/perf/perf_group.h"
#include "record/linux/perf/perf_support.h"

typedef struct {
    const EngineSetup *setup;
    PerfSupport support;
    PerfChannels channels;
    PerfDecoder decoder;
    uint32_t stack_size;
} PerfRig;

// Prepares a group whose records go to `channel`. Those of the sample and stop channels get stacks.
bool perf_rig_prepare(PerfRig *rig, PerfGroup *group, PerfAttributes attributes, Channel channel);

// Prepares and attaches a group that the recording can do without. Gives 0 or the errno.
int perf_rig_add(PerfRig *rig, PerfGroup *group, PerfAttributes attributes, Channel channel);

// An event that writes one record, with the tracepoint's fields, each time that it fires.
PerfAttributes perf_rig_tracepoint(int number);
// Gives a cursor over the fields in such a record, which start with the tracepoint's number.
Cursor perf_rig_tracepoint_fields(Bytes record, TaskId *running);
