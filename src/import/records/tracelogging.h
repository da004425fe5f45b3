// Events that carry their own name and the names and types of their fields.
#pragma once

#include "import/records/fields.h"

// Sets the record's kind and schema, unless the metadata is missing or damaged.
void tracelogging_describe(Bytes metadata, TraceRecord *record);
void tracelogging_visit(const TraceRecord *record, Cursor *payload, FieldVisitor *visitor);
