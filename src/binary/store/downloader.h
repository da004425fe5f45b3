// Fetches debug files into a cache. It shows progress, remembers for a while what a server lacks,
// and gives up on a server that fails.
#pragma once

#include "base/file.h"
#include "base/http.h"
#include "base/string_table.h"
#include "base/terminal.h"

typedef struct {
    Terminal terminal;
    Buffer own_cache; // "" if the user has no directory for caches
    uint64_t stall_seconds, most_seconds, most_bytes;
    Http *http; // NULL until it is needed
    bool cannot_download;
    StringTable failed_servers;
    Buffer problems; // sentences
} Downloader;

// Reads its limits from the environment.
void downloader_init(Downloader *downloader, Terminal terminal);
void downloader_deinit(Downloader *downloader);

// Fetches SERVER/RESOURCE to `path`, and opens it. `label` is for the user. NULL if it is not
// there.
File *downloader_fetch(Downloader *downloader, const char *server, const char *resource,
                       const char *path, const char *label);
// Puts a copy of a file into a cache.
void downloader_keep(Downloader *downloader, const File *file, const char *path);

void downloader_add_problem(Downloader *downloader, const char *format, ...) PRINTF_LIKE(2, 3);
