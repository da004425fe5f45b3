// The names and fields of the events that do not describe themselves.
//
// A layout is words of the form NAME:TYPE. The types are 1, 2, 4 and 8 for unsigned numbers of so
// many bytes; b and i for signed ones of 1 and 4; x and X for 4 and 8 bytes in hex; p pointer;
// s text; w UTF-16 text; g GUID; t FILETIME; u the kernel's SID. After the type, * is an array to
// the end, and # one as long as the field `count` says. The word vN starts fields that need version
// N or later. A field with no name is stepped over.
#pragma once

#include "import/records/fields.h"

#define PROVIDER_KERNEL "Windows Kernel"
#define PROVIDER_IMAGE_ID "KernelTraceControl"
#define PROVIDER_CLR "Microsoft-Windows-DotNETRuntime"
#define PROVIDER_CLR_RUNDOWN "Microsoft-Windows-DotNETRuntimeRundown"

// Sets the record's kind and layout, if its provider and id are known.
void layout_describe(TraceRecord *record);
void layout_visit(const TraceRecord *record, Cursor *payload, FieldVisitor *visitor);
