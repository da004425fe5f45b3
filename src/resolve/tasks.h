// The processes and threads that exist at the present moment of the event stream.
#pragma once

#include "resolve/address_space.h"

enum {
    TASK_NAME_SIZE = 128
};

typedef struct {
    uint32_t pid;
    size_t threads;
    AddressSpace space;
    bool loading; // it is in exec, and its registers are still those of the old program
    char name[TASK_NAME_SIZE];
} Process;

typedef struct {
    uint32_t location, stack;
} StackStep;

typedef struct {
    uint32_t tid;
    Process *process;
    uint64_t ended_at; // 0 while it lives
    char name[TASK_NAME_SIZE];

    // Ids in the profile, kept because the next sample is much like the last.
    uint32_t row; // 0 until it is sampled under this name
    uint32_t context;
    VECTOR(StackStep) last_stack; // outermost first
} Task;

typedef struct {
    Map processes, threads; // by pid and tid
    VECTOR(uint32_t) ended;
    uint64_t next_burial;
    uint64_t space_versions;
} TaskSet;

void task_set_deinit(TaskSet *set);

// All give NULL or false when memory runs out.
bool task_set_start_process(TaskSet *set, const ProcessEvent *event);
bool task_set_name_thread(TaskSet *set, const ThreadEvent *event);
bool task_set_end_thread(TaskSet *set, uint32_t tid, uint64_t time);

// These make up a process or thread whose start was not seen.
Process *task_set_process(TaskSet *set, uint32_t pid);
Task *task_set_thread(TaskSet *set, uint32_t pid, uint32_t tid);
