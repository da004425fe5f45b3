#include "record/linux/containers/cgroup_path.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>

enum {
    ID_LENGTH = 64
};

static bool set_key(ContainerKey *key, const char *runtime, const char *id, size_t length) {
    if (length == 0 || length >= sizeof key->id)
        return false;
    key->runtime = runtime;
    snprintf(key->id, sizeof key->id, "%.*s", (int)length, id);
    return true;
}

static const char *runtime_named_in(const char *text) {
    static const char *const WORDS[][2] = {
        {"docker", "docker"},         {"libpod", "podman"},      {"crio", "cri-o"},
        {"containerd", "containerd"}, {"nerdctl", "containerd"},
    };
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strstr(text, WORDS[i][0]))
            return WORDS[i][1];
    return NULL;
}

static bool recognise_part(const char *parent, const char *part, ContainerKey *key) {
    size_t length = strlen(part) - (text_ends_with(part, ".scope") ? strlen(".scope") : 0);
    if (strstr(part, "conmon")) // the monitor of a container runs on the host
        return false;
    if (length >= ID_LENGTH) {
        const char *id = part + length - ID_LENGTH;
        if (strspn(id, "0123456789abcdef") == ID_LENGTH && (id == part || strchr("-:", id[-1])))
            return set_key(key, runtime_named_in(id == part ? parent : part), id, ID_LENGTH);
    }
    if (text_starts_with(part, "lxc.payload."))
        return set_key(key, "lxc", part + strlen("lxc.payload."), length - strlen("lxc.payload."));
    if (strcmp(parent, "lxc") == 0 || strcmp(parent, "lxc.payload") == 0)
        return set_key(key, "lxc", part, length);
    if (part[length] && (text_starts_with(part, "crun-") || text_starts_with(part, "runc-")))
        return set_key(key, part[0] == 'c' ? "crun" : "runc", part + strlen("crun-"),
                       length - strlen("crun-"));
    return false;
}

static bool recognise(const char *path, size_t length, ContainerKey *key) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%.*s", (int)MIN_OF(length, sizeof copy), path);
    if (text_ends_with(copy, " (deleted)"))
        copy[strlen(copy) - strlen(" (deleted)")] = '\0';
    bool found = false;
    const char *parent = "";
    for (char *rest = copy, *part; (part = strsep(&rest, "/")); parent = part)
        found |= recognise_part(parent, part, key);
    return found;
}

bool cgroup_path_recognise(const char *path, ContainerKey *key) {
    return recognise(path, strlen(path), key);
}

bool cgroup_listing_recognise(const char *listing, ContainerKey *key) {
    // Each line is "number:controllers:path".
    for (const char *line = listing; *line;) {
        size_t length = strcspn(line, "\n");
        const char *path = memchr(line, '/', length);
        if (path && recognise(path, length - (size_t)(path - line), key))
            return true;
        line += length + (line[length] != '\0');
    }
    return false;
}
