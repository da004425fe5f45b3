// Reads what `perf record` writes, to a file or to a pipe.
#pragma once

#include "profile/event.h"

bool perf_recognise(const File *file);

// A damaged file gives all that can be read, with a note, and sets `truncated`.
Error *perf_import(const File *file, EventSink sink, uint64_t *records, bool *truncated);
