#include "resolve/modules.h"

#include "base/hash.h"
#include "binary/elf/elf_binary.h"
#include "binary/kernel_symbols.h"

#include <stdlib.h>

// A program that runs again and again should find its module still there.
enum {
    UNMAPPED_MODULES_KEPT = 128
};

static void module_destroy(Module *module) {
    binary_release(module->binary);
    file_release(module->file);
    root_release(module->root);
    free(module);
}

void module_set_deinit(ModuleSet *set) {
    size_t position = 0;
    for (Module *module; (module = map_next(&set->by_key, &position));)
        module_destroy(module);
    map_deinit(&set->by_key);
}

static void sweep(ModuleSet *set) {
    VECTOR(Module *) unmapped = {0};
    size_t position = 0;
    for (Module *module; (module = map_next(&set->by_key, &position));)
        if (module->mappings == 0 && !VECTOR_PUSH(&unmapped, module))
            break;
    for (size_t i = 0; i < unmapped.count; i++)
        module_destroy(map_remove(&set->by_key, unmapped.items[i]->key));
    free(unmapped.items);
    set->sweep_at = set->by_key.count + UNMAPPED_MODULES_KEPT;
}

Module *module_set_get(ModuleSet *set, const MappingEvent *mapping) {
    size_t path_size = strlen(mapping->path) + 1;
    uint64_t key = hash_mix(hash_bytes(mapping->path, path_size), mapping->kind);
    if (mapping->file) {
        FileIdentity identity = file_identity(mapping->file);
        key = hash_mix(key, hash_bytes(&identity, sizeof identity));
    }
    Module *module = map_get(&set->by_key, key);
    if (module)
        return module;

    if (set->by_key.count >= set->sweep_at)
        sweep(set);
    module = malloc(sizeof *module + path_size);
    if (!module || !map_put(&set->by_key, key, module)) {
        free(module);
        return NULL;
    }
    *module = (Module){
        .key = key,
        .kind = mapping->kind,
        .file = file_retain(mapping->file),
        .root = mapping->file ? root_retain(mapping->root) : NULL,
    };
    memcpy(module->path, mapping->path, path_size);
    return module;
}

Binary *module_binary(const ModuleSet *set, Module *module) {
    if (module->examined)
        return module->binary;
    module->examined = true;
    DebugSearch search = {module->path, module->root, true, set->directories};
    if (module->kind == MAPPING_RUNNING_KERNEL)
        module->binary = kernel_symbols_open();
    else if (module->file)
        module->binary = elf_binary_open(module->file, &search);
    return module->binary;
}
