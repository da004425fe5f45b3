#include "cli/record_options.h"

#include "cli/reading.h"

#include <stdlib.h>

enum {
    DEFAULT_FREQUENCY = 999,
    HIGHEST_FREQUENCY = 100000000
};

const Option RECORD_TARGET_OPTIONS[] = {
    {"pid", 'p', "PID,...",
     "Running processes, with their threads and all that they start from now on."},
    {0},
};

const Option RECORD_SAMPLING_OPTIONS[] = {
    {"output", 'o', "FILE", "Write here. The default is " DEFAULT_RECORDING "."},
    {"frequency", 'F', "HZ", "Samples for each second of CPU time. The default is 999."},
    {"duration", 'd', "SECONDS",
     "Stop after this long. A COMMAND that still runs is sent SIGTERM."},
    {"engine", 0, "NAME",
     "pmu, clock or ptrace, and fail if it cannot run. The default is the first that works."},
    {"event", 'e', "EVENT",
     "Sample on this event, not on CPU time. 'everprof stat --list' has their names."},
    {"symbols", 0, "DIR", "Look for debug files here too. May be repeated."},
    {0},
};

static Error *parse_target(ParsedRecordOptions *parsed, const Arguments *arguments) {
    RecordOptions *options = &parsed->options;
    TRY(arguments_pids(arguments, "pid", &parsed->pids));
    options->command = arguments->command;
    options->pids = parsed->pids.items;
    options->pid_count = parsed->pids.count;
    int targets = (options->command != NULL) + (options->pid_count > 0);
    if (targets != 1)
        return error_usage("%s: '-- COMMAND' or '-p PID'",
                           targets ? "record one thing at a time" : "say what to record");
    options->target = options->command ? TARGET_COMMAND : TARGET_PROCESSES;
    return NULL;
}

Error *record_options_init(ParsedRecordOptions *parsed, const Arguments *arguments) {
    static const char *const ENGINES[] = {"pmu", "clock", "ptrace", NULL};
    const char *output = arguments_value(arguments, "output");
    *parsed = (ParsedRecordOptions){.options = {
                                        .output = output ? output : DEFAULT_RECORDING,
                                        .frequency = DEFAULT_FREQUENCY,
                                        .engine = arguments_value(arguments, "engine"),
                                        .event = arguments_value(arguments, "event"),
                                    }};
    RecordOptions *options = &parsed->options;
    TRY(parse_target(parsed, arguments));
    TRY(arguments_number(arguments, "frequency", 1, HIGHEST_FREQUENCY, &options->frequency));
    TRY(arguments_time(arguments, "duration", &options->duration));
    if (arguments_has(arguments, "duration") && options->duration == 0)
        return error_usage("--duration must be more than 0");
    if (strcmp(options->output, "-") == 0)
        return error_usage(
            "a recording does not go to standard output, which belongs to the command");
    if (options->engine)
        TRY(arguments_check_choice("engine", options->engine, ENGINES));
    if (options->event && options->engine && strcmp(options->engine, "ptrace") == 0)
        return error_usage("the ptrace engine samples CPU time only, so it takes no --event");
    TRY(reading_symbol_directories(arguments, &parsed->symbols));
    options->symbols =
        (SymbolDirectories){.items = parsed->symbols.items, .count = parsed->symbols.count};
    return NULL;
}

void record_options_deinit(ParsedRecordOptions *parsed) {
    free(parsed->pids.items);
    free(parsed->symbols.items);
}
