#include "record/linux/perf/tracefs.h"

#include "base/linux/descriptor.h"
#include "base/linux/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// From <linux/mount.h>, which clashes with some versions of the C library's headers.
enum {
    CLOSE_ON_EXEC = 1,
    COMMAND_CREATE = 6,
    MOUNT_READ_ONLY = 1
};

int tracefs_open(void) {
    static const char *const MOUNTS[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    for (size_t i = 0; i < COUNT_OF(MOUNTS); i++) {
        int descriptor = open(MOUNTS[i], O_PATH | O_CLOEXEC);
        if (descriptor >= 0 && faccessat(descriptor, "events", X_OK, 0) == 0)
            return descriptor;
        descriptor_close(&descriptor);
    }
    int context = (int)syscall(SYS_fsopen, "tracefs", CLOSE_ON_EXEC);
    int mount = context >= 0 && syscall(SYS_fsconfig, context, COMMAND_CREATE, NULL, NULL, 0) == 0
                    ? (int)syscall(SYS_fsmount, context, CLOSE_ON_EXEC, MOUNT_READ_ONLY)
                    : -1;
    descriptor_close(&context);
    return mount;
}

int tracefs_describe(int tracefs, const char *subsystem, const char *name, Buffer *format) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "events/%s/%s/format", subsystem, name);
    int descriptor = tracefs < 0 ? -1 : openat(tracefs, path, O_RDONLY | O_CLOEXEC);
    format->size = 0;
    bool was_read = descriptor >= 0 && descriptor_read_all(descriptor, format);
    descriptor_close(&descriptor);
    const char *number = procfs_field(buffer_text(format), "ID");
    return was_read && *number ? (int)strtol(number, NULL, 10) : -1;
}

uint32_t tracefs_field_offset(const char *format, const char *field) {
    char wanted[64];
    int length = snprintf(wanted, sizeof wanted, " %s;\toffset:", field);
    const char *found = strstr(format, wanted);
    return found ? (uint32_t)strtoul(found + length, NULL, 10) : 0;
}
