// Downloads over HTTP and HTTPS.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

typedef struct Http Http;

typedef struct {
    const char *url;
    uint64_t stall_seconds; // to connect, and to go on with next to nothing arriving
    uint64_t most_seconds;
    // Takes each piece of the file. `total` is 0 if the server does not tell.
    Error *(*receive)(void *context, Bytes bytes, uint64_t total);
    void *context;
} HttpRequest;

typedef enum {
    HTTP_ANSWERED,
    HTTP_SERVER_FAILED, // asking it for anything else would fail too
} HttpOutcome;

// Loads the library that does the work, which takes a while.
Error *http_create(Http **http);
void http_destroy(Http *http);

// A file that the server does not have is no error: nothing is received.
Error *http_get(Http *http, const HttpRequest *request, HttpOutcome *outcome);
