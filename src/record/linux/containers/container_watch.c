#include "record/linux/containers/container_watch.h"

#include "base/hash.h"
#include "base/linux/procfs.h"
#include "record/linux/containers/runtime_state.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_REMEMBERED = 1024
};

static void forget_all(ContainerWatch *watch) {
    size_t position = 0;
    for (ContainerState *state; (state = map_next(&watch->states, &position));)
        free(state);
    map_deinit(&watch->states);
}

void container_watch_deinit(ContainerWatch *watch) {
    forget_all(watch);
    buffer_deinit(&watch->text);
}

static const ContainerState *state_of(ContainerWatch *watch, const ContainerKey *key) {
    uint64_t hash = hash_bytes(key->id, strlen(key->id));
    ContainerState *state = map_get(&watch->states, hash);
    if (state)
        return state;
    if (watch->states.count == MOST_REMEMBERED)
        forget_all(watch);
    state = malloc(sizeof *state);
    if (!state || !map_put(&watch->states, hash, state)) {
        free(state);
        return NULL;
    }
    runtime_state_read(state, key, "");
    return state;
}

// NSpid lists the pids from our namespace inwards.
static uint32_t innermost_pid(ContainerWatch *watch, uint32_t pid) {
    const char *list =
        procfs_field(procfs_read(&watch->text, "/proc/%" PRIu32 "/status", pid), "NSpid");
    const char *last = memrchr(list, '\t', strcspn(list, "\n"));
    return (uint32_t)strtoul(last ? last : list, NULL, 10);
}

Error *container_watch_look(ContainerWatch *watch, EventSink sink, uint32_t pid, bool *contained) {
    const char *listing = procfs_read(&watch->text, "/proc/%" PRIu32 "/cgroup", pid);
    ContainerKey key;
    Event event = {.kind = EVENT_CONTAINER, .container.pid = pid};
    if (listing && cgroup_listing_recognise(listing, &key)) {
        const ContainerState *state = state_of(watch, &key);
        if (!state)
            return error_no_memory();
        ContainerInfo info = runtime_state_info(state);
        event.container.container = &info;
        event.container.inner_pid = innermost_pid(watch, pid);
        if (event.container.inner_pid == 0 && *contained) // it has just gone; keep what is known
            return NULL;
        if (event.container.inner_pid == pid)
            event.container.inner_pid = 0;
        *contained = true;
        return event_emit(sink, &event);
    }
    // Version 1 shows a process that is ending as being in the root.
    if (!listing || !*contained ||
        !*procfs_field(procfs_read(&watch->text, "/proc/%" PRIu32 "/status", pid), "VmSize"))
        return NULL;
    *contained = false;
    return event_emit(sink, &event);
}
