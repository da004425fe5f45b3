#include "base/text.h"
#include "random.h"
#include "testing.h"

TEST(decodes_utf8_and_steps_over_one_bad_byte) {
    static const struct {
        const char *text;
        uint32_t character;
        int length;
    } CASES[] = {
        {"a", 'a', 1},
        {"\xc3\xa9", 0xe9, 2},
        {"\xe2\x82\xac", 0x20ac, 3},
        {"\xf4\x8f\xbf\xbf", 0x10ffff, 4},
        {"\x80", TEXT_INVALID, 1},
        {"\xc0\xaf", TEXT_INVALID, 1},         // overlong
        {"\xe0\x9f\xbf", TEXT_INVALID, 1},     // overlong
        {"\xed\xa0\x80", TEXT_INVALID, 1},     // a surrogate
        {"\xf4\x90\x80\x80", TEXT_INVALID, 1}, // past the last plane
        {"\xe2\x82", TEXT_INVALID, 1},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *at = CASES[i].text;
        assert_int_equal(text_next_character(&at), CASES[i].character);
        assert_int_equal(at - CASES[i].text, CASES[i].length);
    }
}

TEST(printable_text_cannot_steer_a_terminal) {
    Buffer out = {0};
    text_append_printable(&out, "é\033[2J\n\x7f\xc2\x9b\xff\xe2\x80\xa8z");
    assert_built(&out, "é\\x1b[2J\\x0a\\x7f\\xc2\\x9b\\xff\\xe2\\x80\\xa8z");
}

TEST(fitting_cuts_the_middle) {
    Buffer out = {0};
    text_append_fitted(&out, "abcdefghijkl", 8);
    assert_built(&out, "abcd..kl");
    text_append_fitted(&out, "日本語のなまえ", 8);
    assert_built(&out, "日本..え");
    assert_int_equal(text_width("aé日😀"), 6);
}

TEST(fitted_text_fills_its_width_with_whole_characters) {
    static const char *const PIECES[] = {"a", "é", "日", "😀"};
    for (uint64_t seed = 0; seed < random_seeds(1000); seed++) {
        Random random = {seed};
        Buffer text = {0};
        for (uint32_t left = random_below(&random, 16); left > 0; left--)
            buffer_append_text(&text, PIECES[random_below(&random, COUNT_OF(PIECES))]);
        size_t width = random_below(&random, 24);
        Buffer fitted = {0};
        text_append_fitted(&fitted, buffer_text(&text), width);
        if (text_width(buffer_text(&text)) <= width)
            assert_string_equal(buffer_text(&fitted), buffer_text(&text));
        else
            assert_in_range(width - text_width(buffer_text(&fitted)), 0, 1);
        text.size = 0;
        text_append_printable(&text, buffer_text(&fitted));
        assert_built(&fitted, buffer_text(&text));
        buffer_deinit(&text);
    }
}

TEST(quotes_for_a_shell) {
    static const char *const CASES[][2] = {
        {"./a-b_c.d", "./a-b_c.d"}, {"", "''"},   {"a b", "'a b'"},
        {"$HOME", "'$HOME'"},       {"~", "'~'"}, {"*.c", "'*.c'"},
        {"it's", "'it'\\''s'"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer out = {0};
        text_append_quoted(&out, CASES[i][0]);
        assert_built(&out, CASES[i][1]);
    }
}

TEST(numbers_must_be_the_whole_text) {
    uint64_t number;
    assert_true(text_to_unsigned("18446744073709551615", &number));
    assert_int_equal(number, UINT64_MAX);
    static const char *const BAD[] = {"", "-1", "+1", " 1", "1 ", "0x1", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(text_to_unsigned(BAD[i], &number));
    double real;
    assert_true(text_to_double("1.5", &real) && real == 1.5);
    assert_false(text_to_double("nan", &real) || text_to_double("1e999", &real));
    assert_false(text_to_double("1.5s", &real) || text_to_double("", &real));
}

static const char *suggest(const char *typed) {
    static const char *const WORDS[] = {"record", "report", "export", "info"};
    Suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        suggestion_offer(&suggestion, WORDS[i]);
    return suggestion.best ? suggestion.best : "nothing";
}

TEST(suggests_only_what_is_near) {
    assert_string_equal(suggest("reprot"), "report");
    assert_string_equal(suggest("RECORD"), "record");
    assert_string_equal(suggest("ex"), "export");
    assert_string_equal(suggest("information"), "info");
    assert_string_equal(suggest("banana"), "nothing");
    assert_string_equal(suggest(""), "nothing");
    char long_word[300] = {0};
    memset(long_word, 'r', sizeof long_word - 1);
    assert_string_equal(suggest(long_word), "nothing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_utf8_and_steps_over_one_bad_byte),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(fitting_cuts_the_middle),
        cmocka_unit_test(fitted_text_fills_its_width_with_whole_characters),
        cmocka_unit_test(quotes_for_a_shell),
        cmocka_unit_test(numbers_must_be_the_whole_text),
        cmocka_unit_test(suggests_only_what_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
