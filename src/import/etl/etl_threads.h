// Joins samples and context switches to their stacks. Those are records of their own, in two
// halves, and the user half is written only when the thread returns from the kernel: once, for all
// that happened meanwhile. So each thread's events wait here, in order, until that comes.
#pragma once

#include "base/map.h"
#include "profile/event.h"

#define ETL_UNKNOWN_PID UINT32_MAX

typedef enum {
    STEP_SAMPLE,
    STEP_SWITCH, // into `state`; the switch to running has the stack of the wait that it ends
    STEP_WAKEUP,
    STEP_RUN, // a spell on a CPU, for a file that has no samples to show it
} EtlStepKind;

typedef struct {
    uint64_t time, weight;
    uint64_t address; // of a sample
    const SampleSource *source;
    uint32_t first_frame; // of its kernel half, in the thread's frames
    uint16_t frame_count;
    uint16_t cpu;
    uint8_t kind, state;
    bool in_kernel;
} EtlStep;

typedef struct {
    uint32_t pid, tid;
    uint64_t ended_at; // 0 while it lives
    VECTOR(EtlStep) steps;
    VECTOR(uint64_t) frames;
} EtlThread;

typedef struct {
    uint64_t start, end;
} EtlRange;

enum {
    ETL_MOST_ROOTS = 8
};

// Start with {.sink = sink}.
typedef struct {
    EventSink sink;
    bool expects_stacks;
    EtlRange roots[ETL_MOST_ROOTS]; // where a whole user stack starts, if that is known
    size_t root_count;
    Map by_id;
    VECTOR(EtlThread *) ended;
    size_t held; // steps and frames, over all threads
    VECTOR(uint64_t) kernel, user;
} EtlThreads;

void etl_threads_deinit(EtlThreads *threads);

// Each CPU has an idle thread, and all of them have tid 0. NULL when memory runs out.
EtlThread *etl_threads_get(EtlThreads *threads, uint32_t tid, uint32_t cpu);

Error *etl_threads_start(EtlThreads *threads, uint32_t pid, uint32_t tid);
Error *etl_threads_end(EtlThreads *threads, uint32_t tid, uint64_t time);

Error *etl_threads_add_step(EtlThreads *threads, EtlThread *thread, EtlStep step);
// One half of the stack of what the thread did at that time, or both; innermost first.
Error *etl_threads_add_stack(EtlThreads *threads, EtlThread *thread, uint64_t time, Bytes frames,
                             size_t pointer_size);

// Emits all that still waits.
Error *etl_threads_finish(EtlThreads *threads);
