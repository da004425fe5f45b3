#include "record/background.h"

#include "base/clock.h"
#include "base/text.h"
#include "record/linux/background/daemon.h"
#include "record/recording_file.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_WAIT (120 * SECOND) // large debug files can take that long

enum {
    LOOK_MICROSECONDS = 5000
};

static Error *not_found(const Store *store, const char *name) {
    BackgroundList list = {0};
    error_destroy(store_list(store, &list));
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < list.count; i++)
        suggestion_offer(&suggestion, list.items[i].name);
    Error *error =
        suggestion.best
            ? error_create("you have no recording called '%s'; did you mean '%s'?", name,
                           suggestion.best)
            : error_create("you have no recording called '%s'; 'everprof list' shows yours", name);
    free(list.items);
    return error;
}

// Call store_deinit on failure too.
static Error *open_entry(Store *store, const char *name, BackgroundEntry *entry) {
    TRY(store_init(store));
    TRY(store_check_name(name));
    return store_read(store, name, entry) ? NULL : not_found(store, name);
}

// Finds out beforehand, so that a wrong path costs no recording.
static Error *check_writable(const char *path) {
    OutputFile *output = NULL;
    Error *error = output_file_create(path, true, &output);
    output_file_destroy(output);
    return error;
}

static Error *make_way(const Store *store, const char *name, const RecordObserver *observer) {
    BackgroundEntry old;
    if (!store_read(store, name, &old))
        return NULL;
    if (old.state == BACKGROUND_RUNNING)
        return error_create("a recording called '%s' is running; end it with 'everprof stop %s', "
                            "or choose another name",
                            old.name, old.name);
    if (old.size == 0) {
        store_remove(store, name);
        return NULL;
    }
    char other[sizeof old.name];
    BackgroundEntry taken;
    unsigned number = 0;
    do
        snprintf(other, sizeof other, "%.64s.old%u", name, ++number);
    while (store_read(store, other, &taken));
    TRY(store_rename(store, &old, other));
    char note[512];
    snprintf(note, sizeof note,
             "The %s recording of that name is now '%s'. Recover its data with 'everprof stop %s "
             "-o FILE'.",
             old.state == BACKGROUND_DEAD ? "dead" : "finished", other, other);
    observer->note(observer->context, note);
    return NULL;
}

static Error *describe(BackgroundEntry *entry, const char *name, const RecordOptions *options) {
    *entry = (BackgroundEntry){0};
    snprintf(entry->name, sizeof entry->name, "%s", name);
    Buffer target = {0};
    record_describe_target(options, &target);
    snprintf(entry->target, sizeof entry->target, "%s", buffer_text(&target));
    buffer_deinit(&target);
    if (!options->output)
        return NULL;
    TRY(check_writable(options->output));
    // `stop` may be typed in another directory.
    if (options->output[0] != '/' && !getcwd(entry->output, sizeof entry->output))
        return error_system(errno, "cannot find the working directory");
    size_t used = strlen(entry->output);
    size_t room = sizeof entry->output - used;
    if ((size_t)snprintf(entry->output + used, room, "%s%s", used ? "/" : "", options->output) >=
        room)
        return error_system(ENAMETOOLONG, "cannot write %s", options->output);
    return NULL;
}

static Error *start(Store *store, const char *name, const RecordOptions *options,
                    const RecordObserver *observer) {
    TRY(store_init(store));
    TRY(store_check_name(name));
    BackgroundEntry entry;
    TRY(describe(&entry, name, options));
    store_lock(store);
    TRY(make_way(store, name, observer));
    TRY(store_create(store, &entry));
    Error *error = daemon_start(store, &entry, options, observer);
    if (error)
        store_remove(store, name);
    return error;
}

Error *background_start(const char *name, const RecordOptions *options,
                        const RecordObserver *observer) {
    Store store;
    Error *error = start(&store, name, options, observer);
    store_deinit(&store);
    return error;
}

Error *background_find(const char *name, BackgroundEntry *entry) {
    Store store;
    Error *error = open_entry(&store, name, entry);
    store_deinit(&store);
    return error;
}

Error *background_list(BackgroundList *list) {
    Store store;
    Error *error = store_init(&store);
    if (!error)
        error = store_list(&store, list);
    store_deinit(&store);
    return error;
}

// Signals a running recorder, and waits until it has ended or `file` has come or gone.
static Error *ask(const Store *store, BackgroundEntry *entry, int signal_number, const char *file,
                  bool exists) {
    if (entry->state != BACKGROUND_RUNNING)
        return NULL;
    if (entry->pid == 0)
        return error_create("the recorder of '%s' runs in another pid namespace", entry->name);
    if (kill((pid_t)entry->pid, signal_number) != 0 && errno != ESRCH)
        return error_system(errno, "cannot reach the recorder of '%s'", entry->name);
    BackgroundEntry asked = *entry;
    for (uint64_t deadline = clock_monotonic() + LONGEST_WAIT; clock_monotonic() < deadline;
         usleep(LOOK_MICROSECONDS)) {
        if (!store_read(store, asked.name, entry))
            return not_found(store, asked.name);
        if (entry->state != BACKGROUND_RUNNING ||
            (access(store_path(store, asked.name, file).text, F_OK) == 0) == exists)
            return NULL;
    }
    return error_create("the recorder of '%s' (pid %" PRIu32
                        ") does not answer; if it is stopped, continue it with 'kill -CONT'",
                        asked.name, asked.pid);
}

static Error *save(Store *store, const char *name, const char *path) {
    BackgroundEntry entry;
    TRY(open_entry(store, name, &entry));
    store_put(store, name, STORED_FLUSH, "");
    TRY(ask(store, &entry, SIGUSR1, STORED_FLUSH, false));
    return recording_file_export(store_path(store, name, STORED_DATA).text, path,
                                 entry.state == BACKGROUND_RUNNING);
}

Error *background_save(const char *name, const char *path) {
    Store store;
    Error *error = save(&store, name, path);
    store_deinit(&store);
    return error;
}

static Error *stop(Store *store, const char *name, const char *path) {
    BackgroundEntry entry;
    TRY(open_entry(store, name, &entry));
    if (path)
        TRY(check_writable(path));
    if (entry.state != BACKGROUND_RUNNING && entry.pid) // it only waits for its command
        kill((pid_t)entry.pid, SIGTERM);
    TRY(ask(store, &entry, SIGTERM, STORED_FINISHED, true));
    if (path)
        TRY(recording_file_export(store_path(store, name, STORED_DATA).text, path, false));
    store_lock(store);
    // A new recording may have taken the name meanwhile.
    BackgroundEntry now;
    if (store_read(store, name, &now) && (now.state != BACKGROUND_RUNNING || now.pid == entry.pid))
        store_remove(store, name);
    return NULL;
}

Error *background_stop(const char *name, const char *path) {
    Store store;
    Error *error = stop(&store, name, path);
    store_deinit(&store);
    return error;
}
