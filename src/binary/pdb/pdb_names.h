// The names that a PDB's lines and inlined calls refer to by number.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "binary/pdb/msf.h"

// A stream of records that are known by their place in it.
typedef struct {
    bool loaded;
    Buffer contents;
    uint32_t first_index;
    VECTOR(uint32_t) offsets;
} PdbIndexedStream;

// Start with {.msf = msf}. Each stream is read when it is first needed.
typedef struct {
    const Msf *msf;
    bool files_loaded;
    Buffer files;
    PdbIndexedStream ids, types;
    Map functions; // their qualified names, by id
    Arena texts;
} PdbNames;

void pdb_names_deinit(PdbNames *names);

// Both give NULL if there is no such name.
const char *pdb_names_file(PdbNames *names, uint32_t offset);
const char *pdb_names_function(PdbNames *names, uint32_t id);
