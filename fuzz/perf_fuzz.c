// Reads any bytes as perf.data, through the resolver and its unwinder.
#include "import/perf/perf_import.h"
#include "resolve/resolver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Error *import(const File *file, Profile **profile, Symboliser **symboliser,
                     Resolver **resolver) {
    uint64_t records;
    bool truncated;
    TRY(profile_create(profile));
    TRY(symboliser_create(*profile, symboliser));
    TRY(resolver_create(*profile, *symboliser, (SymbolDirectories){0}, resolver));
    return perf_import(file, resolver_sink(*resolver), &records, &truncated);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer contents = {0};
    buffer_append(&contents, data, size);
    File *file = file_from_memory(&contents);
    Profile *profile = NULL;
    Symboliser *symboliser = NULL;
    Resolver *resolver = NULL;
    if (file && perf_recognise(file))
        error_destroy(import(file, &profile, &symboliser, &resolver));
    resolver_destroy(resolver);
    symboliser_destroy(symboliser);
    profile_destroy(profile);
    file_release(file);
    return 0;
}
