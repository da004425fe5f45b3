// Opens the very file that a process has mapped, although its path may mean another by now.
#pragma once

#include "base/root.h"

typedef struct {
    uint32_t pid;
    uint32_t tid; // any live thread of it
    uint64_t start, size, file_offset;
    uint64_t device, inode;
    uint64_t generation; // of the inode; 0 if unknown
    const char *path;
} MappedRegion;

// `root` is the process's view as last seen. NULL if the file is out of reach.
File *mapped_file_open(const MappedRegion *region, const Root *root);

// The vDSO is in no file; this gives a copy of it.
File *mapped_file_vdso(const MappedRegion *region);
