// Where debug files may be.
#pragma once

#include "base/root.h"

typedef struct {
    const char *const *items;
    size_t count;
} SymbolDirectories;

typedef struct {
    const char *path;              // of the binary, as its process saw it
    Root *root;                    // that process's view
    bool on_this_machine;          // if not, only `directories` are searched
    SymbolDirectories directories; // the user's, in our own view
} DebugSearch;
