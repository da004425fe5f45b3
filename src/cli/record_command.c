#include "cli/record_display.h"
#include "cli/record_options.h"

static Error *run(const Arguments *arguments, int *exit_status) {
    ParsedRecordOptions parsed;
    Error *error = record_options_init(&parsed, arguments);
    if (!error) {
        RecordDisplay display;
        RecordObserver observer = record_display_init(&display, &parsed.options);
        error = record_run(&parsed.options, &observer, exit_status);
    }
    record_options_deinit(&parsed);
    return error;
}

const Command RECORD_COMMAND = {
    .name = "record",
    .summary = "Sample a command, processes, a container or the machine, with whole call stacks.",
    .usage = "[OPTIONS] (-- COMMAND... | -p PID | --cgroup DIR | --container NAME | -a)",
    .description =
        "Samples COMMAND, with all its threads and children, until it ends, and passes on its exit "
        "status. Ctrl-C and SIGTERM finish the file early. It needs no root and no frame pointers.",
    .groups =
        (const OptionGroup[]){
            {"Instead of a command", RECORD_TARGET_OPTIONS},
            {"Options", RECORD_SAMPLING_OPTIONS},
            {0},
        },
    .examples =
        (const Example[]){
            {"record -- xz -6 big.file", "Profile a command."},
            {"record -p 4242 -d 10 -o server.evp", "Profile a running server for ten seconds."},
            {"record -F 9999 -- ./quick-test", "Take more samples of a short run."},
            {"record --container web --off-cpu -d 10",
             "See where a container runs and where it waits."},
            {"record -e page-faults -- ./app", "Find where memory is first touched."},
            {0},
        },
    .takes_command = true,
    .run = run,
};
