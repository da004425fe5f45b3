#include "cli/foreign/wprp.h"

#include "cli/foreign/etw_events.h"
#include "cli/foreign/names.h"
#include "cli/foreign/wprp_document.h"
#include "output/prose.h"

#include <stdlib.h>

typedef struct {
    WprpDocument document;
    Translation *translation;
    Plan *plan;
    const XmlElement *collector; // the SystemCollectorId in force, or NULL
    ElementList sources;         // the providers and counters of all collectors
    ElementList entries;         // of the list that is being read
} Reader;

static ProfileName name_of(const Reader *reader, const XmlElement *profile) {
    ProfileName name = wpr_profiles_split_name(reader->translation, xml_attribute(profile, "Id"));
    const char *own_name = xml_attribute(profile, "Name");
    const char *level = xml_attribute(profile, "DetailLevel");
    const char *mode = xml_attribute(profile, "LoggingMode");
    return (ProfileName){own_name ? own_name : name.name, level ? level : name.level,
                         mode ? mode : name.mode};
}

static bool part_is(const char *part, const char *wanted) {
    return part && names_equal(part, wanted);
}

// Higher is better; 0 is no match. The other mode will do, since it seldom differs in its events.
static int rank(ProfileName offered, ProfileName wanted) {
    if (!names_equal(offered.name, wanted.name) ||
        (wanted.level && !part_is(offered.level, wanted.level)))
        return 0;
    return 1 + 2 * part_is(offered.mode, wanted.mode) + part_is(offered.level, "Verbose");
}

static NEVER_NULL Error *no_such_profile(const Reader *reader, ProfileName wanted,
                                         const char *nearest) {
    const char *path = reader->document.path;
    if (!*wanted.name)
        return error_create("%s: it has no <Profile> with an Id", path);
    if (!nearest)
        return error_create("%s: it has no profile '%s'; 'everprof wpr -profiles FILE' lists them",
                            path, wanted.name);
    if (names_equal(nearest, wanted.name))
        return error_create("%s: the profile '%s' has no %s level", path, nearest, wanted.level);
    return error_create("%s: it has no profile '%s'; did you mean '%s'?", path, wanted.name,
                        nearest);
}

static Error *choose_profile(const Reader *reader, ProfileName wanted, const XmlElement **chosen) {
    const ElementList *definitions = &reader->document.definitions;
    bool takes_first = !*wanted.name;
    Suggestion suggestion = {.typed = wanted.name};
    int best_rank = 0;
    for (size_t i = 0; i < definitions->count; i++) {
        if (!wprp_is(definitions->items[i], "Profile"))
            continue;
        ProfileName offered = name_of(reader, definitions->items[i]);
        if (!*wanted.name)
            wanted.name = offered.name;
        if (takes_first && !names_equal(offered.name, wanted.name))
            translation_note(reader->translation,
                             "%s has several profiles, and the first, %s, is used. Add !NAME to "
                             "choose another.",
                             reader->document.path, wanted.name);
        suggestion_offer(&suggestion, offered.name);
        if (rank(offered, wanted) > best_rank) {
            best_rank = rank(offered, wanted);
            *chosen = definitions->items[i];
        }
    }
    return best_rank ? NULL : no_such_profile(reader, wanted, suggestion.best);
}

static bool is_source(const XmlElement *element) {
    static const char *const NAMES[] = {"SystemProviderId", "SystemProvider", "HardwareCounterId",
                                        "HardwareCounter"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (wprp_is(element, NAMES[i]))
            return true;
    return false;
}

static bool is_same_collector(const XmlElement *collector, const XmlElement *other) {
    return wprp_is(collector, other->name) &&
           part_is(wprp_entry_name(collector), wprp_entry_name(other));
}

static Error *remove_collector(Reader *reader, const XmlElement *collector) {
    ElementList *sources = &reader->sources;
    TRY(wprp_spend(&reader->document, collector, sources->count));
    size_t kept = 0;
    for (size_t i = 0; i < sources->count; i++) {
        const XmlElement *parent = sources->items[i]->parent;
        if (!is_same_collector(is_source(sources->items[i]) ? parent : parent->parent, collector))
            sources->items[kept++] = sources->items[i];
    }
    sources->count = kept;
    if (reader->collector && is_same_collector(reader->collector, collector))
        reader->collector = NULL;
    return NULL;
}

static Error *edit_providers(Reader *reader, Operation outer, const XmlElement *list) {
    Operation operation;
    TRY(wprp_operation(&reader->document, list, &operation));
    for (const XmlElement *provider = list->first_child; provider; provider = provider->next)
        if (!is_source(provider))
            TRY(wprp_edit(&reader->document, outer == OPERATION_REMOVE ? outer : operation,
                          provider, &reader->sources));
    return NULL;
}

static Error *edit_collector(Reader *reader, Operation operation, const XmlElement *collector) {
    if (!wprp_entry_name(collector))
        return wprp_error(&reader->document, collector, "<%s> needs a Value", collector->name);
    if (operation == OPERATION_REMOVE && !collector->first_child)
        return remove_collector(reader, collector);
    if (operation != OPERATION_REMOVE && wprp_is(collector, "SystemCollectorId"))
        reader->collector = collector;
    for (const XmlElement *child = collector->first_child; child; child = child->next) {
        if (is_source(child))
            TRY(wprp_edit(&reader->document, operation, child, &reader->sources));
        else if (names_end_with(child->name, "EventProviders"))
            TRY(edit_providers(reader, operation, child));
    }
    return NULL;
}

static Error *edit_collectors(Reader *reader, const XmlElement *list, bool *replaces_base) {
    Operation operation;
    TRY(wprp_operation(&reader->document, list, &operation));
    if (operation == OPERATION_SET) {
        *replaces_base = true;
        reader->sources.count = 0;
        reader->collector = NULL;
    }
    for (const XmlElement *collector = list->first_child; collector; collector = collector->next)
        TRY(edit_collector(reader, operation, collector));
    return NULL;
}

static Error *gather_sources(Reader *reader, const XmlElement *profile) {
    Lineage lineage;
    TRY(wprp_lineage(&reader->document, profile, &lineage));
    bool replaces_base = false;
    for (size_t i = 0; i < lineage.count; i++)
        for (const XmlElement *list = lineage.members[i]->first_child; list; list = list->next)
            if (wprp_is(list, "Collectors"))
                TRY(edit_collectors(reader, list, &replaces_base));
    if (!lineage.outside_base)
        return NULL;
    ProfileName base = wpr_profiles_split_name(reader->translation, lineage.outside_base);
    if (wpr_profiles_add(reader->translation, base, replaces_base ? &(Plan){0} : reader->plan))
        return NULL;
    // It is not built in either, so this gives the error.
    return wprp_find(&reader->document, "Profile", lineage.members[0], "Base", &profile);
}

// `source` is a definition of that kind, or refers to one.
static Error *lineage_of(Reader *reader, const char *kind, const XmlElement *source,
                         Lineage *lineage) {
    if (!wprp_is(source, kind))
        TRY(wprp_find(&reader->document, kind, source, "Value", &source));
    return wprp_lineage(&reader->document, source, lineage);
}

static Error *add_system_provider(Reader *reader, const XmlElement *source) {
    const ElementList *entries = &reader->entries;
    Lineage lineage;
    TRY(lineage_of(reader, "SystemProvider", source, &lineage));
    TRY(wprp_inherited_list(&reader->document, &lineage, "Keywords", &reader->entries));
    for (size_t i = 0; i < entries->count; i++)
        etw_add_event(reader->translation, wprp_entry_name(entries->items[i]), reader->plan);
    TRY(wprp_inherited_list(&reader->document, &lineage, "Stacks", &reader->entries));
    for (size_t i = 0; i < entries->count; i++)
        etw_add_stack(reader->translation, wprp_entry_name(entries->items[i]));
    return NULL;
}

static Error *add_sampled_counter(Reader *reader, const XmlElement *counter) {
    if (xml_attribute(counter, "Interval"))
        translation_warn(reader->translation, "A counter's Interval has no counterpart and is "
                                              "ignored: " SAMPLES_STEADILY ".");
    Error *cause = etw_add_counter(reader->translation, wprp_entry_name(counter), reader->plan);
    Error *error = cause ? wprp_error(&reader->document, counter, "%s", cause->message) : NULL;
    error_destroy(cause);
    return error;
}

static Error *add_hardware_counter(Reader *reader, const XmlElement *source) {
    const ElementList *entries = &reader->entries;
    Lineage lineage;
    TRY(lineage_of(reader, "HardwareCounter", source, &lineage));
    TRY(wprp_inherited_list(&reader->document, &lineage, "SampledCounters", &reader->entries));
    for (size_t i = 0; i < entries->count; i++)
        TRY(add_sampled_counter(reader, entries->items[i]));
    TRY(wprp_inherited_list(&reader->document, &lineage, "Counters", &reader->entries));
    for (size_t i = 0; i < entries->count; i++)
        translation_omit(reader->translation, OMITTED_COUNTER, wprp_entry_name(entries->items[i]));
    return NULL;
}

static Error *add_source(Reader *reader, const XmlElement *source) {
    if (wprp_is(source, "SystemProviderId") || wprp_is(source, "SystemProvider"))
        return add_system_provider(reader, source);
    if (is_source(source))
        return add_hardware_counter(reader, source);
    const char *name = xml_attribute(source, "Name");
    translation_omit(reader->translation, OMITTED_PROVIDER, name ? name : wprp_entry_name(source));
    return NULL;
}

// The last setting of that name wins: down the collector's lineage, and then in the profile.
static const XmlElement *find_setting(const Reader *reader, const Lineage *lineage,
                                      const char *name) {
    const XmlElement *setting = NULL;
    for (size_t i = 0; i <= lineage->count; i++) {
        const XmlElement *owner = i < lineage->count ? lineage->members[i] : reader->collector;
        for (const XmlElement *child = owner->first_child; child; child = child->next)
            if (wprp_is(child, name))
                setting = child;
    }
    return setting;
}

static Error *read_setting(const Reader *reader, const XmlElement *setting, uint64_t *number) {
    const char *value = xml_attribute(setting, "Value");
    if (!value || !text_to_unsigned(value, number) || *number > LARGEST_SIZE_FACTOR)
        return wprp_error(&reader->document, setting,
                          "<%s> needs a whole number up to %d as its Value, not '%s'",
                          setting->name, LARGEST_SIZE_FACTOR, value ? value : "");
    return NULL;
}

// Leaves `kib` alone where the collector does not tell its size.
static Error *read_ring_size(Reader *reader, uint64_t *kib) {
    Lineage lineage;
    TRY(lineage_of(reader, "SystemCollector", reader->collector, &lineage));
    const XmlElement *size = find_setting(reader, &lineage, "BufferSize");
    const XmlElement *buffers = find_setting(reader, &lineage, "Buffers");
    if (!size || !buffers)
        return NULL;
    const char *is_share = xml_attribute(buffers, "PercentageOfTotalMemory");
    if (part_is(is_share, "true") || part_is(is_share, "1")) {
        translation_warn(reader->translation,
                         "PercentageOfTotalMemory has no counterpart, so the ring has %d MiB.",
                         DEFAULT_RING_KIB >> 10);
        return NULL;
    }
    uint64_t each = 0;
    uint64_t count = 0;
    TRY(read_setting(reader, size, &each));
    TRY(read_setting(reader, buffers, &count));
    if (each * count > 0)
        *kib = each * count;
    return NULL;
}

static Error *read_profile(Reader *reader, ProfileName wanted) {
    const XmlElement *profile = NULL;
    TRY(choose_profile(reader, wanted, &profile));
    TRY(gather_sources(reader, profile));
    for (size_t i = 0; i < reader->sources.count; i++)
        TRY(add_source(reader, reader->sources.items[i]));
    if (part_is(wanted.mode, "File"))
        return NULL;
    if (part_is(name_of(reader, profile).mode, "File")) {
        translation_note(reader->translation,
                         "%s has no Memory mode, so all is kept, as with -filemode.",
                         xml_attribute(profile, "Id"));
        return NULL;
    }
    uint64_t kib = DEFAULT_RING_KIB;
    if (reader->collector)
        TRY(read_ring_size(reader, &kib));
    reader->plan->ring_kib = MAX_OF(reader->plan->ring_kib, kib);
    return NULL;
}

Error *wprp_add_profile(Translation *translation, const char *path, ProfileName wanted,
                        Plan *plan) {
    Reader reader = {.translation = translation, .plan = plan};
    Error *error = wprp_document_init(&reader.document, path);
    if (!error)
        error = read_profile(&reader, wanted);
    free(reader.sources.items);
    free(reader.entries.items);
    wprp_document_deinit(&reader.document);
    return error;
}

Error *wprp_print_profiles(const char *path) {
    Terminal terminal = terminal_of(stdout);
    WprpDocument document;
    Error *error = wprp_document_init(&document, path);
    for (size_t i = 0; !error && i < document.definitions.count; i++) {
        const XmlElement *profile = document.definitions.items[i];
        const char *description = xml_attribute(profile, "Description");
        if (wprp_is(profile, "Profile"))
            prose_paragraph(&terminal, STYLE_PLAIN, "", "%s%s%s", xml_attribute(profile, "Id"),
                            description ? "  " : "", description ? description : "");
    }
    wprp_document_deinit(&document);
    return error;
}
