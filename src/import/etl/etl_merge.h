// The replayed records of an ETL file in time order. Each CPU fills buffers of its own, and a
// circular log starts in the middle, so the buffers that overlap in time are read side by side.
#pragma once

#include "import/etl/etl_survey.h"

typedef Error *EtlVisitor(void *context, const EtlRecord *record, uint64_t time, uint32_t cpu);

// `is_ordered` is cleared if too many buffers overlapped to hold them all.
Error *etl_merge(const EtlSurvey *survey, EtlVisitor *visit, void *context, bool *is_ordered);
