// Runs the instructions of a call frame entry.
#pragma once

#include "binary/elf/call_frames.h"
#include "binary/unwind_row.h"

// The row that is in force at `address`. False if the instructions are damaged or unknown.
bool call_frame_program_run(const CallFrames *frames, const CallFrameEntry *entry, uint64_t address,
                            UnwindRow *row);
