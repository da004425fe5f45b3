#include "binary/pe/pe_binary.h"

#include "base/text.h"
#include "base/thread.h"
#include "binary/pe/pe_file.h"
#include "binary/store/symbol_servers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    PAGE = 0x1000
};

typedef struct {
    Binary binary;
    char key[PDB_KEY_SIZE];
    uint64_t image_size;
    Mutex lock; // names and lines share what they load
    Pdb *pdb;
    PeFile *image;
} PeBinary;

static bool address_of(Binary *binary, uint64_t file_offset, uint64_t *address) {
    (void)binary;
    *address = file_offset;
    return true;
}

static Symbol symbol(Binary *binary, uint64_t address) {
    PeBinary *self = (PeBinary *)binary;
    mutex_lock(&self->lock);
    Symbol found = self->pdb ? pdb_symbol(self->pdb, address) : (Symbol){NULL, address};
    if (!found.name && self->image)
        found = pe_file_symbol(self->image, address);
    mutex_unlock(&self->lock);
    return found;
}

static void sources(Binary *binary, uint64_t address, SourceFrames *frames) {
    PeBinary *self = (PeBinary *)binary;
    frames->count = 0;
    mutex_lock(&self->lock);
    if (self->pdb)
        pdb_sources(self->pdb, address, frames);
    mutex_unlock(&self->lock);
}

static void destroy(Binary *binary) {
    PeBinary *self = (PeBinary *)binary;
    pdb_close(self->pdb);
    pe_file_close(self->image);
    mutex_deinit(&self->lock);
    free(self);
}

static const BinaryFormat FORMAT = {
    .address_of = address_of, .symbol = symbol, .sources = sources, .destroy = destroy};

static bool take_image(void *context, File *file) {
    PeBinary *self = context;
    PeFile *image = pe_file_open(file);
    if (image && (*self->key ? strcasecmp(image->pdb_key, self->key) == 0
                             : (image->image_size + (uint64_t)PAGE - 1) / PAGE ==
                                   (self->image_size + PAGE - 1) / PAGE))
        self->image = image;
    else
        pe_file_close(image);
    return self->image != NULL;
}

static bool take_pdb(void *context, File *file) {
    PeBinary *self = context;
    Pdb *pdb = pdb_open(file);
    if (pdb && strcasecmp(pdb_key(pdb), self->key) == 0)
        self->pdb = pdb;
    else
        pdb_close(pdb);
    return self->pdb != NULL;
}

// A path in a trace must not lead us to a share on the network.
static bool try_recorded_path(const char *path, const WantedFile *wanted) {
    bool is_local = (isalpha((unsigned char)path[0]) && path[1] == ':') ||
                    (path[0] == '/' && path[1] != '/' && path[1] != '\\');
    return is_local && wanted_file_offer(wanted, root_open_file(NULL, path));
}

static void find_image(PeBinary *self, const DebugSearch *search) {
    WantedFile wanted = {text_windows_base_name(search->path), "", "", take_image, self};
    if (!symbol_store_search_directories(search->directories, &wanted) && *self->key &&
        !try_recorded_path(search->path, &wanted))
        symbol_servers_find_windows(search->directories.servers, &wanted);
}

static bool try_beside_image(const char *image_path, const WantedFile *wanted) {
    Buffer path = {0};
    buffer_append(&path, image_path, (size_t)(text_windows_base_name(image_path) - image_path));
    buffer_append_text(&path, wanted->name);
    bool found = try_recorded_path(buffer_text(&path), wanted);
    buffer_deinit(&path);
    return found;
}

static void find_pdb(PeBinary *self, const char *pdb_path, const DebugSearch *search) {
    const char *image_name = text_windows_base_name(search->path);
    const char *dot = strrchr(image_name, '.');
    Buffer usual_name = {0};
    buffer_append(&usual_name, image_name, dot ? (size_t)(dot - image_name) : strlen(image_name));
    buffer_append_text(&usual_name, ".pdb");
    WantedFile wanted = {*pdb_path ? text_windows_base_name(pdb_path) : buffer_text(&usual_name),
                         self->key, dot ? dot + 1 : "", take_pdb, self};
    SymbolDirectories places = search->directories;
    bool found =
        (places.open_bundled &&
         wanted_file_offer(&wanted, places.open_bundled(places.context, wanted.name, self->key))) ||
        symbol_store_search_directories(places, &wanted) || try_recorded_path(pdb_path, &wanted) ||
        try_beside_image(search->path, &wanted);
    if (!found)
        symbol_servers_find_windows(places.servers, &wanted);
    buffer_deinit(&usual_name);
}

Binary *pe_binary_find(PeIdentity identity, const DebugSearch *search) {
    PeBinary *self = strlen(identity.pdb_key) < PDB_KEY_SIZE ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->binary = (Binary){&FORMAT, self->key, 1};
    self->image_size = identity.image_size;
    for (size_t i = 0; identity.pdb_key[i]; i++)
        self->key[i] = (char)toupper((unsigned char)identity.pdb_key[i]);
    mutex_init(&self->lock);

    find_image(self, search);
    if (self->image)
        snprintf(self->key, sizeof self->key, "%s", self->image->pdb_key);
    if (*self->key)
        find_pdb(self, self->image ? self->image->pdb_path : identity.pdb_name, search);
    if (self->pdb || self->image)
        return &self->binary;
    destroy(&self->binary);
    return NULL;
}
