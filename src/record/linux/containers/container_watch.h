// Tells which container a process is in, and what its pid is there.
#pragma once

#include "base/map.h"
#include "profile/event.h"

// A zeroed one is ready for use.
typedef struct {
    Map states; // by a hash of the id
    Buffer text;
} ContainerWatch;

void container_watch_deinit(ContainerWatch *watch);

// Emits a ContainerEvent and updates *contained, unless the process has gone or stays on the host.
Error *container_watch_look(ContainerWatch *watch, EventSink sink, uint32_t pid, bool *contained);
