// The options that say what to record and how.
#pragma once

#include "cli/arguments.h"
#include "record/record.h"

extern const Option RECORD_TARGET_OPTIONS[], RECORD_SAMPLING_OPTIONS[];

typedef struct {
    RecordOptions options;
    PidList pids;
    TextList symbols;
} ParsedRecordOptions;

// Call the deinit on failure too.
Error *record_options_init(ParsedRecordOptions *parsed, const Arguments *arguments);
void record_options_deinit(ParsedRecordOptions *parsed);
