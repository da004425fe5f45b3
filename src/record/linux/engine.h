// A way to take samples. All calls come on one thread.
#pragma once

#include "diagnose/linux/causes.h"
#include "profile/event.h"
#include "record/linux/target.h"

// One name for all engines, so that a recording stays one profile when they change over.
extern const SampleSource CPU_TIME_SOURCE;

// All of it outlives the engine.
typedef struct {
    const RecordOptions *options;
    const Machine *machine;
    Target *target;
    EventSink sink;
} EngineSetup;

typedef struct Engine Engine;

typedef struct {
    // Until now the engine has emitted nothing. A command is released right afterwards.
    Error *(*start)(Engine *engine);
    // Emits what is ready. Called when the descriptor is readable, on SIGCHLD, and ten times a
    // second.
    Error *(*collect)(Engine *engine);
    // Emits the rest and lets go of the targets. Gives the CPU time that they used.
    Error *(*stop)(Engine *engine, uint64_t *cpu_time);
    void (*destroy)(Engine *engine);
} EngineKind;

// The first member of each engine's own struct.
struct Engine {
    const EngineKind *kind;
    const char *name;
    int descriptor;
    uint64_t longest_sleep; // between two collections, if it needs them more often; else 0
    bool sees_kernel_time;  // its samples of CPU time add up to all that was used
    bool has_own_clock;     // its times are not CLOCK_MONOTONIC
    bool reaps_children;    // it waits for all children, and tells the target's Child
};

// Each message is the text given, then the likely cause and the remedy.
NEVER_NULL Error *refusal_error(const Machine *machine, Refusal refusal, int code,
                                const char *format, ...) PRINTF_LIKE(4, 5);
// Emits the message of `reason`, which it consumes, as a note.
Error *engine_note(const EngineSetup *setup, const char *note_code, Error *reason);
