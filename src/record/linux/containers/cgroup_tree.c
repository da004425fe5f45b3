#include "record/linux/containers/cgroup_tree.h"

#include "base/linux/descriptor.h"
#include "base/text.h"
#include "record/linux/containers/runtime_state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    DEEPEST_TREE = 64
};

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

Error *cgroup_tree_open(const char *directory, int *descriptor) {
    *descriptor = open(directory, DIRECTORY_FLAGS);
    struct statfs system;
    if (*descriptor < 0 || fstatfs(*descriptor, &system) != 0)
        return error_system(errno, "cannot open the cgroup %s", directory);
    if (system.f_type != CGROUP2_SUPER_MAGIC)
        return error_create(
            "%s is not a directory of the cgroup v2 tree; 'findmnt -t cgroup2' shows where that is",
            directory);
    return NULL;
}

static bool list_below(int descriptor, NumberList *pids, int depth) { // NOLINT(misc-no-recursion)
    int list = openat(descriptor, "cgroup.procs", O_RDONLY | O_CLOEXEC);
    if (list < 0)
        return false;
    Buffer text = {0};
    descriptor_read_all(list, &text);
    close(list);
    char *end;
    for (const char *at = buffer_text(&text);; at = end) {
        uint32_t pid = (uint32_t)strtoul(at, &end, 10);
        if (end == at || (pid && !VECTOR_PUSH(pids, pid))) // 0 is one outside our namespace
            break;
    }
    buffer_deinit(&text);

    DIR *directory =
        depth < DEEPEST_TREE ? fdopendir(openat(descriptor, ".", DIRECTORY_FLAGS)) : NULL;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        bool is_child = entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
                        strcmp(entry->d_name, "..") != 0;
        int child = is_child ? openat(descriptor, entry->d_name, DIRECTORY_FLAGS) : -1;
        if (child >= 0)
            list_below(child, pids, depth + 1);
        descriptor_close(&child);
    }
    if (directory)
        closedir(directory);
    return true;
}

bool cgroup_tree_list(int descriptor, NumberList *pids) {
    return list_below(descriptor, pids, 0);
}

// Opens the outermost directory on the process's path that still belongs to its container.
static int open_container_cgroup(const char *listing, const ContainerKey *key) {
    bool is_version_1 = strstr(listing, "perf_event") != NULL;
    const char *line = strstr(listing, is_version_1 ? "perf_event" : "0::/");
    const char *start = line ? strchr(line, '/') : NULL;
    FILE *mounts = start ? setmntent("/proc/self/mounts", "re") : NULL;
    int descriptor = -1;
    for (const struct mntent *mount; mounts && descriptor < 0 && (mount = getmntent(mounts));) {
        if (is_version_1 ? !hasmntopt(mount, "perf_event")
                         : strcmp(mount->mnt_type, "cgroup2") != 0)
            continue;
        for (const char *end = start; descriptor < 0 && *end == '/';) {
            end += 1 + strcspn(end + 1, "/\n");
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s%.*s", mount->mnt_dir, (int)(end - start), start);
            ContainerKey found;
            if (cgroup_path_recognise(path, &found) && strcmp(found.id, key->id) == 0)
                descriptor = open(path, DIRECTORY_FLAGS);
        }
    }
    if (mounts)
        endmntent(mounts);
    return descriptor;
}

typedef struct {
    ContainerState state;
    uint32_t pid; // one of its processes
} Running;

typedef struct {
    NumberList pids;
    VECTOR(Running) containers;
    Buffer text;
} Census;

static const char *listing_of(Census *census, uint32_t pid, ContainerKey *key) {
    const char *listing = procfs_read(&census->text, "/proc/%" PRIu32 "/cgroup", pid);
    return listing && cgroup_listing_recognise(listing, key) ? listing : NULL;
}

static bool take_census(Census *census) {
    procfs_list_numbers(&census->pids, "/proc");
    for (size_t i = 0; i < census->pids.count; i++) {
        ContainerKey key;
        bool is_new = listing_of(census, census->pids.items[i], &key) != NULL;
        for (size_t known = 0; known < census->containers.count && is_new; known++)
            is_new = strcmp(census->containers.items[known].state.key.id, key.id) != 0;
        if (!is_new)
            continue;
        Running running = {.pid = census->pids.items[i]};
        runtime_state_read(&running.state, &key, "");
        if (!VECTOR_PUSH(&census->containers, running))
            return false;
    }
    return true;
}

static Error *choose(const Census *census, const char *wanted, const Running **chosen) {
    size_t matches = 0;
    Buffer names = {0};
    for (size_t i = 0; i < census->containers.count; i++) {
        const Running *running = &census->containers.items[i];
        buffer_printf(&names, "%s%s", i ? ", " : "", running->state.name);
        if (strcmp(running->state.name, wanted) == 0) {
            *chosen = running;
            matches = 1;
            break;
        }
        if (*wanted && text_starts_with(running->state.key.id, wanted) && matches++ == 0)
            *chosen = running;
    }
    Error *error = matches == 1
                       ? NULL
                       : error_create("%s '%s'; those that can be seen are: %s",
                                      matches ? "several containers have an id that starts with"
                                              : "no running container is called",
                                      wanted, names.size ? buffer_text(&names) : "none");
    buffer_deinit(&names);
    return error;
}

Error *cgroup_tree_find_container(const char *wanted, NumberList *pids, int *descriptor,
                                  Buffer *name) {
    Census census = {0};
    const Running *chosen = NULL;
    Error *error = take_census(&census) ? choose(&census, wanted, &chosen) : error_no_memory();
    for (size_t i = 0; !error && chosen && i < census.pids.count; i++) {
        ContainerKey key;
        const char *listing = listing_of(&census, census.pids.items[i], &key);
        if (!listing || strcmp(key.id, chosen->state.key.id) != 0)
            continue;
        if (pids->count == 0) {
            *descriptor = open_container_cgroup(listing, &key);
            buffer_append_text(name, chosen->state.name);
        }
        if (!VECTOR_PUSH(pids, census.pids.items[i]))
            error = error_no_memory();
    }
    free(census.pids.items);
    free(census.containers.items);
    buffer_deinit(&census.text);
    return error;
}
