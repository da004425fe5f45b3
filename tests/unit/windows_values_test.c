#include "import/etl/xpress.h"
#include "import/windows_values.h"
#include "testing.h"

static void check_text(Bytes units, const char *expected) {
    Cursor cursor = cursor_over(units);
    Buffer text = {0};
    wide_text_convert(&cursor, &text);
    assert_built(&text, expected);
}

TEST(wide_text_becomes_utf8) {
    check_text(BYTES("a\0\xe9\0\xac\x20\x3d\xd8\x00\xde\0\0"), "a\u00e9\u20ac\U0001f600");
    check_text(BYTES("\x3d\xd8z\0\x00\xde\0\0"), "\ufffdz\ufffd");
    check_text(BYTES("a\0b\0"), "");
}

TEST(a_symbol_key_is_the_guid_and_the_age) {
    Cursor cursor =
        cursor_over(BYTES("\4\3\2\1\6\5\x08\7\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10\x1a\0\0\0"));
    assert_string_equal(guid_read_symbol_key(&cursor).text, "0102030405060708090A0B0C0D0E0F101A");
}

TEST(ticks_do_not_overflow) {
    assert_int_equal(ticks_in_nanoseconds(UINT64_C(1818300) << 24, 1818300), UINT64_C(1000000000)
                                                                                 << 24);
    assert_int_equal(ticks_in_nanoseconds(4500000000, 3000000000), 1500000000);
    assert_int_equal(ticks_in_nanoseconds(UINT64_MAX, 1), LATEST_TIME);
    assert_int_equal(ticks_in_nanoseconds(UINT64_MAX, 10000000), LATEST_TIME);
}

static void check_expansion(Bytes input, size_t wanted, const char *expected) {
    char out[16 + XPRESS_SLACK];
    out[xpress_expand(input, (uint8_t *)out, wanted)] = '\0';
    assert_string_equal(out, expected);
}

TEST(xpress_stops_at_either_end_and_at_damage) {
    Bytes overlapping = BYTES("\0\0\0\x10xyz\x13\0!");
    check_expansion(overlapping, 10, "xyzxyzxyz!");
    check_expansion(overlapping, 5, "xyzxy");
    check_expansion(overlapping, 16, "xyzxyzxyz!");
    check_expansion(BYTES("\0\0\0\x10xyz\x1b\0"), 16, "xyz"); // it refers to before the start
    check_expansion(BYTES(""), 16, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_text_becomes_utf8),
        cmocka_unit_test(a_symbol_key_is_the_guid_and_the_age),
        cmocka_unit_test(ticks_do_not_overflow),
        cmocka_unit_test(xpress_stops_at_either_end_and_at_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
