#include "record/record.h"

#include "base/text.h"

#include <inttypes.h>

void record_describe_target(const RecordOptions *options, Buffer *out) {
    switch (options->target) {
    case TARGET_COMMAND:
        for (size_t i = 0; options->command[i]; i++) {
            buffer_append_text(out, i ? " " : "");
            text_append_quoted(out, options->command[i]);
        }
        break;
    case TARGET_PROCESSES:
        for (size_t i = 0; i < options->pid_count; i++)
            buffer_printf(out, "%s%" PRIu32, i ? ", " : "pid ", options->pids[i]);
        break;
    case TARGET_CGROUP:
    case TARGET_CONTAINER:
        buffer_printf(out, "%s %s", options->target == TARGET_CGROUP ? "cgroup" : "container",
                      options->scope);
        break;
    case TARGET_MACHINE:
        buffer_append_text(out, "the whole machine");
        break;
    }
}
