#include "record/linux/mapped_file.h"

#include "base/linux/descriptor.h"
#include "base/this_system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LARGEST_VDSO = 1 << 20
};

// Gives `file` if it is the mapped one, and otherwise releases it. Overlay and btrfs report other
// devices here than in stat(), and overlay may add high bits to the inode number.
static File *verified(File *file, const MappedRegion *region, bool compare_device) {
    if (!file)
        return NULL;
    FileIdentity identity = file_identity(file);
    bool same = (uint32_t)identity.inode == (uint32_t)region->inode &&
                (!compare_device || identity.device == region->device);
    // A deleted file's number is soon given to the next one.
    long generation = 0;
    if (same && region->generation &&
        ioctl(file_descriptor(file), FS_IOC_GETVERSION, &generation) == 0)
        same = (uint32_t)generation == (uint32_t)region->generation;
    if (same)
        return file;
    file_release(file);
    return NULL;
}

static File *open_link(const MappedRegion *region, const char *link) {
    char path[128];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/%s", region->tid, link);
    return verified(file_open_regular(open(path, O_PATH | O_CLOEXEC), NULL), region, false);
}

// For a process that has changed its root since we looked.
static File *open_in_present_root(const MappedRegion *region) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/root", region->tid);
    Root *root = root_open(path);
    File *file = root ? verified(root_open_file(root, region->path), region, false) : NULL;
    root_release(root);
    return file;
}

File *mapped_file_open(const MappedRegion *region, const Root *root) {
    File *file = verified(root_open_file(root, region->path), region, false);
    if (!file) { // needs privileges
        char link[64];
        snprintf(link, sizeof link, "map_files/%" PRIx64 "-%" PRIx64, region->start,
                 region->start + region->size);
        file = open_link(region, link);
    }
    if (!file)
        file = open_link(region, "exe");
    if (!file)
        file = open_in_present_root(region);
    if (!file && root) // for a chroot, /proc/PID/maps gives paths as we see them
        file = verified(root_open_file(NULL, region->path), region, true);
    return file;
}

static void copy_from_process(const MappedRegion *region, Buffer *image) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/mem", region->tid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t *room = region->size <= LARGEST_VDSO ? buffer_reserve(image, region->size) : NULL;
    if (room && pread(memory, room, region->size, (off_t)region->start) == (ssize_t)region->size)
        image->size = region->size;
    descriptor_close(&memory);
}

File *mapped_file_vdso(const MappedRegion *region) {
    // All 64-bit processes have the one that we have.
    Buffer image = {0};
    if (region->start > UINT32_MAX)
        this_system_vdso(&image);
    else
        copy_from_process(region, &image);
    if (image.size)
        return file_from_memory(&image);
    buffer_deinit(&image);
    return NULL;
}
