#include "record/linux/ptrace/ptrace_engine.h"

Error *ptrace_engine_open(const EngineSetup *setup, Engine **engine) {
    (void)setup;
    (void)engine;
    return error_create("no ptrace");
}
