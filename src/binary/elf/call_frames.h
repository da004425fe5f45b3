// The call frame information in .eh_frame or .debug_frame: finding a function's entry.
//
// It is read here and not through libdw because a recording meets new addresses all the time, on
// the thread that drains the rings. Once loaded it never changes, so threads may share it.
#pragma once

#include "binary/elf/elf_file.h"

typedef struct {
    uint64_t start;
    uint64_t offset; // of its entry in the section
} CallFrameIndexEntry;

typedef struct {
    const ElfFile *elf;
    Buffer section;
    uint64_t address; // of the section in memory
    bool is_eh_frame;
    VECTOR(CallFrameIndexEntry) index;
} CallFrames;

// A function's entry (FDE), with what it takes from its common entry (CIE).
typedef struct {
    uint64_t start, size;
    Cursor common_program, program;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_register;
    uint8_t pointer_encoding;
    bool is_signal_frame;
} CallFrameEntry;

// A table that is absent or damaged is left empty. `elf` must outlive it.
void call_frames_load_eh_frame(CallFrames *frames, const ElfFile *elf);
void call_frames_load_debug_frame(CallFrames *frames, const ElfFile *elf);
void call_frames_deinit(CallFrames *frames);

bool call_frames_find(const CallFrames *frames, uint64_t address, CallFrameEntry *entry);

// Reads a pointer in one of the DW_EH_PE encodings, from a section that lies at `section_address`.
uint64_t call_frames_read_pointer(const CallFrames *frames, Cursor *cursor, uint8_t encoding,
                                  uint64_t section_address);
