// Keeps from the C++ demangler the names that it would never finish.
//
// Back-references let a short name stand for a huge tree. Most such names are stopped by the length
// of what they print, but the demangler searches a pack expansion whole before it prints any of it.
#pragma once

#include <stdbool.h>

// `options` are those that the demangler will be given.
bool demangle_guard_allows(const char *mangled, int options);
