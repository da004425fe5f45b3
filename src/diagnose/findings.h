// What a check of the machine found. What was seen is kept apart from what is concluded.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

#include <stdint.h>

// In a message, these stand between the observation, its likely cause and the remedy.
#define BEFORE_CAUSE " Likely cause: "
#define BEFORE_REMEDY " Remedy: "

typedef struct {
    const char *topic;
    bool is_problem;
    const char *observed;
    const char *inferred, *remedy; // may be NULL
} Finding;

typedef struct {
    Finding finding; // its topic is the engine's name
    uint64_t samples;
} EngineFinding;

// A process that has the machine's counters, or other events, open.
typedef struct {
    uint32_t pid;
    uint32_t events;
    char command[120];
} Holder;

// Zeroed, it is empty. Running out of memory is sticky.
typedef struct {
    VECTOR(EngineFinding) engines;
    VECTOR(Finding) facts;
    VECTOR(Holder) holders;
    Arena texts;
    bool failed;
} Findings;

void findings_deinit(Findings *findings);

// Makes a finding of a message, split at BEFORE_CAUSE and BEFORE_REMEDY. The texts are copied.
Finding findings_split(Findings *findings, const char *topic, bool is_problem, const char *message);
// Adds such a message to the facts.
void findings_add(Findings *findings, const char *topic, bool is_problem, const char *format, ...)
    PRINTF_LIKE(4, 5);
