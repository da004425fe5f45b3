#include "binary/store/symbol_store.h"

#include "base/directory.h"
#include "base/text.h"
#include "binary/store/cabinet.h"

#include <stdio.h>

enum {
    LONGEST_NAME = 255,
    LARGEST_POINTER = 4096
};

static bool is_one_component(const char *name) {
    return name[0] && name[0] != '.' && strlen(name) <= LONGEST_NAME && !strpbrk(name, "/\\:");
}

bool wanted_file_is_safe(const WantedFile *wanted) {
    return is_one_component(wanted->name) &&
           wanted->key[strspn(wanted->key, "0123456789ABCDEFabcdef")] == '\0';
}

// Gives `file` back if it is taken, and otherwise releases it.
static File *if_taken(const WantedFile *wanted, File *file) {
    if (file && wanted->take(wanted->context, file))
        return file;
    file_release(file);
    return NULL;
}

bool wanted_file_offer(const WantedFile *wanted, File *file) {
    file = if_taken(wanted, file);
    file_release(file);
    return file != NULL;
}

// `components` ends with NULL. Empty ones are left out.
static File *open_below(const char *directory, const char *const *components) {
    Buffer path = {0};
    buffer_append_text(&path, directory);
    bool exists = true;
    for (; exists && *components; components++)
        exists = !**components || directory_descend(&path, *components);
    File *file = exists ? root_open_file(NULL, buffer_text(&path)) : NULL;
    buffer_deinit(&path);
    return file;
}

#define OPEN_BELOW(directory, ...) open_below(directory, (const char *const[]){__VA_ARGS__, NULL})

// In place of a file, a store may say where it is. Consumes `pointer`.
static File *follow_pointer(File *pointer) {
    Buffer text = {0};
    File *file = NULL;
    uint64_t size = pointer ? file_identity(pointer).size : 0;
    if (size && size <= LARGEST_POINTER && file_append_to(pointer, 0, size, &text)) {
        text.size = strcspn(buffer_text(&text), "\r\n");
        const char *line = buffer_text(&text);
        if (text_starts_with(line, "PATH:"))
            file = root_open_file(NULL, line + strlen("PATH:"));
    }
    buffer_deinit(&text);
    file_release(pointer);
    return file;
}

File *symbol_store_search(const char *store, const WantedFile *wanted) {
    if (!*wanted->key || !wanted_file_is_safe(wanted))
        return NULL;
    const char *name = wanted->name;
    const char *key = wanted->key;
    File *mark_of_two_tiers = OPEN_BELOW(store, "index2.txt");
    char tier[3] = {0};
    if (mark_of_two_tiers)
        memcpy(tier, name, 2);
    file_release(mark_of_two_tiers);

    char packed[LONGEST_NAME + 1];
    snprintf(packed, sizeof packed, "%.*s_", (int)strlen(name) - 1, name);
    File *file = if_taken(wanted, OPEN_BELOW(store, tier, name, key, name));
    if (!file)
        file = if_taken(wanted, cabinet_unpack(OPEN_BELOW(store, tier, name, key, packed)));
    if (!file)
        file = if_taken(wanted, follow_pointer(OPEN_BELOW(store, tier, name, key, "file.ptr")));
    return file;
}

File *symbol_store_search_plain(const char *directory, const WantedFile *wanted) {
    if (!wanted_file_is_safe(wanted))
        return NULL;
    const char *extension = wanted->image_extension;
    File *file = if_taken(wanted, OPEN_BELOW(directory, wanted->name));
    if (!file && is_one_component(extension))
        file = if_taken(wanted, OPEN_BELOW(directory, extension, wanted->name));
    if (!file && is_one_component(extension))
        file = if_taken(wanted, OPEN_BELOW(directory, "symbols", extension, wanted->name));
    return file ? file : symbol_store_search(directory, wanted);
}

bool symbol_store_search_directories(SymbolDirectories directories, const WantedFile *wanted) {
    File *file = NULL;
    for (size_t i = 0; i < directories.count && !file; i++)
        file = symbol_store_search_plain(directories.items[i], wanted);
    file_release(file);
    return file != NULL;
}
