#include "diagnose/linux/survey.h"

#include "diagnose/linux/causes.h"
#include "diagnose/linux/holders.h"

#include <errno.h>
#include <inttypes.h>

enum {
    COMFORTABLE_LOCKED_MEMORY = 8 << 20
};

static const char *yes_or_no(bool value) {
    return value ? "yes" : "no";
}

// Adds the remedy of the refusal that this fact would lead to.
static void add_with_remedy(Findings *findings, const Machine *machine, const char *topic,
                            Refusal refusal, int code, const char *message) {
    Diagnosis diagnosis = diagnose(machine, refusal, code);
    findings_add(findings, topic, true, "%s" BEFORE_REMEDY "%s", message,
                 buffer_text(&diagnosis.remedy));
    diagnosis_deinit(&diagnosis);
}

static void survey_surroundings(const Machine *machine, Findings *findings) {
    findings_add(findings, "kernel", false, "%s",
                 *machine->kernel ? machine->kernel : "unknown: /proc is not mounted");
    findings_add(findings, "hypervisor", false, "%s", hypervisor_name(machine->hypervisor));
    if (machine->has_cpu_pmu)
        findings_add(findings, "pmu", false, "the kernel lists a PMU for the processor");
    else
        add_with_remedy(
            findings, machine, "pmu", REFUSED_COUNTER, ENOENT,
            "the kernel lists no PMU for the processor" BEFORE_CAUSE
            "there are no hardware counters; CPU time is sampled just as well without.");
    findings_add(findings, "container", false, "%s",
                 machine->container ? machine->container : "none seen");
    if (machine->seccomp_filter)
        findings_add(findings, "seccomp", false,
                     "a filter is in force" BEFORE_CAUSE
                     "it may forbid perf_event_open or ptrace; the engines show which.");
    else
        findings_add(findings, "seccomp", false, "no filter");
    findings_add(findings, "capabilities", false,
                 "uid %" PRIu32 "; PERFMON %s, SYS_PTRACE %s, IPC_LOCK %s, SYSLOG %s", machine->uid,
                 yes_or_no(machine->can_perfmon), yes_or_no(machine->can_ptrace),
                 yes_or_no(machine->can_lock_memory), yes_or_no(machine->can_syslog));
}

static void survey_paranoid(const Machine *machine, Findings *findings) {
    int64_t level = machine->paranoid;
    if (level == MACHINE_UNKNOWN) {
        findings_add(findings, "perf_event_paranoid", true,
                     "absent" BEFORE_CAUSE "this kernel has no perf events.");
        return;
    }
    Buffer message = {0};
    buffer_printf(&message, "%" PRId64, level);
    bool limits_us = !machine->can_perfmon && level > 0;
    if (limits_us)
        buffer_printf(&message, BEFORE_CAUSE "it denies us %s.",
                      level == 1   ? "cgroups and the whole machine"
                      : level == 2 ? "the kernel, cgroups and the whole machine"
                                   : "the kernel, cgroups and the whole machine, and on Debian and "
                                     "Ubuntu all perf events");
    if (limits_us)
        add_with_remedy(findings, machine, "perf_event_paranoid",
                        level == 1 ? REFUSED_CPU_WIDE : REFUSED_KERNEL, EACCES,
                        buffer_text(&message));
    else
        findings_add(findings, "perf_event_paranoid", false, "%s", buffer_text(&message));
    buffer_deinit(&message);
}

// `meaning` is added from the value `matters_from` upwards.
static void survey_sysctl(Findings *findings, const char *name, int64_t value, int64_t matters_from,
                          const char *meaning) {
    if (value == MACHINE_UNKNOWN)
        findings_add(findings, name, false, "absent");
    else
        findings_add(findings, name, false, "%" PRId64 "%s", value,
                     value >= matters_from ? meaning : "");
}

static void survey_limits(const Machine *machine, Findings *findings) {
    survey_paranoid(machine, findings);
    survey_sysctl(findings, "kptr_restrict", machine->kptr_restrict, machine->can_syslog ? 2 : 1,
                  BEFORE_CAUSE
                  "kernel functions cannot be named." BEFORE_REMEDY
                  "run under sudo, with 'sudo sysctl kernel.kptr_restrict=1' if it is 2.");
    survey_sysctl(
        findings, "ptrace_scope", machine->ptrace_scope, machine->can_ptrace ? 3 : 1,
        BEFORE_CAUSE
        "the ptrace engine cannot attach to running processes, nor from 2 up to commands.");
    survey_sysctl(findings, "max_sample_rate", machine->max_sample_rate, INT64_MAX, "");
    survey_sysctl(findings, "nmi_watchdog", machine->nmi_watchdog, 1,
                  BEFORE_CAUSE "it takes one hardware counter." BEFORE_REMEDY
                               "if counters run short, type 'sudo sysctl kernel.nmi_watchdog=0'.");
    int64_t limit = machine->locked_memory_limit;
    if (limit < 0 || machine->can_lock_memory)
        findings_add(findings, "locked_memory", false, "no limit applies");
    else if (limit >= COMFORTABLE_LOCKED_MEMORY)
        findings_add(findings, "locked_memory", false, "%" PRId64 " KiB", limit >> 10);
    else
        findings_add(findings, "locked_memory", true,
                     "%" PRId64 " KiB" BEFORE_CAUSE
                     "buffers are small, so high rates lose samples." BEFORE_REMEDY
                     "raise 'ulimit -l' (containers: --ulimit memlock=-1).",
                     limit >> 10);
}

static void survey_other_profilers(const Machine *machine, Findings *findings) {
    if (*machine->vtune_modules)
        findings_add(
            findings, "vtune_modules", false,
            "%s" BEFORE_CAUSE
            "while VTune collects, they can take the counters without perf knowing." BEFORE_REMEDY
            "if the pmu engine gets no samples, end the collection or run VTune's 'rmmod-sep'.",
            machine->vtune_modules);
    else
        findings_add(findings, "vtune_modules", false, "none loaded");

    Holders holders;
    holders_find(&holders);
    Buffer sentence = {0};
    holders_describe(&holders, &sentence);
    findings_add(
        findings, "perf_holders", false, "%s%s", buffer_text(&sentence),
        holders.found.count ? BEFORE_CAUSE
            "they may hold hardware counters; the kernel does not say which events are theirs."
                            : "");
    for (size_t i = 0; i < holders.found.count; i++)
        findings->failed |= !VECTOR_PUSH(&findings->holders, holders.found.items[i]);
    buffer_deinit(&sentence);
    holders_deinit(&holders);
}

void survey_machine(const Machine *machine, Findings *findings) {
    survey_surroundings(machine, findings);
    survey_limits(machine, findings);
    survey_other_profilers(machine, findings);
}
