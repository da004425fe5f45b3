#include "record/linux/background/store.h"

#include "base/file.h"
#include "base/linux/descriptor.h"
#include "base/output_file.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STORED_ABOUT                                                                               \
    "about.everprof" // the name as typed, the target and the output, each ending in a zero

enum {
    LONGEST_NAME = 80
};

Error *store_init(Store *store) {
    const char *chosen = getenv("EVERPROF_STATE_DIR");
    if (chosen && *chosen)
        snprintf(store->directory, sizeof store->directory, "%s", chosen);
    else // not under $HOME, which sudo changes or keeps, and which may be shared between machines
        snprintf(store->directory, sizeof store->directory, "%s/everprof-%u",
                 access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp", geteuid());
    int code = mkdir(store->directory, 0700) == 0 || errno == EEXIST ? 0 : errno;
    store->descriptor = open(store->directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (store->descriptor < 0 || fstat(store->descriptor, &status) != 0)
        return error_system(
            code ? code : errno,
            "cannot keep background recordings in %s (EVERPROF_STATE_DIR names another place)",
            store->directory);
    if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return error_create("%s is another user's, or others can write to it; set "
                            "EVERPROF_STATE_DIR to a directory of your own",
                            store->directory);
    return NULL;
}

void store_deinit(Store *store) {
    descriptor_close(&store->descriptor);
}

void store_lock(const Store *store) {
    flock(store->descriptor, LOCK_EX);
}

StoredPath store_path(const Store *store, const char *name, const char *file) {
    char lower[LONGEST_NAME + 1] = {0};
    for (size_t i = 0; name[i] && i < LONGEST_NAME; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    StoredPath path;
    snprintf(path.text, sizeof path.text, "%s/%s/%.64s", store->directory, lower, file);
    return path;
}

Error *store_check_name(const char *name) {
    bool valid = *name && !strchr(".-", *name) && strlen(name) <= LONGEST_NAME;
    for (const char *at = name; *at; at++)
        valid &= isalnum((unsigned char)*at) || strchr("._-", *at);
    return valid ? NULL
                 : error_usage("'%s' is no name for a recording: use up to %d letters, digits, "
                               "dots, dashes and underscores",
                               name, LONGEST_NAME);
}

static Error *write_about(const Store *store, const BackgroundEntry *entry) {
    StoredPath path = store_path(store, entry->name, STORED_ABOUT);
    FILE *file = fopen(path.text, "we");
    bool written = file && fprintf(file, "%s%c%s%c%s%c", entry->name, 0, entry->target, 0,
                                   entry->output, 0) > 0;
    if ((file && fclose(file) != 0) || !written)
        return error_system(errno, "cannot write %s", path.text);
    return NULL;
}

Error *store_create(const Store *store, const BackgroundEntry *entry) {
    StoredPath path = store_path(store, entry->name, "");
    if (mkdir(path.text, 0700) != 0)
        return error_system(errno, "cannot create %s", path.text);
    Error *error = write_about(store, entry);
    if (error)
        store_remove(store, entry->name);
    return error;
}

// The kernel knows who holds the lock, so a pid that was used again cannot deceive us.
static bool find_recorder(const Store *store, const char *name, uint32_t *pid) {
    int descriptor = open(store_path(store, name, STORED_LOCK).text, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool is_held =
        descriptor >= 0 && fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    descriptor_close(&descriptor);
    *pid = is_held && lock.l_pid > 0 ? (uint32_t)lock.l_pid : 0;
    return is_held;
}

bool store_read(const Store *store, const char *name, BackgroundEntry *entry) {
    Buffer about = {0};
    if (!file_read_whole(store_path(store, name, STORED_ABOUT).text, &about)) {
        buffer_deinit(&about); // any other directory is not ours
        return false;
    }
    Cursor cursor = cursor_over(buffer_bytes(&about));
    const char *typed = cursor_string(&cursor);
    snprintf(entry->name, sizeof entry->name, "%.*s", LONGEST_NAME,
             strcasecmp(typed, name) == 0 ? typed : name);
    snprintf(entry->target, sizeof entry->target, "%s", cursor_string(&cursor));
    snprintf(entry->output, sizeof entry->output, "%s", cursor_string(&cursor));
    bool has_failed = file_read_whole(store_path(store, name, STORED_FAILURE).text, &about);
    snprintf(entry->failure, sizeof entry->failure, "%s", has_failed ? buffer_text(&about) : "");
    buffer_deinit(&about);

    // After a failure it may live on, waiting for its command.
    if (find_recorder(store, name, &entry->pid) && !has_failed)
        entry->state = BACKGROUND_RUNNING;
    else
        entry->state = access(store_path(store, name, STORED_FINISHED).text, F_OK) == 0
                           ? BACKGROUND_FINISHED
                           : BACKGROUND_DEAD;
    struct stat status;
    entry->size = stat(store_path(store, name, STORED_DATA).text, &status) == 0
                      ? (uint64_t)status.st_size
                      : 0;
    return true;
}

Error *store_list(const Store *store, BackgroundList *list) {
    struct dirent **names = NULL;
    int count = scandir(store->directory, &names, NULL, alphasort);
    bool fits = true;
    for (int i = 0; i < count; i++) {
        BackgroundEntry entry;
        if (names[i]->d_name[0] != '.' && store_read(store, names[i]->d_name, &entry))
            fits &= VECTOR_PUSH(list, entry);
        free(names[i]);
    }
    free(names);
    return fits ? NULL : error_no_memory();
}

Error *store_rename(const Store *store, BackgroundEntry *entry, const char *name) {
    if (rename(store_path(store, entry->name, "").text, store_path(store, name, "").text) != 0)
        return error_system(errno, "cannot rename the recording %s", entry->name);
    snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->output[0] = '\0'; // that may be wanted for the new recording
    return write_about(store, entry);
}

void store_remove(const Store *store, const char *name) {
    StoredPath path = store_path(store, name, "");
    DIR *directory = opendir(path.text);
    static const char *const OURS[] = {STORED_ABOUT,   STORED_DATA,  STORED_LOCK, STORED_FINISHED,
                                       STORED_FAILURE, STORED_FLUSH, STORED_LOG};
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        bool is_ours = text_starts_with(entry->d_name, OUTPUT_FILE_TEMPORARY);
        for (size_t i = 0; i < COUNT_OF(OURS); i++)
            is_ours |= strcmp(entry->d_name, OURS[i]) == 0;
        if (is_ours)
            unlinkat(dirfd(directory), entry->d_name, 0);
    }
    if (directory)
        closedir(directory);
    rmdir(path.text);
}

void store_put(const Store *store, const char *name, const char *file, const char *text) {
    int descriptor = open(store_path(store, name, file).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor >= 0) // on a full disk, that the file exists has to do
        dprintf(descriptor, "%s", text);
    descriptor_close(&descriptor);
}

bool store_claim(const Store *store, const char *name) {
    int descriptor =
        open(store_path(store, name, STORED_LOCK).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return descriptor >= 0 && fcntl(descriptor, F_SETLK,
                                    &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) == 0;
}
