// The little program with which a PDB describes the code and lines of one inlined call.
#pragma once

#include "base/cursor.h"

typedef struct {
    uint32_t file; // an offset into the unit's list of files
    uint32_t line;
} PdbPosition;

// True if the call covers `offset`, which counts from the start of the enclosing procedure.
// `position` comes in as the start of the inlined function, and leaves as that of the offset.
bool pdb_inline_covers(Cursor annotations, uint32_t offset, PdbPosition *position);
