#include "binary/store/symbol_servers.h"

#include "base/directory.h"
#include "base/text.h"
#include "binary/store/cabinet.h"
#include "binary/store/downloader.h"

#include <stdlib.h>
#include <strings.h>

typedef enum {
    PLACE_DIRECTORY,
    PLACE_STORE, // keeps what the later places of its element find
    PLACE_CACHE, // keeps what all later places find
    PLACE_SERVER,
} PlaceKind;

typedef struct {
    PlaceKind kind;
    const char *location;
    size_t element; // of the symbol path
} Place;

struct SymbolServers {
    VECTOR(Place) places;
    VECTOR(const char *) debuginfod_urls;
    Buffer default_store, debuginfod_cache;
    Arena texts;
    Downloader downloader;
};

static bool starts_in_any_case(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

// Cuts the next part off the text at *rest, which becomes NULL after the last.
static char *next_part(char **rest, const char *separators) {
    char *part = *rest;
    size_t length = strcspn(part, separators);
    *rest = part[length] ? part + length + 1 : NULL;
    part[length] = '\0';
    return part;
}

static bool add_place(SymbolServers *servers, Place place) {
    if (starts_in_any_case(place.location, "http://") ||
        starts_in_any_case(place.location, "https://"))
        place.kind = PLACE_SERVER;
    else if (!*place.location || directory_is_of_other_system(place.location))
        place.location = buffer_text(&servers->default_store);
    return !*place.location || VECTOR_PUSH(&servers->places, place);
}

static bool add_element(SymbolServers *servers, char *rest) {
    Place place = {PLACE_DIRECTORY, rest, servers->places.count};
    const char *keyword = next_part(&rest, "*");
    if (!rest)
        return !*keyword || directory_is_of_other_system(keyword) || add_place(servers, place);
    place.kind = strcasecmp(keyword, "cache") == 0 ? PLACE_CACHE : PLACE_STORE;
    if (strcasecmp(keyword, "symsrv") == 0) {
        next_part(&rest, "*"); // the name of Microsoft's library
    } else if (strcasecmp(keyword, "srv") != 0 && place.kind != PLACE_CACHE) {
        downloader_add_problem(&servers->downloader, "The symbol path has an unknown part, '%s*'.",
                               keyword);
        return true;
    }
    while (rest) {
        place.location = next_part(&rest, "*");
        if (!add_place(servers, place))
            return false;
    }
    return true;
}

static bool add_debuginfod_url(SymbolServers *servers, char *url) {
    // The list may also hold policies, such as ima:ignore.
    return !*url || text_starts_with(url, "ima:") || VECTOR_PUSH(&servers->debuginfod_urls, url);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static bool add_each(SymbolServers *servers, const char *list, const char *separators,
                     bool (*add)(SymbolServers *, char *)) {
    char *rest = arena_copy_text(&servers->texts, list, strlen(list));
    bool done = rest != NULL;
    while (rest && done)
        done = add(servers, next_part(&rest, separators));
    return done;
}

Error *symbol_servers_create(Terminal terminal, SymbolServers **servers) {
    const char *path = variable("_NT_SYMBOL_PATH");
    const char *other_path = variable("_NT_ALT_SYMBOL_PATH");
    const char *urls = variable("DEBUGINFOD_URLS");
    *servers = NULL;
    if (!*path && !*other_path && !*urls)
        return NULL;
    SymbolServers *created = calloc(1, sizeof *created);
    if (!created)
        return error_no_memory();
    downloader_init(&created->downloader, terminal);
    directory_append_cache(&created->default_store, "everprof/symbols");
    buffer_append_text(&created->debuginfod_cache, variable("DEBUGINFOD_CACHE_PATH"));
    if (created->debuginfod_cache.size == 0) // shared with debuggers
        directory_append_cache(&created->debuginfod_cache, "debuginfod_client");
    if (!add_each(created, path, ";", add_element) ||
        !add_each(created, other_path, ";", add_element) ||
        !add_each(created, urls, " \t\n", add_debuginfod_url)) {
        symbol_servers_destroy(created);
        return error_no_memory();
    }
    *servers = created;
    return NULL;
}

void symbol_servers_destroy(SymbolServers *servers) {
    if (!servers)
        return;
    downloader_deinit(&servers->downloader);
    free(servers->places.items);
    free(servers->debuginfod_urls.items);
    buffer_deinit(&servers->default_store);
    buffer_deinit(&servers->debuginfod_cache);
    arena_deinit(&servers->texts);
    free(servers);
}

const char *symbol_servers_problems(SymbolServers *servers) {
    return servers ? buffer_text(&servers->downloader.problems) : "";
}

static bool has_cache(SymbolServers *servers, const char *cache) {
    if (!*cache)
        downloader_add_problem(&servers->downloader,
                               "There is no directory to download to; set XDG_CACHE_HOME.");
    return *cache != '\0';
}

// Gives a download back if it is taken. Otherwise it leaves the cache again.
static File *check_download(SymbolServers *servers, const WantedFile *wanted, File *file,
                            const char *path, const char *label) {
    if (!file || wanted->take(wanted->context, file))
        return file;
    downloader_add_problem(&servers->downloader,
                           "What a server sent for %s is not the file that was asked for.", label);
    file_release(file);
    remove(path);
    return NULL;
}

static File *fetch_packed(SymbolServers *servers, const char *server, Buffer *resource,
                          Buffer *path, const char *label) {
    uint8_t last = path->data[path->size - 1];
    resource->data[resource->size - 1] = path->data[path->size - 1] = '_';
    File *cabinet = downloader_fetch(&servers->downloader, server, buffer_text(resource),
                                     buffer_text(path), label);
    bool was_fetched = cabinet != NULL;
    File *file = cabinet_unpack(cabinet);
    if (was_fetched)
        remove(buffer_text(path));
    path->data[path->size - 1] = last;
    if (file)
        downloader_keep(&servers->downloader, file, buffer_text(path));
    else if (was_fetched)
        downloader_add_problem(&servers->downloader,
                               "The server's %s is damaged, or compressed with LZX, which "
                               "cabextract can unpack.",
                               label);
    return file;
}

static File *fetch_into_store(SymbolServers *servers, const char *server, const char *store,
                              const WantedFile *wanted) {
    File *file = *store ? symbol_store_search(store, wanted) : NULL;
    if (file || !has_cache(servers, store))
        return file;
    Buffer resource = {0};
    Buffer path = {0};
    buffer_printf(&resource, "%s/%s/%s", wanted->name, wanted->key, wanted->name);
    buffer_printf(&path, "%s/%s", store, buffer_text(&resource));
    if (!resource.failed && !path.failed) {
        file = downloader_fetch(&servers->downloader, server, buffer_text(&resource),
                                buffer_text(&path), wanted->name);
        if (!file)
            file = fetch_packed(servers, server, &resource, &path, wanted->name);
        file = check_download(servers, wanted, file, buffer_text(&path), wanted->name);
    }
    buffer_deinit(&resource);
    buffer_deinit(&path);
    return file;
}

static bool keeps_files_of(const Place *earlier, const Place *later) {
    return earlier->kind == PLACE_CACHE ||
           (earlier->kind == PLACE_STORE && earlier->element == later->element);
}

static void copy_to_store(SymbolServers *servers, const char *store, const WantedFile *wanted,
                          const File *file) {
    Buffer path = {0};
    buffer_printf(&path, "%s/%s/%s/%s", store, wanted->name, wanted->key, wanted->name);
    downloader_keep(&servers->downloader, file, buffer_text(&path));
    buffer_deinit(&path);
}

static bool search_place(SymbolServers *servers, const Place *place, const WantedFile *wanted) {
    const Place *filled = NULL; // a download goes straight to the first place that keeps it
    File *file = NULL;
    if (place->kind == PLACE_DIRECTORY) {
        file = symbol_store_search_plain(place->location, wanted);
    } else if (place->kind != PLACE_SERVER) {
        file = symbol_store_search(place->location, wanted);
    } else if (*wanted->key) {
        for (const Place *earlier = servers->places.items; earlier < place && !filled; earlier++)
            filled = keeps_files_of(earlier, place) ? earlier : NULL;
        file = fetch_into_store(servers, place->location,
                                filled ? filled->location : buffer_text(&servers->default_store),
                                wanted);
    }
    for (const Place *earlier = servers->places.items; file && earlier < place; earlier++)
        if (earlier != filled && *wanted->key && keeps_files_of(earlier, place))
            copy_to_store(servers, earlier->location, wanted, file);
    file_release(file);
    return file != NULL;
}

bool symbol_servers_find_windows(SymbolServers *servers, const WantedFile *wanted) {
    for (size_t i = 0; servers && wanted_file_is_safe(wanted) && i < servers->places.count; i++)
        if (search_place(servers, &servers->places.items[i], wanted))
            return true;
    return false;
}

static bool ask_debuginfod(SymbolServers *servers, const char *url, const WantedFile *wanted,
                           const char *cached, const char *label) {
    Buffer resource = {0};
    bool is_local = text_starts_with(url, "file://");
    if (is_local)
        buffer_printf(&resource, "%s/", url + strlen("file://"));
    buffer_printf(&resource, "buildid/%s/%s", wanted->key, wanted->name);
    const char *text = buffer_text(&resource);
    bool found;
    if (is_local) {
        found = wanted_file_offer(wanted, root_open_file(NULL, text));
    } else {
        File *file = downloader_fetch(&servers->downloader, url, text, cached, label);
        file = check_download(servers, wanted, file, cached, label);
        found = file != NULL;
        file_release(file);
    }
    buffer_deinit(&resource);
    return found;
}

bool symbol_servers_find_elf(SymbolServers *servers, const WantedFile *wanted, const char *label) {
    if (!servers || servers->debuginfod_urls.count == 0 || !*wanted->key ||
        !wanted_file_is_safe(wanted) ||
        !has_cache(servers, buffer_text(&servers->debuginfod_cache)))
        return false;
    Buffer path = {0};
    buffer_printf(&path, "%s/%s/%s", buffer_text(&servers->debuginfod_cache), wanted->key,
                  wanted->name);
    const char *cached = buffer_text(&path);
    bool found = wanted_file_offer(wanted, root_open_file(NULL, cached));
    for (size_t i = 0; !found && !path.failed && i < servers->debuginfod_urls.count; i++)
        found = ask_debuginfod(servers, servers->debuginfod_urls.items[i], wanted, cached, label);
    buffer_deinit(&path);
    return found;
}
