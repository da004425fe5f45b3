#include <glob.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/output_file.h"
#include "scratch.h"
#include "testing.h"

static void assert_holds(const char *path, const char *expected) {
    Buffer contents = {0};
    assert_true(file_read_whole(path, &contents));
    assert_built(&contents, expected);
}

static OutputFile *start_writing(const char *path) {
    OutputFile *file;
    assert_ok(output_file_create(path, true, &file));
    assert_ok(output_file_write(file, BYTES("new")));
    return file;
}

TEST(the_earlier_file_stays_until_the_commit) {
    scratch_write("kept/file", "old");
    OutputFile *file = start_writing("kept/file");
    assert_holds("kept/file", "old");
    assert_ok(output_file_commit(file));
    assert_holds("kept/file", "new");
    assert_ok(output_file_write(file, BYTES(" and more")));
    assert_holds("kept/file", "new and more");
    output_file_destroy(file);
    struct stat status;
    REQUIRE(stat("kept/file", &status) == 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(without_a_commit_nothing_is_left) {
    scratch_write("dropped/file", "old");
    output_file_destroy(start_writing("dropped/file"));
    assert_holds("dropped/file", "old");
    glob_t hidden;
    assert_int_equal(glob("dropped/.[!.]*", 0, NULL, &hidden), GLOB_NOMATCH);
    globfree(&hidden);
}

TEST(a_link_is_written_through) {
    scratch_write("linked/target", "old");
    scratch_link("linked/link", "target");
    OutputFile *file = start_writing("linked/link");
    assert_ok(output_file_commit(file));
    output_file_destroy(file);
    assert_holds("linked/target", "new");
}

TEST(a_bad_path_fails_at_once) {
    OutputFile *file;
    assert_error(output_file_create("absent/file", true, &file), "cannot write absent/file");
    assert_error(output_file_create(".", true, &file), "cannot write .");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_earlier_file_stays_until_the_commit),
        cmocka_unit_test(without_a_commit_nothing_is_left),
        cmocka_unit_test(a_link_is_written_through),
        cmocka_unit_test(a_bad_path_fails_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
