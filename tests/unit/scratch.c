#include "scratch.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "testing.h"

static void make_way(const char *path) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%.*s", (int)(slash - path), path);
        REQUIRE(mkdir(directory, 0700) == 0 || errno == EEXIST);
    }
    unlink(path);
}

void scratch_write(const char *path, const char *text) {
    make_way(path);
    FILE *file = fopen(path, "we");
    REQUIRE(file);
    fputs(text, file);
    REQUIRE(fclose(file) == 0);
}

void scratch_link(const char *path, const char *target) {
    make_way(path);
    REQUIRE(symlink(target, path) == 0);
}
