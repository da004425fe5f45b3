// From a refusal and the facts of the machine to the likely cause and the remedy.
#pragma once

#include "base/buffer.h"
#include "diagnose/linux/machine.h"

typedef enum {
    REFUSED_PERF,          // any perf event at all
    REFUSED_COUNTER,       // a hardware event
    REFUSED_SAMPLES,       // a hardware event opened, and then yielded nothing
    REFUSED_KERNEL,        // samples in kernel mode
    REFUSED_KERNEL_NAMES,  // /proc/kallsyms
    REFUSED_CPU_WIDE,      // events on a CPU or a cgroup
    REFUSED_OTHER_PROCESS, // events on a process that we did not start
    REFUSED_TRACEPOINTS,
    REFUSED_LOCKED_MEMORY,
    REFUSED_RATE,
    REFUSED_NEW_FEATURE,
    REFUSED_PTRACE,
} Refusal;

typedef struct {
    Buffer cause, remedy; // whole sentences
} Diagnosis;

// `code` is the errno, or 0 if there was none.
Diagnosis diagnose(const Machine *machine, Refusal refusal, int code);
void diagnosis_deinit(Diagnosis *diagnosis);

// Appends " Likely cause: ... Remedy: ...".
void diagnosis_append(const Machine *machine, Refusal refusal, int code, Buffer *out);

// "EPERM", and so on.
const char *errno_name(int code);
