#include "cli/foreign/etw_events.h"

#include "base/text.h"
#include "cli/foreign/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    TICKS_IN_A_SECOND = 10000000,
    MOST_SPELLINGS = 10,
    WANTS_ALL = WANTS_SAMPLES | WANTS_OFF_CPU | WANTS_INTERRUPTS
};

typedef struct {
    const char *spellings[MOST_SPELLINGS];
    uint32_t enable_flags;
    unsigned wants;
    bool has_more; // a group that also holds events with no counterpart
} KernelEvent;

static const KernelEvent KERNEL_EVENTS[] = {
    // Every recording follows processes, threads and their binaries.
    {{"PROC_THREAD", "ProcessThread", "Process", "Thread", "LOADER", "ImageLoad", "img", "None"},
     0x7,
     0,
     false},
    {{"PROFILE", "SampledProfile", "PMC_PROFILE", "PmcProfile", "PmcInterrupt"},
     0x01000000,
     WANTS_SAMPLES,
     false},
    {{"CSWITCH", "ContextSwitch", "COMPACT_CSWITCH", "CompactCSwitch", "DISPATCHER", "ReadyThread"},
     0x810,
     WANTS_OFF_CPU,
     false},
    {{"DPC", "INTERRUPT", "isr", "DeferedProcedureCalls"}, 0x60, WANTS_INTERRUPTS, false},
    {{"Base", "Default"}, 0, WANTS_SAMPLES, true},
    {{"ThreadTime"}, 0, WANTS_SAMPLES | WANTS_OFF_CPU, true},
    {{"Diag", "DiagEasy"}, 0, WANTS_OFF_CPU | WANTS_INTERRUPTS, true},
    {{"Latency", "Verbose", "All"}, 0, WANTS_ALL, true},
};

static const struct {
    const char *event; // NULL for the timer
    const char *spellings[MOST_SPELLINGS];
} COUNTERS[] = {
    {NULL, {"Timer"}},
    {"cycles", {"TotalCycles", "UnhaltedCoreCycles", "UnhaltedCoreCyclesFixed"}},
    {"ref-cycles", {"UnhaltedReferenceCycles", "UnhaltedReferenceCyclesFixed"}},
    {"instructions", {"TotalIssues", "InstructionRetired", "InstructionsRetiredFixed"}},
    {"branches", {"BranchInstructions", "BranchInstructionRetired"}},
    {"branch-misses", {"BranchMispredictions", "BranchMispredictsRetired"}},
    {"cache-references", {"LLCReference"}},
    {"cache-misses", {"CacheMisses", "LLCMisses"}},
    {"L1-dcache-loads", {"DcacheAccesses"}},
    {"L1-dcache-load-misses", {"DcacheMisses"}},
    {"L1-icache-load-misses", {"IcacheMisses"}},
};

const char *etw_next_item(Translation *translation, const char **list, const char *separators) {
    const char *start = *list + strspn(*list, separators);
    size_t length = strcspn(start, separators);
    *list = start + length;
    return length ? translation_text(translation, "%.*s", (int)length, start) : NULL;
}

static bool is_among(const char *const *spellings, Suggestion *name) {
    for (size_t i = 0; i < MOST_SPELLINGS && spellings[i]; i++) {
        if (names_equal(spellings[i], name->typed))
            return true;
        suggestion_offer(name, spellings[i]);
    }
    return false;
}

static const KernelEvent *find_event(Suggestion *name) {
    for (size_t i = 0; i < COUNT_OF(KERNEL_EVENTS); i++)
        if (is_among(KERNEL_EVENTS[i].spellings, name))
            return &KERNEL_EVENTS[i];
    return NULL;
}

static void omit(Translation *translation, OmittedKind kind, const Suggestion *name) {
    translation_omit(translation, kind,
                     names_is_slip(name) ? translation_text(translation, "%s (did you mean %s?)",
                                                            name->typed, name->best)
                                         : name->typed);
}

static bool read_mask(const char *text, uint64_t *mask) {
    char *end;
    *mask = strtoull(text, &end, 16);
    return text[0] == '0' && tolower((unsigned char)text[1]) == 'x' && !*end;
}

static void add_mask(Translation *translation, uint64_t mask, Plan *plan) {
    for (size_t i = 0; i < COUNT_OF(KERNEL_EVENTS); i++) {
        if (mask & KERNEL_EVENTS[i].enable_flags)
            plan->wants |= KERNEL_EVENTS[i].wants;
        mask &= ~(uint64_t)KERNEL_EVENTS[i].enable_flags;
    }
    if (mask)
        translation_omit(translation, OMITTED_EVENT,
                         translation_text(translation, "0x%" PRIx64, mask));
}

void etw_add_event(Translation *translation, const char *name, Plan *plan) {
    Suggestion suggestion = {.typed = name};
    const KernelEvent *event = find_event(&suggestion);
    uint64_t mask;
    if (event) {
        plan->wants |= event->wants;
        if (event->has_more)
            translation_omit(
                translation, OMITTED_EVENT,
                translation_text(translation, "the I/O and memory events of %s", name));
    } else if (read_mask(name, &mask)) {
        add_mask(translation, mask, plan);
    } else {
        omit(translation, OMITTED_EVENT, &suggestion);
    }
}

bool etw_is_kernel_event(const char *name) {
    uint64_t mask;
    return find_event(&(Suggestion){.typed = name}) || read_mask(name, &mask);
}

void etw_add_stack(Translation *translation, const char *name) {
    Suggestion suggestion = {.typed = name};
    const KernelEvent *event = find_event(&suggestion);
    if (!event)
        omit(translation, OMITTED_STACK, &suggestion);
    else if (!(event->wants & (WANTS_SAMPLES | WANTS_OFF_CPU)))
        translation_omit(translation, OMITTED_STACK, name);
}

Error *etw_add_counter(Translation *translation, const char *name, Plan *plan) {
    Suggestion suggestion = {.typed = name};
    size_t index = 0;
    while (index < COUNT_OF(COUNTERS) && !is_among(COUNTERS[index].spellings, &suggestion))
        index++;
    bool is_known = index < COUNT_OF(COUNTERS);
    if (!is_known && names_is_slip(&suggestion) && !strchr(name, '-'))
        return error_usage("there is no counter '%s'; did you mean '%s'?", name, suggestion.best);
    const char *event = is_known ? COUNTERS[index].event : name;
    plan->wants |= WANTS_SAMPLES;
    if (!plan->event)
        plan->event = event ? translation_text(translation, "%s", event) : NULL;
    else if (!event || strcmp(event, plan->event) != 0)
        translation_omit(translation, OMITTED_COUNTER, name);
    return NULL;
}

Error *etw_set_interval(const char *option, const char *interval, Plan *plan) {
    uint64_t ticks;
    if (!text_to_unsigned(interval, &ticks) || ticks == 0 || ticks > TICKS_IN_A_SECOND)
        return error_usage("%s needs an interval in units of 100 ns, from 1 to %d, not '%s'",
                           option, TICKS_IN_A_SECOND, interval);
    plan->frequency = (TICKS_IN_A_SECOND + ticks / 2) / ticks;
    return NULL;
}
