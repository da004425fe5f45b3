// The everprof commands that a foreign command line stands for, and what is lost on the way. A
// zeroed Translation is empty. Running out of memory is sticky, and is reported by the finish.
#pragma once

#include "base/error.h"
#include "base/string_table.h"

typedef enum {
    OMITTED_EVENT,
    OMITTED_STACK,
    OMITTED_PROVIDER,
    OMITTED_COUNTER,
    OMITTED_KINDS
} OmittedKind;

typedef struct {
    VECTOR(char *) words; // a NULL ends each command
    StringTable warnings, notes, omitted[OMITTED_KINDS];
    Arena storage;
    bool failed;
} Translation;

void translation_deinit(Translation *translation);

// Text that lives as long as the translation; "" when memory runs out.
const char *translation_text(Translation *translation, const char *format, ...) PRINTF_LIKE(2, 3);

// Begins a command, to which the other two add. An option whose value is NULL is left out.
void translation_command(Translation *translation, const char *name);
void translation_word(Translation *translation, const char *word);
void translation_option(Translation *translation, const char *option, const char *value);

// Each is printed once, however often it is said.
void translation_warn(Translation *translation, const char *format, ...) PRINTF_LIKE(2, 3);
void translation_note(Translation *translation, const char *format, ...) PRINTF_LIKE(2, 3);
// For what comes by the dozen: one warning lists all of a kind.
void translation_omit(Translation *translation, OmittedKind kind, const char *name);

// Prints the warnings and notes, and then prints or runs the commands.
Error *translation_finish(Translation *translation, bool is_dry_run, int *exit_status);
