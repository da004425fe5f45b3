// Recognises a container by the path of its cgroup, under systemd's naming or cgroupfs's.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *runtime; // NULL if the path does not tell
    char id[128];        // 64 hex digits, or the name where a runtime has no ids
} ContainerKey;

// Of nested containers it gives the innermost.
bool cgroup_path_recognise(const char *path, ContainerKey *key);

// The same for the text of /proc/PID/cgroup, of version 1, 2 or both.
bool cgroup_listing_recognise(const char *listing, ContainerKey *key);
