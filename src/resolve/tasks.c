#include "resolve/tasks.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>

#define UNKNOWN_NAME "[unknown]"
// A thread can still be sampled for a moment after its end is announced.
#define AFTERLIFE (500 * MILLISECOND)

static void set_name(char *name, const char *text) {
    size_t length = strnlen(text, TASK_NAME_SIZE - 1);
    memmove(name, text, length);
    name[length] = '\0';
}

static Container *container_create(const ContainerInfo *info) {
    const char *texts[] = {info->name, info->id, info->runtime, info->image, info->pod};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += texts[i] ? strlen(texts[i]) + 1 : 0;
    Container *container = malloc(sizeof *container + size);
    if (!container)
        return NULL;
    char *next = container->texts;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t length = texts[i] ? strlen(texts[i]) + 1 : 0;
        if (texts[i])
            texts[i] = memcpy(next, texts[i], length);
        next += length;
    }
    container->info = (ContainerInfo){texts[0], texts[1], texts[2], texts[3], texts[4]};
    container->references = 0;
    return container;
}

static void set_container(Process *process, Container *container) {
    if (container)
        container->references++;
    if (process->container && --process->container->references == 0)
        free(process->container);
    process->container = container;
    process->row = 0;
}

static void task_destroy(TaskSet *set, Task *task) {
    if (!task)
        return;
    Process *process = task->process;
    free(task->last_stack.items);
    free(task);
    if (--process->threads > 0)
        return;
    if (map_get(&set->processes, process->pid) == process)
        map_remove(&set->processes, process->pid);
    set_container(process, NULL);
    address_space_deinit(&process->space);
    free(process);
}

void task_set_deinit(TaskSet *set) {
    size_t position = 0;
    for (Task *task; (task = map_next(&set->threads, &position));)
        task_destroy(set, task);
    map_deinit(&set->threads);
    map_deinit(&set->processes);
    free(set->ended.items);
}

// Takes the place of any thread with that id.
static Task *add_thread(TaskSet *set, Process *process, uint32_t tid, const char *name) {
    Task *replaced = map_get(&set->threads, tid);
    Task *task = calloc(1, sizeof *task);
    if (!task || !map_put(&set->threads, tid, task)) {
        free(task);
        return NULL;
    }
    task->tid = tid;
    task->process = process;
    process->threads++;
    set_name(task->name, name);
    task_destroy(set, replaced);
    return task;
}

static Process *add_process(TaskSet *set, uint32_t pid, const char *name, const Process *original) {
    Process *process = calloc(1, sizeof *process);
    if (!process)
        return NULL;
    process->pid = pid;
    process->space.version = ++set->space_versions;
    set_name(process->name, name);
    if ((original && !address_space_copy(&process->space, &original->space)) ||
        !add_thread(set, process, pid, name)) {
        address_space_deinit(&process->space);
        free(process);
        return NULL;
    }
    return map_put(&set->processes, pid, process) ? process : NULL;
}

bool task_set_start_process(TaskSet *set, const ProcessEvent *event) {
    const Task *parent =
        event->origin == PROCESS_FORKED ? map_get(&set->threads, event->parent_tid) : NULL;
    const char *inherited = parent ? parent->process->name : UNKNOWN_NAME;
    Process *before = event->origin == PROCESS_FORKED ? NULL : map_get(&set->processes, event->pid);
    // Adding the process may end the one that it takes these from.
    Process kept = {.inner_pid = before ? before->inner_pid : 0};
    if (parent || before)
        set_container(&kept, (parent ? parent->process : before)->container);
    Process *process = add_process(set, event->pid, event->name ? event->name : inherited,
                                   parent ? parent->process : NULL);
    if (process) {
        process->loading = event->origin == PROCESS_EXECUTED;
        process->inner_pid = kept.inner_pid;
        set_container(process, kept.container);
    }
    set_container(&kept, NULL);
    return process != NULL;
}

bool task_set_contain(TaskSet *set, const ContainerEvent *event) {
    Process *process = task_set_process(set, event->pid);
    Container *container = process && event->container ? container_create(event->container) : NULL;
    if (!process || (event->container && !container))
        return false;
    set_container(process, container);
    process->inner_pid = event->inner_pid;
    return true;
}

Process *task_set_process(TaskSet *set, uint32_t pid) {
    Process *process = map_get(&set->processes, pid);
    return process ? process : add_process(set, pid, UNKNOWN_NAME, NULL);
}

Task *task_set_thread(TaskSet *set, uint32_t pid, uint32_t tid) {
    Task *task = map_get(&set->threads, tid);
    if (task && task->process->pid == pid)
        return task;
    Process *process = task_set_process(set, pid);
    return process ? add_thread(set, process, tid, process->name) : NULL;
}

bool task_set_name_thread(TaskSet *set, const ThreadEvent *event) {
    Task *task = task_set_thread(set, event->pid, event->tid);
    // Its process may have been announced afresh, or both ids may be in use again.
    Process *current = map_get(&set->processes, event->pid);
    if (task && current && task->process != current) {
        Wait wait = task->wait;
        task = add_thread(set, current, event->tid, current->name);
        if (task)
            task->wait = wait;
    }
    if (!task)
        return false;
    const Task *parent = map_get(&set->threads, event->parent_tid);
    if (event->name || parent)
        set_name(task->name, event->name ? event->name : parent->name);
    task->row = 0;
    task->ended_at = 0;
    return true;
}

static void bury(TaskSet *set, uint64_t time) {
    size_t kept = 0;
    for (size_t i = 0; i < set->ended.count; i++) {
        uint32_t tid = set->ended.items[i];
        const Task *task = map_get(&set->threads, tid);
        if (!task || !task->ended_at) // its id is in use again
            continue;
        if (task->ended_at + AFTERLIFE <= time)
            task_destroy(set, map_remove(&set->threads, tid));
        else
            set->ended.items[kept++] = tid;
    }
    set->ended.count = kept;
    set->next_burial = time + AFTERLIFE;
}

bool task_set_end_thread(TaskSet *set, uint32_t tid, uint64_t time) {
    if (time >= set->next_burial)
        bury(set, time);
    Task *task = map_get(&set->threads, tid);
    if (!task)
        return true;
    task->ended_at = MAX_OF(time, 1);
    return VECTOR_PUSH(&set->ended, tid);
}
