// A command line in the manner of Windows' tools: options begin with - or /, in any case.
//
// A tool takes the options that it translates. Each that nobody took gets a warning, so none is
// dropped in silence.
#pragma once

#include "cli/arguments.h"
#include "cli/foreign/translation.h"

enum {
    MOST_VALUES = 16
};

// The end of every tool's description.
#define FOREIGN_RULES                                                                              \
    "An option with no counterpart gets a warning, and an output named .etl becomes .evp. "        \
    "--dry-run prints the everprof command and does nothing."

// Reasons that several tools share.
#define SIZES_OWN_BUFFERS "everprof sizes and flushes its own buffers"
#define NEEDS_NO_MERGE "a recording holds its symbols already, so nothing is merged or written"
#define HAS_NO_MARKS "a recording holds no marks"
#define HAS_NO_PROVIDERS "everprof records no ETW providers"
#define RATE_IS_PER_RECORDING "each recording has its own rate, which is given when it starts"

typedef struct {
    const char *name; // NULL ends a list
    size_t least_values, most_values;
    const char *reason; // why it may have no counterpart, or NULL
    bool is_implied;    // everprof always does what it asks for
} ForeignOption;

typedef struct {
    const ForeignOption *option; // NULL if the tool's list does not have it
    const char *spelling;        // as it was typed, without a value
    const char *hint;            // names a like option if this one is unknown; else ""
    const char *values[MOST_VALUES];
    size_t value_count;
    bool is_taken;
} ForeignGiven;

typedef struct {
    VECTOR(ForeignGiven) options;
    TextList operands;
    char *const *command; // what follows the launching verb; NULL if nothing does
    bool is_dry_run, wants_help;
} ForeignLine;

typedef struct {
    const Command *command;
    const ForeignOption *options;
    bool joins_values;          // as in /Name:value and /Name=value
    const char *launching_verb; // or NULL
    Error *(*translate)(ForeignLine *line, Translation *translation);
} ForeignTool;

// Parses the words, translates them, and runs or prints the result.
Error *foreign_line_run(const ForeignTool *tool, const Arguments *arguments, int *exit_status);

// Takes `given` if it is the option of that name.
bool foreign_given_take(ForeignGiven *given, const char *name);
Error *foreign_given_number(const ForeignGiven *given, uint64_t most, uint64_t *number);

// Takes every use of the option and gives the last, or NULL.
const ForeignGiven *foreign_line_take(ForeignLine *line, const char *name);
// Its first value, or NULL.
const char *foreign_line_value(ForeignLine *line, const char *name);
// Leaves `number` alone if the option was not given.
Error *foreign_line_number(ForeignLine *line, const char *name, uint64_t most, uint64_t *number);

// The error for operands beyond the first `count`.
Error *foreign_line_expect_operands(const ForeignLine *line, size_t count);
// For a line with nothing to translate: an error, unless a warning will tell why that is so.
Error *foreign_line_without_action(const ForeignLine *line, const char *example);
// Gives the verb as it is spelled in `verbs`, which ends with NULL.
Error *foreign_line_find_verb(const char *typed, const char *const *verbs, const char **verb);
