// A process's view of the file system, held open. References are counted.
//
// Paths are resolved as that process would resolve them: no symlink and no ".." leads outside.
#pragma once

#include "base/file.h"

typedef struct Root Root;

// NULL if the directory cannot be opened.
Root *root_open(const char *directory);
Root *root_retain(Root *root);
void root_release(Root *root);

// True if both show the same files.
bool root_equal(const Root *a, const Root *b);

// The regular file at `path`, or NULL. A NULL root is our own view.
File *root_open_file(const Root *root, const char *path);
