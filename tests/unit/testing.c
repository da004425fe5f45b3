#include "testing.h"

void fail_requirement(const char *condition, const char *file, int line) {
    fail_msg("%s:%d: %s", file, line, condition);
    abort();
}

void assert_ok(Error *error) {
    if (error)
        fail_requirement(error->message, __FILE__, __LINE__);
}

void assert_error(Error *error, const char *words) {
    if (!error)
        fail_requirement(words, __FILE__, __LINE__);
    assert_contains(error->message, words);
    error_destroy(error);
}

void assert_contains(const char *text, const char *words) {
    if (!strstr(text, words))
        fail_msg("\"%s\" is not in \"%s\"", words, text);
}

void assert_built(Buffer *buffer, const char *expected) {
    assert_string_equal(buffer_text(buffer), expected);
    buffer_deinit(buffer);
}

FILE *capture_begin(Capture *capture) {
    capture->stream = open_memstream(&capture->text, &capture->size);
    REQUIRE(capture->stream);
    return capture->stream;
}

char *capture_end(Capture *capture) {
    REQUIRE(fclose(capture->stream) == 0);
    return capture->text;
}
