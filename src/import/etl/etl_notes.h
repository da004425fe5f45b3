// What a reader of an ETL file should know: where it came from, what was lost or skipped, and why
// it has no samples.
#pragma once

#include "import/etl/etl_survey.h"

enum {
    ETL_USUAL_INTERVAL = 10000 // 1 ms
};

// What the second pass found.
typedef struct {
    uint64_t unreadable, undefined_keys;
    bool is_ordered, kept_idle, kept_waits;
} EtlOutcome;

Error *etl_emit_notes(const EtlSurvey *survey, const EtlOutcome *outcome, EventSink sink);
