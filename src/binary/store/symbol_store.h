// Directories of Windows debug files: plain ones, and stores laid out as NAME/KEY/NAME. Names are
// matched without regard to case, as they are on Windows.
#pragma once

#include "binary/debug_search.h"

typedef struct {
    const char *name;
    const char *key;             // "" if unknown, and then stores are of no use
    const char *image_extension; // such as "dll", or ""
    // Decides whether a file is the right one, and retains it if so.
    bool (*take)(void *context, File *file);
    void *context;
} WantedFile;

// False for a name or key that would lead elsewhere if it were put in a path.
bool wanted_file_is_safe(const WantedFile *wanted);
// Consumes `file`, which may be NULL. True if it was taken.
bool wanted_file_offer(const WantedFile *wanted, File *file);

// Both give the file that was taken, for the caller to release; NULL if there is none.
File *symbol_store_search(const char *store, const WantedFile *wanted);
// It tries the directory as a store too.
File *symbol_store_search_plain(const char *directory, const WantedFile *wanted);

// Searches each of the user's directories. True if a file was taken.
bool symbol_store_search_directories(SymbolDirectories directories, const WantedFile *wanted);
