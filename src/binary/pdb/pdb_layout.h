// What a PDB's DBI stream says of the image: its sections, and which object file filled which part.
#pragma once

#include "binary/pdb/msf.h"

typedef struct {
    uint32_t address, size;
} PdbSection;

typedef struct {
    uint64_t start;
    uint32_t size;
    uint32_t unit;
} PdbContribution;

// Where the symbols and lines of one object file are.
typedef struct {
    uint32_t stream;
    uint32_t symbols_size, old_lines_size, lines_size;
} PdbUnitPlace;

typedef struct {
    uint64_t from;
    uint32_t to;
} PdbMove;

typedef struct {
    uint32_t publics_stream;
    bool is_x86;
    VECTOR(PdbSection) sections;
    VECTOR(PdbContribution) contributions;
    VECTOR(PdbUnitPlace) units;
    VECTOR(PdbMove) moves; // made by a tool that rearranged the image after linking
} PdbLayout;

enum {
    PDB_STREAM_INFO = 1,
    PDB_STREAM_TYPES = 2,
    PDB_STREAM_DBI = 3,
    PDB_STREAM_IDS = 4,
};

// Reads as much as it can.
void pdb_layout_init(PdbLayout *layout, const Msf *msf);
void pdb_layout_deinit(PdbLayout *layout);

// The address that the linker gave to what is now at `address`; 0 if there is none.
uint64_t pdb_layout_original(const PdbLayout *layout, uint64_t address);
// The address of an offset in a section; 0 if there is no such place.
uint64_t pdb_layout_address(const PdbLayout *layout, uint16_t section, uint32_t offset);
// The same, for the usual pair of an offset and a section.
uint64_t pdb_layout_read_address(const PdbLayout *layout, Cursor *cursor);
// NULL if no object file is known to have filled the address.
const PdbContribution *pdb_layout_contribution(const PdbLayout *layout, uint64_t address);
