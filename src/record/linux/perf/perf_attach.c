#include "record/linux/perf/perf_attach.h"

#include "base/table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_ROUNDS = 4
};

static int attach_subject(PerfGroup *groups, size_t group_count, PerfSubject subject) {
    int code = 0;
    for (size_t i = 0; i < group_count && !code; i++)
        code = perf_group_attach(&groups[i], subject);
    return code;
}

// Attaches to the threads that are not in `seen` yet.
static int attach_threads(PerfGroup *groups, size_t group_count, uint32_t pid, Table *seen) {
    NumberList tids = {0};
    procfs_list_numbers(&tids, "/proc/%" PRIu32 "/task", pid);
    int code = 0;
    for (size_t i = 0; i < tids.count && !code; i++) {
        uint32_t known = seen->count;
        if (table_intern(seen, &tids.items[i]) < known)
            continue;
        code = attach_subject(groups, group_count, (PerfSubject){.id = (int)tids.items[i]});
        if (code == ESRCH) // it has ended
            code = 0;
    }
    free(tids.items);
    return seen->failed ? ENOMEM : code;
}

int perf_attach(PerfGroup *groups, size_t group_count, const Target *target, bool *may_overlap) {
    *may_overlap = false;
    if (target->kind == TARGET_COMMAND)
        return attach_subject(groups, group_count, (PerfSubject){.id = target->child.pid});

    if (target_is_wide(target))
        return attach_subject(groups, group_count,
                              (PerfSubject){target->cgroup, target->kind == TARGET_CGROUP});

    Table seen;
    int code = table_init(&seen, sizeof(uint32_t), sizeof(uint32_t)) ? 0 : ENOMEM;
    for (int round = 0; round < MOST_ROUNDS && !code; round++) {
        uint32_t known = seen.count;
        for (size_t i = 0; i < target->pids.count && !code; i++) {
            code = attach_threads(groups, group_count, target->pids.items[i], &seen);
            if (code == EACCES && target->was_narrowed &&
                i > 0) // one of many has changed its rights
                code = 0;
        }
        if (seen.count == known)
            break;
        *may_overlap = round > 0;
    }
    table_deinit(&seen);
    return code;
}
