// Directories of the cgroup tree: checking one, listing its processes, and finding a container's.
#pragma once

#include "base/error.h"
#include "base/linux/procfs.h"

Error *cgroup_tree_open(const char *directory, int *descriptor);

// Appends the processes of a cgroup and of its descendants. False if it has been removed.
bool cgroup_tree_list(int descriptor, NumberList *pids);

// Finds a running container by its name or the start of its id, and appends its processes.
// *descriptor is its cgroup, or -1 if it has none of its own in the tree that perf uses.
Error *cgroup_tree_find_container(const char *wanted, NumberList *pids, int *descriptor,
                                  Buffer *name);
