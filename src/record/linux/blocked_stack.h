// The stack of a blocked thread, read without waking it and without privileges.
//
// /proc gives only its pc and stack pointer. A walk therefore ends early at a function that needs
// a frame pointer which no callee has saved.
#pragma once

#include "record/linux/process_watch.h"

typedef struct {
    Registers registers;
    Buffer copy;
} BlockedStack;

// Makes `event` the stop of the thread; it points into `stack`. False if the thread is running or
// out of reach.
bool blocked_stack_read(BlockedStack *stack, TaskId thread, Event *event);
