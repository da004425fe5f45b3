// Where debug files may be.
#pragma once

#include "base/root.h"

typedef struct SymbolServers SymbolServers;

typedef struct {
    const char *const *items;
    size_t count;

    // Opens a debug file that came with the trace, or gives NULL. `key` is the GUID and age that it
    // should have; the caller checks. May be NULL.
    File *(*open_bundled)(void *context, const char *name, const char *key);
    void *context;

    // NULL for none. Asking them may take long, so a live recording has none.
    SymbolServers *servers;
} SymbolDirectories;

typedef struct {
    const char *path;              // of the binary, as its process saw it
    Root *root;                    // that process's view
    bool on_this_machine;          // if not, only `directories` are searched
    SymbolDirectories directories; // the user's, in our own view
} DebugSearch;
