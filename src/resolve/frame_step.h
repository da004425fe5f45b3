// One step of a stack walk, by a whole unwind row. Every shape of row is handled here; the common
// ones have a quicker way in unwind.c.
#pragma once

#include "binary/unwind_row.h"

// A copy of a thread's stack, from its stack pointer upwards.
typedef struct {
    Bytes bytes;
    uint64_t address;
} StackCopy;

typedef enum {
    STEP_TAKEN,
    STEP_FIRST_FRAME,
    STEP_OFF_THE_COPY,
    STEP_NEEDS_REGISTER, // one that the walk did not keep track of
    STEP_IMPOSSIBLE,
} StepResult;

static inline bool stack_copy_read(const StackCopy *stack, uint64_t address, size_t word_size,
                                   uint64_t *value) {
    Cursor cursor = cursor_over(stack->bytes);
    if (!cursor_skip(&cursor, address - stack->address))
        return false;
    *value = word_size == 8 ? cursor_u64(&cursor) : cursor_u32(&cursor);
    return !cursor.failed;
}

// Turns `registers` into the caller's.
StepResult frame_step(const UnwindRow *row, const StackCopy *stack, Registers *registers);
