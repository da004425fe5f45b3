// Finds the portable PDB of a .NET assembly.
#pragma once

#include "binary/debug_search.h"
#include "binary/dotnet/portable_pdb.h"

// The paths are as the traced process gave them, and `key` is the PDB's GUID and age. A PDB with
// another GUID is refused. NULL if there is none.
PortablePdb *portable_pdb_find(const char *assembly_path, const char *pdb_path, const char *key,
                               SymbolDirectories directories);
