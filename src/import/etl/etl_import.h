// Reads the trace files of Event Tracing for Windows, with no help from Windows.
#pragma once

#include "import/etl/etl_file.h"
#include "profile/event.h"

typedef struct {
    bool keep_idle;
    bool keep_waits; // a file that has no samples keeps them anyway
} EtlOptions;

// A damaged file gives all that can be read, with a note, and sets `truncated`.
Error *etl_import(const File *file, EtlOptions options, EventSink sink, uint64_t *records,
                  bool *truncated);
