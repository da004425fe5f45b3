// The functions in an ELF file's symbol tables.
#pragma once

#include "binary/elf/elf_file.h"
#include "binary/symbol_table.h"

typedef struct {
    SymbolTable table;
    VECTOR(Buffer) string_sections;
    Arena names; // those that are in no string section
} ElfSymbols;

// Reads .symtab from the binary or from `debug`, which may be NULL. Failing that, it reads .dynsym
// and the MiniDebugInfo. False when memory runs out.
bool elf_symbols_read(ElfSymbols *symbols, const ElfFile *elf, const ElfFile *debug);
void elf_symbols_deinit(ElfSymbols *symbols);
