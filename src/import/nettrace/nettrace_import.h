// Reads the traces of .NET's EventPipe, in versions 4 to 6 of their format.
#pragma once

#include "import/records/record.h"
#include "profile/event.h"

typedef enum {
    NETTRACE_ALL_SAMPLES,
    NETTRACE_MANAGED_SAMPLES,
    NETTRACE_CODE_ONLY, // to name the samples of another file
} NettraceScope;

bool nettrace_recognise(const File *file);

// A damaged file gives all that can be read, with a note, and sets `truncated`.
Error *nettrace_import(const File *file, NettraceScope scope, EventSink sink, uint64_t *records,
                       bool *truncated);
Error *nettrace_records_read(const File *file, RecordSink sink, bool *truncated);
