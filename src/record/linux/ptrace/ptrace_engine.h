// The `ptrace` engine, for where perf events are forbidden.
//
// A thread is traced only for the moment of a sample. Between samples nothing stands between it and
// its signals, debuggers can attach, setuid programs work, and killing the recorder changes
// nothing.
#pragma once

#include "record/linux/engine.h"

Error *ptrace_engine_open(const EngineSetup *setup, Engine **engine);
