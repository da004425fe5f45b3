#include "profiles.h"
#include "query/function_search.h"
#include "testing.h"

static const char *const FUNCTIONS[] = {
    "void gfx::Shape::draw<int>(int) const",
    "gfx::Shape::draw()",
    "gfx::Shape::draw()::{lambda()#1}::operator()() const",
    "redraw",
    "read",
    "io::read(char*)",
    "main.(*Server).serve",
    "observe",
    "std::vector<int> make_list(int)",
    "std::vector<int>::clear()",
    "nuclear(geo::Point<int>)",
    "(anonymous namespace)::Point(int)",
    "Path::operator<(Path const&)",
    "Path::operator<<(int)",
    "make_list_twice",
};

static Error *search(const char *name, Buffer *found) {
    Profile *profile = profiles_create();
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        profiles_frame(profile, FUNCTIONS[i], 0);
    bool *matches = NULL;
    uint32_t first = 0;
    Error *error = function_search(profile, name, &matches, &first);
    assert_true(error || matches[first]);
    for (size_t i = 0; !error && i < COUNT_OF(FUNCTIONS); i++)
        if (matches[profile_intern_text(profile, FUNCTIONS[i])])
            buffer_printf(found, "%s%s", found->size ? " | " : "", FUNCTIONS[i]);
    free(matches);
    profile_destroy(profile);
    return error;
}

static void assert_finds(const char *name, const char *expected) {
    Buffer found = {0};
    assert_ok(search(name, &found));
    assert_built(&found, expected);
}

TEST(a_whole_name_comes_first) {
    assert_finds("read", "read");
}

TEST(a_short_name_takes_in_the_overloads) {
    static const char BOTH[] = "void gfx::Shape::draw<int>(int) const | gfx::Shape::draw()";
    assert_finds("draw", BOTH);
    assert_finds("Shape::draw", BOTH);
    assert_finds("serve", "main.(*Server).serve");
    assert_finds("operator<", "Path::operator<(Path const&)");
}

TEST(templates_and_parameters_are_not_the_name) {
    assert_finds("make_list", "std::vector<int> make_list(int)");
    assert_finds("clear", "std::vector<int>::clear()");
    assert_finds("Point", "(anonymous namespace)::Point(int)");
}

TEST(a_part_must_be_of_one_function) {
    assert_finds("twi", "make_list_twice");
    Buffer found = {0};
    assert_error(search("vector", &found), "2 functions have 'vector'");
    assert_error(search("redarw", &found), "did you mean 'redraw'?");
    assert_error(search("", &found), "empty");
    buffer_deinit(&found);
}

TEST(a_long_name_in_many_frames_is_read_once) {
    enum {
        COUNT = 100000
    };
    Buffer name = {0};
    for (int i = 0; i < COUNT; i++)
        buffer_append_text(&name, " a<>::a()::");
    Profile *profile = profiles_create();
    FrameRow frame = {.function = profile_intern_text(profile, buffer_text(&name))};
    for (; frame.line < COUNT; frame.line++)
        profile_intern(profile, TABLE_FRAMES, &frame);
    profiles_frame(profile, "b::a", 0);
    bool *matches = NULL;
    uint32_t first = 0;
    assert_ok(function_search(profile, "a", &matches, &first));
    assert_string_equal(profile_text(profile, first), "b::a");
    free(matches);
    profile_destroy(profile);
    buffer_deinit(&name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_name_comes_first),
        cmocka_unit_test(a_short_name_takes_in_the_overloads),
        cmocka_unit_test(templates_and_parameters_are_not_the_name),
        cmocka_unit_test(a_part_must_be_of_one_function),
        cmocka_unit_test(a_long_name_in_many_frames_is_read_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
