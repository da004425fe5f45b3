// The files in which JIT compilers name their code for perf. Both emit only EVENT_CODE and notes.
#pragma once

#include "profile/event.h"

bool perf_map_recognise(const File *file);
// The process is the one in the file's name, perf-PID.map, or else any.
Error *perf_map_import(const File *file, const char *path, EventSink sink);

bool jitdump_recognise(const File *file);
Error *jitdump_import(const File *file, EventSink sink);
