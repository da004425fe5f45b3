#include "base/file.h"

#include "base/clock.h"
#include "base/linux/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_STREAM (UINT64_C(4) << 30)

struct File {
    atomic_uint references;
    int descriptor; // -1 for a file in memory
    Buffer memory;
    FileIdentity identity;
};

static FileIdentity identity_of(const struct stat *status) {
    return (FileIdentity){
        .device = status->st_dev,
        .inode = status->st_ino,
        .size = (uint64_t)status->st_size,
        .modified = (uint64_t)status->st_mtim.tv_sec * SECOND + (uint64_t)status->st_mtim.tv_nsec,
    };
}

static File *adopt(int descriptor, FileIdentity identity) {
    File *file = malloc(sizeof *file);
    if (file)
        *file = (File){.references = 1, .descriptor = descriptor, .identity = identity};
    else
        descriptor_close(&descriptor);
    return file;
}

File *file_from_memory(Buffer *contents) {
    FileIdentity identity = {.size = contents->size};
    File *file = contents->failed ? NULL : adopt(-1, identity);
    if (!file) {
        buffer_deinit(contents);
        return NULL;
    }
    file->memory = *contents;
    *contents = (Buffer){0};
    return file;
}

Error *file_open(const char *path, File **file) {
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        Error *error = error_system(errno, "cannot open %s", path);
        descriptor_close(&descriptor);
        return error;
    }
    if (S_ISREG(status.st_mode)) {
        *file = adopt(descriptor, identity_of(&status));
        return *file ? NULL : error_no_memory();
    }

    Error *error = NULL;
    Buffer contents = {0};
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode))
        error = error_create("cannot read %s: it is a %s, not a file", path,
                             S_ISDIR(status.st_mode) ? "directory" : "device");
    else if (!descriptor_read_all(descriptor, &contents))
        error = error_system(errno, "cannot read %s", path);
    else if (!(*file = file_from_memory(&contents)))
        error = error_no_memory();
    buffer_deinit(&contents);
    close(descriptor);
    return error;
}

File *file_open_regular(int path_descriptor, const char *path) {
    if (path_descriptor < 0)
        return NULL;
    struct stat status;
    int descriptor = -1;
    if (fstat(path_descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
        char link[64];
        snprintf(link, sizeof link, "/proc/self/fd/%d", path_descriptor);
        descriptor = open(link, flags);
        if (descriptor < 0 && errno == ENOENT && path)
            descriptor = open(path, flags);
    }
    close(path_descriptor);
    return descriptor < 0 ? NULL : adopt(descriptor, identity_of(&status));
}

File *file_retain(File *file) {
    if (file)
        atomic_fetch_add(&file->references, 1);
    return file;
}

void file_release(File *file) {
    if (!file || atomic_fetch_sub(&file->references, 1) > 1)
        return;
    descriptor_close(&file->descriptor);
    buffer_deinit(&file->memory);
    free(file);
}

FileIdentity file_identity(const File *file) {
    return file->identity;
}

Bytes file_memory(const File *file) {
    return buffer_bytes(&file->memory);
}

int file_descriptor(const File *file) {
    return file->descriptor;
}

bool file_unchanged(const File *file) {
    if (file->descriptor < 0)
        return true;
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return false;
    FileIdentity now = identity_of(&status);
    return now.size == file->identity.size && now.modified == file->identity.modified;
}

static bool holds_range(const File *file, uint64_t offset, uint64_t size) {
    return offset <= file->identity.size && size <= file->identity.size - offset;
}

bool file_read(const File *file, uint64_t offset, void *destination, size_t size) {
    if (!holds_range(file, offset, size))
        return false;
    if (file->descriptor < 0 && size > 0) {
        memcpy(destination, file->memory.data + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->descriptor, (char *)destination + done, size - done,
                              (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool file_append_to(const File *file, uint64_t offset, uint64_t size, Buffer *out) {
    uint8_t *room = holds_range(file, offset, size) ? buffer_reserve(out, size) : NULL;
    if (!room || !file_read(file, offset, room, size))
        return false;
    out->size += size;
    return true;
}

bool descriptor_read_all(int descriptor, Buffer *out) {
    enum {
        LEAST_READ = 4000
    };
    while (out->size < LONGEST_STREAM) {
        uint8_t *room = buffer_reserve(out, LEAST_READ);
        if (!room) {
            errno = ENOMEM;
            return false;
        }
        ssize_t count = read(descriptor, room, out->capacity - out->size - 1);
        if (count == 0)
            return true;
        if (count > 0)
            out->size += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    errno = EFBIG;
    return false;
}

void descriptor_close(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

bool file_read_whole(const char *path, Buffer *out) {
    out->size = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool complete = descriptor_read_all(descriptor, out);
    int code = errno;
    close(descriptor);
    errno = code;
    return complete;
}

bool file_is_same(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool file_is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
