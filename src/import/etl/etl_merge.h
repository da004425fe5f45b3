// The replayed records of an ETL file in time order. Each CPU fills buffers of its own, and a
// circular log starts in the middle, so the buffers that overlap in time are read side by side.
#pragma once

#include "import/etl/etl_survey.h"
#include "import/etl/etl_switches.h"

typedef struct {
    Error *(*see_record)(void *context, const EtlRecord *record, uint64_t time, uint32_t cpu);
    Error *(*see_batched_switch)(void *context, const EtlSwitch *change, uint32_t cpu);
    void *context;
} EtlVisitor;

// `is_ordered` is cleared if too many buffers overlapped to hold them all.
Error *etl_merge(const EtlSurvey *survey, EtlVisitor visitor, bool *is_ordered);
