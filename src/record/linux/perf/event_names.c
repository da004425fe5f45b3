#include "record/linux/perf/event_names.h"

#include "base/linux/descriptor.h"
#include "base/text.h"
#include "record/linux/perf/tracefs.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_NAME = 256
};

#define CACHE(level, operation, result)                                                            \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##level | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
} GENERIC[] = {
    {"cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"cache-references", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"bus-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES},
    {"ref-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"stalled-cycles-frontend", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"L1-dcache-loads", "", CACHE(L1D, READ, ACCESS)},
    {"L1-dcache-load-misses", "", CACHE(L1D, READ, MISS)},
    {"L1-dcache-stores", "", CACHE(L1D, WRITE, ACCESS)},
    {"L1-icache-load-misses", "", CACHE(L1I, READ, MISS)},
    {"LLC-loads", "", CACHE(LL, READ, ACCESS)},
    {"LLC-load-misses", "", CACHE(LL, READ, MISS)},
    {"LLC-stores", "", CACHE(LL, WRITE, ACCESS)},
    {"LLC-store-misses", "", CACHE(LL, WRITE, MISS)},
    {"dTLB-loads", "", CACHE(DTLB, READ, ACCESS)},
    {"dTLB-load-misses", "", CACHE(DTLB, READ, MISS)},
    {"dTLB-store-misses", "", CACHE(DTLB, WRITE, MISS)},
    {"iTLB-load-misses", "", CACHE(ITLB, READ, MISS)},
    {"cpu-clock", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"alignment-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS},
};

typedef struct {
    const char *devices, *pmu;
    NamedEvent *event;
    Buffer text;
} PmuParser;

// A term's format, such as "config:0-7,32-35", says which bits take its value.
static Error *set_term(PmuParser *parser, const char *term, uint64_t value) {
    PerfAttributes *attributes = &parser->event->attributes;
    const char *format =
        procfs_read(&parser->text, "%s/%s/format/%s", parser->devices, parser->pmu, term);
    if (!format && !text_starts_with(term, "config"))
        return error_usage("the PMU %s has no event or term '%s'", parser->pmu, term);
    const char *word = format ? format : term;
    __u64 *field = &attributes->config;
    if (text_starts_with(word, "config1") || text_starts_with(word, "config2"))
        field = word[6] == '1' ? &attributes->config1 : &attributes->config2;

    uint64_t merged = *field;
    NumberList bits = {0};
    const char *colon = format ? strchr(format, ':') : NULL;
    procfs_parse_ranges(colon ? colon + 1 : "0-63", &bits);
    for (size_t i = 0; i < bits.count; i++, value >>= 1) {
        uint64_t bit = UINT64_C(1) << bits.items[i] % 64;
        merged = value & 1 ? merged | bit : merged & ~bit;
    }
    *field = merged;
    free(bits.items);
    return value ? error_usage("the value of '%s' is too large", term) : NULL;
}

static Error *set_terms(PmuParser *parser, const char *list) {
    char terms[LONGEST_NAME];
    snprintf(terms, sizeof terms, "%s", list);
    for (char *rest = terms, *term; (term = strsep(&rest, ","));) {
        char *equals = strchr(term, '=');
        char *end = NULL;
        uint64_t value = equals ? strtoull(equals + 1, &end, 0) : 1;
        if (equals && (*end || end == equals + 1))
            return error_usage("'%s' needs a number", term);
        if (equals)
            *equals = '\0';
        TRY(set_term(parser, term, value));
    }
    return NULL;
}

// "event,term=value": a published event may come first, and the terms then adjust it.
static Error *parse_pmu_event(PmuParser *parser, char *body) {
    char *rest = body;
    body = strsep(&rest, ",");
    NamedEvent *event = parser->event;
    const char *text = procfs_read(&parser->text, "%s/%s/type", parser->devices, parser->pmu);
    if (!text)
        return error_usage("this machine has no PMU '%s'; see 'everprof stat --list'", parser->pmu);
    event->attributes.type = (uint32_t)strtoul(text, NULL, 10);
    if ((text = procfs_read(&parser->text, "%s/%s/events/%s.scale", parser->devices, parser->pmu,
                            body)))
        event->scale = strtod(text, NULL);
    if ((text = procfs_read(&parser->text, "%s/%s/events/%s.unit", parser->devices, parser->pmu,
                            body)))
        snprintf(event->unit, sizeof event->unit, "%s", text);
    text = procfs_read(&parser->text, "%s/%s/events/%s", parser->devices, parser->pmu, body);
    TRY(set_terms(parser, text ? text : body));
    return rest ? set_terms(parser, rest) : NULL;
}

static Error *parse_tracepoint(const char *subsystem, const char *name, NamedEvent *event) {
    int tracefs = tracefs_open();
    Buffer format = {0};
    int number = tracefs_describe(tracefs, subsystem, name, &format);
    buffer_deinit(&format);
    if (tracefs < 0)
        return error_create("%s:%s is a tracepoint, and those are for root only; run under sudo",
                            subsystem, name);
    descriptor_close(&tracefs);
    if (number < 0)
        return error_usage("there is no tracepoint %s:%s", subsystem, name);
    event->attributes.type = PERF_TYPE_TRACEPOINT;
    event->attributes.config = (uint32_t)number;
    return NULL;
}

static Error *parse_generic(const char *name, NamedEvent *event) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(GENERIC); i++) {
        if (strcasecmp(name, GENERIC[i].name) == 0 ||
            (*name && strcmp(name, GENERIC[i].alias) == 0)) {
            event->attributes.type = GENERIC[i].type;
            event->attributes.config = GENERIC[i].config;
            return NULL;
        }
        suggestion_offer(&suggestion, GENERIC[i].name);
    }
    if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
        event->attributes.type = PERF_TYPE_RAW;
        event->attributes.config = strtoull(name + 1, NULL, 16);
        return NULL;
    }
    if (suggestion.best)
        return error_usage("there is no event '%s'; did you mean '%s'?", name, suggestion.best);
    return error_usage("there is no event '%s'; see 'everprof stat --list'", name);
}

static Error *parse_plain(char *name, const char *devices, NamedEvent *event) {
    char *separator = strpbrk(name, "/:");
    if (!separator)
        return parse_generic(name, event);
    bool is_tracepoint = *separator == ':';
    *separator = '\0';
    char *rest = separator + 1;
    char *end = rest + strcspn(rest, "/");
    if (*end && end[1])
        return error_usage("an event cannot end in '%s'; ':u' and ':k' can follow it", end + 1);
    *end = '\0';
    if (is_tracepoint)
        return parse_tracepoint(name, rest, event);
    PmuParser parser = {.devices = devices, .pmu = name, .event = event};
    Error *error = parse_pmu_event(&parser, rest);
    buffer_deinit(&parser.text);
    return error;
}

Error *event_names_parse(const char *name, const char *devices, NamedEvent *event) {
    char copy[LONGEST_NAME];
    if (snprintf(copy, sizeof copy, "%s", name) >= LONGEST_NAME)
        return error_usage("an event's name may have at most %d characters", LONGEST_NAME - 1);
    *event = (NamedEvent){.attributes = perf_attributes(0, 0), .scale = 1};
    PerfAttributes *attributes = &event->attributes;
    attributes->exclude_kernel = text_ends_with(name, ":u");
    attributes->exclude_user = text_ends_with(name, ":k");
    attributes->exclude_hv = attributes->exclude_kernel || attributes->exclude_user;
    if (attributes->exclude_hv)
        copy[strlen(copy) - 2] = '\0';
    TRY(parse_plain(copy, devices, event));

    bool is_software = attributes->type == PERF_TYPE_SOFTWARE;
    event->is_hardware = !is_software && attributes->type != PERF_TYPE_TRACEPOINT;
    event->is_time = is_software && attributes->config <= PERF_COUNT_SW_TASK_CLOCK;
    event->needs_kernel = attributes->exclude_user || attributes->type == PERF_TYPE_TRACEPOINT ||
                          (is_software && (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                           attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS));
    return NULL;
}

// Leaves out ".", and the files that describe an event, such as its ".scale".
static int has_no_dot(const struct dirent *entry) {
    return !strchr(entry->d_name, '.');
}

static void visit_pmu(const char *devices, const char *pmu, EventNameVisitor *visit,
                      void *context) {
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/%s/events", devices, pmu);
    struct dirent **events = NULL;
    int count = scandir(text, &events, has_no_dot, alphasort);
    for (int i = 0; i < count; i++) {
        snprintf(text, sizeof text, "%s/%s/", pmu, events[i]->d_name);
        visit(context, text);
        free(events[i]);
    }
    free(events);
}

void event_names_visit(const char *devices, EventNameVisitor *visit, void *context) {
    for (size_t i = 0; i < COUNT_OF(GENERIC); i++)
        visit(context, GENERIC[i].name);
    struct dirent **pmus = NULL;
    int count = scandir(devices, &pmus, has_no_dot, alphasort);
    for (int i = 0; i < count; i++) {
        visit_pmu(devices, pmus[i]->d_name, visit, context);
        free(pmus[i]);
    }
    free(pmus);
}
