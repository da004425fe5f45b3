#include "cli/foreign/wpr_profiles.h"

#include "cli/foreign/names.h"
#include "output/prose.h"

enum {
    EXPORTED_BUFFER_KIB = 1024
};

static const struct {
    const char *name, *description;
    unsigned light, verbose;
    const char *omitted;
} TRANSLATED[] = {
    {"CPU", "CPU samples and, unless it is CPU.Light, waiting time.", WANTS_SAMPLES,
     WANTS_SAMPLES | WANTS_OFF_CPU, NULL},
    {"GeneralProfile", "The same as CPU, and interrupts.", WANTS_SAMPLES | WANTS_INTERRUPTS,
     WANTS_SAMPLES | WANTS_OFF_CPU | WANTS_INTERRUPTS,
     "the I/O and memory events of GeneralProfile"},
};

// Known so that they are warned of, where a mistyped name is refused.
static const char *const UNTRANSLATED[] = {
    "Audio",
    "DesktopComposition",
    "DiskIO",
    "DotNET",
    "EdgeBrowser",
    "FileIO",
    "GPU",
    "Handle",
    "Heap",
    "HeapSnapshot",
    "Minifilter",
    "Network",
    "Pool",
    "Power",
    "Registry",
    "ResidentSet",
    "Thermal",
    "Video",
    "VirtualAllocation",
    "XAMLActivity",
    "XAMLAppResponsiveness",
    "ReferenceSet",
    "HTMLActivity",
    "HTMLResponsiveness",
    "InternetExplorer",
};

// `suffix` begins with its dot.
static bool cut_suffix(Translation *translation, ProfileName *profile, const char *suffix,
                       const char **part) {
    if (!names_end_with(profile->name, suffix))
        return false;
    int length = (int)(strlen(profile->name) - strlen(suffix));
    profile->name = translation_text(translation, "%.*s", length, profile->name);
    *part = suffix + 1;
    return true;
}

ProfileName wpr_profiles_split_name(Translation *translation, const char *text) {
    ProfileName profile = {.name = text};
    if (!cut_suffix(translation, &profile, ".File", &profile.mode))
        cut_suffix(translation, &profile, ".Memory", &profile.mode);
    if (!cut_suffix(translation, &profile, ".Light", &profile.level))
        cut_suffix(translation, &profile, ".Verbose", &profile.level);
    return profile;
}

bool wpr_profiles_add(Translation *translation, ProfileName profile, Plan *plan) {
    bool is_light = profile.level && names_equal(profile.level, "Light");
    for (size_t i = 0; i < COUNT_OF(TRANSLATED); i++) {
        if (!names_equal(profile.name, TRANSLATED[i].name))
            continue;
        plan->wants |= is_light ? TRANSLATED[i].light : TRANSLATED[i].verbose;
        if (TRANSLATED[i].omitted)
            translation_omit(translation, OMITTED_EVENT, TRANSLATED[i].omitted);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(UNTRANSLATED); i++) {
        if (names_equal(profile.name, UNTRANSLATED[i])) {
            translation_warn(translation, "The profile %s has no counterpart and is left out.",
                             profile.name);
            return true;
        }
    }
    return false;
}

Error *wpr_profiles_unknown(const char *name) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(TRANSLATED); i++)
        suggestion_offer(&suggestion, TRANSLATED[i].name);
    for (size_t i = 0; i < COUNT_OF(UNTRANSLATED); i++)
        suggestion_offer(&suggestion, UNTRANSLATED[i]);
    if (suggestion.best)
        return error_usage("there is no built-in profile '%s'; did you mean '%s'?", name,
                           suggestion.best);
    return error_usage("there is no built-in profile '%s'; 'everprof wpr -profiles' lists them",
                       name);
}

void wpr_profiles_print(void) {
    Terminal terminal = terminal_of(stdout);
    for (size_t i = 0; i < COUNT_OF(TRANSLATED); i++)
        prose_paragraph(&terminal, STYLE_PLAIN, "", "%-16s%s", TRANSLATED[i].name,
                        TRANSLATED[i].description);
}

static void append_events(Buffer *out, const char *element, unsigned wants) {
    static const struct {
        const char *name;
        Want want;
    } EVENTS[] = {
        {"SampledProfile", WANTS_SAMPLES}, {"CSwitch", WANTS_OFF_CPU},
        {"ReadyThread", WANTS_OFF_CPU},    {"DPC", WANTS_INTERRUPTS},
        {"Interrupt", WANTS_INTERRUPTS},
    };
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++)
        if (wants & EVENTS[i].want)
            buffer_printf(out, "        <%s Value=\"%s\"/>\n", element, EVENTS[i].name);
}

static void append_profile(Buffer *out, const char *name, const char *level, const char *mode) {
    buffer_printf(out,
                  "    <Profile Id=\"%s.%s.%s\" Name=\"%s\" DetailLevel=\"%s\" LoggingMode=\"%s\"\n"
                  "             Description=\"Exported by everprof\">\n"
                  "      <Collectors>\n"
                  "        <SystemCollectorId Value=\"Collector\">\n"
                  "          <SystemProviderId Value=\"Provider\"/>\n"
                  "        </SystemCollectorId>\n"
                  "      </Collectors>\n"
                  "    </Profile>\n",
                  name, level, mode, name, level, mode);
}

void wpr_profiles_export(ProfileName profile, const Plan *plan, Buffer *out) {
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
                  "<WindowsPerformanceRecorder Version=\"1.0\">\n"
                  "  <Profiles>\n"
                  "    <SystemCollector Id=\"Collector\" Name=\"" KERNEL_SESSION "\">\n"
                  "      <BufferSize Value=\"%d\"/>\n"
                  "      <Buffers Value=\"%d\"/>\n"
                  "    </SystemCollector>\n"
                  "    <SystemProvider Id=\"Provider\">\n"
                  "      <Keywords>\n"
                  "        <Keyword Value=\"ProcessThread\"/>\n"
                  "        <Keyword Value=\"Loader\"/>\n",
                  EXPORTED_BUFFER_KIB, DEFAULT_RING_KIB / EXPORTED_BUFFER_KIB);
    append_events(out, "Keyword", plan->wants);
    buffer_append_text(out, "      </Keywords>\n      <Stacks>\n");
    append_events(out, "Stack", plan->wants & (WANTS_SAMPLES | WANTS_OFF_CPU));
    buffer_append_text(out, "      </Stacks>\n    </SystemProvider>\n");
    const char *level = profile.level ? profile.level : "Verbose";
    append_profile(out, profile.name, level, "File");
    append_profile(out, profile.name, level, "Memory");
    buffer_append_text(out, "  </Profiles>\n</WindowsPerformanceRecorder>\n");
}
