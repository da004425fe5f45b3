// Finds the ELF file behind a mapping in another tool's trace.
#pragma once

#include "binary/binary.h"
#include "binary/debug_search.h"

// The mapping's offset and size place a debug file when the binary itself is not found. Without a
// build id, the path is trusted only inside `search->root` or the user's directories.
Binary *foreign_elf_open(const char *build_id, uint64_t file_offset, uint64_t size,
                         const DebugSearch *search);

// The running kernel if it has this build id, else a vmlinux that has. Its file offsets count from
// the symbol `anchor`.
Binary *foreign_elf_open_kernel(const char *build_id, const char *anchor,
                                SymbolDirectories directories);
