#include "resolve/dwarf_expression.h"

enum {
    DEEPEST_STACK = 32,
    MOST_OPERATIONS = 1000
};

// From the DWARF standard. They stand here because unwinding does not depend on elfutils.
enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, // then signed and unsigned constants of 1, 2, 4 and 8 bytes
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_SWAP = 0x16,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

typedef struct {
    Cursor code;
    const StackCopy *memory;
    const Registers *registers;
    uint64_t values[DEEPEST_STACK];
    size_t depth;
    StepResult result;
} Evaluator;

static void push(Evaluator *evaluator, uint64_t value) {
    if (evaluator->depth == DEEPEST_STACK)
        evaluator->result = STEP_IMPOSSIBLE;
    else
        evaluator->values[evaluator->depth++] = value;
}

static uint64_t pop(Evaluator *evaluator) {
    if (evaluator->depth > 0)
        return evaluator->values[--evaluator->depth];
    evaluator->result = STEP_IMPOSSIBLE;
    return 0;
}

static void push_register(Evaluator *evaluator, uint64_t number) {
    const Registers *registers = evaluator->registers;
    const Architecture *architecture = registers->architecture;
    uint64_t offset = (uint64_t)cursor_sleb128(&evaluator->code);
    if (number == architecture->return_address && !architecture->has_link_register)
        push(evaluator, registers->pc + offset);
    else if (registers_has(registers, number))
        push(evaluator, registers->values[number] + offset);
    else
        evaluator->result = STEP_NEEDS_REGISTER;
}

static void run_binary_operation(Evaluator *evaluator, uint8_t operation) {
    uint64_t right = pop(evaluator);
    uint64_t left = pop(evaluator);
    switch (operation) {
    case OP_OVER:
        push(evaluator, left);
        push(evaluator, right);
        push(evaluator, left);
        break;
    case OP_SWAP:
        push(evaluator, right);
        push(evaluator, left);
        break;
    case OP_AND:
        push(evaluator, left & right);
        break;
    case OP_OR:
        push(evaluator, left | right);
        break;
    case OP_XOR:
        push(evaluator, left ^ right);
        break;
    case OP_PLUS:
        push(evaluator, left + right);
        break;
    case OP_MINUS:
        push(evaluator, left - right);
        break;
    case OP_MUL:
        push(evaluator, left * right);
        break;
    case OP_SHL:
        push(evaluator, right < 64 ? left << right : 0);
        break;
    case OP_SHR:
        push(evaluator, right < 64 ? left >> right : 0);
        break;
    case OP_EQ:
    case OP_NE:
        push(evaluator, (left == right) == (operation == OP_EQ));
        break;
    case OP_GE:
    case OP_LT:
        push(evaluator, ((int64_t)left >= (int64_t)right) == (operation == OP_GE));
        break;
    case OP_GT:
    case OP_LE:
        push(evaluator, ((int64_t)left > (int64_t)right) == (operation == OP_GT));
        break;
    default:
        evaluator->result = STEP_IMPOSSIBLE;
    }
}

static void run_operation(Evaluator *evaluator, uint8_t operation) {
    Cursor *code = &evaluator->code;
    uint64_t value = 0;
    switch (operation) {
    case OP_NOP:
        break;
    case OP_CONSTU:
        push(evaluator, cursor_uleb128(code));
        break;
    case OP_CONSTS:
        push(evaluator, (uint64_t)cursor_sleb128(code));
        break;
    case OP_BREGX:
        push_register(evaluator, cursor_uleb128(code));
        break;
    case OP_DEREF:
        if (!stack_copy_read(evaluator->memory, pop(evaluator),
                             evaluator->registers->architecture->word_size, &value))
            evaluator->result = STEP_OFF_THE_COPY;
        push(evaluator, value);
        break;
    case OP_DUP:
        value = pop(evaluator);
        push(evaluator, value);
        push(evaluator, value);
        break;
    case OP_DROP:
        pop(evaluator);
        break;
    case OP_NEG:
        push(evaluator, 0 - pop(evaluator));
        break;
    case OP_NOT:
        push(evaluator, ~pop(evaluator));
        break;
    case OP_PLUS_UCONST:
        push(evaluator, pop(evaluator) + cursor_uleb128(code));
        break;
    case OP_SKIP:
    case OP_BRA:
        value = (uint64_t)cursor_signed(code, 2);
        if (operation == OP_SKIP || pop(evaluator) != 0)
            cursor_seek(code, code->position + value);
        break;
    default:
        run_binary_operation(evaluator, operation);
    }
}

StepResult dwarf_expression_evaluate(Bytes code, const uint64_t *first, const StackCopy *stack,
                                     const Registers *registers, uint64_t *value) {
    Evaluator evaluator = {.code = cursor_over(code), .memory = stack, .registers = registers};
    if (first)
        push(&evaluator, *first);
    for (int count = 0; cursor_remaining(&evaluator.code) && evaluator.result == STEP_TAKEN;
         count++) {
        uint8_t operation = cursor_u8(&evaluator.code);
        if (count == MOST_OPERATIONS)
            return STEP_IMPOSSIBLE;
        if (operation >= OP_LIT0 && operation <= OP_LIT31) {
            push(&evaluator, (uint64_t)operation - OP_LIT0);
        } else if (operation >= OP_BREG0 && operation <= OP_BREG31) {
            push_register(&evaluator, (uint64_t)operation - OP_BREG0);
        } else if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
            size_t size = (size_t)1 << (operation - OP_CONST1U) / 2;
            push(&evaluator, operation % 2 ? (uint64_t)cursor_signed(&evaluator.code, size)
                                           : cursor_unsigned(&evaluator.code, size));
        } else {
            run_operation(&evaluator, operation);
        }
    }
    if (evaluator.result == STEP_TAKEN)
        *value = pop(&evaluator);
    return evaluator.code.failed ? STEP_IMPOSSIBLE : evaluator.result;
}
