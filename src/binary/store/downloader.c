#include "binary/store/downloader.h"

#include "base/clock.h"
#include "base/directory.h"
#include "base/output_file.h"
#include "base/root.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#define LARGEST_DOWNLOAD (UINT64_C(16) << 30)
#define MISS_IS_REMEMBERED (600 * SECOND)
#define TIME_BETWEEN_UPDATES (200 * MILLISECOND)

enum {
    USUAL_STALL_SECONDS = 30,
    USUAL_MOST_SECONDS = 3600,
    ENOUGH_PROBLEMS = 600, // bytes
};

typedef struct {
    Downloader *downloader;
    const char *path;
    Buffer label;       // printable
    OutputFile *output; // NULL until the first bytes come
    uint64_t received, next_update;
} Transfer;

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    uint64_t value;
    return text && text_to_unsigned(text, &value) && value > 0 ? value : otherwise;
}

void downloader_init(Downloader *downloader, Terminal terminal) {
    *downloader = (Downloader){
        .terminal = terminal,
        .stall_seconds = setting("DEBUGINFOD_TIMEOUT", USUAL_STALL_SECONDS),
        .most_seconds = setting("DEBUGINFOD_MAXTIME", USUAL_MOST_SECONDS),
        .most_bytes = setting("DEBUGINFOD_MAXSIZE", LARGEST_DOWNLOAD),
    };
    directory_append_cache(&downloader->own_cache, "everprof");
}

void downloader_deinit(Downloader *downloader) {
    http_destroy(downloader->http);
    string_table_deinit(&downloader->failed_servers);
    buffer_deinit(&downloader->own_cache);
    buffer_deinit(&downloader->problems);
}

void downloader_add_problem(Downloader *downloader, const char *format, ...) {
    Buffer sentence = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&sentence, format, args);
    va_end(args);
    Buffer *problems = &downloader->problems;
    if (problems->size < ENOUGH_PROBLEMS && !strstr(buffer_text(problems), buffer_text(&sentence)))
        buffer_printf(problems, "%s ", buffer_text(&sentence));
    buffer_deinit(&sentence);
}

static Error *create_in_cache(const char *path, OutputFile **output) {
    TRY(directory_create_parents(path));
    return output_file_create(path, false, output);
}

static void show_progress(Transfer *transfer, uint64_t total) {
    const Terminal *terminal = &transfer->downloader->terminal;
    uint64_t now = clock_monotonic();
    if (!terminal->interactive || now < transfer->next_update)
        return;
    transfer->next_update = now + TIME_BETWEEN_UPDATES;
    fprintf(terminal->stream, "\r\033[KFetching %s: %.1f", buffer_text(&transfer->label),
            (double)transfer->received / 1e6);
    if (total)
        fprintf(terminal->stream, " of %.1f", (double)total / 1e6);
    fputs(" MB", terminal->stream);
    fflush(terminal->stream);
}

static Error *receive(void *context, Bytes bytes, uint64_t total) {
    Transfer *transfer = context;
    transfer->received += bytes.size;
    if (MAX_OF(transfer->received, total) > transfer->downloader->most_bytes)
        return error_create("it is over the limit of %" PRIu64 " bytes (DEBUGINFOD_MAXSIZE)",
                            transfer->downloader->most_bytes);
    if (!transfer->output)
        TRY(create_in_cache(transfer->path, &transfer->output));
    show_progress(transfer, total);
    return output_file_write(transfer->output, bytes);
}

static void append_url(Buffer *url, const char *server, const char *resource) {
    buffer_printf(url, "%s%s", server, text_ends_with(server, "/") ? "" : "/");
    for (const unsigned char *at = (const unsigned char *)resource; *at; at++)
        buffer_printf(url, *at < 0x80 && (isalnum(*at) || strchr("/-._", *at)) ? "%c" : "%%%02X",
                      *at);
}

// An empty file marks a miss. The URL itself is not kept, as it may hold a password.
static void append_path_of_miss(Downloader *downloader, Bytes url, Buffer *path) {
    if (downloader->own_cache.size)
        buffer_printf(path, "%s/misses/%08lx%08lx", buffer_text(&downloader->own_cache),
                      crc32_z(0, url.data, url.size), adler32_z(1, url.data, url.size));
}

static bool missed_lately(const char *path) {
    File *mark = root_open_file(NULL, path);
    bool is_recent =
        mark && file_identity(mark).modified + MISS_IS_REMEMBERED > clock_since_epoch();
    file_release(mark);
    return is_recent;
}

static void remember_miss(const char *path) {
    OutputFile *mark = NULL;
    Error *error = create_in_cache(path, &mark);
    error_destroy(error ? error : output_file_commit(mark));
    output_file_destroy(mark);
}

static bool may_ask(Downloader *downloader, const char *server) {
    for (uint32_t id = 1; id < string_table_count(&downloader->failed_servers); id++)
        if (strcmp(string_table_text(&downloader->failed_servers, id), server) == 0)
            return false;
    if (downloader->http || downloader->cannot_download)
        return !downloader->cannot_download;
    Error *error = http_create(&downloader->http);
    if (error)
        downloader_add_problem(downloader, "Nothing can be downloaded: %s.", error->message);
    downloader->cannot_download = error != NULL;
    error_destroy(error);
    return !downloader->cannot_download;
}

// Names the host alone, without any password.
static void report_failure(Transfer *transfer, const char *server, const Error *error) {
    const char *scheme_end = strstr(server, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : server;
    size_t length = strcspn(host, "/");
    for (const char *at; (at = memchr(host, '@', length)); host = at + 1)
        length -= (size_t)(at + 1 - host);
    downloader_add_problem(transfer->downloader, "%s could not be fetched from %.*s: %s.",
                           buffer_text(&transfer->label), (int)length, host, error->message);
}

static bool run_transfer(Transfer *transfer, const char *server, const char *url,
                         const char *miss) {
    Downloader *downloader = transfer->downloader;
    const Terminal *terminal = &downloader->terminal;
    HttpRequest request = {url, downloader->stall_seconds, downloader->most_seconds, receive,
                           transfer};
    HttpOutcome outcome;
    show_progress(transfer, 0);
    Error *error = http_get(downloader->http, &request, &outcome);
    if (terminal->interactive)
        fputs("\r\033[K", terminal->stream);
    if (!error && transfer->output)
        error = output_file_commit(transfer->output);
    bool fetched = !error && transfer->output;
    if (fetched)
        fprintf(terminal->stream, "Fetched %s (%.1f MB)\n", buffer_text(&transfer->label),
                (double)transfer->received / 1e6);
    else if (error)
        report_failure(transfer, server, error);
    else if (*miss)
        remember_miss(miss);
    if (outcome == HTTP_SERVER_FAILED)
        string_table_intern(&downloader->failed_servers, server);
    error_destroy(error);
    return fetched;
}

File *downloader_fetch(Downloader *downloader, const char *server, const char *resource,
                       const char *path, const char *label) {
    Transfer transfer = {.downloader = downloader, .path = path};
    Buffer url = {0};
    Buffer miss = {0};
    text_append_printable(&transfer.label, label);
    append_url(&url, server, resource);
    append_path_of_miss(downloader, buffer_bytes(&url), &miss);
    bool fetched = !url.failed && !missed_lately(buffer_text(&miss)) &&
                   may_ask(downloader, server) &&
                   run_transfer(&transfer, server, buffer_text(&url), buffer_text(&miss));
    output_file_destroy(transfer.output);
    buffer_deinit(&transfer.label);
    buffer_deinit(&url);
    buffer_deinit(&miss);
    return fetched ? root_open_file(NULL, path) : NULL;
}

static Error *copy(const File *file, OutputFile *output) {
    uint8_t block[1 << 16];
    uint64_t size = file_identity(file).size;
    for (uint64_t done = 0; done < size; done += sizeof block) {
        Bytes part = {block, MIN_OF(size - done, sizeof block)};
        if (!file_read(file, done, block, part.size))
            return error_create("the original cannot be read");
        TRY(output_file_write(output, part));
    }
    return output_file_commit(output);
}

void downloader_keep(Downloader *downloader, const File *file, const char *path) {
    OutputFile *output = NULL;
    Error *error = create_in_cache(path, &output);
    if (!error)
        error = copy(file, output);
    if (error)
        downloader_add_problem(downloader, "A cache could not be filled: %s.", error->message);
    error_destroy(error);
    output_file_destroy(output);
}
