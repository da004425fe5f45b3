#include "resolve/symboliser.h"

#include "base/map.h"
#include "binary/demangle.h"
#include "binary/elf/elf_binary.h"
#include "binary/pe/pe_binary.h"

#include <stdlib.h>

enum {
    BATCH_SIZE = 128
};

typedef struct {
    uint32_t location;
    Binary *binary;
    uint64_t address;
    Symbol symbol;                   // the answer of the first pass
    size_t first_frame, frame_count; // that of the second, in Pass.frames
} Question;

// Only one thread touches a pass.
typedef struct {
    uint32_t done; // locations up to this id have been through it
    Question batch[BATCH_SIZE];
    VECTOR(SourceFrame) frames;
    Map spelled; // from the address of a binary's string to its readable form
    Arena texts;
    Buffer scratch;
    bool failed;
} Pass;

struct Symboliser {
    Profile *profile;
    VECTOR(Binary *) binaries; // by module
    Pass passes[DETAIL_COUNT];
};

Error *symboliser_create(Profile *profile, Symboliser **symboliser) {
    *symboliser = calloc(1, sizeof **symboliser);
    if (!*symboliser)
        return error_no_memory();
    (*symboliser)->profile = profile;
    return NULL;
}

void symboliser_destroy(Symboliser *symboliser) {
    if (!symboliser)
        return;
    for (size_t i = 0; i < symboliser->binaries.count; i++)
        binary_release(symboliser->binaries.items[i]);
    free(symboliser->binaries.items);
    for (int detail = 0; detail < DETAIL_COUNT; detail++) {
        Pass *pass = &symboliser->passes[detail];
        free(pass->frames.items);
        map_deinit(&pass->spelled);
        arena_deinit(&pass->texts);
        buffer_deinit(&pass->scratch);
    }
    free(symboliser);
}

void symboliser_attach(Symboliser *symboliser, uint32_t module, Binary *binary) {
    if (!VECTOR_EXTEND(&symboliser->binaries, (size_t)module + 1))
        symboliser->profile->failed = true;
    else if (!symboliser->binaries.items[module])
        symboliser->binaries.items[module] = binary_retain(binary);
}

Binary *symboliser_binary(const Symboliser *symboliser, uint32_t module) {
    return module < symboliser->binaries.count ? symboliser->binaries.items[module] : NULL;
}

// Keeps what `scratch` holds as the readable form of `original`.
static const char *remember_spelling(Pass *pass, const char *original) {
    const char *text = buffer_text(&pass->scratch);
    char *copy =
        pass->scratch.failed ? NULL : arena_copy_text(&pass->texts, text, pass->scratch.size);
    pass->failed |= !copy || !map_put(&pass->spelled, (uintptr_t)original, copy);
    pass->scratch.size = 0;
    return copy;
}

static const char *readable_function(Pass *pass, const char *mangled) {
    const char *known = map_get(&pass->spelled, (uintptr_t)mangled);
    if (known || !mangled)
        return known;
    demangle(mangled, &pass->scratch);
    return remember_spelling(pass, mangled);
}

static const char *full_path(Pass *pass, const SourceFrame *frame) {
    if (!frame->file || frame->file[0] == '/' || !frame->directory || frame->directory[0] != '/')
        return frame->file;
    const char *known = map_get(&pass->spelled, (uintptr_t)frame->file);
    if (known)
        return known;
    buffer_printf(&pass->scratch, "%s/%s", frame->directory, frame->file);
    return remember_spelling(pass, frame->file);
}

static void ask_for_name(Pass *pass, Question *question) {
    question->symbol = question->binary->format->symbol(question->binary, question->address);
    question->symbol.name = readable_function(pass, question->symbol.name);
}

static void ask_for_lines(Pass *pass, Question *question) {
    SourceFrames sources;
    sources.count = 0;
    if (question->binary->format->sources)
        question->binary->format->sources(question->binary, question->address, &sources);
    question->first_frame = pass->frames.count;
    for (size_t i = 0; i < sources.count; i++) {
        SourceFrame frame = {
            .function = readable_function(pass, sources.frames[i].function),
            .file = full_path(pass, &sources.frames[i]),
            .line = sources.frames[i].line,
        };
        pass->failed |= !VECTOR_PUSH(&pass->frames, frame);
    }
    question->frame_count = pass->frames.count - question->first_frame;
}

static FrameRow outermost_frame(const Profile *profile, uint32_t location) {
    const FrameRow *frame = profile_frame(profile, profile_location(profile, location)->frame);
    while (frame->inlined_into)
        frame = profile_frame(profile, frame->inlined_into);
    return *frame;
}

static void apply_name(Profile *profile, const Question *question) {
    FrameRow frame = outermost_frame(profile, question->location);
    // What was named while the binary itself was at hand is not second-guessed.
    if (frame.function && (!question->symbol.name || !(frame.flags & FRAME_UNNAMED)))
        return;
    if (question->symbol.name && *question->symbol.name)
        frame = (FrameRow){.function = profile_intern_text(profile, question->symbol.name)};
    else
        frame = profile_unnamed_frame(
            profile, profile_location(profile, question->location)->module, question->symbol.start);
    profile_name_location(profile, question->location,
                          profile_intern(profile, TABLE_FRAMES, &frame));
}

static void apply_lines(Profile *profile, const Pass *pass, const Question *question) {
    if (question->frame_count == 0)
        return;
    FrameRow named = outermost_frame(profile, question->location);
    uint32_t id = 0;
    for (size_t i = 0; i < question->frame_count; i++) {
        const SourceFrame *source = &pass->frames.items[question->first_frame + i];
        FrameRow frame = {
            .file = profile_intern_text(profile, source->file),
            .line = source->line,
            .inlined_into = id,
        };
        // A symbol is the fuller name: debug info lacks the namespaces of local functions.
        if (i == 0 && (!(named.flags & FRAME_UNNAMED) || !source->function)) {
            frame.function = named.function;
            frame.flags = named.flags;
        } else {
            frame.function =
                profile_intern_text(profile, source->function ? source->function : "[inlined]");
        }
        id = profile_intern(profile, TABLE_FRAMES, &frame);
    }
    profile_name_location(profile, question->location, id);
}

static size_t fill_batch(Symboliser *symboliser, Detail detail) {
    const Profile *profile = symboliser->profile;
    Pass *pass = &symboliser->passes[detail];
    uint32_t last = detail == DETAIL_NAMES ? profile_count(profile, TABLE_LOCATIONS) - 1
                                           : symboliser->passes[DETAIL_NAMES].done;
    size_t count = MIN_OF(last - pass->done, BATCH_SIZE);
    for (uint32_t i = 0; i < count; i++) {
        const LocationRow *location = profile_location(profile, pass->done + 1 + i);
        pass->batch[i] = (Question){
            .location = pass->done + 1 + i,
            .binary = symboliser_binary(symboliser, location->module),
            .address = location->address,
            .symbol.start = location->address,
        };
    }
    return count;
}

bool symboliser_work(Symboliser *symboliser, Detail detail, Mutex *lock) {
    Pass *pass = &symboliser->passes[detail];
    size_t count = fill_batch(symboliser, detail);
    if (count == 0)
        return false;

    if (lock)
        mutex_unlock(lock);
    pass->frames.count = 0;
    for (size_t i = 0; i < count; i++)
        if (pass->batch[i].binary)
            (detail == DETAIL_NAMES ? ask_for_name : ask_for_lines)(pass, &pass->batch[i]);
    if (lock)
        mutex_lock(lock);

    for (size_t i = 0; i < count; i++) {
        if (detail == DETAIL_NAMES)
            apply_name(symboliser->profile, &pass->batch[i]);
        else
            apply_lines(symboliser->profile, pass, &pass->batch[i]);
    }
    pass->done += (uint32_t)count;
    symboliser->profile->failed |= pass->failed;
    return true;
}

void symboliser_finish(Symboliser *symboliser) {
    for (int detail = 0; detail < DETAIL_COUNT; detail++)
        while (symboliser_work(symboliser, (Detail)detail, NULL))
            continue;
}

static Binary *find_binary(const Profile *profile, const ModuleRow *module,
                           SymbolDirectories directories) {
    DebugSearch search = {.path = profile_text(profile, module->path), .directories = directories};
    const char *build_id = profile_text(profile, module->build_id);
    bool is_of_linux = search.path[0] == '/' || search.path[0] == '[';
    return is_of_linux
               ? elf_binary_find(build_id, &search)
               : pe_binary_find((PeIdentity){build_id, profile_text(profile, module->pdb_name), 0},
                                &search);
}

// For each module; NULL when memory runs out.
static bool *find_modules_with_lines(const Profile *profile) {
    bool *has_lines = calloc(profile_count(profile, TABLE_MODULES), sizeof *has_lines);
    for (uint32_t id = 1; has_lines && id < profile_count(profile, TABLE_LOCATIONS); id++) {
        const LocationRow *location = profile_location(profile, id);
        has_lines[location->module] |= profile_frame(profile, location->frame)->line != 0;
    }
    return has_lines;
}

Error *symboliser_improve(Profile *profile, SymbolDirectories directories) {
    Symboliser *symboliser;
    TRY(symboliser_create(profile, &symboliser));
    bool *has_lines = find_modules_with_lines(profile);
    profile->failed |= !has_lines;
    for (uint32_t id = 1; has_lines && id < profile_count(profile, TABLE_MODULES); id++) {
        const ModuleRow *module = profile_module(profile, id);
        if (module->kind != MODULE_NATIVE || !module->build_id)
            continue;
        SymbolDirectories places = directories;
        if (has_lines[id]) // a download would add nothing
            places.servers = NULL;
        Binary *binary = find_binary(profile, module, places);
        symboliser_attach(symboliser, id, binary);
        binary_release(binary);
    }
    free(has_lines);
    symboliser_finish(symboliser);
    symboliser_destroy(symboliser);
    return profile_check(profile);
}
