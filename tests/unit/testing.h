// cmocka, and what every test program adds to it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/compiler.h"
#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

// The bytes of a string literal, without its final zero.
#define BYTES(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

// As assert_true, but the compiler and the analyser know that a failure does not return.
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : fail_requirement(#condition, __FILE__, __LINE__))
_Noreturn void fail_requirement(const char *condition, const char *file, int line);

void assert_ok(Error *error);
// Consumes the error, whose message must have `words` in it.
void assert_error(Error *error, const char *words);
void assert_contains(const char *text, const char *words);
// Compares the text in `buffer`, and ends that buffer.
void assert_built(Buffer *buffer, const char *expected);

// Collects what is printed to `stream`. It must not move between the two calls.
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} Capture;

FILE *capture_begin(Capture *capture);
// The caller frees the text.
char *capture_end(Capture *capture);
