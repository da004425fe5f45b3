#include "record/linux/perf/perf_cpus.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool perf_cpus_online(NumberList *cpus) {
    Buffer contents = {0};
    const char *list = procfs_read(&contents, "/sys/devices/system/cpu/online");
    bool listed = list && procfs_parse_ranges(list, cpus) && cpus->count;
    buffer_deinit(&contents);
    if (listed)
        return true;
    cpus->count = 0;
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
        if (!VECTOR_PUSH(cpus, (uint32_t)cpu))
            return false;
    return cpus->count > 0;
}

bool perf_cpus_are_mixed(const char *devices) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*/cpus", devices);
    glob_t found = {0};
    bool mixed = glob(pattern, GLOB_NOSORT, NULL, &found) == 0 && found.gl_pathc > 1;
    globfree(&found);
    return mixed;
}

// 0 unless the PMU exists and covers the CPU.
static uint32_t type_if_covers(const char *devices, const char *pmu, uint32_t cpu) {
    Buffer contents = {0};
    NumberList cpus = {0};
    const char *text = procfs_read(&contents, "%s/%s/cpus", devices, pmu);
    uint32_t type = 0;
    if (text && procfs_parse_ranges(text, &cpus))
        for (size_t i = 0; i < cpus.count; i++)
            if (cpus.items[i] == cpu && (text = procfs_read(&contents, "%s/%s/type", devices, pmu)))
                type = (uint32_t)strtoul(text, NULL, 10);
    free(cpus.items);
    buffer_deinit(&contents);
    return type;
}

void perf_cpus_aim(PerfAttributes *attributes, const char *devices, uint32_t cpu) {
    static const char *const CORE_KINDS[] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
    bool is_generic =
        attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE;
    for (size_t i = 0; i < COUNT_OF(CORE_KINDS) && is_generic && attributes->config <= UINT32_MAX;
         i++)
        attributes->config |= (uint64_t)type_if_covers(devices, CORE_KINDS[i], cpu) << 32;
}
