// The files of the background recordings: a directory for each, in one that is the user's alone.
#pragma once

#include "record/background.h"

#include <limits.h>

#define STORED_DATA "data.evp"
#define STORED_LOCK "lock"         // held by the recorder for as long as it lives
#define STORED_FINISHED "finished" // it ended in order
#define STORED_FAILURE "failure"   // why it stopped recording
#define STORED_FLUSH "flush"       // exists while a save waits for the recorder
#define STORED_LOG "log"           // the output of a command

typedef struct {
    char directory[PATH_MAX - 256];
    int descriptor;
} Store;

// Call the deinit on failure too.
Error *store_init(Store *store);
void store_deinit(Store *store);
// Keeps other everprofs from changing the store, until the deinit.
void store_lock(const Store *store);

typedef struct {
    char text[PATH_MAX];
} StoredPath;

// `file` is "" for the recording's directory.
StoredPath store_path(const Store *store, const char *name, const char *file);

Error *store_check_name(const char *name);
Error *store_create(const Store *store, const BackgroundEntry *entry);
// False if there is no such recording.
bool store_read(const Store *store, const char *name, BackgroundEntry *entry);
Error *store_list(const Store *store, BackgroundList *list);
Error *store_rename(const Store *store, BackgroundEntry *entry, const char *name);
void store_remove(const Store *store, const char *name);

void store_put(const Store *store, const char *name, const char *file, const char *text);
// For the recorder. The lock ends with the process.
bool store_claim(const Store *store, const char *name);
