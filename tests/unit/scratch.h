// Files for a test to read, below the working directory.
#pragma once

// Both make the directories that `path` needs, and replace what is there.
void scratch_write(const char *path, const char *text);
void scratch_link(const char *path, const char *target);
