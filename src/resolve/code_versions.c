#include "resolve/code_versions.h"

#include "base/sorted.h"
#include "base/text.h"

#include <stdlib.h>

typedef struct {
    uint64_t start, end;
    uint64_t reach; // the highest end of this version and those that are sorted before it
    uint64_t from, until;
    uint32_t serial, name;
    ManagedBody managed;
    bool il_is_rewritten, borrows_frame;
} CodeVersion;

struct CodeVersions {
    VECTOR(CodeVersion) all;
    bool is_sorted;
};

void code_set_deinit(CodeSet *set) {
    size_t position = 0;
    for (CodeVersions *versions; (versions = map_next(&set->by_pid, &position));) {
        free(versions->all.items);
        free(versions);
    }
    map_deinit(&set->by_pid);
    string_table_deinit(&set->names);
    arena_deinit(&set->il_maps);
    assembly_set_deinit(&set->assemblies);
    free(set->by_location.items);
}

static CodeVersions *versions_of(CodeSet *set, uint32_t pid) {
    CodeVersions *versions = map_get(&set->by_pid, pid);
    if (versions)
        return versions;
    versions = calloc(1, sizeof *versions);
    if (versions && map_put(&set->by_pid, pid, versions))
        return versions;
    free(versions);
    return NULL;
}

bool code_set_add(CodeSet *set, const CodeEvent *event) {
    if (event->size > UINT32_MAX || event->start + event->size <= event->start)
        return true;
    CodeVersions *versions = versions_of(set, event->pid);
    CodeVersion version = {
        .start = event->start,
        .end = event->start + event->size,
        .from = event->from,
        .until = event->until,
        .serial = (uint32_t)++set->generation,
        .name = string_table_intern(&set->names, *event->name ? event->name : "[unnamed method]"),
        .il_is_rewritten = event->il_is_rewritten,
        .borrows_frame = event->borrows_frame,
    };
    if (!versions || set->names.failed ||
        !managed_body_init(&version.managed, event, &set->assemblies, &set->il_maps))
        return false;
    versions->is_sorted = false;
    return VECTOR_PUSH(&versions->all, version);
}

void code_set_enter(CodeSet *set, AddressSpace *space, uint32_t pid, uint64_t time,
                    uint64_t *space_versions) {
    bool is_stale = time < space->valid_from || time >= space->valid_until;
    if (space->code_generation != set->generation) {
        space->code_generation = set->generation;
        space->code = map_get(&set->by_pid, pid);
        if (!space->code)
            space->code = map_get(&set->by_pid, PID_ANY);
        is_stale = true;
    }
    if (is_stale && space->code) {
        space->version = ++*space_versions;
        space->valid_from = 0;
        space->valid_until = UINT64_MAX;
    }
    set->time = time;
    set->valid_from = space->valid_from;
    set->valid_until = space->valid_until;
}

void code_set_leave(const CodeSet *set, AddressSpace *space) {
    space->valid_from = set->valid_from;
    space->valid_until = set->valid_until;
}

static bool sort_versions(CodeVersions *versions) {
    versions->is_sorted = VECTOR_SORT(&versions->all);
    uint64_t reach = 0;
    for (size_t i = 0; i < versions->all.count; i++)
        versions->all.items[i].reach = reach = MAX_OF(reach, versions->all.items[i].end);
    return versions->is_sorted;
}

static void note_change_at(CodeSet *set, uint64_t time) {
    if (time <= set->time)
        set->valid_from = MAX_OF(set->valid_from, time);
    else
        set->valid_until = MIN_OF(set->valid_until, time);
}

// Not every freed body is announced, so the newer one wins; of two as old, the one nested inside.
static bool outranks(const CodeVersion *a, const CodeVersion *b) {
    if (a->from != b->from)
        return a->from > b->from;
    return a->end - a->start < b->end - b->start;
}

static CodeVersion *find_version(CodeSet *set, CodeVersions *versions, uint64_t address) {
    CodeVersion *best = NULL;
    for (size_t i = VECTOR_COUNT_UP_TO(&versions->all, address);
         i-- > 0 && versions->all.items[i].reach > address;) {
        CodeVersion *version = &versions->all.items[i];
        if (address >= version->end)
            continue;
        note_change_at(set, version->from);
        note_change_at(set, version->until);
        if (version->from <= set->time && set->time < version->until &&
            (!best || outranks(version, best)))
            best = version;
    }
    return best;
}

static uint32_t module_of(Profile *profile, const CodeVersion *version) {
    const Assembly *assembly = version->managed.assembly;
    ModuleRow row = {.kind = MODULE_JIT};
    row.name = profile_intern_text(profile, assembly ? assembly->name : "[jit]");
    row.path = profile_intern_text(profile, assembly ? assembly->path : NULL);
    row.build_id = profile_intern_text(profile, assembly ? assembly->pdb_key : NULL);
    row.pdb_name =
        profile_intern_text(profile, assembly ? text_windows_base_name(assembly->pdb_name) : NULL);
    return profile_intern(profile, TABLE_MODULES, &row);
}

uint32_t code_set_locate(CodeSet *set, CodeVersions *versions, uint64_t address, Profile *profile,
                         SymbolDirectories directories) {
    profile->failed |= !versions->is_sorted && !sort_versions(versions);
    CodeVersion *version = find_version(set, versions, address);
    if (!version)
        return 0;
    set->located++;
    // The address itself would not tell apart the bodies that share it.
    uint32_t offset = (uint32_t)(address - version->start);
    LocationRow row = {(uint64_t)version->serial << 32 | offset, module_of(profile, version), 0};
    uint32_t location = profile_intern(profile, TABLE_LOCATIONS, &row);
    if (profile_location(profile, location)->frame)
        return location;

    FrameRow frame = {
        .function = profile_intern_text(profile, string_table_text(&set->names, version->name))};
    Buffer file = {0};
    frame.line = managed_body_line(&version->managed, offset, directories, &file);
    if (frame.line) {
        frame.file = profile_intern_text(profile, buffer_text(&file));
        frame.flags = version->il_is_rewritten ? FRAME_LINE_UNCERTAIN : 0;
    }
    profile_name_location(profile, location, profile_intern(profile, TABLE_FRAMES, &frame));
    if (!file.failed && VECTOR_EXTEND(&set->by_location, (size_t)location + 1))
        set->by_location.items[location] =
            (CompiledLocation){version->name, version->borrows_frame};
    else
        profile->failed = true;
    buffer_deinit(&file);
    return location;
}

size_t code_set_merge_borrowed(const CodeSet *set, uint32_t *locations, size_t count) {
    size_t kept = 0;
    CompiledLocation callee = {0};
    for (size_t i = 0; i < count; i++) {
        CompiledLocation here = {0};
        if (locations[i] < set->by_location.count)
            here = set->by_location.items[locations[i]];
        if (!callee.borrows_frame || here.borrows_frame || here.name != callee.name)
            locations[kept++] = locations[i];
        callee = here;
    }
    return kept;
}
