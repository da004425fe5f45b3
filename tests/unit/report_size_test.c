// Profiles whose shape would overflow a recursive walk, or make a tree of quadratic size.
#include "output/folded.h"
#include "profiles.h"
#include "query/report.h"
#include "testing.h"

static uint32_t add_recursion(Profile *profile, uint32_t depth) {
    uint32_t frame = profiles_frame(profile, "f", 0);
    StackRow row = {.location = profile_stack(profile, profiles_call(profile, 0, frame))->location};
    for (; depth > 0; depth--)
        row.caller = profile_intern(profile, TABLE_STACKS, &row);
    return row.caller;
}

static Error *make_report(Report *report, const Profile *profile, const char *keys,
                          ReportRequest request) {
    assert_ok(key_list_parse(keys, &request.keys));
    Selection selection;
    assert_ok(selection_init(&selection, profile, &(Filter){0}));
    Error *error = report_init(report, &selection, &request);
    selection_deinit(&selection);
    return error;
}

TEST(a_stack_may_have_100000_frames) {
    enum {
        DEPTH = 100000
    };
    Profile *profile = profiles_create();
    uint32_t stack = add_recursion(profile, DEPTH - 1);
    stack = profiles_call(profile, stack, profiles_frame(profile, "g", 0));
    profile_add_sample(profile, 0, 1, stack, profiles_context(profile, "p", 2, 0));

    Report report;
    assert_ok(make_report(&report, profile, "function", (ReportRequest){0}));
    REQUIRE(report.rows.count == 2);
    assert_int_equal(report.rows.items[1].total.samples, 1);
    report_deinit(&report);
    ReportRequest callers = {.as_tree = true, .callers_of = "g"};
    assert_ok(make_report(&report, profile, "function", callers));
    REQUIRE(report.rows.count == DEPTH);
    assert_int_equal(report.rows.items[DEPTH - 1].depth, DEPTH - 1);
    report_deinit(&report);

    Selection selection;
    assert_ok(selection_init(&selection, profile, &(Filter){0}));
    Capture capture;
    assert_ok(folded_write(capture_begin(&capture), &selection));
    char *printed = capture_end(&capture);
    assert_string_equal(printed + 2 * (size_t)DEPTH, "g 1\n");
    free(printed);
    selection_deinit(&selection);
    profile_destroy(profile);
}

TEST(one_deep_stack_in_very_many_threads_is_refused) {
    enum {
        SIDE = 2000
    };
    Profile *profile = profiles_create();
    uint32_t stack = add_recursion(profile, SIDE);
    for (uint32_t tid = 1; tid <= SIDE; tid++)
        profile_add_sample(profile, 0, 1, stack, profiles_context(profile, "p", tid, 0));
    Report report;
    assert_error(make_report(&report, profile, "thread,function", (ReportRequest){0}), "too large");
    report_deinit(&report);
    assert_ok(make_report(&report, profile, "function", (ReportRequest){0}));
    report_deinit(&report);
    profile_destroy(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_may_have_100000_frames),
        cmocka_unit_test(one_deep_stack_in_very_many_threads_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
