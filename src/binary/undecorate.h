// The C++ names of Microsoft's compiler, which are all that a public PDB has.
#pragma once

#include "base/buffer.h"

// Appends the qualified name without its parameters, as a PDB spells its procedures. Appends
// nothing and gives false for the rarer forms: local scopes, and templates of function types.
bool undecorate(const char *decorated, Buffer *out);
