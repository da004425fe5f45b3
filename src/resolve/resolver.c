#include "resolve/resolver.h"

#include "resolve/tasks.h"
#include "resolve/unwind.h"

#include <stdlib.h>

struct Resolver {
    Profile *profile;
    ModuleSet modules;
    TaskSet tasks;
    AddressSpace kernel;
    LocationList frames; // of the sample in hand, innermost first
    const SampleSource *source;
    uint32_t source_row;
    CodeCache code;
};

Error *resolver_create(Profile *profile, Symboliser *symboliser, SymbolDirectories directories,
                       Resolver **resolver) {
    Resolver *created = calloc(1, sizeof *created);
    if (!created)
        return error_no_memory();
    created->modules.directories = directories;
    created->kernel.version = ++created->tasks.space_versions;
    created->code.modules = &created->modules;
    created->profile = created->code.profile = profile;
    created->code.symboliser = symboliser;
    *resolver = created;
    return NULL;
}

void resolver_destroy(Resolver *resolver) {
    if (!resolver)
        return;
    task_set_deinit(&resolver->tasks);
    address_space_deinit(&resolver->kernel);
    module_set_deinit(&resolver->modules);
    code_cache_deinit(&resolver->code);
    free(resolver->frames.items);
    free(resolver);
}

void resolver_switch(Resolver *resolver, Profile *profile, Symboliser *symboliser) {
    resolver->profile = resolver->code.profile = profile;
    resolver->code.symboliser = symboliser;

    // Every id that was kept for speed belongs to the old profile.
    resolver->source = NULL;
    resolver->code.rules.count = 0;
    memset(resolver->code.points, 0, sizeof resolver->code.points);
    size_t position = 0;
    for (Module *module; (module = map_next(&resolver->modules.by_key, &position));)
        module->row = 0;
    position = 0;
    for (Task *task; (task = map_next(&resolver->tasks.threads, &position));) {
        task->row = task->context = 0;
        task->last_stack.count = 0;
    }
}

static bool add_mapping(Resolver *resolver, const MappingEvent *event) {
    AddressSpace *space = &resolver->kernel;
    if (event->pid != PID_KERNEL) {
        Process *process = task_set_process(&resolver->tasks, event->pid);
        if (!process)
            return false;
        space = &process->space;
    }
    Mapping mapping = {
        .start = event->start,
        .end = event->start + event->size,
        .file_offset = event->kind == MAPPING_FILE ? event->file_offset : event->start,
        .module = module_set_get(&resolver->modules, event),
    };
    return mapping.module && address_space_map(space, mapping, &resolver->tasks.space_versions);
}

static void add_frame(Resolver *resolver, uint32_t location) {
    resolver->profile->failed |= !VECTOR_PUSH(&resolver->frames, location);
}

static void add_kernel_frames(Resolver *resolver, const SampleEvent *sample) {
    for (size_t i = 0; i < sample->kernel_frame_count; i++) {
        uint64_t address = sample->kernel_frames[i] - (i > 0);
        const CodePoint *point = code_cache_find(&resolver->code, &resolver->kernel, address, NULL);
        if (point)
            add_frame(resolver, point->location);
    }
    if (sample->in_kernel && resolver->frames.count == 0)
        add_frame(resolver, profile_marker_location(resolver->profile, MARKER_KERNEL));
}

static bool has_user_half(Process *process, const SampleEvent *sample) {
    if (!sample->registers)
        return false;
    if (process->loading)
        process->loading =
            sample->in_kernel && !address_space_find(&process->space, sample->registers->pc);
    return !process->loading;
}

static void collect_frames(Resolver *resolver, Process *process, const SampleEvent *sample) {
    resolver->frames.count = 0;
    add_kernel_frames(resolver, sample);
    Marker cut = MARKER_NO_STACK;
    bool whole = has_user_half(process, sample)
                     ? unwind(&resolver->code, &process->space, sample, &resolver->frames, &cut)
                     : sample->in_kernel;
    if (!whole)
        add_frame(resolver, profile_marker_location(resolver->profile, cut));
}

// Only the frames that differ from the thread's last stack need the hash table.
static uint32_t intern_stack(Resolver *resolver, Task *task) {
    const uint32_t *frames = resolver->frames.items;
    size_t count = resolver->frames.count;
    if (!VECTOR_RESERVE(&task->last_stack, count)) {
        resolver->profile->failed = true;
        return 0;
    }
    StackStep *steps = task->last_stack.items;
    size_t depth = 0;
    size_t comparable = MIN_OF(count, task->last_stack.count);
    while (depth < comparable && steps[depth].location == frames[count - 1 - depth])
        depth++;
    uint32_t stack = depth ? steps[depth - 1].stack : 0;
    for (; depth < count; depth++) {
        StackRow row = {stack, frames[count - 1 - depth]};
        stack = profile_intern(resolver->profile, TABLE_STACKS, &row);
        steps[depth] = (StackStep){row.location, stack};
    }
    task->last_stack.count = count;
    return stack;
}

static uint32_t intern_thread(Profile *profile, const Task *task) {
    ProcessRow process = {
        .pid = task->process->pid,
        .name = profile_intern_text(profile, task->process->name),
    };
    ThreadRow thread = {
        .tid = task->tid,
        .name = profile_intern_text(profile, task->name),
        .process = profile_intern(profile, TABLE_PROCESSES, &process),
    };
    return profile_intern(profile, TABLE_THREADS, &thread);
}

static uint32_t intern_context(Resolver *resolver, Task *task, const SampleEvent *sample) {
    Profile *profile = resolver->profile;
    if (sample->source != resolver->source) {
        const SampleSource *source = sample->source;
        SourceRow row = {source->interval, profile_intern_text(profile, source->name),
                         source->unit};
        resolver->source = source;
        resolver->source_row = profile_intern(profile, TABLE_SOURCES, &row);
    }
    if (!task->row)
        task->row = intern_thread(profile, task);
    ContextRow context = {task->row, resolver->source_row, sample->cpu, sample->state};
    if (memcmp(&context, profile_context(profile, task->context), sizeof context) != 0)
        task->context = profile_intern(profile, TABLE_CONTEXTS, &context);
    return task->context;
}

static bool add_sample(Resolver *resolver, uint64_t time, const SampleEvent *sample) {
    Task *task = task_set_thread(&resolver->tasks, sample->pid, sample->tid);
    if (!task)
        return false;
    collect_frames(resolver, task->process, sample);
    uint32_t stack = intern_stack(resolver, task);
    uint32_t context = intern_context(resolver, task, sample);
    if (stack && context)
        profile_add_sample(resolver->profile, time, sample->weight, stack, context);
    return true;
}

// False when memory runs out.
static bool apply(Resolver *resolver, const Event *event) {
    switch (event->kind) {
    case EVENT_SAMPLE:
        return add_sample(resolver, event->time, &event->sample);
    case EVENT_PROCESS:
        return task_set_start_process(&resolver->tasks, &event->process);
    case EVENT_THREAD:
        return task_set_name_thread(&resolver->tasks, &event->thread);
    case EVENT_THREAD_END:
        return task_set_end_thread(&resolver->tasks, event->thread_end.tid, event->time);
    case EVENT_MAPPING:
        return add_mapping(resolver, &event->mapping);
    case EVENT_LOSS:
        resolver->profile->lost_samples += event->loss.samples;
        break;
    case EVENT_NOTE:
        profile_add_note(resolver->profile, event->note.code, "%s", event->note.message);
        break;
    case EVENT_PROPERTY:
        profile_set_property(resolver->profile, event->property.key, event->property.value);
        break;
    case EVENT_TIME:
        break;
    }
    return true;
}

static Error *receive(void *receiver, const Event *event) {
    Resolver *resolver = receiver;
    profile_cover_time(resolver->profile, event->time);
    return apply(resolver, event) ? profile_check(resolver->profile) : error_no_memory();
}

EventSink resolver_sink(Resolver *resolver) {
    return (EventSink){receive, resolver};
}
