// A Windows executable or DLL: which PDB belongs to it, and the names that it exports.
#pragma once

#include "base/arena.h"
#include "binary/pdb/pdb.h"
#include "binary/symbol_table.h"

typedef struct {
    uint64_t address;
    uint32_t file_offset, file_size;
    bool is_code;
} PeSection;

typedef struct {
    uint32_t address, size;
} PeDirectory;

typedef struct {
    uint64_t start;
    uint32_t size;
} PeFunction;

typedef struct {
    File *file;
    uint16_t machine;
    uint32_t image_size;
    char pdb_key[PDB_KEY_SIZE]; // "" if it names no PDB
    const char *pdb_path;

    VECTOR(PeSection) sections;
    PeDirectory exports, exceptions;
    bool symbols_loaded;
    SymbolTable symbols;
    VECTOR(PeFunction) functions; // from the unwind table; leaves are not in it
    Buffer export_bytes;
    Arena strings;
} PeFile;

// NULL if it is not PE.
PeFile *pe_file_open(File *file);
void pe_file_close(PeFile *pe);

// The export that covers an address. A function that is not exported has a start but no name.
Symbol pe_file_symbol(PeFile *pe, uint64_t address);
