// Opens any readable file as a profile. Its format is known by its content.
#pragma once

#include "binary/debug_search.h"
#include "profile/profile.h"

typedef struct {
    SymbolDirectories symbols;
} OpenOptions;

Error *import_open(const char *path, const OpenOptions *options, Profile **profile);
