#include "binary/demangle.h"
#include "testing.h"

static void check(const char *decorated, const char *expected) {
    Buffer out = {0};
    demangle(decorated, &out);
    assert_built(&out, expected);
}

TEST(names_have_their_scopes_and_no_types) {
    check("?run@@YAXXZ", "run");
    check("?run@Task@jobs@@QEAAXH@Z", "jobs::Task::run");
    check("??0Task@jobs@@QEAA@XZ", "jobs::Task::Task");
    check("??1Task@@UEAA@XZ", "Task::~Task");
    check("??RTask@@QEBAXXZ", "Task::operator()");
    check("?run@?A0x1234abcd@@YAXXZ", "`anonymous namespace'::run");
}

TEST(templates_are_spelled_as_in_procedure_records) {
    check("?push_back@?$vector@HV?$allocator@H@std@@@std@@QEAAXAEBH@Z",
          "std::vector<int,std::allocator<int> >::push_back");
    check("??$fill@PEBD$0BA@$0?0@@YAXXZ", "fill<char const *,16,-1>");
    check("?swap@?$Pair@UKey@@U1@@@QEAAXXZ", "Pair<Key,Key>::swap");
}

TEST(what_is_not_understood_stays_whole) {
    static const char *const NAMES[] = {"?", "?run@", "?run@9@YAXXZ", "?x@?1??run@@YAXXZ@4HA"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        check(NAMES[i], NAMES[i]);

    Buffer deep = {0};
    for (int i = 0; i < 10000; i++)
        buffer_append_text(&deep, i ? "V?$a@" : "??$a@");
    Buffer out = {0};
    demangle(buffer_text(&deep), &out);
    assert_int_equal(out.data[0], '?');
    buffer_deinit(&out);
    buffer_deinit(&deep);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_their_scopes_and_no_types),
        cmocka_unit_test(templates_are_spelled_as_in_procedure_records),
        cmocka_unit_test(what_is_not_understood_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
