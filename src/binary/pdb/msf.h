// The container of a native PDB: numbered streams, each scattered over blocks of one size.
#pragma once

#include "base/file.h"
#include "base/vector.h"

typedef struct {
    uint32_t size;
    size_t block_list; // its position in the directory
} MsfStream;

typedef struct {
    File *file;
    uint32_t block_size;
    Buffer directory;
    VECTOR(MsfStream) streams;
} Msf;

// False if it is not such a file. Call msf_deinit either way.
bool msf_init(Msf *msf, File *file);
void msf_deinit(Msf *msf);

// Reads a stream, or its first `most` bytes, into an empty buffer. The cursor has failed if the
// stream is absent or damaged.
Cursor msf_read(const Msf *msf, uint32_t stream, uint64_t most, Buffer *storage);

// Records and subsections start at multiples of four.
static inline void msf_align(Cursor *cursor) {
    cursor_skip(cursor, MIN_OF(-cursor->position % 4, cursor_remaining(cursor)));
}

// A symbol or type record.
typedef struct {
    uint16_t kind;
    Cursor body;
} PdbRecord;

static inline PdbRecord pdb_record_read(Cursor *cursor) {
    PdbRecord record = {.body = cursor_slice(cursor, cursor_u16(cursor))};
    record.kind = cursor_u16(&record.body);
    return record;
}
