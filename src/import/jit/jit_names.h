// Makes the names that runtimes give to the tiers of one function equal.
#pragma once

#include "base/buffer.h"

// Replaces what `out` holds. A .NET method becomes Namespace.Type.Method. Sets `is_osr` for a body
// that took over a running one.
const char *jit_name_merged(const char *name, Buffer *out, bool *is_osr);
