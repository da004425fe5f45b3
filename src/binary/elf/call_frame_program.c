#include "binary/elf/call_frame_program.h"

#include <dwarf.h>

enum {
    MOST_REMEMBERED = 16,
    LONGEST_PROGRAM = 1 << 20,
    PACKED_OPERAND_BITS = 0x3f
};

typedef struct {
    const CallFrames *frames;
    const CallFrameEntry *entry;
    uint64_t location;
    UnwindRow *row;
    UnwindRow initial;
    size_t depth;
    UnwindRow remembered[MOST_REMEMBERED];
} Machine;

static int32_t scaled(const Machine *machine, uint64_t factor) {
    return (int32_t)(factor * (uint64_t)machine->entry->data_alignment);
}

// Vector registers and the like play no part in finding a caller.
static void save(Machine *machine, uint64_t number, SavedKind kind, int32_t operand) {
    if (number < REGISTER_COUNT)
        machine->row->registers[number] = (SavedRegister){kind, operand};
}

static void restore(Machine *machine, uint64_t number) {
    if (number < REGISTER_COUNT)
        machine->row->registers[number] = machine->initial.registers[number];
}

static int32_t skip_expression(Cursor *cursor) {
    int32_t position = (int32_t)cursor->position;
    cursor_skip(cursor, cursor_uleb128(cursor));
    return position;
}

// The instructions whose first operand is a register.
static void run_register_instruction(Machine *machine, uint8_t opcode, Cursor *cursor) {
    uint64_t number = cursor_uleb128(cursor);
    UnwindRow *row = machine->row;
    switch (opcode) {
    case DW_CFA_def_cfa:
        row->cfa = (SavedRegister){SAVED_IN_REGISTER, (int32_t)number};
        row->cfa_offset = (int32_t)cursor_uleb128(cursor);
        break;
    case DW_CFA_def_cfa_sf:
        row->cfa = (SavedRegister){SAVED_IN_REGISTER, (int32_t)number};
        row->cfa_offset = scaled(machine, (uint64_t)cursor_sleb128(cursor));
        break;
    case DW_CFA_def_cfa_register:
        row->cfa = (SavedRegister){SAVED_IN_REGISTER, (int32_t)number};
        break;
    case DW_CFA_offset_extended:
        save(machine, number, SAVED_AT_OFFSET, scaled(machine, cursor_uleb128(cursor)));
        break;
    case DW_CFA_offset_extended_sf:
        save(machine, number, SAVED_AT_OFFSET, scaled(machine, (uint64_t)cursor_sleb128(cursor)));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        save(machine, number, SAVED_AT_OFFSET, scaled(machine, 0 - cursor_uleb128(cursor)));
        break;
    case DW_CFA_val_offset:
        save(machine, number, SAVED_AS_OFFSET, scaled(machine, cursor_uleb128(cursor)));
        break;
    case DW_CFA_val_offset_sf:
        save(machine, number, SAVED_AS_OFFSET, scaled(machine, (uint64_t)cursor_sleb128(cursor)));
        break;
    case DW_CFA_restore_extended:
        restore(machine, number);
        break;
    case DW_CFA_undefined:
        save(machine, number, SAVED_NOWHERE, 0);
        break;
    case DW_CFA_same_value:
        save(machine, number, SAVED_UNCHANGED, 0);
        break;
    case DW_CFA_register:
        save(machine, number, SAVED_IN_REGISTER, (int32_t)cursor_uleb128(cursor));
        break;
    case DW_CFA_expression:
        save(machine, number, SAVED_AT_EXPRESSION, skip_expression(cursor));
        break;
    case DW_CFA_val_expression:
        save(machine, number, SAVED_AS_EXPRESSION, skip_expression(cursor));
        break;
    default:
        cursor_fail(cursor);
    }
}

static void run_extended_instruction(Machine *machine, uint8_t opcode, Cursor *cursor) {
    const CallFrameEntry *entry = machine->entry;
    UnwindRow *row = machine->row;
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: // on arm64: the return address is signed, which we always undo
        break;
    case DW_CFA_set_loc:
        machine->location = call_frames_read_pointer(
            machine->frames, cursor, entry->pointer_encoding, machine->frames->address);
        break;
    case DW_CFA_advance_loc1:
        machine->location += cursor_u8(cursor) * entry->code_alignment;
        break;
    case DW_CFA_advance_loc2:
        machine->location += cursor_u16(cursor) * entry->code_alignment;
        break;
    case DW_CFA_advance_loc4:
        machine->location += cursor_u32(cursor) * entry->code_alignment;
        break;
    case DW_CFA_def_cfa_offset:
        row->cfa_offset = (int32_t)cursor_uleb128(cursor);
        break;
    case DW_CFA_def_cfa_offset_sf:
        row->cfa_offset = scaled(machine, (uint64_t)cursor_sleb128(cursor));
        break;
    case DW_CFA_def_cfa_expression:
        row->cfa = (SavedRegister){SAVED_AS_EXPRESSION, skip_expression(cursor)};
        break;
    case DW_CFA_remember_state:
        if (machine->depth == MOST_REMEMBERED)
            cursor_fail(cursor);
        else
            machine->remembered[machine->depth++] = *row;
        break;
    case DW_CFA_restore_state:
        if (machine->depth == 0)
            cursor_fail(cursor);
        else
            *row = machine->remembered[--machine->depth];
        break;
    case DW_CFA_GNU_args_size:
        cursor_uleb128(cursor);
        break;
    default:
        run_register_instruction(machine, opcode, cursor);
    }
}

static bool run_up_to(Machine *machine, Cursor cursor, uint64_t address) {
    if (cursor_remaining(&cursor) > LONGEST_PROGRAM)
        return false;
    while (cursor_remaining(&cursor) && machine->location <= address) {
        uint8_t opcode = cursor_u8(&cursor);
        uint8_t packed = opcode & PACKED_OPERAND_BITS;
        switch (opcode - packed) {
        case DW_CFA_advance_loc:
            machine->location += packed * machine->entry->code_alignment;
            break;
        case DW_CFA_offset:
            save(machine, packed, SAVED_AT_OFFSET, scaled(machine, cursor_uleb128(&cursor)));
            break;
        case DW_CFA_restore:
            restore(machine, packed);
            break;
        default:
            run_extended_instruction(machine, opcode, &cursor);
        }
    }
    return !cursor.failed;
}

bool call_frame_program_run(const CallFrames *frames, const CallFrameEntry *entry, uint64_t address,
                            UnwindRow *row) {
    *row = (UnwindRow){
        .is_signal_frame = entry->is_signal_frame,
        .expressions = buffer_bytes(&frames->section),
    };
    Machine machine; // not zeroed: `remembered` is large
    machine.frames = frames;
    machine.entry = entry;
    machine.location = entry->start;
    machine.row = row;
    machine.initial = *row;
    machine.depth = 0;
    if (entry->return_register >= REGISTER_COUNT ||
        !run_up_to(&machine, entry->common_program, address))
        return false;
    machine.initial = *row;
    if (!run_up_to(&machine, entry->program, address))
        return false;

    row->return_address = row->registers[entry->return_register];
    if (row->return_address.kind == SAVED_UNCHANGED)
        row->return_address = (SavedRegister){SAVED_IN_REGISTER, (int32_t)entry->return_register};
    return row->cfa.kind != SAVED_UNCHANGED || row->return_address.kind == SAVED_NOWHERE;
}
