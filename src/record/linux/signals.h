// Takes the signals that a recorder reacts to through a descriptor, so that none interrupts it.
#pragma once

#include "base/error.h"

#include <stdbool.h>

typedef struct {
    int descriptor;
    int stop_signal;    // the last request to stop, or 0
    bool from_terminal; // which sent it to the command as well
    bool child_changed;
    bool flush_requested; // by SIGUSR1
} Signals;

Error *signals_init(Signals *signals);
void signals_deinit(Signals *signals);

// Adds what has arrived to the members above.
void signals_read(Signals *signals);
