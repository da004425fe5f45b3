#include "diagnose/linux/holders.h"

#include "base/linux/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_NAMED = 5
};

static uint32_t count_events(uint32_t pid, const NumberList *descriptors) {
    static const char WANTED[] = "anon_inode:[perf_event]";
    uint32_t events = 0;
    for (size_t i = 0; i < descriptors->count; i++) {
        char path[64];
        char target[sizeof WANTED];
        snprintf(path, sizeof path, "/proc/%" PRIu32 "/fd/%" PRIu32, pid, descriptors->items[i]);
        events += readlink(path, target, sizeof target) == sizeof WANTED - 1 &&
                  memcmp(target, WANTED, sizeof WANTED - 1) == 0;
    }
    return events;
}

static void read_command(Holder *holder) {
    Buffer line = {0};
    procfs_read(&line, "/proc/%" PRIu32 "/cmdline", holder->pid);
    for (size_t i = 0; i + 1 < line.size; i++)
        if (line.data[i] == '\0')
            line.data[i] = ' ';
    snprintf(holder->command, sizeof holder->command, "%s", buffer_text(&line));
    buffer_deinit(&line);
}

void holders_find(Holders *holders) {
    *holders = (Holders){0};
    NumberList pids = {0};
    NumberList descriptors = {0};
    procfs_list_numbers(&pids, "/proc");
    for (size_t i = 0; i < pids.count; i++) {
        Holder holder = {.pid = pids.items[i]};
        if (holder.pid == (uint32_t)getpid())
            continue;
        if (!procfs_list_numbers(&descriptors, "/proc/%" PRIu32 "/fd", holder.pid))
            holders->hidden += errno == EACCES;
        holder.events = count_events(holder.pid, &descriptors);
        if (holder.events == 0)
            continue;
        read_command(&holder);
        if (!VECTOR_PUSH(&holders->found, holder))
            break;
    }
    free(pids.items);
    free(descriptors.items);
}

void holders_deinit(Holders *holders) {
    free(holders->found.items);
}

void holders_describe(const Holders *holders, Buffer *out) {
    size_t count = holders->found.count;
    if (count == 0)
        buffer_append_text(out, "No process that can be seen from here holds perf events");
    for (size_t i = 0; i < MIN_OF(count, MOST_NAMED); i++)
        buffer_printf(out, "%s pid %" PRIu32 " (%s)", i ? "," : "Perf events are held by",
                      holders->found.items[i].pid, holders->found.items[i].command);
    if (count > MOST_NAMED)
        buffer_printf(out, " and %zu more", count - MOST_NAMED);
    if (holders->hidden)
        buffer_printf(out, "; %" PRIu32 " processes are hidden without root", holders->hidden);
    buffer_append_text(out, ".");
}
