// A container's name, image and pod, from the files that its runtime keeps. No daemon is asked.
#pragma once

#include "profile/event.h"
#include "record/linux/containers/cgroup_path.h"

typedef struct {
    ContainerKey key;
    char name[256], image[256], pod[256]; // the last two may be empty
} ContainerState;

// Where no file is readable, the name is the start of the id. `root` is put in front of each path:
// "" for the real machine.
void runtime_state_read(ContainerState *state, const ContainerKey *key, const char *root);

// It points into `state`.
ContainerInfo runtime_state_info(const ContainerState *state);
