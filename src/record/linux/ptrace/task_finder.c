#include "record/linux/ptrace/task_finder.h"

#include "base/clock.h"
#include "base/linux/descriptor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define SCAN_INTERVAL (100 * MILLISECOND)

enum {
    MOST_NEW_IDS = 256,
    SCAN_COST_FACTOR = 50
};

static uint32_t newest_id(const TaskFinder *finder) {
    char text[128] = {0};
    const char *last =
        pread(finder->load_average, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    return last ? (uint32_t)strtoul(last, NULL, 10) : 0;
}

void task_finder_init(TaskFinder *finder) {
    finder->load_average = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    finder->checked = finder->unchecked = newest_id(finder);
    procfs_list_numbers(&finder->seen, "/proc");
}

void task_finder_deinit(TaskFinder *finder) {
    descriptor_close(&finder->load_average);
    free(finder->seen.items);
    free(finder->listed.items);
    free(finder->tids.items);
    buffer_deinit(&finder->text);
}

Error *task_finder_add_process(TaskFinder *finder, uint32_t pid) {
    procfs_list_numbers(&finder->tids, "/proc/%" PRIu32 "/task", pid);
    for (size_t i = 0; i < finder->tids.count; i++)
        if (!map_get(finder->threads, finder->tids.items[i]))
            TRY(finder->found(finder->context, pid, finder->tids.items[i]));
    return NULL;
}

static Error *consider(TaskFinder *finder, uint32_t id) {
    const char *status = map_get(finder->threads, id)
                             ? NULL
                             : procfs_read(&finder->text, "/proc/%" PRIu32 "/status", id);
    uint32_t pid = (uint32_t)strtoul(procfs_field(status, "Tgid"), NULL, 10);
    uint32_t parent = (uint32_t)strtoul(procfs_field(status, "PPid"), NULL, 10);
    // The orphans of a command are given to us.
    bool belongs =
        map_get(finder->processes, pid) ||
        (pid == id && (map_get(finder->processes, parent) || parent == (uint32_t)getpid()));
    return status && belongs ? finder->found(finder->context, pid, id) : NULL;
}

// For what the quick look misses, and for sandboxes whose /proc/loadavg is made up.
static Error *scan(TaskFinder *finder) {
    procfs_list_numbers(&finder->listed, "/proc");
    size_t old = 0;
    for (size_t i = 0; i < finder->listed.count; i++) { // both lists ascend
        uint32_t pid = finder->listed.items[i];
        while (old < finder->seen.count && finder->seen.items[old] < pid)
            old++;
        if (old == finder->seen.count || finder->seen.items[old] != pid)
            TRY(consider(finder, pid));
        if (map_get(finder->processes, pid))
            TRY(task_finder_add_process(finder, pid));
    }
    NumberList previous = finder->seen;
    finder->seen = finder->listed;
    finder->listed = previous;
    return NULL;
}

Error *task_finder_look(TaskFinder *finder, uint64_t now) {
    // An id is taken a moment before its task shows in /proc, so each is tried twice.
    uint32_t newest = newest_id(finder);
    for (uint32_t id = finder->checked; id != newest && newest - finder->checked <= MOST_NEW_IDS;)
        TRY(consider(finder, ++id));
    finder->checked = finder->unchecked;
    finder->unchecked = newest;
    if (now < finder->next_scan)
        return NULL;
    uint64_t began = clock_thread_cpu();
    TRY(scan(finder));
    uint64_t pause = (clock_thread_cpu() - began) * SCAN_COST_FACTOR;
    finder->next_scan = now + MAX_OF(pause, SCAN_INTERVAL);
    return NULL;
}
