// C++ and Rust names as people write them.
#pragma once

#include "base/buffer.h"

// Appends the readable form of `symbol`, or the symbol itself if it has none. Symbol versions and
// the suffixes of a compiler's clones (.cold, .isra.0) are dropped, so a function has one name.
void demangle(const char *symbol, Buffer *out);
