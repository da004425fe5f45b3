// Errors. A function that can fail returns an Error, or NULL on success; the caller owns it.
#pragma once

#include "base/compiler.h"

typedef enum {
    ERROR_FAILED,
    ERROR_USAGE, // the command line is wrong
    ERROR_NO_MEMORY,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    int system_code; // the errno behind the error, or 0
    const char *message;
} Error;

// Passes an error on to the caller.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        Error *try_error = (call);                                                                 \
        if (try_error)                                                                             \
            return try_error;                                                                      \
    } while (0)

NEVER_NULL Error *error_create(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL Error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2);
// Appends the system's words for `code` to the message.
NEVER_NULL Error *error_system(int code, const char *format, ...) PRINTF_LIKE(2, 3);
// Needs no memory itself.
NEVER_NULL Error *error_no_memory(void);
// Puts context in front of the message of `cause`, which it consumes.
NEVER_NULL Error *error_wrap(Error *cause, const char *format, ...) PRINTF_LIKE(2, 3);
void error_destroy(Error *error);

// For clean-up paths: keeps the first error of the two and destroys the other.
Error *error_first(Error *first, Error *second);
