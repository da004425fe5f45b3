#include "binary/pdb/pdb_inlines.h"

enum {
    OP_END = 0,
    OP_SET_OFFSET = 1,
    OP_SET_PART = 2, // of a procedure whose code was separated
    OP_ADVANCE = 3,
    OP_CLOSE = 4,
    OP_SET_FILE = 5,
    OP_MOVE_LINE = 6,
    OP_ADVANCE_AND_MOVE_LINE = 11,
    OP_WHOLE_ROW = 12,
    OP_LAST = 13,
};

typedef struct {
    uint32_t wanted;
    uint32_t offset, part;
    PdbPosition position;
    bool row_is_open;
    uint32_t row_start;
    PdbPosition row;
} Machine;

static uint32_t read_number(Cursor *cursor) {
    uint32_t value = cursor_u8(cursor);
    if (value < 0x80)
        return value;
    int more = value < 0xc0 ? 1 : 3;
    for (value &= more == 1 ? 0x3f : 0x1f; more > 0; more--)
        value = value << 8 | cursor_u8(cursor);
    return value;
}

static uint32_t as_signed(uint32_t value) {
    return value & 1 ? -(value >> 1) : value >> 1;
}

// True if the row that this ends holds the wanted offset.
static bool close_row(Machine *machine, uint32_t end) {
    bool was_open = machine->row_is_open;
    machine->row_is_open = false;
    return was_open && machine->row_start <= machine->wanted && machine->wanted < end;
}

static bool next_row(Machine *machine, uint32_t distance) {
    machine->offset += distance;
    if (close_row(machine, machine->offset))
        return true;
    machine->row_is_open = machine->part == 0;
    machine->row_start = machine->offset;
    machine->row = machine->position;
    return false;
}

static bool step(Machine *machine, uint32_t operation, Cursor *operands) {
    uint32_t operand = read_number(operands);
    switch (operation) {
    case OP_SET_OFFSET:
        machine->offset = operand;
        return false;
    case OP_SET_PART:
        machine->part = operand;
        machine->row_is_open = false;
        return false;
    case OP_ADVANCE:
        return next_row(machine, operand);
    case OP_CLOSE:
        machine->offset += operand;
        return close_row(machine, machine->offset);
    case OP_SET_FILE:
        machine->position.file = operand;
        return false;
    case OP_MOVE_LINE:
        machine->position.line += as_signed(operand);
        return false;
    case OP_ADVANCE_AND_MOVE_LINE:
        machine->position.line += as_signed(operand >> 4);
        return next_row(machine, operand & 0xf);
    case OP_WHOLE_ROW: // unlike OP_CLOSE, it leaves the offset at the start of the row
        return next_row(machine, read_number(operands)) ||
               close_row(machine, machine->offset + operand);
    default: // columns
        return false;
    }
}

bool pdb_inline_covers(Cursor annotations, uint32_t offset, PdbPosition *position) {
    Machine machine = {.wanted = offset, .position = *position};
    for (uint32_t operation; (operation = read_number(&annotations)) != OP_END;) {
        if (operation > OP_LAST)
            return false;
        if (step(&machine, operation, &annotations)) {
            *position = machine.row;
            return !annotations.failed;
        }
    }
    return false;
}
