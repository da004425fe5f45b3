// What every source, live or file, tells the rest of the program, in time order.
//
// Times are nanoseconds on the source's clock. Pointers are valid during the call only; whoever
// keeps a File or a Root retains it.
#pragma once

#include "base/architecture.h"
#include "base/root.h"
#include "profile/profile.h"

#define PID_KERNEL UINT32_MAX // owns the mappings that every process shares

typedef enum {
    PROCESS_EXISTING, // it was there before; its mappings follow
    PROCESS_FORKED,   // it starts as a copy of its parent
    PROCESS_EXECUTED, // it runs a new program, and only its main thread is left
} ProcessOrigin;

// Also announces the main thread, whose tid is the pid.
typedef struct {
    ProcessOrigin origin;
    uint32_t pid;
    uint32_t parent_tid; // the thread that forked it
    const char *name;    // NULL keeps the parent's
} ProcessEvent;

// A thread starts, or takes a new name.
typedef struct {
    uint32_t pid, tid;
    uint32_t parent_tid;
    const char *name; // NULL takes that of `parent_tid`
} ThreadEvent;

typedef struct {
    uint32_t tid;
} ThreadEndEvent;

typedef enum {
    MAPPING_FILE,
    MAPPING_ANONYMOUS,
    MAPPING_RUNNING_KERNEL,
} MappingKind;

// Executable memory. It replaces whatever it overlaps.
typedef struct {
    MappingKind kind;
    uint32_t pid;
    uint64_t start, size, file_offset;
    const char *path;
    File *file; // NULL if it could not be opened
    Root *root; // where its debug files may be
} MappingEvent;

// What samples are taken on. Its address identifies it, so it outlives the events.
typedef struct {
    const char *name;
    WeightUnit unit;
    uint64_t interval; // for UNIT_EVENTS: the time between two samples, or 0 if that is unknown
} SampleSource;

typedef struct {
    const SampleSource *source;
    uint32_t pid, tid;
    uint32_t cpu;
    ThreadState state;
    uint64_t weight;

    bool in_kernel;
    const uint64_t *kernel_frames; // innermost first
    size_t kernel_frame_count;

    const Registers *registers; // of user mode; NULL for a thread that has no user half
    Bytes stack;                // from the stack pointer upwards
    bool stack_is_cut;          // the copy ended for lack of room
} SampleEvent;

typedef struct {
    uint64_t samples;
} LossEvent;

// A fallback, loss or doubt. The message ends with the remedy.
typedef struct {
    const char *code, *message;
} NoteEvent;

// A fact about the whole recording. A later value replaces an earlier one.
typedef struct {
    const char *key, *value;
} PropertyEvent;

typedef enum {
    EVENT_TIME, // only moves the clock
    EVENT_PROCESS,
    EVENT_THREAD,
    EVENT_THREAD_END,
    EVENT_MAPPING,
    EVENT_SAMPLE,
    EVENT_LOSS,
    EVENT_NOTE,
    EVENT_PROPERTY,
} EventKind;

typedef struct {
    EventKind kind;
    uint64_t time; // 0 for what has no time of its own
    union {
        ProcessEvent process;
        ThreadEvent thread;
        ThreadEndEvent thread_end;
        MappingEvent mapping;
        SampleEvent sample;
        LossEvent loss;
        NoteEvent note;
        PropertyEvent property;
    };
} Event;

typedef struct {
    Error *(*receive)(void *receiver, const Event *event);
    void *receiver;
} EventSink;

static inline Error *event_emit(EventSink sink, const Event *event) {
    return sink.receive(sink.receiver, event);
}

Error *event_emit_note(EventSink sink, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);
Error *event_emit_property(EventSink sink, const char *key, const char *value);
