#include "import/open.h"

#include "profile/evp_reader.h"
#include "resolve/symboliser.h"

static const char *what_it_looks_like(const File *file) {
    static const struct {
        const char *magic, *description;
    } KNOWN[] = {
        {"PERFILE2", "perf.data, which this everprof cannot read"},
        {"\177ELF", "a program; to profile it, type: everprof record -- PROGRAM"},
        {"PK\3\4", "a zip archive"},
        {"\37\213", "gzip data"},
    };
    char start[16] = {0};
    size_t size = MIN_OF(file_identity(file).size, sizeof start);
    if (size == 0)
        return "an empty file";
    if (!file_read(file, 0, start, size))
        return "a file that cannot be read";
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (memcmp(start, KNOWN[i].magic, strlen(KNOWN[i].magic)) == 0)
            return KNOWN[i].description;
    return memchr(start, 0, size) ? "binary data" : "text";
}

static Error *read_file(const File *file, const OpenOptions *options, Profile *profile) {
    if (!evp_recognise(file))
        return error_create("not a trace: it looks like %s", what_it_looks_like(file));
    TRY(evp_read(file, profile));
    if (options->symbols.count)
        TRY(symboliser_improve(profile, options->symbols));
    profile_name_remaining(profile);
    return profile_check(profile);
}

Error *import_open(const char *path, const OpenOptions *options, Profile **profile) {
    File *file;
    TRY(file_open(path, &file));
    Profile *opened = NULL;
    Error *error = profile_create(&opened);
    if (!error)
        error = read_file(file, options, opened);
    file_release(file);
    if (error) {
        profile_destroy(opened);
        return error_wrap(error, "%s", path);
    }
    *profile = opened;
    return NULL;
}
