#include "binary/symbol_table.h"
#include "testing.h"

static const SymbolEntry ENTRIES[] = {
    {.start = 0x500, .name = "unsized", .size = 0x1000, .size_is_guess = true},
    {.start = 0x100, .name = "__libc_malloc", .size = 0x10, .rank = 1},
    {.start = 0x100, .name = "malloc@@GLIBC_2.2.5", .size = 0x10, .rank = 1},
    {.start = 0x100, .name = "mem", .size = 0x10},
    {.start = 0x100, .name = "allocate", .size = 0x10, .rank = 1},
    {.start = 0x100, .name = "a", .size = 0x1000, .rank = 1, .size_is_guess = true},
    {.start = 0x200, .name = "outer", .size = 0x100},
    {.start = 0x220, .name = "inner", .size = 0x10},
    {.start = 0x280, .name = "label", .size = 0x1000, .size_is_guess = true},
    {.start = 0x600, .name = "last", .size = 0x10},
};

static void assert_named(uint64_t address, const char *expected) {
    SymbolTable table = {0};
    for (size_t i = 0; i < COUNT_OF(ENTRIES); i++)
        REQUIRE(VECTOR_PUSH(&table, ENTRIES[i]));
    assert_true(symbol_table_seal(&table));
    const SymbolEntry *found = symbol_table_find(&table, address);
    assert_string_equal(found ? found->name : "", expected);
    free(table.items);
}

TEST(prefers_the_alias_that_a_programmer_knows) {
    assert_named(0x100, "malloc@@GLIBC_2.2.5");
    assert_named(0x10f, "malloc@@GLIBC_2.2.5");
}

TEST(the_innermost_function_wins_and_a_label_does_not) {
    assert_named(0x21f, "outer");
    assert_named(0x220, "inner");
    assert_named(0x230, "outer");
    assert_named(0x290, "outer");
}

TEST(a_guessed_size_ends_at_the_next_symbol) {
    assert_named(0xff, "");
    assert_named(0x5ff, "unsized");
    assert_named(0x60f, "last");
    assert_named(0x610, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prefers_the_alias_that_a_programmer_knows),
        cmocka_unit_test(the_innermost_function_wins_and_a_label_does_not),
        cmocka_unit_test(a_guessed_size_ends_at_the_next_symbol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
