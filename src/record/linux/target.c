#include "record/linux/target.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

// A process whose main thread has ended is a zombie, although its other threads run.
static bool is_alive(uint32_t pid, Buffer *scratch) {
    const char *stat = procfs_read(scratch, "/proc/%" PRIu32 "/stat", pid);
    return stat && (!strchr("ZX", *procfs_stat_field(stat, 3)) ||
                    strtol(procfs_stat_field(stat, 20), NULL, 10) > 1);
}

static Error *add_process(Target *target, uint32_t id, Buffer *scratch) {
    const char *status =
        is_alive(id, scratch) ? procfs_read(scratch, "/proc/%" PRIu32 "/status", id) : NULL;
    if (!status)
        return error_create("there is no running process with pid %" PRIu32, id);
    uint32_t pid =
        (uint32_t)strtoul(procfs_field(status, "Tgid"), NULL, 10); // `id` may be a thread's
    for (size_t i = 0; i < target->pids.count; i++)
        if (target->pids.items[i] == pid)
            return NULL;
    const char *name = procfs_field(status, "Name");
    buffer_printf(&target->description, "%spid %" PRIu32 " (%.*s)", target->pids.count ? ", " : "",
                  pid, (int)strcspn(name, "\n"), name);
    return VECTOR_PUSH(&target->pids, pid) ? NULL : error_no_memory();
}

static Error *add_processes(Target *target, const RecordOptions *options) {
    Buffer scratch = {0};
    Error *error = NULL;
    for (size_t i = 0; i < options->pid_count && !error; i++)
        error = add_process(target, options->pids[i], &scratch);
    buffer_deinit(&scratch);
    return error;
}

static Error *add_command(Target *target, char *const *command) {
    TRY(child_init(&target->child, command));
    for (size_t i = 0; command[i]; i++) {
        buffer_append_text(&target->description, i ? " " : "");
        text_append_quoted(&target->description, command[i]);
    }
    return VECTOR_PUSH(&target->pids, (uint32_t)target->child.pid) ? NULL : error_no_memory();
}

Error *target_init(Target *target, const RecordOptions *options) {
    *target = (Target){.kind = options->target};
    return target->kind == TARGET_COMMAND ? add_command(target, options->command)
                                          : add_processes(target, options);
}

void target_deinit(Target *target) {
    child_deinit(&target->child);
    free(target->pids.items);
    buffer_deinit(&target->description);
}

bool target_has_ended(Target *target) {
    if (target->kind == TARGET_COMMAND)
        return target->child.ended;
    Buffer scratch = {0};
    bool alive = false;
    for (size_t i = 0; i < target->pids.count && !alive; i++)
        alive = is_alive(target->pids.items[i], &scratch);
    buffer_deinit(&scratch);
    return !alive;
}
