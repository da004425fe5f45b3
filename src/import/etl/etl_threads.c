#include "import/etl/etl_threads.h"

#include "base/clock.h"
#include "import/etl/etl_record.h"

#include <stdlib.h>

enum {
    SYSTEM_PID = 4,
    DEEPEST_STACK = 192, // where Windows stops
    STEPS_SEARCHED = 64, // for the owner of a stack
    MOST_HELD = 1 << 20,
};

// A thread is still sampled for a moment after its end.
#define AFTERLIFE (50 * MILLISECOND)

void etl_threads_deinit(EtlThreads *threads) {
    size_t position = 0;
    for (EtlThread *thread; (thread = map_next(&threads->by_id, &position));) {
        free(thread->steps.items);
        free(thread->frames.items);
        free(thread);
    }
    map_deinit(&threads->by_id);
    free(threads->ended.items);
    free(threads->kernel.items);
    free(threads->user.items);
}

EtlThread *etl_threads_get(EtlThreads *threads, uint32_t tid, uint32_t cpu) {
    uint64_t id = tid ? tid : (uint64_t)cpu << 32;
    EtlThread *thread = map_get(&threads->by_id, id);
    if (thread)
        return thread;
    thread = malloc(sizeof *thread);
    if (!thread || !map_put(&threads->by_id, id, thread)) {
        free(thread);
        return NULL;
    }
    *thread = (EtlThread){.pid = tid ? ETL_UNKNOWN_PID : 0, .tid = tid};
    return thread;
}

static bool has_user_mode(const EtlThread *thread) {
    return thread->pid != 0 && thread->pid != SYSTEM_PID;
}

static bool reaches_root(const EtlThreads *threads, const uint64_t *frames, size_t count) {
    for (size_t i = 0; i < threads->root_count; i++)
        if (frames[count - 1] >= threads->roots[i].start &&
            frames[count - 1] < threads->roots[i].end)
            return true;
    return threads->root_count == 0 && count < DEEPEST_STACK;
}

// Both lists of frames have a free slot in front, for the address of the sample.
static void put_in_front(uint64_t **frames, size_t *count, uint64_t address) {
    if (*count == 0 || **frames != address) {
        *--*frames = address;
        ++*count;
    }
}

static Error *emit_stack(EtlThreads *threads, const EtlThread *thread, const EtlStep *step,
                         size_t user_count) {
    size_t kernel_count = step->frame_count;
    if (!VECTOR_RESERVE(&threads->kernel, kernel_count + 1) || !VECTOR_RESERVE(&threads->user, 1))
        return error_no_memory();
    uint64_t *kernel = threads->kernel.items + 1;
    uint64_t *user = threads->user.items + 1;
    if (kernel_count)
        memcpy(kernel, thread->frames.items + step->first_frame, kernel_count * sizeof *kernel);
    bool lacks_callers = user_count == 0 && (kernel_count == 0 || has_user_mode(thread));
    if (step->kind == STEP_SAMPLE && (step->in_kernel || kernel_count))
        put_in_front(&kernel, &kernel_count, step->in_kernel ? step->address : *kernel);
    if (step->kind == STEP_SAMPLE && !step->in_kernel && (kernel_count == 0 || user_count == 0))
        put_in_front(&user, &user_count, step->address);
    SampleEvent sample = {
        .source = step->source,
        .pid = thread->pid,
        .tid = thread->tid,
        .cpu = step->cpu,
        .weight = step->weight,
        .in_kernel = kernel_count > 0,
        .kernel_frames = kernel,
        .kernel_frame_count = kernel_count,
        .user_frames = user,
        .user_frame_count = user_count,
        .frames_are_whole = user_count && !lacks_callers && reaches_root(threads, user, user_count),
        .frames_are_exact = true,
        .lacks_callers = lacks_callers,
        .stack_is_cut = kernel_count + user_count >= DEEPEST_STACK,
        .is_stop = step->kind == STEP_SWITCH,
    };
    return event_emit(threads->sink,
                      &(Event){.kind = EVENT_SAMPLE, .time = step->time, .sample = sample});
}

static Error *emit_step(EtlThreads *threads, const EtlThread *thread, const EtlStep *step,
                        size_t user_count) {
    if (step->kind == STEP_SAMPLE || step->kind == STEP_RUN)
        return emit_stack(threads, thread, step, user_count);
    if (step->frame_count || user_count)
        TRY(emit_stack(threads, thread, step, user_count));
    SwitchEvent change = {step->source, thread->pid, thread->tid,
                          step->cpu,    step->state, step->kind == STEP_WAKEUP};
    return event_emit(threads->sink,
                      &(Event){.kind = EVENT_SWITCH, .time = step->time, .change = change});
}

static bool takes_stack(const EtlStep *step) {
    return step->kind == STEP_SAMPLE || (step->kind == STEP_SWITCH && step->state == STATE_RUNNING);
}

// Emits the first steps. The user half that is in hand goes to those that have a kernel half, and
// to that of `owner_time`. The steps that stay must have no frames.
static Error *release(EtlThreads *threads, EtlThread *thread, size_t count, size_t user_count,
                      uint64_t owner_time) {
    if (count == 0)
        return NULL;
    EtlStep *steps = thread->steps.items;
    for (size_t i = 0; i < count; i++) {
        bool is_owner =
            steps[i].frame_count || (steps[i].time == owner_time && takes_stack(&steps[i]));
        TRY(emit_step(threads, thread, &steps[i], is_owner ? user_count : 0));
    }
    thread->steps.count -= count;
    memmove(steps, steps + count, thread->steps.count * sizeof *steps);
    threads->held -= count + thread->frames.count;
    thread->frames.count = 0;
    if (thread->steps.count == 0 && thread->steps.capacity > 2 * STEPS_SEARCHED) {
        free(thread->steps.items);
        free(thread->frames.items);
        *thread = (EtlThread){.pid = thread->pid, .tid = thread->tid, .ended_at = thread->ended_at};
    }
    return NULL;
}

static Error *release_all(EtlThreads *threads, EtlThread *thread) {
    return release(threads, thread, thread->steps.count, 0, 0);
}

Error *etl_threads_start(EtlThreads *threads, uint32_t pid, uint32_t tid) {
    EtlThread *thread = etl_threads_get(threads, tid, 0);
    if (!thread)
        return error_no_memory();
    TRY(release_all(threads, thread));
    thread->pid = tid ? pid : 0;
    thread->ended_at = 0;
    return NULL;
}

Error *etl_threads_end(EtlThreads *threads, uint32_t tid, uint64_t time) {
    EtlThread *thread = etl_threads_get(threads, tid, 0);
    if (!thread || !VECTOR_PUSH(&threads->ended, thread))
        return error_no_memory();
    thread->ended_at = time;
    if (threads->ended.items[0]->ended_at + 2 * AFTERLIFE < time) {
        size_t kept = 0;
        for (size_t i = 0; i < threads->ended.count; i++) {
            EtlThread *ended = threads->ended.items[i];
            if (ended->ended_at + AFTERLIFE >= time)
                threads->ended.items[kept++] = ended;
            else if (ended->ended_at)
                TRY(release_all(threads, ended));
        }
        threads->ended.count = kept;
    }
    return release_all(threads, thread);
}

Error *etl_threads_add_step(EtlThreads *threads, EtlThread *thread, EtlStep step) {
    if (!threads->expects_stacks)
        return emit_step(threads, thread, &step, 0);
    if (threads->held > MOST_HELD)
        TRY(etl_threads_finish(threads));
    if (thread->frames.count == 0 && thread->steps.count >= STEPS_SEARCHED)
        TRY(release(threads, thread, STEPS_SEARCHED / 2, 0, 0));
    threads->held++;
    return VECTOR_PUSH(&thread->steps, step) ? NULL : error_no_memory();
}

// A sample and a switch can happen in one tick. Then they take their halves in turn.
static EtlStep *find_owner(EtlThread *thread, uint64_t time) {
    EtlStep *owner = NULL;
    size_t first = thread->steps.count - MIN_OF(thread->steps.count, STEPS_SEARCHED);
    for (size_t i = thread->steps.count; i-- > first && thread->steps.items[i].time >= time;) {
        EtlStep *step = &thread->steps.items[i];
        if (step->time == time && step->frame_count == 0 && takes_stack(step))
            owner = step;
    }
    return owner;
}

// One more than the index of the last step that has a kernel half, or is no later than `time`.
static size_t count_settled(const EtlThread *thread, uint64_t time) {
    size_t count = thread->steps.count;
    while (count && thread->steps.items[count - 1].time > time &&
           thread->steps.items[count - 1].frame_count == 0)
        count--;
    return count;
}

Error *etl_threads_add_stack(EtlThreads *threads, EtlThread *thread, uint64_t time, Bytes frames,
                             size_t pointer_size) {
    size_t count = frames.size / pointer_size;
    if (thread->steps.count == 0 || count == 0)
        return NULL;
    if (!VECTOR_RESERVE(&threads->user, count + 1))
        return error_no_memory();
    uint64_t *all = threads->user.items + 1;
    Cursor cursor = cursor_over(frames);
    for (size_t i = 0; i < count; i++)
        all[i] = pointer_size == 8 ? cursor_u64(&cursor) : cursor_u32(&cursor);
    // A user half can hold junk that looks like the kernel's, but does not start with it.
    size_t kernel_count = 0;
    while (kernel_count < count && etl_is_kernel_address(all[kernel_count], pointer_size))
        kernel_count++;

    EtlStep *owner = kernel_count ? find_owner(thread, time) : NULL;
    if (owner) {
        if (!VECTOR_RESERVE(&thread->frames, thread->frames.count + kernel_count))
            return error_no_memory();
        owner->first_frame = (uint32_t)thread->frames.count;
        owner->frame_count = (uint16_t)kernel_count;
        memcpy(thread->frames.items + owner->first_frame, all, kernel_count * sizeof *all);
        thread->frames.count += kernel_count;
        threads->held += kernel_count;
    }
    size_t user_count = count - kernel_count;
    if (user_count == 0 && has_user_mode(thread) && !thread->ended_at)
        return NULL;
    memmove(all, all + kernel_count, user_count * sizeof *all);
    return release(threads, thread, count_settled(thread, time), user_count, time);
}

Error *etl_threads_finish(EtlThreads *threads) {
    size_t position = 0;
    for (EtlThread *thread; (thread = map_next(&threads->by_id, &position));)
        TRY(release_all(threads, thread));
    return NULL;
}
