// The stubs through which a binary calls into other libraries. They have no symbols of their own.
#pragma once

#include "binary/elf/elf_symbols.h"

const ElfSection *plt_section_at(const ElfFile *elf, uint64_t address);

// Adds "function@plt" to `stubs` for each stub. `symbols` names the targets inside the binary.
bool plt_read_symbols(const ElfFile *elf, const ElfSymbols *symbols, ElfSymbols *stubs);
