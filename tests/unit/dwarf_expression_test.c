#include <dwarf.h>

#include "resolve/dwarf_expression.h"
#include "testing.h"

enum {
    STACK = 0x1000
};

#define CODE(...) ((Bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

static StepResult evaluate(Bytes code, uint64_t pc, const uint64_t *first, uint64_t *value) {
    static const uint64_t WORDS[] = {111, 222};
    StackCopy stack = {{(const uint8_t *)WORDS, sizeof WORDS}, STACK};
    Registers registers = {.architecture = &ARCHITECTURE_X86_64, .pc = pc};
    registers_set(&registers, ARCHITECTURE_X86_64.stack_pointer, STACK);
    return dwarf_expression_evaluate(code, first, &stack, &registers, value);
}

static uint64_t value_at(Bytes code, uint64_t pc) {
    uint64_t value = 0;
    assert_int_equal(evaluate(code, pc, NULL, &value), STEP_TAKEN);
    return value;
}

static uint64_t value_of(Bytes code) {
    return value_at(code, 0);
}

static StepResult result_of(Bytes code) {
    uint64_t value;
    return evaluate(code, 0, NULL, &value);
}

TEST(a_plt_stub_has_pushed_a_word_from_its_eleventh_byte) {
    Bytes code = CODE(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
                      DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
    assert_int_equal(value_at(code, 0x40102a), STACK + 8);
    assert_int_equal(value_at(code, 0x40102b), STACK + 16);
}

TEST(constants_have_sizes_and_signs) {
    assert_int_equal(value_of(CODE(DW_OP_const1u, 0xff)), 255);
    assert_int_equal(value_of(CODE(DW_OP_const1s, 0xff)), -1);
    assert_int_equal(value_of(CODE(DW_OP_const2u, 0, 0x80)), 0x8000);
    assert_int_equal(value_of(CODE(DW_OP_const4s, 0xe0, 0xff, 0xff, 0xff)), -32);
    assert_int_equal(value_of(CODE(DW_OP_const8u, 1, 0, 0, 0, 0, 0, 0, 2)), 0x0200000000000001);
    assert_int_equal(value_of(CODE(DW_OP_constu, 0x7f)), 127);
    assert_int_equal(value_of(CODE(DW_OP_consts, 0x7f)), -1);
}

TEST(operations_take_their_operands_in_order) {
    static const struct {
        uint8_t operation;
        int64_t result; // of -6 and 3
    } CASES[] = {
        {DW_OP_plus, -3}, {DW_OP_minus, -9}, {DW_OP_mul, -18}, {DW_OP_and, 2},
        {DW_OP_or, -5},   {DW_OP_xor, -7},   {DW_OP_shl, -48}, {DW_OP_shr, INT64_MAX >> 2},
        {DW_OP_lt, 1},    {DW_OP_le, 1},     {DW_OP_gt, 0},    {DW_OP_ge, 0},
        {DW_OP_eq, 0},    {DW_OP_ne, 1},     {DW_OP_swap, -6}, {DW_OP_over, -6},
        {DW_OP_drop, -6}, {DW_OP_dup, 3},    {DW_OP_neg, -3},  {DW_OP_not, -4},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(value_of(CODE(DW_OP_const1s, 0xfa, DW_OP_lit3, CASES[i].operation)),
                         CASES[i].result);
    assert_int_equal(value_of(CODE(DW_OP_lit1, DW_OP_const1u, 64, DW_OP_shl)), 0);
}

TEST(reads_the_stack_from_a_register_or_the_cfa) {
    assert_int_equal(value_of(CODE(DW_OP_bregx, 7, 8, DW_OP_deref, DW_OP_plus_uconst, 1)), 223);
    uint64_t value = 0;
    assert_int_equal(evaluate(CODE(DW_OP_deref), 0, &(uint64_t){STACK}, &value), STEP_TAKEN);
    assert_int_equal(value, 111);
}

TEST(branches) {
    assert_int_equal(value_of(CODE(DW_OP_lit5, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit9)), 5);
    assert_int_equal(value_of(CODE(DW_OP_lit5, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit9)), 9);
}

TEST(each_failure_has_its_result) {
    assert_int_equal(result_of(CODE(DW_OP_breg3, 0)), STEP_NEEDS_REGISTER);
    assert_int_equal(result_of(CODE(DW_OP_breg7, 9, DW_OP_deref)), STEP_OFF_THE_COPY);
    assert_int_equal(result_of(CODE(DW_OP_breg7, 0x7f, DW_OP_deref)), STEP_OFF_THE_COPY);
    assert_int_equal(result_of(CODE(DW_OP_nop)), STEP_IMPOSSIBLE);
    assert_int_equal(result_of(CODE(DW_OP_lit1, DW_OP_plus)), STEP_IMPOSSIBLE);
    assert_int_equal(result_of(CODE(DW_OP_const4u, 1)), STEP_IMPOSSIBLE);
    assert_int_equal(result_of(CODE(DW_OP_lit1, DW_OP_lit1, DW_OP_call_ref)), STEP_IMPOSSIBLE);
    assert_int_equal(result_of(CODE(DW_OP_lit1, DW_OP_skip, 9, 0)), STEP_IMPOSSIBLE);
    assert_int_equal(result_of(CODE(DW_OP_skip, 0xfd, 0xff)), STEP_IMPOSSIBLE);
    assert_int_equal(result_of(CODE(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff)), STEP_IMPOSSIBLE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plt_stub_has_pushed_a_word_from_its_eleventh_byte),
        cmocka_unit_test(constants_have_sizes_and_signs),
        cmocka_unit_test(operations_take_their_operands_in_order),
        cmocka_unit_test(reads_the_stack_from_a_register_or_the_cfa),
        cmocka_unit_test(branches),
        cmocka_unit_test(each_failure_has_its_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
