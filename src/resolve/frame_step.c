#include "resolve/frame_step.h"

#include "resolve/dwarf_expression.h"

static StepResult evaluate(const UnwindRow *row, SavedRegister saved, const uint64_t *cfa,
                           const StackCopy *stack, const Registers *registers, uint64_t *value) {
    Cursor cursor = cursor_over(row->expressions);
    cursor_seek(&cursor, (uint32_t)saved.operand);
    Bytes code = cursor_bytes(&cursor, cursor_uleb128(&cursor));
    return dwarf_expression_evaluate(code, cfa, stack, registers, value);
}

static StepResult read_register(const Registers *registers, int32_t number, uint64_t *value) {
    if (!registers_has(registers, (uint32_t)number))
        return STEP_NEEDS_REGISTER;
    *value = registers->values[number];
    return STEP_TAKEN;
}

static StepResult find_cfa(const UnwindRow *row, const StackCopy *stack, const Registers *registers,
                           uint64_t *cfa) {
    if (row->cfa.kind == SAVED_AS_EXPRESSION)
        return evaluate(row, row->cfa, NULL, stack, registers, cfa);
    StepResult result = read_register(registers, row->cfa.operand, cfa);
    *cfa += (uint64_t)(int64_t)row->cfa_offset;
    return result;
}

static StepResult recover(const UnwindRow *row, SavedRegister saved, int32_t number, uint64_t cfa,
                          const StackCopy *stack, const Registers *registers, uint64_t *value) {
    uint64_t address = cfa + (uint64_t)(int64_t)saved.operand;
    switch (saved.kind) {
    case SAVED_UNCHANGED:
        return read_register(registers, number, value);
    case SAVED_IN_REGISTER:
        return read_register(registers, saved.operand, value);
    case SAVED_AS_OFFSET:
        *value = address;
        return STEP_TAKEN;
    case SAVED_AS_EXPRESSION:
        return evaluate(row, saved, &cfa, stack, registers, value);
    case SAVED_AT_EXPRESSION: {
        StepResult result = evaluate(row, saved, &cfa, stack, registers, &address);
        if (result != STEP_TAKEN)
            return result;
        break;
    }
    case SAVED_AT_OFFSET:
        // In an epilogue the row still names the slot of a register that was popped from it.
        if (address < stack->address)
            return read_register(registers, number, value);
        break;
    default:
        return STEP_IMPOSSIBLE;
    }
    return stack_copy_read(stack, address, registers->architecture->word_size, value)
               ? STEP_TAKEN
               : STEP_OFF_THE_COPY;
}

StepResult frame_step(const UnwindRow *row, const StackCopy *stack, Registers *registers) {
    if (row->return_address.kind == SAVED_NOWHERE)
        return STEP_FIRST_FRAME;
    const Architecture *architecture = registers->architecture;
    Registers caller = {.architecture = architecture};
    uint64_t cfa = 0;
    StepResult result = find_cfa(row, stack, registers, &cfa);
    if (result == STEP_TAKEN)
        result = recover(row, row->return_address, architecture->return_address, cfa, stack,
                         registers, &caller.pc);
    if (result != STEP_TAKEN)
        return result;
    caller.pc &= architecture->address_mask;

    for (int32_t number = 0; number < REGISTER_COUNT; number++) {
        uint64_t value;
        if (recover(row, row->registers[number], number, cfa, stack, registers, &value) ==
            STEP_TAKEN)
            registers_set(&caller, (unsigned)number, value);
    }
    if (row->registers[architecture->stack_pointer].kind == SAVED_UNCHANGED)
        registers_set(&caller, architecture->stack_pointer, cfa);
    if (!registers_has(&caller, architecture->stack_pointer))
        return STEP_OFF_THE_COPY;
    if (!row->is_signal_frame) // the call overwrote the caller's link register
        caller.known &= ~(UINT32_C(1) << architecture->return_address);
    *registers = caller;
    return STEP_TAKEN;
}
