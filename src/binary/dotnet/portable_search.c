#include "binary/dotnet/portable_search.h"

#include "base/text.h"

enum {
    GUID_DIGITS = 32
};

typedef struct {
    const char *key;
    PortablePdb *found;
} Search;

// Consumes the file, which may be NULL.
static void try_file(Search *search, File *file) {
    PortablePdb *pdb = file ? portable_pdb_open(file) : NULL;
    file_release(file);
    if (pdb && text_starts_with(search->key, portable_pdb_guid(pdb)))
        search->found = pdb;
    else
        portable_pdb_destroy(pdb);
}

PRINTF_LIKE(2, 3)
static void try_path(Search *search, const char *format, ...) {
    if (search->found)
        return;
    Buffer path = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&path, format, args);
    va_end(args);
    try_file(search, root_open_file(NULL, buffer_text(&path)));
    buffer_deinit(&path);
}

PortablePdb *portable_pdb_find(const char *assembly_path, const char *pdb_path, const char *key,
                               SymbolDirectories directories) {
    if (strlen(key) < GUID_DIGITS)
        return NULL;
    const char *assembly = text_windows_base_name(assembly_path);
    const char *name = text_windows_base_name(pdb_path);
    Search search = {.key = key};
    if (directories.open_bundled)
        try_file(&search, directories.open_bundled(directories.context, name, key));
    for (size_t i = 0; i < directories.count; i++) {
        const char *directory = directories.items[i];
        try_path(&search, "%s/%s", directory, name);
        // In a symbol store, a portable PDB has this in place of its age.
        try_path(&search, "%s/%s/%.32sFFFFFFFF/%s", directory, name, key, name);
        try_path(&search, "%s/%s", directory, assembly);
    }
    // The trace may have been made on this machine.
    if (assembly_path[0] == '/') {
        try_path(&search, "%.*s%s", (int)(assembly - assembly_path), assembly_path, name);
        try_path(&search, "%s", assembly_path);
    }
    return search.found;
}
