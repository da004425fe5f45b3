// The facts about this machine and this process that decide what can be recorded. All of them are
// observed; what follows from them is in causes.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MACHINE_UNKNOWN INT64_MIN

typedef enum {
    HYPERVISOR_NONE, // none was seen
    HYPERVISOR_OTHER,
    HYPERVISOR_KVM,
    HYPERVISOR_HYPER_V,
    HYPERVISOR_WSL2,
    HYPERVISOR_DOCKER_DESKTOP,
    HYPERVISOR_VMWARE,
} Hypervisor;

typedef struct {
    char kernel[160];
    Hypervisor hypervisor;
    const char *container; // the runtime that we are inside, or NULL
    bool has_cpu_pmu;      // the kernel lists a PMU for the processor

    uint32_t uid;
    bool seccomp_filter;
    bool can_perfmon; // CAP_PERFMON or CAP_SYS_ADMIN
    bool can_ptrace, can_lock_memory, can_syslog;
    int64_t locked_memory_limit; // bytes; -1 for none

    // Sysctls, or MACHINE_UNKNOWN.
    int64_t paranoid, kptr_restrict, ptrace_scope, nmi_watchdog, max_sample_rate;
    char vtune_modules[128]; // those that are loaded, separated by spaces
} Machine;

// `root` is put in front of each path: "" for the real machine.
void machine_observe(Machine *machine, const char *root);

// Nanoseconds that all CPUs together have not been idle since the boot.
uint64_t machine_busy_time(void);

const char *hypervisor_name(Hypervisor hypervisor);
