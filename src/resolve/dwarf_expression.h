// The DWARF expressions of unwind rows: PLT stubs, signal frames, realigned stacks, assembly.
#pragma once

#include "resolve/frame_step.h"

// `first`, unless NULL, is on the expression's stack at the start. STEP_TAKEN means success.
StepResult dwarf_expression_evaluate(Bytes code, const uint64_t *first, const StackCopy *stack,
                                     const Registers *registers, uint64_t *value);
