// The numbers and layouts of the kernel's tracepoints.
#pragma once

#include "base/buffer.h"

// Gives a descriptor of tracefs, or -1. Where it is not mounted, root gets a private mount that is
// attached nowhere and ends with the descriptor.
int tracefs_open(void);

// Reads the tracepoint's description into `format`, and gives its number, or -1.
int tracefs_describe(int tracefs, const char *subsystem, const char *name, Buffer *format);
// Where a field lies in the tracepoint's records; 0 if there is no such field.
uint32_t tracefs_field_offset(const char *format, const char *field);
