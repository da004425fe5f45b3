// The distinct files that processes have mapped. One file is one Module, however many map it.
#pragma once

#include "base/map.h"
#include "binary/binary.h"
#include "binary/debug_search.h"
#include "profile/event.h"

typedef struct {
    uint64_t key;
    size_t mappings; // that refer to it
    MappingKind kind;
    File *file;
    Root *root;
    bool in_kernel;
    const char *build_id, *debug_name; // as a foreign trace gives them; "" if it does not
    uint64_t file_offset, size;        // of its first mapping
    bool examined;
    Binary *binary;
    uint32_t row; // in the profile; 0 until it is sampled
    char path[];
} Module;

typedef struct {
    Map by_key;
    size_t sweep_at;
    SymbolDirectories directories;
} ModuleSet;

void module_set_deinit(ModuleSet *set);

// The module of a mapping; NULL when memory runs out. Modules that nothing maps may be dropped.
Module *module_set_get(ModuleSet *set, const MappingEvent *mapping);

// Drops the modules that nothing maps, and so lets go of their files.
void module_set_sweep(ModuleSet *set);

// Opens the binary when first asked: most mapped files are never sampled. NULL if there is none.
Binary *module_binary(const ModuleSet *set, Module *module);
